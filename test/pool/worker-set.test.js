import assert from 'node:assert/strict';
import test from 'node:test';
import { WorkerSet } from '#src/pool/worker-set.js';

/** Two threads with so many open jobs each, which note the URLs that they get. */
function twoThreads(openCount) {
  const threads = [];
  const workers = new WorkerSet(2, () => {
    const take = ({ job }) => (thread.urls.push(job.url), thread.openCount++);
    const thread = { ready: true, openCount, silentSamples: Infinity, urls: [], take };
    return threads[threads.push(thread) - 1];
  });
  // A thread is added when all are stuck.
  while (threads.length < 2) workers.assign({ job: { kind: 'start' } });
  for (const thread of threads) Object.assign(thread, { silentSamples: 0, openCount, urls: [] });
  return { threads, assign: (kind, url, route = {}) => workers.assign({ job: { kind, url, route } }) };
}

test("a host's lookup, robots.txt and pages go to one thread", () => {
  const { threads, assign } = twoThreads(60);
  for (let host = 0; host < 20; host++)
    for (const kind of ['lookup', 'robots', 'page']) assign(kind, `https://h${host}.test/${kind}`);
  const hostCounts = threads.map(({ urls }) => new Set(urls.map((url) => new URL(url).host)).size);
  assert.equal(hostCounts[0] + hostCounts[1], 20);
  assert.ok(Math.min(...hostCounts) >= 5);
});

test('a visited host stays with its thread while that is twice as busy, but not while it is stuck', () => {
  const { threads, assign } = twoThreads(20);
  const visit = () => assign('page', 'https://one.test/', { keepAliveMs: 1000 });
  for (let n = 0; n < 20; n++) visit();
  const [other, own] = threads.toSorted((a, b) => a.urls.length - b.urls.length);
  own.silentSamples = Infinity;
  visit();
  assert.deepEqual([own.urls.length, other.urls.length], [20, 1]);
});

test('the pages of one host still share the threads', () => {
  for (const [pages, least] of [
    [2, 1],
    [4, 2],
    [64, 25],
  ]) {
    const { threads, assign } = twoThreads(0);
    for (let n = 0; n < pages; n++) assign('page', `https://one.test/${n}`);
    assert.ok(threads.every(({ urls }) => urls.length >= least));
  }
});
