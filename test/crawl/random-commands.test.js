import assert from 'node:assert/strict';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { OperationError } from '#src/model/errors.js';
import { Capacity } from '#src/politeness/capacity.js';
import { HostGate } from '#src/politeness/gate.js';
import { Crash, crawlRig, titlesOf } from '../support/crawl-rig.js';
import { branching, startSite } from '../support/site.js';

const SIZE = 30;
const PLACES = 4;
const ALL_TITLES = Array.from({ length: SIZE }, (_, n) => `Node ${n}`).sort();

const COMMANDS = {
  start: ({ crawl }) => crawl.start(),
  pause: ({ crawl }) => crawl.pause(),
  resume: ({ crawl }) => crawl.resume(),
  stop: ({ crawl }) => crawl.stop(),
  cancel: ({ crawl }) => crawl.cancel(),
  retry: ({ crawl }) => crawl.retry(),
  replay: ({ crawl }) => crawl.replay(),
  enqueue: ({ crawl, origin }, n) => crawl.enqueue([`${origin}/n/${n}`, `${origin}/n/0`]),
  dequeue: ({ crawl }, n) => crawl.dequeue(`/n/${n % 3}*`),
  clear: ({ crawl }) => crawl.clearQueue(),
  update: ({ crawl }, n) => {
    const settings = [{ maxPages: n + 1 }, { maxDepth: 1 }, { exclude: '/n/1*' }, {}][n % 4];
    return crawl.update({ ...crawl.definition, settings });
  },
};

const steps = fc.array(
  fc.record({
    name: fc.constantFrom(...Object.keys(COMMANDS), 'start', 'resume', 'restart'),
    n: fc.nat(SIZE - 1),
    waitMs: fc.constantFrom(0, 0, 2, 10, 30),
  }),
  { minLength: 25, maxLength: 25 },
);

/** Each fifth page is behind a redirect, and each seventh answer is an error while `state.flaky`. */
function unsteadySite(t, state) {
  const pages = branching(SIZE, 3);
  let answers = 0;
  return startSite(t, ({ path }) => {
    if (state.flaky && path !== '/robots.txt' && ++answers % 7 === 0) return { status: 500 };
    return /[27]$/.test(path)
      ? { status: 302, headers: { location: `${path}/` } }
      : pages({ path: path.replace(/\/$/, '') });
  });
}

async function play(t, site, state, plan) {
  const rig = await crawlRig(
    t,
    `{ start: ['${site.origin}/n/0'], steps: { any: {
      run(page) { page.emit({ title: page.title }); page.follow(page.css('a'), { retries: 0 }); },
      done: (tree) => tree.report(tree.succeeded), failed: (failure) => failure.report(0) } } }`,
  );
  const capacity = new Capacity(PLACES);
  rig.wiring = { gate: new HostGate(), capacity };
  const expected = (error) => assert.ok(error instanceof OperationError || error instanceof Crash, error);
  state.flaky = true;
  let crawl = await rig.open();
  await crawl.start();
  const sent = [];
  for (const { name, n, waitMs } of plan) {
    if (waitMs > 0) await sleep(waitMs);
    if (name === 'restart') crawl = await rig.open({ at: n + 3, stored: n % 2 === 0 }).catch(() => rig.open());
    sent.push(
      (name === 'restart' ? crawl.recover() : COMMANDS[name]({ crawl, origin: site.origin }, n)).catch(expected),
    );
  }
  await rig.open();
  await Promise.all(sent);

  state.flaky = false;
  const { state: rest, round, counts } = await rig.run();
  const records = (await rig.table('pages')).filter((record) => record.round === round && !record.reopened);
  const { fetched, unchanged, gone, failed, skipped, queued, items } = counts;
  assert.deepEqual([rest, queued, fetched + unchanged + gone + failed + skipped], ['idle', 0, records.length]);
  assert.deepEqual([rig.items().length, new Set(titlesOf(rig.items())).size], [items, items]);
  for (const table of ['queued', 'delayed', 'subqueues', 'trees', 'reports'])
    assert.deepEqual(await rig.table(table), [], table);

  assert.equal((await rig.run()).result, 'complete');
  assert.deepEqual([titlesOf(rig.items()), (await rig.table('ledger')).length], [ALL_TITLES, SIZE]);
  assert.equal(capacity.join(() => undefined).available(), PLACES);
}

test('after any commands and crashes, the round ends with true counts and the next one is whole', async (t) => {
  const state = {};
  const site = await unsteadySite(t, state);
  const { SEED = 1, RUNS = 5 } = process.env;
  await fc.assert(
    fc.asyncProperty(steps, (plan) => play(t, site, state, plan)),
    { seed: Number(SEED), numRuns: Number(RUNS), endOnFailure: true, timeout: 60_000 },
  );
});
