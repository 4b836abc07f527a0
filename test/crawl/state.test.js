import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { decodeState, encodeState, isCrawling, transition } from '#src/crawl/state.js';

const NEVER = { startedAt: null, endedAt: null, result: null, lastSuccessAt: null, healthy: false };
const NEW = { kind: 'idle', round: { number: 0, phase: 'ended', replay: false, incomplete: false, ...NEVER } };
const START = { type: 'start', replay: false };
const BEGIN = { type: 'begin', at: 1 };
const HOLD = { type: 'hold', hold: { message: 'redesigned' }, input: 'spider' };
const END = { type: 'end', at: 2, result: 'complete', success: true, healthy: true };
const CANCELLED = { ...END, result: 'cancelled', success: false };

const after = (...events) =>
  events.reduce((state, event) => transition(state, typeof event === 'string' ? { type: event } : event), NEW);

test('a round that was started while the last one was being given up follows it', () => {
  const { kind, round } = after(START, BEGIN, 'cancel', START, CANCELLED);
  assert.deepEqual([kind, round.phase, round.incomplete, round.lastSuccessAt], ['running', 'ended', true, null]);
  assert.equal(after(START, BEGIN, 'cancel', CANCELLED).kind, 'idle');
});

test('a held crawl ignores a start, a stop and a failing login, and says how to go on', () => {
  const held = after(START, BEGIN, HOLD);
  for (const event of [START, { type: 'stop' }, { type: 'halt', cause: 'login', reason: 'no' }])
    assert.equal(transition(held, event), held);
  assert.match(transition(held, { type: 'resume' }).advice, /crawlctl accept/);
  assert.ok(isCrawling(transition(held, { type: 'accept' })));
});

test('a replay is refused while a round is open', () => {
  assert.match(after(START, BEGIN, 'stop', { type: 'start', replay: true }).message, /Round 1 is still open/);
  assert.equal(after(START, BEGIN, END, { type: 'start', replay: true }).round.replay, true);
});

test('every state that events can reach is stored without loss, and a hold needs an open round', () => {
  const halts = ['login', 'maxPages'].map((cause) => ({ type: 'halt', cause, reason: cause }));
  const plain = ['pause', 'resume', 'stop', 'cancel', 'accept', 'reopen', 'truncate', 'rewind', 'rewound'].map(
    (type) => ({ type }),
  );
  const events = fc.constantFrom(START, { ...START, replay: true }, BEGIN, HOLD, END, ...halts, ...plain);
  fc.assert(
    fc.property(fc.array(events, { minLength: 20, maxLength: 40 }), (sequence) => {
      let state = NEW;
      for (const event of sequence) {
        const next = transition(state, event);
        if (next.kind !== 'refused') state = next;
        assert.deepEqual(decodeState(JSON.parse(JSON.stringify(encodeState(state)))), state);
        if (state.kind === 'held') assert.equal(state.round.phase, 'open');
      }
    }),
    { seed: 3, numRuns: 200 },
  );
});
