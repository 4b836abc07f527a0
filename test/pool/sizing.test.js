import assert from 'node:assert/strict';
import test from 'node:test';
import { LinkReader } from '#src/model/links.js';
import { localBackend } from '#src/pool/backend.js';
import { OutcomeBatcher } from '#src/pool/outcome-batcher.js';
import { Sizing } from '#src/pool/sizing.js';
import { eventually } from '../support/folder.js';
import { startRig, threadOf } from './rig.js';

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n)));

test('jobs that only wait share one thread', async (t) => {
  const { once, threadCount } = await startRig(t, { threads: 4 });
  const outcomes = await times(20, () => once('/wait/1000'));
  assert.equal(new Set(outcomes.map(threadOf)).size, 1);
  assert.equal(threadCount(), 1);
});

test('the pool grows under CPU load up to its cap, then packs light work and lets threads expire', async (t) => {
  const { once, threadCount } = await startRig(t, { threads: 2, threadIdle: 500 });
  const used = new Set();
  let most = 0;
  await times(8, async () => {
    for (let sinceGrown = 0; sinceGrown < 10;) {
      used.add(threadOf(await once('/spin/10')));
      most = Math.max(most, threadCount());
      if (used.size > 1) sinceGrown++;
    }
  });
  assert.deepEqual([used.size, most], [2, 2]);

  await eventually('one thread is enough', async () => (await times(2, () => once('/wait/50'))) && threadCount() === 1);
  await eventually('the last thread expires', () => threadCount() === 0);
  assert.equal((await once('/plain')).kind, 'page');
});

test('an idle pool keeps no timer', async (t) => {
  const { once } = await startRig(t);
  const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length;
  const before = timers();
  const running = once('/plain');
  assert.equal(timers(), before + 1);
  await running;
  await eventually('the sampler stops', () => timers() === before);
});

test('an outcome does not wait for a slower job, and closing loses what is open', async (t) => {
  const { pool, once } = await startRig(t);
  const [slow, quick] = [once('/plain/held'), once('/links/5000')];
  assert.equal(new LinkReader((await quick).output.links).count, 5000);
  assert.deepEqual(pool.threads(), { busy: 1, idle: 0 });
  await pool.close();
  assert.deepEqual([(await slow).kind, (await once('/plain')).kind], ['lost', 'lost']);
});

test('growth needs lasting load and more than one job', () => {
  const advice = (samples, threads) => {
    const sizing = new Sizing(8);
    return new Set(Array.from({ length: samples }, () => sizing.advise(threads, 1)));
  };
  assert.deepEqual(advice(1, [{ load: 1, openCount: 9 }]), new Set(['keep']));
  assert.deepEqual(advice(50, [{ load: 1, openCount: 1 }]), new Set(['keep']));
  assert.deepEqual(advice(50, [{ load: 0.2, openCount: 999 }]), new Set(['keep']));
  assert.ok(advice(3, [{ load: 0.9, openCount: 9 }]).has('grow'));
});

test('the last core goes to a worker soon if the process leaves it free, and otherwise only for lasting work', () => {
  const samplesToGrow = (cores, coresUsed) => {
    const sizing = new Sizing(cores);
    const advice = Array.from({ length: 500 }, (_, n) => sizing.advise([{ load: 1, openCount: 9 }], coresUsed(n)));
    return advice.indexOf('grow') + 1;
  };
  assert.deepEqual(
    [samplesToGrow(4, () => 1.6), samplesToGrow(2, () => 1.05), samplesToGrow(2, () => 1.4)],
    [2, 5, 400],
  );
  const afterWarmUp = samplesToGrow(2, (n) => (n < 10 ? 1.7 : 1.05));
  assert.ok(afterWarmUp > 10 && afterWarmUp < 50, `after ${afterWarmUp} samples`);
});

test('cores that were idle while the pool grew do not count as the last one being free', () => {
  const sizing = new Sizing(4);
  const threads = [{ load: 1, openCount: 9 }];
  for (let n = 0; n < 100; n++) if (sizing.advise(threads, threads.length + 0.6) === 'grow') threads.push(threads[0]);
  assert.equal(threads.length, 3);
});

test('outcomes are handed on together, before their thread runs short of jobs or after a short wait', async () => {
  const batcher = new OutcomeBatcher();
  const settled = [];
  const add = (outcome, stillOpen) => batcher.add((it) => settled.push(it), outcome, stillOpen);
  add('a', 7);
  add('b', 6);
  assert.deepEqual(settled, []);
  add('c', 5);
  assert.deepEqual(settled, ['a', 'b', 'c']);
  add('d', 50);
  await eventually('the last one is handed on', () => settled.at(-1) === 'd');
});

test('the local backend starts jobs before its batch is on disk, and writes no empty batch', async () => {
  const events = [];
  const store = { batch: async (writes) => void events.push(`batch of ${writes.length}`) };
  const backend = localBackend(store, async ({ attempt }) => (events.push(`run ${attempt}`), { attempt }));
  const delivered = [];
  const deliver = ({ attempt }) => delivered.push(attempt);
  await backend.commit({ writes: [{ key: 'k' }], jobs: [{ attempt: 'a' }] }, deliver);
  await backend.commit({ writes: [], jobs: [{ attempt: 'b' }] }, deliver);
  assert.deepEqual(events, ['run a', 'batch of 1', 'run b']);
  await eventually('both are delivered', () => delivered.join() === 'a,b');
});
