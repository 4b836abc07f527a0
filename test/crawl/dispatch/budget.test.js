import assert from 'node:assert/strict';
import test from 'node:test';
import { remarksOn } from '#src/telemetry/remarks.js';
import { crawlRig, titlesSpider } from '../../support/crawl-rig.js';
import { anchors, branching, page, startSite } from '../../support/site.js';

test('maxTime stops a round that only waits for a retry, and the next start goes on', async (t) => {
  let isDown = false;
  const site = await startSite(t, (visit) => (isDown && visit.path === '/n/1' ? { status: 500 } : branching(9)(visit)));
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/n/0`));
  await rig.run();
  isDown = true;
  rig.settings = { maxTime: '200ms', retryPause: '400ms', retries: 20 };
  const { state, outOfPages, reason, counts } = await rig.run();
  assert.deepEqual([state, outOfPages, counts.failed, counts.queued > 0], ['stopped', true, 0, true]);
  assert.match(reason, /maxTime=200ms/);
  isDown = false;
  rig.settings = { maxTime: '1h' };
  const { round, result } = await rig.run();
  assert.deepEqual([round, result, rig.items().length, rig.changes(2)], [2, 'complete', 9, []]);
});

test('a host that has spent maxHostPages is reported and keeps its rows, and the others go on', async (t) => {
  const large = await startSite(t, branching(40));
  const small = await startSite(t, branching(5), { address: '127.0.0.2' });
  const rig = await crawlRig(t, titlesSpider(`${large.origin}/n/0`, `${small.origin}/n/0`));
  await rig.run();
  large.visits.length = small.visits.length = 0;
  rig.settings = { maxHostPages: 6, maxPages: 4 };
  let status;
  do status = await rig.run();
  while (status.state === 'stopped');
  assert.deepEqual([large.paths().length, small.paths().length], [6, 5]);
  assert.deepEqual([status.round, status.result, rig.changes(2)], [2, 'complete', []]);
  const warnings = remarksOn(status, await rig.definition()).filter(({ level }) => level === 'warn');
  assert.match(warnings[0].text, new RegExp(`^${new URL(large.origin).host} has spent the page budget`));
});

test('fresh pages cost no budget, so later rounds reach further', async (t) => {
  const site = await startSite(t, branching(12));
  const spider = titlesSpider(`${site.origin}/n/0`).replace('any(page) {', "any: { refresh: '1d', run(page) {") + '}';
  const rig = await crawlRig(t, spider, { maxHostPages: 5 });
  for (const rows of [5, 10, 12]) assert.equal((await rig.run()).counts.items, rows);
  assert.equal(site.paths().length, 12);
});

test('a done keeps its row while the budget hides pages below it', async (t) => {
  const site = await startSite(t, ({ path }) => page(path, path === '/' ? anchors(['/a', '/b', '/c']) : 'Text'));
  const rig = await crawlRig(
    t,
    `{ start: ['${site.origin}/'], steps: { list: { run(page) { page.follow(page.css('a'), { step: 'leaf' }); },
      done(tree) { tree.emit({ leaves: tree.reports.length }); } }, leaf(page) { page.report(1); } } }`,
  );
  await rig.run();
  rig.settings = { maxHostPages: 2 };
  await rig.run();
  assert.deepEqual([rig.items(), rig.changes(2)], [[{ leaves: 3 }], []]);
});
