// What a crawl of many hosts reads and holds. Each test counts, at a size past that of every cache.
import assert from 'node:assert/strict';
import test from 'node:test';
import { HostHealth } from '#src/crawl/hosts/health.js';
import { RobotsCache } from '#src/crawl/hosts/robots-cache.js';
import { HostScheduler } from '#src/crawl/hosts/scheduler.js';
import { Frontier } from '#src/frontier/frontier.js';
import { waitingRequests } from '#src/frontier/listing.js';
import { HOOK_QUEUE } from '#src/frontier/queues.js';
import { LIMITS } from '#src/model/limits.js';
import { HostGate } from '#src/politeness/gate.js';
import { Draft } from '#src/store/draft.js';
import { keysOfCrawl } from '#src/store/keys.js';
import { openScratchStore } from '#src/store/level.js';
import { crawlRig, titlesSpider } from '../../support/crawl-rig.js';
import { scratchFolder } from '../../support/folder.js';
import { anchors, page, startSite } from '../../support/site.js';

const VISIT = LIMITS.visitRequests.value;
const keys = keysOfCrawl('broad');
const originOf = (host) => `https://h${host}.test`;
const upTo = (count) => Array.from({ length: count }, (_, n) => n);

/** A draft that counts the values which are read through it. */
async function countingDraft(t) {
  const store = await openScratchStore(scratchFolder(t).path('store'));
  t.after(() => store.close());
  const draft = new Draft(store);
  const getMany = draft.getMany.bind(draft);
  draft.reads = 0;
  draft.getMany = (wanted) => ((draft.reads += wanted.length), getMany(wanted));
  return { store, draft };
}

/** Queues that are served as the dispatcher does it: 50 requests a tick, and a host rests for 4 ticks after each. */
async function rotation(t, hosts, requests) {
  const { store, draft } = await countingDraft(t);
  const frontier = await Frontier.load(store, draft, keys, {});
  let now = 0;
  const scheduler = new HostScheduler(() => 'broad', frontier, new HostGate(() => now), assert.fail, 0);
  const options = { step: 'any' };
  for (const host of upTo(hosts))
    for (const n of upTo(requests)) frontier.push({ id: `${n}`, url: `${originOf(host)}/${n}`, options, depth: 0 });
  frontier.save();
  const served = [];
  async function tick() {
    now++;
    for (const { queue } of scheduler.takeDue(50)) {
      const subqueue = frontier.topSubqueue(queue.name);
      if (!subqueue) continue;
      await frontier.fillHeads([subqueue]);
      scheduler.visit(queue);
      const queued = frontier.take(subqueue);
      frontier.finish(queued);
      served.push({ name: queue.name, id: Number(queued.request.id), at: now });
      if (scheduler.countRequest(queue)) scheduler.schedule(queue, now + 4);
    }
    frontier.save();
  }
  return { store, frontier, scheduler, draft, served, tick };
}

test('with 5,000 queues, few are in use at a time, each gets its turn, and one read serves a visit', async (t) => {
  const { frontier, draft, served, tick } = await rotation(t, 5000, VISIT + 2);
  let mostInHeads = 0;
  for (let ticks = 0; frontier.size > 0; ticks++) {
    await tick();
    if (ticks % 100 > 0) continue;
    const heads = [...frontier.queues()].map((queue) => frontier.topSubqueue(queue).head.length);
    mostInHeads = Math.max(
      mostInHeads,
      heads.reduce((a, b) => a + b, 0),
    );
  }
  assert.ok(draft.reads <= 2 * 5000, `${draft.reads} segments read for ${served.length} requests`);
  assert.ok(mostInHeads <= 8192, `${mostInHeads} requests in memory`);

  const inUse = new Set(served.slice(20_000, 21_000).map(({ name }) => name));
  assert.ok(inUse.size <= 400, `${inUse.size} hosts in 1,000 requests`);
  const lastStart = served.findLast(({ id }) => id === 0).at;
  assert.ok(served.find(({ id }) => id === VISIT).at >= lastStart, 'no second visit comes before a first');
  const next = new Map();
  for (const { name, id } of served) {
    assert.equal(id, next.get(name) ?? 0);
    next.set(name, id + 1);
  }
  assert.equal(served.length, 5000 * (VISIT + 2));
});

test('up to visitHosts, every host gets its first request before any gets its second', async (t) => {
  const hosts = LIMITS.visitHosts.value;
  const { served, tick } = await rotation(t, hosts, 2);
  while (served.length < hosts) await tick();
  assert.equal(new Set(served.map(({ name }) => name)).size, hosts);
});

test('a hook does not wait for the visits to other hosts', async (t) => {
  const { frontier, served, tick } = await rotation(t, 2000, 2);
  await tick();
  frontier.push({ id: '0', url: originOf(0), options: { step: 'any' }, depth: 0, hook: { name: 'done' } });
  await tick();
  assert.ok(served.some(({ name }) => name === HOOK_QUEUE));
});

test('listing the requests of 2,000 queues takes far fewer reads than that', async (t) => {
  const { store, draft } = await rotation(t, 2000, 2);
  await store.batch(draft.take());
  const reads = ['range', 'getMany'].map((name) => t.mock.method(store, name));
  const urls = new Set();
  for await (const { request } of waitingRequests(store, 'broad')) urls.add(request.url);
  assert.equal(urls.size, 4000);
  assert.ok(reads[0].mock.callCount() + reads[1].mock.callCount() < 100);
});

test('the hits of the robots.txt cache fall gradually once it is full, and each host keeps its rules', async (t) => {
  const { draft } = await countingDraft(t);
  const cache = new RobotsCache(draft, keys);
  const FILE_BYTES = 2 ** 16;
  const fitting = Math.floor(LIMITS.robotsCache.value / FILE_BYTES);
  const hosts = upTo(2 * fitting);
  for (const host of hosts)
    cache.save(originOf(host), `User-agent: *\nDisallow: /${host}/\n#`.padEnd(FILE_BYTES, '-'), 0);

  async function missRate(count) {
    for (let pass = 0; pass < 4; pass++) {
      draft.reads = 0;
      for (const host of hosts.slice(0, count)) {
        await cache.load([originOf(host)]);
        const rules = cache.rules(originOf(host));
        assert.deepEqual([rules.decide(`/${host}/`).allowed, rules.decide(`/${host + 1}/`).allowed], [false, true]);
      }
    }
    return draft.reads / count;
  }
  const [twice, aTenthMore] = [await missRate(2 * fitting), await missRate(Math.ceil(1.1 * fitting))];
  assert.ok(twice >= 0.5, 'the cache keeps to its limit');
  assert.ok(aTenthMore < 0.5, `${aTenthMore} of the hosts were read again`);
});

test('hosts that were given up, or whose requests all failed, leave memory though nobody asks about them', () => {
  const stillQueued = originOf(0);
  const health = new HostHealth(assert.fail, (origin) => origin === stillQueued);
  const stepMs = LIMITS.hostGivenUp.value / 1000;
  for (const host of upTo(20_000)) {
    const now = host * stepMs;
    const failure = { error: 'timeout', message: 'no answer', startedAt: now, retries: 2, hasAnswered: false };
    if (host % 2 === 0) health.unanswered(originOf(host), failure, { retryPause: 1000 }, now);
    else health.close(originOf(host), { verdict: 'failed', reason: 'it is dead' }, now);
  }
  assert.ok(health.size < 2000, `${health.size} hosts in memory`);
  assert.equal(health.closed(19_999 * stepMs), 500);
  assert.notEqual(health.notBefore(stillQueued), undefined);
});

test('a crawl that visits its hosts gets each page once, and obeys each robots.txt', async (t) => {
  const hosts = upTo(LIMITS.visitHosts.value + 20);
  const pagesOf = (host) => (host < 3 ? 2 * VISIT + 3 : 1);
  const site = await startSite(t, ({ path, headers }) => {
    const host = parseInt(headers.host.slice(1));
    if (path === '/robots.txt') return { body: `User-agent: *\nDisallow: /${host}-private` };
    const paths = upTo(pagesOf(host) - 1).map((n) => `/p${n}`);
    return page(`${host}${path}`, anchors([...paths, `/${host}-private`]));
  });
  const { port } = new URL(site.origin);
  const start = hosts.map((host) => `http://h${host}.localhost:${port}/`);
  const rig = await crawlRig(t, titlesSpider(...start), { addressConcurrency: 1000 });
  const jobs = [];
  rig.wiring.run = (job) => (jobs.push(job), rig.runJob(job));
  const { result, counts } = await rig.run();
  assert.ok(jobs.find(({ kind }) => kind === 'robots').route.keepAliveMs > 0, 'the hosts are visited');
  const pages = hosts.reduce((sum, host) => sum + pagesOf(host), 0);
  assert.deepEqual([result, counts.fetched, counts.skipped], ['complete', pages, hosts.length]);
  assert.equal(new Set(rig.items().map(({ title }) => title)).size, pages);
  assert.equal(site.visits.length, pages + hosts.length);
});

test('a new queue keeps its place in line, also over a pause, and is forgotten if it is emptied', async (t) => {
  const hosts = 2 * LIMITS.visitHosts.value;
  const { frontier, scheduler, served, tick } = await rotation(t, hosts, 1);
  await tick();
  scheduler.withdraw();
  scheduler.scheduleAll();
  while (served.length < hosts - 100) await tick();
  assert.deepEqual(
    new Set(served.slice(-300).map(({ name }) => name)),
    new Set(upTo(hosts).slice(-400, -100).map(originOf)),
  );
  assert.ok(scheduler.nextDueAt <= 0);
  frontier.reset();
  scheduler.withdraw();
  assert.deepEqual([scheduler.nextDueAt, scheduler.isBroad], [Infinity, false]);
});

test('the rules of a host that was dropped from the cache are read again, and the others stay', async (t) => {
  const { draft } = await countingDraft(t);
  const cache = new RobotsCache(draft, keys);
  for (const host of upTo(4)) cache.save(originOf(host), `User-agent: *\nDisallow: /${host}/`, 0);
  for (const host of [1, 3, 1, 9]) cache.drop(originOf(host));
  await cache.load(upTo(4).map(originOf));
  assert.equal(draft.reads, 2);
  for (const host of upTo(4)) assert.equal(cache.rules(originOf(host)).decide(`/${host}/`).allowed, false);
});
