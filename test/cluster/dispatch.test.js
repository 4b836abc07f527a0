import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { Dispatch } from '#src/cluster/leader/dispatch.js';
import { decodeOutcome, encodeOutcome, packBatches, unpackBatch } from '#src/cluster/wire.js';
import { SILENT } from './rig.js';

const worker = (id, capacity, alive = true) => ({ id, role: 'worker', alive, capacity });
let attempts = 0;
const pageJob = (host) => ({
  kind: 'page',
  attempt: String(++attempts),
  context: '{}',
  id: host,
  url: `http://${host}/`,
  options: { step: 'read' },
  route: {},
});

function update(dispatch, nodes, unsent = []) {
  for (const departure of dispatch.update(nodes)) dispatch.release(departure, new Set(unsent));
}

function dispatchTo(...workers) {
  const dispatch = new Dispatch(SILENT, () => {});
  dispatch.update(workers);
  return dispatch;
}

test('jobs fill the workers by their capacity, and none goes to one that drains', () => {
  const dispatch = dispatchTo(worker('small', 4), worker('large', 12), worker('draining', 0));
  const placed = Array.from({ length: dispatch.capacity }, (_, n) => dispatch.place(pageJob(`h${n % 3}`), () => {}));
  assert.deepEqual(
    ['small', 'large'].map((id) => placed.filter((each) => each === id).length),
    [4, 12],
  );
});

test('a host stays with one worker for a while, and then others get their turn', () => {
  const dispatch = dispatchTo(worker('a', 8), worker('b', 8));
  const placed = Array.from({ length: 40 }, () => {
    const job = pageJob('host');
    const chosen = dispatch.place(job, () => {});
    dispatch.settle({ kind: 'unchanged', attempt: job.attempt });
    return chosen;
  });
  assert.match(placed.join(''), /^a{10,}b{10,}$/);
});

test('each job gets one outcome, whatever its workers do', () => {
  const index = fc.nat({ max: 2 });
  const event = fc.oneof(fc.record({ place: index }), fc.record({ answer: fc.nat() }), fc.record({ kill: index }));
  const property = fc.property(fc.array(event, { size: 'medium' }), (events) => {
    const workers = [0, 1, 2].map((n) => worker(`w${n}`, 2));
    const dispatch = dispatchTo(...workers);
    const jobs = [];
    const delivered = [];
    for (const { place, answer, kill } of events) {
      if (place !== undefined)
        dispatch.place(jobs[jobs.push(pageJob(`h${place}`)) - 1], ({ attempt }) => delivered.push(attempt));
      if (answer !== undefined) dispatch.settle({ kind: 'unchanged', attempt: jobs[answer % jobs.length]?.attempt });
      if (kill !== undefined) update(dispatch, (workers.splice(kill, 1, worker(`w${++attempts}`, 2)), workers));
    }
    update(dispatch, []);
    assert.deepEqual(delivered.sort(), jobs.map(({ attempt }) => attempt).sort());
  });
  fc.assert(property, { seed: 9 });
});

test('a request that kills one worker after another fails in the end', () => {
  const dispatch = dispatchTo();
  const outcomes = [];
  for (let n = 0; n < 8; n++) {
    dispatch.update([worker(`w${n}`, 1)]);
    dispatch.place(pageJob('deadly'), (outcome) => outcomes.push(outcome));
    update(dispatch, [worker(`w${n}`, 1, false)]);
  }
  assert.deepEqual(
    outcomes.map(({ kind }) => kind),
    [...Array(7).fill('lost'), 'error'],
  );
  assert.match(outcomes.at(-1).message, /8 workers in a row died/);
});

test('a lost job is marked unsent only if it found no worker, or is known not to have started', () => {
  const dispatch = dispatchTo(worker('a', 2));
  const jobs = ['taken', 'waiting', 'unplaced'].map(pageJob);
  const unsent = [];
  const place = (job) => dispatch.place(job, (outcome) => unsent.push(outcome.unsent));
  jobs.slice(0, 2).forEach(place);
  update(dispatch, [worker('a', 2, false)], [jobs[1].attempt]);
  place(jobs[2]);
  dispatch.loseAll();
  assert.deepEqual(unsent, [undefined, true, true]);
});

test('jobs and outcomes cross the wire unchanged, as text that PostgreSQL takes', () => {
  const bytes = fc.uint8Array().map((array) => Buffer.from(array));
  const text = fc.string({ unit: fc.constantFrom('\0', '\ud800', '"', '\\', 'é', 'a') });
  const property = fc.property(bytes, text, (record, links) => {
    const job = { ...pageJob('host'), context: JSON.stringify(links), archived: record, options: { data: { links } } };
    const [batch] = packBatches([job], 'leader', 0);
    assert.ok([...batch.jobs, ...batch.contexts].every((each) => each.isWellFormed() && !each.includes('\0')));
    assert.deepEqual(unpackBatch(JSON.parse(JSON.stringify(batch))), [job]);
    const output = { items: [{ json: links }], links: record, reports: [{ record: links }] };
    const outcome = { kind: 'page', attempt: '1', output, record, timing: { tookMs: 5, sinceMs: 2 } };
    assert.deepEqual(decodeOutcome(encodeOutcome(outcome), 10), { ...outcome, timing: { tookMs: 5, sinceMs: 12 } });
  });
  fc.assert(property, { seed: 9 });
});

test('a lookup goes on to another worker if DNS is down, and the first request follows it there', () => {
  const dispatch = dispatchTo(worker('a', 8), worker('b', 8));
  const lookup = () => ({ kind: 'lookup', attempt: String(++attempts), context: '{}', url: 'http://host/', route: {} });
  const kinds = [];
  const placed = [{ kind: 'error', error: 'offline', message: 'no DNS' }, { kind: 'lookup' }].map((outcome) => {
    const job = lookup();
    const chosen = dispatch.place(job, ({ kind }) => kinds.push(kind));
    dispatch.settle({ ...outcome, attempt: job.attempt });
    return chosen;
  });
  placed.push(dispatch.place(pageJob('host'), () => {}));
  assert.deepEqual(
    [kinds, placed],
    [
      ['lost', 'lookup'],
      ['a', 'b', 'b'],
    ],
  );
});
