import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import test from 'node:test';
import { openOffline } from '#src/daemon/local.js';
import { eventually, scratchFolder } from '../support/folder.js';
import { logged, startService } from '../support/service.js';
import { branching, startSite } from '../support/site.js';

test('the config file declares crawls; a reload changes them, and a bad file changes nothing', async (t) => {
  const site = await startSite(t, branching(3));
  const folder = scratchFolder(t);
  const crawl = (name, rest = '') => `  ${name}: { start: '${site.origin}/n/0', out: ${name}.jsonl, ${rest} }\n`;
  const config = (agent, ...crawls) =>
    folder.write('crawld.yaml', `settings: { delay: 0, userAgent: ${agent} }\ncrawls:\n${crawls.join('')}`);
  const statuses = async () =>
    Object.fromEntries((await folder.ask('status'))[0].crawls.map((status) => [status.name, status]));
  config('first', crawl('a', 'schedule: 1h'));
  const service = await startService(folder, ['--config', 'crawld.yaml']);
  await eventually('the declared crawl runs', () => folder.rows('a.jsonl').length === 3);

  config('bad', crawl('b'), crawl('c', 'schedule: sometimes'));
  assert.match(
    (await folder.crawld(['serve', '--config', 'crawld.yaml', '--check']).expect(2)).stderr,
    /crawld\.yaml:4: crawls\.c: Schedule/,
  );
  service.child.kill('SIGHUP');
  await logged(service, /old one stays in force.*crawld\.yaml:4/);
  assert.deepEqual(
    Object.values(await statuses()).map(({ name, schedule }) => [name, schedule]),
    [['a', '1h']],
  );

  config('second', crawl('b'));
  service.child.kill('SIGHUP');
  await eventually('the new crawl runs', () => folder.rows('b.jsonl').length === 3);
  await logged(service, /was read again/);
  assert.equal(site.visits.at(-1).headers['user-agent'], 'second');
  const { a } = await statuses();
  assert.deepEqual([a.schedule, a.counts.items], [null, 3]);
  assert.equal((await service.kill('SIGTERM')).code, 0);

  const restarted = await startService(folder, ['--config', 'crawld.yaml']);
  assert.deepEqual([(await statuses()).b.round, (await restarted.kill('SIGINT')).code, site.paths().length], [1, 0, 6]);
});

test('the first answer knows the crawls of the config file', async (t) => {
  const site = await startSite(t, {});
  const folder = scratchFolder(t);
  // Each time that it is described, its start takes a while.
  folder.write(
    'slow.js',
    `export default { start: () => new Promise((give) => setTimeout(give, 800, ['${site.origin}/'])), steps: { a() {} } };`,
  );
  folder.write('crawld.yaml', 'crawls:\n  slow: { spider: slow.js, out: a.jsonl }');
  const service = await startService(folder, ['--config', 'crawld.yaml']);
  const [response] = await once(
    http.get({ socketPath: folder.path('.crawld/control.sock'), path: '/v1/crawls/slow' }),
    'response',
  );
  assert.equal(response.resume().statusCode, 200);
  assert.match(service.stderr, /crawls\W+1/);
});

test('a bad config file or a taken port stops it at the start', async (t) => {
  const site = await startSite(t, {});
  const folder = scratchFolder(t);
  folder.write('crawld.yaml', 'crawls:\n  a: { spider: missing.yaml }');
  assert.match(
    (await folder.crawld(['serve', '--config', 'crawld.yaml']).expect(2)).stderr,
    /^crawld: crawld\.yaml:2: .*missing\.yaml/,
  );
  assert.match(
    (await folder.crawld(['serve', '--metrics', site.origin.slice(7)]).expect(1)).stderr,
    /another program listens/,
  );
});

test('a start that is refused leaves the stored defaults as they were', async (t) => {
  const folder = scratchFolder(t);
  await (await startService(folder, ['-s', 'userAgent=first'])).kill('SIGTERM');
  folder.write('crawld.yaml', 'settings: { userAgent: second }\ncrawls:\n  a: { spider: missing.yaml }');
  await folder.crawld(['serve', '--config', 'crawld.yaml']).expect(2);
  const { daemon, close } = await openOffline(folder.path('.crawld'));
  await close();
  assert.deepEqual(daemon.defaults, { userAgent: 'first' });
});
