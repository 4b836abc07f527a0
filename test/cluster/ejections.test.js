import assert from 'node:assert/strict';
import test from 'node:test';
import { Dispatch } from '#src/cluster/leader/dispatch.js';
import { EJECTION_MS } from '#src/cluster/worker-faults.js';
import { SILENT } from './rig.js';

const OK = { kind: 'unchanged' };
const BROKEN = { kind: 'error', error: 'setup', message: 'no threads' };
const NO_DISK = { ...BROKEN, message: "can't save to the downloads folder", timing: { tookMs: 1, sinceMs: 0 } };
const OFFLINE = { kind: 'error', error: 'offline', message: 'the network is down' };

/** Workers, each named with the ending that it gives every job. */
function cluster(endings, capacity = 4) {
  const clock = { now: 0 };
  const warnings = [];
  const log = { ...SILENT, warn: (fields, message) => warnings.push({ ...fields, message }) };
  const dispatch = new Dispatch(log, Boolean, () => clock.now);

  dispatch.update(Object.keys(endings).map((id) => ({ id, host: `${id}.lan`, role: 'worker', alive: true, capacity })));
  let attempts = 0;
  const place = (id, options, deliver) => {
    const attempt = String(++attempts);
    const job = { kind: 'page', attempt, context: '{"crawl":"c"}', id, url: `http://${id}/`, route: {} };
    return { attempt, worker: dispatch.place({ ...job, options: { step: 'read', ...options } }, deliver) };
  };
  const run = (id, options) => {
    let outcome;
    const { attempt, worker } = place(id, options, (delivered) => (outcome = delivered));
    dispatch.settle({ ...endings[worker], attempt });
    return { worker, ...outcome };
  };
  let fresh = 0;
  const workersOf = (count, options) => Array.from({ length: count }, () => run(`h${++fresh}`, options).worker);
  return { clock, warnings, place, run, workersOf };
}

test('a worker that fails a job is named, and gets no such jobs until a probe works', () => {
  const endings = { bad: BROKEN, good: OK };
  const { clock, warnings, run, workersOf } = cluster(endings);
  const { worker, kind, unsent } = run('first');
  assert.deepEqual([worker, kind, unsent], ['bad', 'lost', true]);
  assert.deepEqual([warnings[0].worker, warnings[0].host, warnings[0].crawl], ['bad', 'bad.lan', 'c']);
  assert.match(warnings[0].message, /no threads/);
  assert.deepEqual(workersOf(3), ['good', 'good', 'good']);
  assert.deepEqual(workersOf(1, { step: 'another' }), ['bad']);

  clock.now += EJECTION_MS;
  assert.deepEqual(workersOf(4), ['good', 'bad', 'good', 'good']);
  endings.bad = OK;
  clock.now += EJECTION_MS;
  assert.deepEqual(workersOf(4), ['bad', 'good', 'bad', 'good']);
});

test('the other workers get no more than their capacity, and one probe is open at a time', () => {
  const { clock, place, run } = cluster({ bad: BROKEN, good: OK }, 2);
  run('first');
  clock.now += EJECTION_MS;
  assert.deepEqual(
    ['a', 'b', 'c', 'd'].map((id) => place(id, {}, () => {}).worker),
    ['good', 'bad', 'good', undefined],
  );
});

test('a job fails only when every live worker has failed it, and names them all', () => {
  const endings = { a: BROKEN, b: NO_DISK };
  const { run, workersOf } = cluster(endings);
  assert.equal(run('job').kind, 'lost');
  const { error, message } = run('job');
  assert.equal(error, 'setup');
  assert.match(message, /Worker a on a\.lan: no threads\. Worker b on b\.lan: can't save/);
  endings.b = OK;
  assert.deepEqual(workersOf(3), ['a', 'b', 'b']);
});

test('an ejected worker is tried before a job is given up', () => {
  const endings = { a: BROKEN, b: BROKEN };
  const { run } = cluster(endings);
  run('first');
  endings.a = OK;
  assert.deepEqual([run('second').kind, run('second').kind], ['lost', 'unchanged']);
});

test('a fault after sending is not marked unsent, and no POST probes for it', () => {
  const endings = { a: NO_DISK, b: OK };
  const { clock, run, workersOf } = cluster(endings);
  const post = { method: 'POST' };
  const { kind, unsent } = run('first', post);
  assert.deepEqual([kind, unsent], ['lost', undefined]);
  clock.now += EJECTION_MS;
  assert.deepEqual(workersOf(2, post), ['b', 'b']);
  endings.b = NO_DISK;
  assert.equal(run('last', post).error, 'setup');
});

test("a failure to connect is one worker's, unless a second has it too", () => {
  const one = cluster({ a: OFFLINE, b: OK });
  assert.deepEqual([one.run('job').unsent, one.run('job').kind], [true, 'unchanged']);
  const all = cluster({ a: OFFLINE, b: OFFLINE, c: OFFLINE });
  assert.deepEqual([all.run('job').kind, all.run('job').error], ['lost', 'offline']);
});
