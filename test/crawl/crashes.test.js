import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { crawlRig, titlesOf, titlesSpider } from '../support/crawl-rig.js';
import { anchors, branching, page, startSite } from '../support/site.js';

const crashes = (most) =>
  fc.array(fc.record({ at: fc.integer({ min: 1, max: most }), stored: fc.boolean() }), { minLength: 4, maxLength: 10 });

test('a crash before or after any write loses and repeats no item', async (t) => {
  const site = await startSite(t, branching(120));
  const expected = Array.from({ length: 120 }, (_, n) => `Node ${n}`).sort();
  const stoppedAt = new Set();
  const onCrash = (writes) => stoppedAt.add(writes.some(({ key }) => key.includes('/cursor/')) ? 'cursor' : 'commit');
  await fc.assert(
    fc.asyncProperty(crashes(25), async (plan) => {
      const rig = await crawlRig(t, titlesSpider(`${site.origin}/n/0`));
      const { result, round, counts } = await rig.runThrough(
        1,
        plan.map((crash) => ({ ...crash, onCrash })),
      );
      assert.deepEqual([result, round, counts.fetched, counts.items, counts.queued], ['complete', 1, 120, 120, 0]);
      assert.deepEqual(titlesOf(rig.items()), expected);
      assert.deepEqual(titlesOf(rig.feed().map(({ item }) => item)), expected);
    }),
    { seed: 2, numRuns: 6 },
  );
  assert.deepEqual([...stoppedAt].sort(), ['commit', 'cursor']);
});

test('through crashes, nested done hooks run once, with their reports in link order', async (t) => {
  const site = await startSite(t, ({ path }) => {
    const parts = path.split('/').filter(Boolean);
    if (path === '/robots.txt') return undefined;
    if (parts.at(-1) === 'bad') return { status: 403 };
    const below = ['c', 'a', 'b', ...(parts.length === 1 ? ['bad'] : [])];
    return page(
      parts.join('') || 'root',
      parts.length < 2 ? anchors(below.map((name) => `/${[...parts, name].join('/')}`)) : '',
    );
  });
  const spider = `{ start: ['${site.origin}/'], steps: {
    shelf: { run: (page) => page.follow(page.css('a'), { step: 'book' }),
      done: (tree) => tree.emit({ all: tree.reports, succeeded: tree.succeeded, failed: tree.failed }) },
    book: { run: (page) => page.follow(page.css('a'), { step: 'leaf' }), done: (tree) => tree.report(tree.reports.join(' ')) },
    leaf: { run: (page) => page.report(page.title), failed: (failure) => failure.report(failure.error) } } }`;
  const all = ['c', 'a', 'b'].map((book) => `${book}c ${book}a ${book}b status 403`);
  await fc.assert(
    fc.asyncProperty(crashes(12), async (plan) => {
      const rig = await crawlRig(t, spider);
      await rig.runThrough(1, plan);
      assert.deepEqual(rig.items(), [{ all, succeeded: 12, failed: 3 }]);
      assert.deepEqual([await rig.table('trees'), await rig.table('reports')], [[], []]);
    }),
    { seed: 3, numRuns: 6 },
  );
});

test('a lazy start goes on where it was after a crash', async (t) => {
  const site = await startSite(t, branching(3, 0));
  const spider = `{ *start() { for (let n = 0; n < 12000; n++) yield '${site.origin}/n/' + Math.floor(n / 5500); },
    steps: { any: (page) => page.emit({ title: page.title }) } }`;
  const rig = await crawlRig(t, spider);
  await rig.runThrough(
    1,
    [3, 4, 3, 5].map((at) => ({ at, stored: true })),
  );
  assert.deepEqual(titlesOf(rig.items()), ['Node 0', 'Node 1', 'Node 2']);
});
