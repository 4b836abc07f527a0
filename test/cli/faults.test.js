import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { flipBit, limitFileSize } from '../support/failing-disk.js';
import { eventually, IMPOLITE, scratchFolder } from '../support/folder.js';
import { needs } from '../support/programs.js';
import { logged, startService } from '../support/service.js';
import { branching, startSite, unusedPort } from '../support/site.js';

test('serve is not ready on a full disk, and goes on once there is room', { skip: needs('prlimit') }, async (t) => {
  const site = await startSite(t, branching(150));
  const folder = scratchFolder(t);
  const address = `127.0.0.1:${await unusedPort()}`;
  const readiness = async () => (await fetch(`http://${address}/readyz`)).status;
  const service = await startService(folder, ['--listen', address]);
  await folder.ask('user', 'add', 'leaver', '--role', 'admin');
  limitFileSize(60_000, service.child.pid);
  await folder.crawlctl(['add', `${site.origin}/n/0`, '--changes', 'feed.jsonl', ...IMPOLITE]).closed;
  await logged(service, /The store takes no writes.*is full/);
  assert.equal(await readiness(), 503);
  assert.match((await folder.crawlctl(['user', 'remove', 'leaver']).expect(1)).stderr, /is full/);

  limitFileSize('unlimited', service.child.pid);
  await eventually('it is ready', async () => (await readiness()) === 200);
  await eventually('the round goes on', () => folder.read('feed.jsonl').split('\n').length > 150);
  await folder.ask('user', 'remove', 'leaver');
  assert.match((await folder.crawld(['verify']).expect(0)).stdout, /is sound/);
  await service.kill();
  assert.deepEqual(await folder.ask('user', 'list'), []);
  const keys = folder.rows('feed.jsonl').map(({ key }) => key);
  assert.deepEqual([keys.length, new Set(keys).size], [150, 150]);
});

test('verify names what is damaged and the way out, and run refuses it before any sink', async (t) => {
  const site = await startSite(t, branching(10));
  const folder = scratchFolder(t);
  assert.match((await folder.crawld(['verify']).expect(1)).stderr, /There is no crawld state/);
  const run = ['run', `${site.origin}/n/0`, '--name', 'a', '--changes', 'feed.jsonl', '-s', 'archive=true'];
  await folder.crawld([...run, ...IMPOLITE]).expect(0);
  const files = () => fs.readdirSync(folder.path('.crawld'), { recursive: true }).sort();
  const [warc, log] = ['.warc.gz', '.log'].map((end) => `.crawld/${files().find((name) => name.endsWith(end))}`);
  const [before, feed] = [files(), folder.read('feed.jsonl')];

  flipBit(folder.path(warc), 1000);
  fs.truncateSync(folder.path(log), fs.statSync(folder.path(log)).size >> 1);
  const { stderr } = await folder.crawld(['verify']).expect(1);
  assert.match(stderr, /store in .* is damaged:\n {2}\d+\.log has lost commits .*\nRestore a backup/);
  assert.match(stderr, /archive is damaged:\n {2}.*warc\.gz has a broken record at byte \d+\nRestore .* or delete it/);
  assert.deepEqual(files(), before);
  assert.match((await folder.crawld(run).expect(1)).stderr, /is damaged: .*Restore a backup/);
  assert.equal(folder.read('feed.jsonl'), feed);
});
