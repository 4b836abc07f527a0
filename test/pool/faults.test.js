import assert from 'node:assert/strict';
import test from 'node:test';
import { patienceMs } from '#src/pool/fault-attribution.js';
import { eventually } from '../support/folder.js';
import { startRig, threadOf } from './rig.js';

const SHORT = { stepTimeout: '1s' };

const FAULTS = [
  ['an endless loop', '/loop', SHORT, /stepTimeout \(1s\)/],
  ['a loop after an await', '/lateLoop', SHORT, /stepTimeout \(1s\)/],
  ['a step that runs out of heap', '/hoard', { threadMemory: '64MB' }, /threadMemory \(64MB\)/],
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
      await eventually('the bystander is fetching', () => site.paths().length === 1);
      const [stepping, guilty] = await Promise.all([finish('/wait/300'), finish(path)]);
      release();

      assert.deepEqual([guilty.kind, guilty.error], ['error', 'step']);
      assert.match(guilty.message, message);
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

test('a job is not blamed for a loop that an earlier one left behind', async (t) => {
  const { once, finish } = await startRig(t, { settings: SHORT });
  await once('/plain');
  const [, victim] = await Promise.all([finish('/leaveLoop/200'), finish('/wait/400')]);
  assert.equal(victim.kind, 'page');
  assert.ok(victim.losses >= 1);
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
  assert.equal((await once('/exit')).kind, 'lost');
  assert.equal((await once('/exit', () => false)).kind, 'lost');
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
