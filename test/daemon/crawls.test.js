import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { bundleText } from '#src/bundle/bundle.js';
import { openOffline } from '#src/daemon/local.js';
import { globalKeys, keysOfCrawl } from '#src/store/keys.js';
import { eventually } from '../support/folder.js';
import { daemonFolder } from '../support/service.js';
import { branching, page, startSite } from '../support/site.js';

const keysIn = async ({ store }, range) => (await store.range(range, 1000)).map(([key]) => key);
const titled = (origin, rest = '') =>
  bundleText(
    `name: titles\nstart: [${origin}/n/0]\nsteps: { any: { fields: { title: { css: title } } } }\n${rest}`,
    'titles.yaml',
  );

test('a long start list is stored in chunks, and removing a crawl leaves nothing of it', async (t) => {
  const site = await startSite(t, () => page('Any'));
  const folder = daemonFolder(t);
  const { daemon } = await folder.open();
  const urls = Array.from({ length: 12_000 }, (_, n) => `${site.origin}/${n}`);
  const { startList } = await daemon.add(folder.spec(urls, { name: 'list', settings: { maxPages: 3, archive: true } }));
  const chunks = await daemon.store.range(globalKeys.startLists.all, 10);
  assert.deepEqual([startList.chunks, chunks.flatMap(([, text]) => text.toString().split('\n'))], [3, urls]);
  await daemon.settled('list');
  assert.ok(fs.readdirSync(daemon.archiveFolder('list')).length > 0);

  await daemon.remove('list');
  assert.deepEqual(await keysIn(daemon, { gte: '', lt: '~' }), [globalKeys.defaults, globalKeys.format]);
  assert.deepEqual(
    [fs.readdirSync(folder.path('state/bundles')), fs.readdirSync(folder.path('state/archive'))],
    [[], []],
  );
});

test('a removal that a kill cut short is finished at the next start', async (t) => {
  const site = await startSite(t, branching(5));
  const folder = daemonFolder(t);
  const first = await folder.open();
  await first.daemon.add(folder.spec([`${site.origin}/n/0`], { name: 'old', settings: { archive: true } }));
  await first.daemon.settled('old');
  const { batch } = Object.getPrototypeOf(first.daemon.store);
  let batches = 0;
  first.daemon.store.batch = (writes) =>
    batches++ > 0 ? Promise.reject(new Error('killed')) : batch.call(first.daemon.store, writes);
  await assert.rejects(first.daemon.remove('old'), /killed/);
  await first.close();

  const { daemon } = await folder.open();
  assert.deepEqual([daemon.names(), await keysIn(daemon, keysOfCrawl('old').all)], [[], []]);
  assert.ok(!fs.existsSync(daemon.archiveFolder('old')));
});

test('an update merges, a refused one changes nothing, and the spider outlives its folder', async (t) => {
  const site = await startSite(t, branching(1));
  const folder = daemonFolder(t);
  const first = await folder.open();
  const spec = folder.spec([], {
    bundle: await titled(site.origin),
    startUrls: undefined,
    sinks: ['out.jsonl'],
    settings: { retries: 5 },
  });
  await first.daemon.add(spec);
  await assert.rejects(first.daemon.add(spec), /already/);
  await first.daemon.settled('titles');
  const kept = await first.daemon.update('titles', {
    bundle: await titled(site.origin, '# edited'),
    settings: { maxDepth: 1 },
    trusted: true,
  });
  assert.deepEqual(kept.settings, { retries: 5, maxDepth: 1 });
  await assert.rejects(
    first.daemon.update('titles', { bundle: await titled('http://127.0.0.2:1'), trusted: true }),
    /--name/,
  );
  await assert.rejects(first.daemon.set('titles', { threads: 2 }, true), /belongs to the process/);
  await assert.rejects(first.daemon.update('titles', { sinks: ['out.jsonl/x.csv'], trusted: true }), {
    name: 'UsageError',
  });
  assert.deepEqual(first.daemon.definition('titles'), kept);
  assert.deepEqual(await keysIn(first.daemon, globalKeys.bundles.all), [globalKeys.bundles.key(kept.bundle.hash)]);
  await first.close();

  fs.rmSync(folder.path('state/bundles'), { recursive: true });
  const { daemon } = await folder.open();
  await daemon.start('titles');
  assert.equal((await daemon.settled('titles')).round, 2);
  assert.deepEqual(folder.rows('out.jsonl'), [{ title: 'Node 0' }]);
});

test("an untrusted user gets no code, files or privileged settings, nor an admin's trust", async (t) => {
  const site = await startSite(t, branching(1));
  const folder = daemonFolder(t);
  const { daemon } = await folder.open();
  const untrusted = (rest) => daemon.define(folder.spec([`${site.origin}/n/0`], { trusted: false, ...rest }));
  await assert.rejects(untrusted({ settings: { privateHosts: true } }), /admin.*"privateHosts"/);
  await assert.rejects(
    untrusted({ bundle: await titled(site.origin, 'settings: { downloads: here }') }),
    /admin.*"downloads"/,
  );
  await assert.rejects(untrusted({ sinks: ['out.jsonl'] }), /admin.*name a file/);
  await assert.rejects(untrusted({ changes: 'changes.jsonl' }), /admin.*name a file/);
  await assert.rejects(
    untrusted({ bundle: await bundleText('export default { steps: { a() {} } }', 's.js') }),
    /admin.*code/,
  );
  await assert.rejects(untrusted({ bundle: await titled(site.origin, 'settings: { threads: 1 }') }), /threads/);
  assert.deepEqual(daemon.names(), []);

  await daemon.define(folder.spec([`${site.origin}/n/0`], { name: 'a', settings: { privateHosts: true } }));
  assert.equal((await daemon.set('a', { delay: '1s' }, false)).trusted, true);
  await assert.rejects(daemon.set('a', { hosts: '127.0.0.2' }, false), /admin.*"privateHosts"/);
  assert.equal((await daemon.set('a', { hosts: '127.0.0.2', privateHosts: null }, false)).trusted, false);
});

test('a crashed crawl says why, is opened again, and disturbs no other', async (t) => {
  const site = await startSite(t, branching(60), { latency: 5 });
  const folder = daemonFolder(t);
  const { daemon } = await folder.open();
  const { batch } = Object.getPrototypeOf(daemon.store);
  let broken = true;
  daemon.store.batch = (writes) => {
    const fails = broken && writes.some(({ key }) => key.startsWith(keysOfCrawl('sick').pages.all.gte));
    return fails ? Promise.reject(new Error('bad block')) : batch.call(daemon.store, writes);
  };
  for (const name of ['sick', 'well'])
    await daemon.add(folder.spec([`${site.origin}/n/0`], { name, sinks: [`${name}.jsonl`] }));
  const crashed = await eventually('the crash shows', async () => (await daemon.statuses()).find(({ crash }) => crash));
  assert.deepEqual([crashed.name, crashed.state], ['sick', 'stopped']);
  assert.match(crashed.reason, /bad block.*opened again/);
  assert.equal((await daemon.settled('well')).result, 'complete');

  broken = false;
  await eventually('it ends with no help', async () => (await daemon.status('sick')).result === 'complete');
  assert.deepEqual([folder.rows('sick.jsonl').length, (await daemon.status('sick')).crash], [60, null]);
  assert.ok(daemon.logs.recent('sick').some(({ level, message }) => level === 'error' && /bad block/.test(message)));
  assert.ok(daemon.logs.recent('well').every(({ level }) => level !== 'error'));
});

test('a schedule starts rounds, and those missed while down run once', async (t) => {
  const site = await startSite(t, branching(1));
  const folder = daemonFolder(t);
  const first = await folder.open();
  await first.daemon.add(folder.spec([`${site.origin}/n/0`], { name: 'a', schedule: '1s' }));
  await eventually('a second round', async () => (await first.daemon.status('a')).round >= 2);
  await first.daemon.update('a', { schedule: '1h', trusted: true });
  const { round, startedAt, nextRunAt } = await first.daemon.settled('a');
  assert.equal(Date.parse(nextRunAt) >= Date.parse(startedAt) + 3_599_000, true);
  await first.close();

  t.mock.timers.enable({ apis: ['Date'], now: Date.now() + 10 * 3_600_000 });
  const { daemon } = await folder.open();
  await eventually('the missed round', async () => (await daemon.status('a')).round > round);
  const status = await daemon.settled('a');
  assert.deepEqual([status.round, Date.parse(status.nextRunAt)], [round + 1, Date.now() + 3_600_000]);
});

test('a pause or a stop between rounds holds the schedule back, over a restart too', async (t) => {
  const site = await startSite(t, branching(1));
  const folder = daemonFolder(t);
  const first = await folder.open();
  await first.daemon.add(folder.spec([`${site.origin}/n/0`], { name: 'a', schedule: '1h' }));
  await first.daemon.settled('a');
  await first.daemon.steer('a', 'pause');
  await first.daemon.update('a', { schedule: '100ms', trusted: true });
  await first.close();

  const { daemon } = await folder.open();
  await daemon.recover();
  await sleep(400);
  const { state, round, nextRunAt } = await daemon.status('a');
  assert.deepEqual([state, round, nextRunAt], ['paused', 1, null]);
  await daemon.steer('a', 'stop');
  assert.deepEqual([(await daemon.status('a')).state, site.paths().length], ['stopped', 1]);
  await daemon.steer('a', 'resume');
  await eventually('rounds go on', async () => (await daemon.status('a')).round > 2);
});

test('a schedule goes on for a held crawl, until a pause halts it', async (t) => {
  let broken = false;
  const usual = branching(8, 7);
  const site = await startSite(t, (visit) => usual(visit)?.concat(broken ? '<i>new</i>' : '<b>new</b>'));
  const folder = daemonFolder(t);
  const { daemon } = await folder.open();
  const spider = `name: a\nstart: [${site.origin}/n/0]\nsteps: { any: { fields: { badge: b }, follow: a } }`;
  await daemon.add(
    folder.spec([`${site.origin}/n/0`], { name: 'a', bundle: await bundleText(spider, 'a.yaml'), schedule: '1h' }),
  );
  await daemon.settled('a');
  broken = true;
  await daemon.steer('a', 'start');
  await daemon.settled('a');
  const standing = async () => daemon.status('a').then(({ state, nextRunAt }) => [state, nextRunAt !== null]);
  assert.deepEqual(await standing(), ['held', true]);
  await daemon.steer('a', 'pause');
  assert.deepEqual(await standing(), ['held', false]);
  await daemon.steer('a', 'resume');
  assert.deepEqual(await standing(), ['held', true]);
});

test('a schedule resumes a crawl that has spent maxPages', async (t) => {
  const site = await startSite(t, branching(5));
  const folder = daemonFolder(t);
  const { daemon } = await folder.open();
  await daemon.add(folder.spec([`${site.origin}/n/0`], { name: 'a', schedule: '100ms', settings: { maxPages: 2 } }));
  await eventually('the round ends', async () => (await daemon.status('a')).result === 'complete');
});

test('a backup taken mid-round resumes to every item once, with its archive, and an offline daemon starts nothing', async (t) => {
  const site = await startSite(t, branching(300), { latency: 10 });
  const folder = daemonFolder(t);
  const first = await folder.open();
  await first.daemon.add(
    folder.spec([`${site.origin}/n/0`], { name: 'a', sinks: ['out.jsonl'], settings: { archive: true } }),
  );
  await eventually('it is under way', () => folder.rows('out.jsonl').length > 20);
  await first.daemon.backup(folder.path('copy'));
  await assert.rejects(first.daemon.backup(folder.path('copy')), /exists already/);
  await assert.rejects(first.daemon.backup(folder.path('state/archive/x')), /inside the state/);
  await first.daemon.settled('a');
  await first.close();
  fs.rmSync(folder.path('state'), { recursive: true });

  const visits = site.visits.length;
  const offline = await openOffline(folder.path('copy'));
  const { counts } = await offline.daemon.status('a');
  await offline.close();
  assert.ok(counts.fetched > 20 && site.visits.length === visits);

  const { daemon } = await folder.open({ state: 'copy' });
  assert.equal((await daemon.settled('a')).result, 'complete');
  assert.deepEqual(
    [folder.rows('out.jsonl').length, new Set(folder.rows('out.jsonl').map(({ url }) => url)).size],
    [300, 300],
  );
  const { Archive } = await import('#src/archive/archive.js');
  const archive = new Archive(daemon.archiveFolder('a'));
  t.after(() => archive.close());
  const pages = await daemon.store.range(keysOfCrawl('a').pages.all, 1000);
  assert.equal(pages.length, 300);
  for (const [, record] of pages) assert.ok(await archive.read(JSON.parse(record).content.archived));
});
