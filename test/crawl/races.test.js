import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { OperationError } from '#src/model/errors.js';
import { Capacity } from '#src/politeness/capacity.js';
import { HostGate } from '#src/politeness/gate.js';
import { Crash, crawlRig, titlesOf, titlesSpider } from '../support/crawl-rig.js';
import { eventually } from '../support/folder.js';
import { anchors, branching, page, startSite } from '../support/site.js';

/** The rig's store, with `before(keys)` awaited ahead of each read. */
const watching = ({ store }, before) => ({
  batch: (writes) => store.batch(writes),
  range: (range, limit) => store.range(range, limit),
  getMany: async (keys) => {
    await before(keys);
    return store.getMany(keys);
  },
});

test('a crash in the middle of a turn gives back every host slot and place', async (t) => {
  const site = await startSite(t, branching(4, 3));
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/n/0`));
  const shared = { gate: new HostGate(), capacity: new Capacity(8) };
  const broken = (job) => ({ kind: 'error', error: 'setup', message: 'no Chromium', attempt: job.attempt });
  rig.wiring = { ...shared, run: async (job) => (job.depth === 1 ? broken(job) : rig.runJob(job)) };
  await assert.rejects(rig.run(), /no Chromium/);
  await rig.open();
  const claim = shared.gate.claim('127.0.0.1', () => undefined);
  const alone = { spacingMs: 0, auto: false, concurrency: 1 };
  assert.deepEqual([shared.capacity.join(() => undefined).available(), claim.tryEnter(alone)], [8, undefined]);
});

test('a store error inside a command is a crash, so nothing half done is committed', async (t) => {
  const site = await startSite(t, branching(4, 3));
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/n/0`), { maxPages: 1 });
  await rig.run();
  rig.wiring.store = watching(rig, (keys) => {
    if (keys[0].startsWith(rig.keys.pages.all.gte)) throw new OperationError("Can't read the state.");
  });
  await assert.rejects((await rig.open()).dequeue('*'), /Can't read/);
  Object.assign(rig, { wiring: {}, settings: {} });
  assert.equal((await rig.run()).counts.fetched, 4);
});

test('a close in the middle of a turn waits for the requests that the turn sends', async (t) => {
  const site = await startSite(t, branching(4, 3));
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/n/0`), { maxPages: 1 });
  await rig.run();
  let closed;
  rig.settings = {};
  rig.wiring.store = watching(rig, (keys) => {
    if (keys[0].startsWith(rig.keys.queued.all.gte)) closed ??= crawl.close();
  });
  const crawl = await rig.open();
  await crawl.start();
  await closed;
  assert.equal(rig.items().length, 4);
});

test('what a cancelled round had queued can be queued again', async (t) => {
  const site = await startSite(t, branching(4, 3));
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/n/0`), { maxPages: 1 });
  await rig.run();
  rig.settings = {};
  const crawl = await rig.open();
  await crawl.cancel();
  assert.equal(await crawl.enqueue([1, 2, 3, 3].map((n) => `${site.origin}/n/${n}`)), 3);
  assert.equal((await crawl.settled()).counts.fetched, 4);
});

test('a request added right after a start does not swallow the new round', async (t) => {
  const site = await startSite(t, { '/': page('Home'), '/extra': page('Extra') });
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/`));
  await rig.run();
  const crawl = await rig.open();
  await Promise.all([crawl.start(), crawl.enqueue([`${site.origin}/extra`])]);
  assert.deepEqual([(await crawl.settled()).round, titlesOf(rig.items())], [2, ['Extra', 'Home']]);
});

test('a stop returns though a resume and a pause overtake it', async (t) => {
  const site = await startSite(t, branching(50), { latency: 5 });
  const crawl = await (await crawlRig(t, titlesSpider(`${site.origin}/n/0`))).open();
  await crawl.start();
  let returned = false;
  const stopped = crawl.stop().then(() => (returned = true));
  await Promise.all([crawl.resume(), crawl.pause()]);
  await eventually('the stop returns', () => returned, 10_000);
  await stopped;
});

test('queueing a page again neither breaks its tree nor runs its done twice', async (t) => {
  const site = await startSite(t, {
    '/': page('Top', anchors(['/a'])),
    '/a': page('A', anchors(['/b'])),
    '/b': page('B'),
  });
  const spider = `{ start: ['${site.origin}/'], steps: {
    top: { run: (page) => page.follow(page.css('a'), { step: 'middle' }), done: (tree) => tree.emit({ all: tree.reports }) },
    middle: { run: (page) => page.follow(page.css('a'), { step: 'leaf' }), done: (tree) => tree.report(tree.reports) },
    leaf: (page) => page.report(page.title) } }`;
  const rig = await crawlRig(t, spider, { maxPages: 2 });
  await rig.run();
  rig.settings = {};
  const crawl = await rig.open();
  assert.equal(await crawl.enqueue([`${site.origin}/a`], { step: 'middle' }), 0, 'it has not ended yet');
  await crawl.start();
  await crawl.settled();
  assert.equal(await crawl.enqueue([`${site.origin}/`]), 1);
  assert.deepEqual([(await crawl.settled()).counts.conflicts, rig.items()], [0, [{ all: [['B']] }]]);
});

test('a fresh page whose archived copy is cut off is fetched again for an edited spider', async (t) => {
  const site = await startSite(t, { '/': page('Home') });
  const spider = (edition) =>
    `{ start: ['${site.origin}/'], steps: { any: { refresh: 'never', run: (page) => page.emit({ edition: ${edition} }) } } }`;
  const rig = await crawlRig(t, spider(1), { archive: true });
  await rig.run();
  for (const name of fs.readdirSync(rig.archiveFolder)) fs.truncateSync(path.join(rig.archiveFolder, name), 10);
  rig.spider = spider(2);
  await rig.run();
  assert.deepEqual([rig.items(), site.paths()], [[{ edition: 2 }], ['/', '/']]);
});

test('a crawl that is only opened does nothing, so the start that follows resumes its round', async (t) => {
  const site = await startSite(t, branching(3));
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/n/0`));
  let crashed = false;
  // The last page is committed, and the sinks have yet to get it.
  rig.wiring.store = {
    ...watching(rig, () => undefined),
    async batch(writes) {
      if (crashed) throw new Crash();
      await rig.store.batch(writes);
      crashed ||= writes.some(({ key, value }) => key === rig.keys.progress && JSON.parse(value).counts.fetched === 3);
      if (crashed) throw new Crash();
    },
  };
  await assert.rejects(rig.run(), Crash);
  rig.wiring = {};
  const crawl = await rig.open();
  await eventually('the sinks catch up', () => crawl.status().sinks.every(({ backlog }) => backlog === 0));
  await sleep(100);
  await crawl.start();
  assert.deepEqual([(await crawl.settled()).round, rig.items().length], [1, 3]);
});

test('a retry that succeeds clears the failure of its failed hook too', async (t) => {
  const routes = { '/': { status: 403 } };
  const site = await startSite(t, routes);
  const rig = await crawlRig(
    t,
    `{ start: ['${site.origin}/'], steps: { any: { run: (page) => page.emit({}), failed() { throw new Error('no'); } } } }`,
  );
  assert.equal((await rig.run()).counts.failed, 2);
  routes['/'] = page('Home');
  const crawl = await rig.open();
  await crawl.retry();
  const { result, findings } = await crawl.settled();
  assert.deepEqual(
    [result, findings.failures, findings.steps, await rig.table('failures')],
    ['complete', {}, { any: 1 }, []],
  );
});
