import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { canonicalAddress } from '#src/politeness/addresses.js';
import { HostGate } from '#src/politeness/gate.js';

const STEP_MS = 20;
const paceOf = (addressConcurrency) => ({ spacingMs: 0, auto: false, concurrency: 2, addressConcurrency });

/**
 * Each host makes its requests, and asks the gate only at first, after a request, or `lateMs` after it is woken.
 * Gives the crawl of each request, in the order in which they began.
 */
function simulate(timers, hosts, longestMs = 200_000) {
  let now = 0;
  const gate = new HostGate(() => now);
  const began = [];
  let open = [];
  const queues = hosts.map((host, n) => {
    const queue = { tookMs: STEP_MS, lateMs: 0, ...host, left: host.requests, dueAt: 0 };
    const wake = () => (queue.dueAt = Math.min(queue.dueAt, now + queue.lateMs));
    queue.claim = gate.claim(`host${n}`, wake, host.crawl);
    queue.claim.locate(host.addresses);
    return queue;
  });
  function ask(queue) {
    queue.dueAt = Infinity;
    while (queue.left > 0 && queue.claim.tryEnter(paceOf(queue.limit)) === undefined) {
      queue.left--;
      began.push(queue.crawl);
      open.push({ queue, places: queue.claim.places, endsAt: now + queue.tookMs });
      for (const address of queue.addresses) {
        const limits = open.flatMap((each) => (each.queue.addresses.includes(address) ? each.queue.limit : []));
        assert.ok(limits.length <= Math.min(...limits), `${limits.length} open at ${address}`);
      }
    }
  }
  for (; now < longestMs && (open.length > 0 || queues.some(({ left }) => left > 0)); now += STEP_MS) {
    timers.tick(STEP_MS);
    for (const { queue, places } of open.filter(({ endsAt }) => endsAt <= now)) {
      queue.claim.leave({ endedAt: now, tookMs: queue.tookMs }, places);
      queue.dueAt = Math.min(queue.dueAt, now + queue.lateMs);
    }
    open = open.filter(({ endsAt }) => endsAt > now);
    for (let due; (due = queues.find(({ dueAt }) => dueAt <= now));) ask(due);
  }
  for (const { claim } of queues) claim.drop();
  assert.equal(gate.addresses.size, 0);
  return began;
}

const many = (length, host) => Array.from({ length }, () => ({ crawl: 'a', addresses: ['10.0.0.1'], ...host }));

test('no address passes its limit, every request gets its turn, and nothing stays in memory', (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  const host = fc.record({
    crawl: fc.constantFrom('a', 'b', 'c'),
    addresses: fc.shuffledSubarray(['10.0.0.1', '10.0.0.2', '2001:db8::1']),
    limit: fc.integer({ min: 1, max: 5 }),
    requests: fc.integer({ min: 1, max: 5 }),
    tookMs: fc.integer({ min: 1, max: 300 }),
    lateMs: fc.constantFrom(0, 0, 40, 500),
  });
  const property = fc.property(fc.array(host, { maxLength: 25, size: 'max' }), (hosts) => {
    const wanted = hosts.reduce((sum, { requests }) => sum + requests, 0);
    assert.equal(simulate(t.mock.timers, hosts).length, wanted);
  });
  fc.assert(property, { seed: 19, numRuns: 200 });
});

test('the hosts of a busy crawl, which all come late, still get their turns', (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  assert.equal(simulate(t.mock.timers, many(100, { limit: 8, requests: 1, lateMs: 300 }), 10_000).length, 100);
});

test('a crawl with many hosts at an address does not keep out one with few', (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  const hosts = [...many(50, { limit: 2, requests: 2 }), ...many(1, { crawl: 'b', limit: 2, requests: 5 })];
  const began = simulate(t.mock.timers, hosts);
  assert.ok(began.includes('b') && began.lastIndexOf('b') < 20, began.join(''));
});

test("an earlier leader's open request closes its address to every name", () => {
  const gate = new HostGate();
  const reopen = gate.occupy('2001:db8::1');
  let woken = false;
  const claim = gate.claim('shop.example', () => (woken = true));
  claim.locate(['2001:DB8:0::1']);
  assert.deepEqual([claim.tryEnter(paceOf(8)), woken], [Infinity, false]);
  reopen();
  assert.deepEqual([woken, claim.tryEnter(paceOf(8))], [true, undefined]);
});

test('an address has one spelling', () => {
  const spellings = ['10.0.0.1', '::ffff:10.0.0.1', '[::ffff:a00:1]', '[FE80:0::1]', 'fe80::1%eth0'];
  assert.deepEqual([...new Set(spellings.map(canonicalAddress))], ['10.0.0.1', 'fe80::1']);
});
