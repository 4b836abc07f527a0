import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { LIMITS } from '#src/model/limits.js';
import { Capacity } from '#src/politeness/capacity.js';
import { HostGate } from '#src/politeness/gate.js';
import { eventually } from '../support/folder.js';

const AUTO = { spacingMs: 0, auto: true, concurrency: 2 };
const EAGER = { spacingMs: 0, auto: false, concurrency: 8 };

/** Claims that always have a request to make, on a clock that moves a millisecond at a time. */
function simulate(paces, answer, duration = 3000) {
  let now = 0;
  const gate = new HostGate(() => now);
  const claims = paces.map((pace) =>
    Object.assign(
      gate.claim('host', () => undefined),
      { pace },
    ),
  );
  const requests = [];
  for (; now < duration; now++) {
    for (const { by, end, began, overloadPauseMs } of requests) {
      if (end === now) claims[by].leave({ endedAt: end, tookMs: end - began, overloadPauseMs });
    }
    claims.forEach((claim, by) => {
      while (claim.tryEnter(paces[by]) === undefined) {
        const { tookMs, overloadPauseMs } = answer(requests.length);
        requests.push({ by, began: now, end: now + tookMs, overloadPauseMs });
      }
    });
  }
  return requests;
}

const pace = fc.record({
  spacingMs: fc.constantFrom(0, 0, 30, 200),
  auto: fc.boolean(),
  concurrency: fc.integer({ min: 1, max: 4 }),
});

test('the strictest claim binds all, and each claim gets its turns', () => {
  fc.assert(
    fc.property(
      fc.array(pace, { minLength: 1, maxLength: 3 }),
      fc.array(fc.integer({ min: 5, max: 150 }), { minLength: 1 }),
      (paces, times) => {
        const requests = simulate(paces, (n) => ({ tookMs: times[n % times.length] }));
        const spacing = Math.max(...paces.map(({ spacingMs }) => spacingMs));
        const connections = spacing > 0 ? 1 : Math.min(...paces.map(({ concurrency }) => concurrency));
        const rest = ({ began, end }) =>
          Math.max(spacing, paces.some(({ auto }) => auto) ? Math.max(100, end - began) : 0);
        requests.forEach(({ began }, n) => {
          assert.ok(requests.slice(0, n).filter((earlier) => earlier.end + rest(earlier) > began).length < connections);
        });
        const shares = paces.map((_, by) => requests.filter((request) => request.by === by).length);
        assert.ok(Math.min(...shares) >= Math.max(...shares) / 2 - 2, shares.join());
      },
    ),
    { seed: 5, numRuns: 40 },
  );
});

test('it wastes no time: auto rests exactly as long as the response took', () => {
  assert.deepEqual(
    simulate([AUTO], () => ({ tookMs: 250 }), 1100).map(({ began }) => began),
    [0, 0, 500, 500, 1000, 1000],
  );
});

test('overload slows a host to one request at a time, and success speeds it up again', () => {
  const requests = simulate([EAGER], (n) => ({ tookMs: 10, overloadPauseMs: n < 11 ? 200 : undefined }));
  assert.deepEqual(
    requests.slice(8, 14).map(({ began }, i) => began - requests[7 + i].end),
    [50, 100, 200, 400, 200, 100],
  );
  assert.equal(requests.filter(({ began }) => began === requests.at(-1).began).length, 8);
});

test('a hold and an occupied host admit nobody', () => {
  let now = 0;
  let woken = 0;
  const gate = new HostGate(() => now);
  const claim = gate.claim('host', () => woken++);
  gate.hold('host', 500);
  assert.equal(claim.tryEnter(EAGER), 500);
  const release = gate.occupy('host');
  now = 600;
  assert.equal(claim.tryEnter(EAGER), Infinity);
  release();
  assert.deepEqual([woken, claim.tryEnter(AUTO), claim.tryEnter(AUTO)], [1, undefined, 700]);
});

let attempts = 0;
function fill(share) {
  let taken = 0;
  for (; share.available() > 0; taken++) {
    share.take(String(++attempts));
    (share.attempts ??= []).push(String(attempts));
  }
  return taken;
}

test('a crawl gets its share on top of requests that hang, whose crawl then gets no more than its own', async () => {
  let now = 0;
  let woken = false;
  const capacity = new Capacity(12, () => now);
  const [hanging, second, third] = [() => {}, () => (woken = true), () => {}].map((wake) => capacity.join(wake));
  assert.deepEqual([fill(hanging), fill(second)], [12, 0]);
  now = LIMITS.slowRequest.value;
  await eventually('the crawl that waits is woken', () => woken);
  assert.deepEqual([fill(second), fill(hanging)], [6, 0]);
  now *= 2;
  assert.equal(fill(third), 4);
  for (const attempt of hanging.attempts.splice(0)) hanging.give(attempt);
  assert.equal(fill(hanging), 4);
});

test('a crawl may use all the capacity, until another wants its share', () => {
  const capacity = new Capacity(10, () => 0);
  let woken = false;
  const [first, second] = [capacity.join(() => undefined), capacity.join(() => (woken = true))];
  assert.deepEqual([fill(first), fill(second), woken], [10, 0, false]);
  const held = [10, 0];
  for (let i = 0; i < 20; i++) {
    first.give(first.attempts.shift());
    held[0] += fill(first) - 1;
    held[1] += fill(second);
  }
  assert.deepEqual([held, woken], [[5, 5], true]);
  second.leave();
  assert.equal(fill(first), 5);
});
