import assert from 'node:assert/strict';
import test from 'node:test';
import vm from 'node:vm';
import { patienceMs } from '#src/pool/fault-attribution.js';
import { eventually } from '../support/folder.js';
import { startRig, threadOf } from './rig.js';

const SHORT = { stepTimeout: '1s' };

const POST = { method: 'POST' };

const lossOf = ({ kind, unsent }) => (kind !== 'lost' ? kind : unsent ? 'unsent' : 'maybe sent');

const FAULTS = [
  ['an endless loop', '/loop', SHORT, /stepTimeout \(1s\)/],
  ['a loop after an await', '/lateLoop', SHORT, /stepTimeout \(1s\)/],
  ['a step that runs out of heap', '/hoard', { threadMemory: '64MB' }, /threadMemory \(64MB\)/],
  ['a step that runs out of heap after an await', '/lateHoard', { threadMemory: '64MB' }, /threadMemory/],
  ['a step that takes heap in large gulps', '/gulp', { threadMemory: '64MB' }, /threadMemory/],
  ['a step that hoards buffers', '/hoardBuffers', { threadMemory: '64MB' }, /threadMemory/],
  ['a step that ends its thread', '/exit', {}, /ended its thread/],
  ['a throw from a timer', '/timerThrow', {}, /uncaught: boom/],
];

test('a fault fails only the job that caused it', async (t) => {
  const check = ([name, path, settings, message]) =>
    t.test(name, async (t) => {
      const { finish, release, site } = await startRig(t, { settings });
      const fetching = finish('/plain/held');
      await eventually('another job is fetching', () => site.paths().length === 1);
      const [stepping, faulty] = await Promise.all([finish('/wait/300'), finish(path)]);
      release();

      assert.deepEqual([faulty.kind, faulty.error], ['error', 'step']);
      assert.match(faulty.message, message);
      assert.equal(stepping.kind, 'page');
      assert.deepEqual([(await fetching).kind, (await fetching).losses], ['page', 1]);
    });
  for (const fault of FAULTS) await check(fault);
});

test('a step that never ends, or ends late, fails and spares its thread', async (t) => {
  const { once } = await startRig(t, { settings: { stepTimeout: '200ms' } });
  const before = threadOf(await once('/plain'));
  for (const path of ['/never', '/spin/250']) assert.match((await once(path)).message, /stepTimeout \(200ms\)/);
  assert.equal(threadOf(await once('/plain')), before);
});

test('an error that a finished step leaves behind fails nothing', async (t) => {
  const { once } = await startRig(t);
  const first = await once('/leaveThrow');
  await new Promise((resolve) => setTimeout(resolve, 100));
  assert.equal(threadOf(await once('/plain')), threadOf(first));
});

test('a job does not fail for a loop that an earlier one left behind', async (t) => {
  const { once, finish } = await startRig(t, { settings: SHORT });
  await once('/plain');
  const [, victim] = await Promise.all([finish('/leaveLoop/200'), finish('/wait/400')]);
  assert.equal(victim.kind, 'page');
  assert.ok(victim.losses >= 1);
});

test('a repeating timer fails no other job, whether its own job is open or has ended', async (t) => {
  for (const path of ['/keepThrowing/300', '/keepThrowing/0', '/keepExiting/300', '/keepExiting/0', '/keepRejecting/0'])
    await t.test(path, async (t) => {
      const { finish } = await startRig(t);
      const [own, ...others] = await Promise.all([path, '/wait/300', '/wait/301', '/wait/302'].map(finish));
      assert.equal(own.kind, path.endsWith('/0') ? 'page' : 'error');
      for (const { kind } of [...others, await finish('/wait/200')]) assert.equal(kind, 'page');
    });
});

test('a suspect does not fail for a timer that the suspect before it left in isolation', async (t) => {
  const { once, finish, release } = await startRig(t);
  const paths = ['/keepThrowing/0/held', '/wait/300/held'];
  await once('/plain');
  // Each loss of a thread counts against the jobs that only waited on it.
  for (let n = 0; n < 3; n++) await Promise.all([...paths, `/exit/${n}`].map((path) => once(path)));
  release();
  const [first, second] = await Promise.all(paths.map(finish));
  assert.deepEqual([first.kind, second.kind], ['page', 'page']);
  assert.ok(second.losses >= 1);
});

test("a POST that has gone out survives another job's uncaught error, and new jobs go elsewhere", async (t) => {
  const { once, release, site, threadCount } = await startRig(t);
  const before = threadOf(await once('/plain'));
  const posts = [once('/plain/held', POST), once('/wait/400', POST)];
  const throwing = once('/keepThrowing/100');
  await eventually('another thread is in use', async () => {
    const outcome = await once('/plain');
    return outcome.kind === 'page' && threadOf(outcome) !== before;
  });
  release();
  assert.deepEqual(threadOf(await posts[0]), before);
  assert.match((await posts[1]).message, /left an error uncaught while this step ran/);
  assert.equal(lossOf(await throwing), 'maybe sent');
  assert.equal(site.paths().filter((path) => path === '/plain/held').length, 1);
  assert.equal(threadCount(), 1);
});

test('a lost job is unsent only if its request has not gone out', async (t) => {
  const { once, site, isLooping } = await startRig(t, { settings: SHORT });
  await once('/plain');
  const sent = once('/plain/held', POST);
  await eventually('it has gone out', () => site.paths().length === 2);
  const looping = once('/announceLoop');
  await eventually('the thread loops', isLooping);
  const queued = once('/plain/queued', POST);
  assert.deepEqual((await Promise.all([sent, looping, queued])).map(lossOf), ['maybe sent', 'error', 'unsent']);
  assert.ok(!site.paths().includes('/plain/queued'));
});

test('a pool that is aborted or closed tells which requests have not gone out', async (t) => {
  for (const end of ['abort', 'close']) {
    const { pool, once, site } = await startRig(t);
    const sent = once('/plain/held');
    await eventually('it has gone out', () => site.paths().length === 1);
    const taken = once('/plain/taken');
    await pool[end]();
    const outcomes = await Promise.all([sent, taken, once('/plain/late')]);
    assert.deepEqual(outcomes.map(lossOf), ['maybe sent', 'unsent', 'unsent']);
    assert.deepEqual(site.paths(), ['/plain/held']);
  }
});

test('garbage does not count against threadMemory, and collecting it sets no V8 flag', async (t) => {
  const { once } = await startRig(t, { settings: { threadMemory: '64MB' } });
  assert.equal((await once('/garbage')).kind, 'page');
  assert.equal(vm.runInNewContext('typeof gc'), 'undefined');
});

test('what the process held before a thread began does not count against threadMemory', async (t) => {
  const held = Buffer.alloc(4e8, 1);
  // A thread's first sample may come before or after its first sign of life.
  for (let n = 0; n < 4; n++) {
    const { once } = await startRig(t, { settings: { threadMemory: '64MB' } });
    assert.equal((await once('/plain')).kind, 'page', `beside ${held.length} bytes`);
  }
});

test('a job that fetches nothing is run again by the pool, and never lost', async (t) => {
  const { pool, job } = await startRig(t);
  const hook = { kind: 'done', step: 'sum', url: 'http://127.0.0.1/', reports: [], succeeded: 0, failed: 0 };
  const outcomes = await Promise.all(
    ['exit', 'plain'].map((deed) => pool.run(job({ ...hook, id: deed, data: { deed } }))),
  );
  assert.deepEqual(
    outcomes.map(({ kind }) => kind),
    ['error', 'hook'],
  );
});

test('a suspect that may no longer start fetches nothing', async (t) => {
  const { once, site } = await startRig(t);
  assert.equal(lossOf(await once('/exit')), 'maybe sent');
  assert.equal(lossOf(await once('/exit', { mayStart: () => false })), 'unsent');
  assert.equal(site.paths().length, 1);
});

test('a thread that cannot start gives a setup error', async (t) => {
  const { once } = await startRig(t, { threadMemory: 2 ** 20 });
  for (const { error, message } of [
    await once('/plain'),
    ...(await Promise.all([once('/plain/1'), once('/plain/2')])),
  ]) {
    assert.equal(error, 'setup');
    assert.match(message, /could not start.*threadMemory/);
  }
});

test("crawld's own code gets more patience than a short stepTimeout", () => {
  const task = { job: { context: JSON.stringify({ settings: { stepTimeout: 100 } }) } };
  const inStep = patienceMs([
    { task, activity: 'running', limitMs: 100 },
    { task, activity: 'waiting' },
  ]);
  assert.ok(inStep < 1000);
  assert.ok(patienceMs([{ task, activity: 'waiting' }]) >= 10_000);
  assert.ok(patienceMs([{ task, activity: 'called', limitMs: 30_000 }]) >= 10_000);
});
