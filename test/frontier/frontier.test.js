import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { Frontier } from '#src/frontier/frontier.js';
import { waitingRequests } from '#src/frontier/listing.js';
import { URGENT } from '#src/frontier/queues.js';
import { NEW, SeenSet, UNSURE } from '#src/frontier/seen.js';
import { digest } from '#src/model/identity.js';
import { LIMITS } from '#src/model/limits.js';
import { Draft } from '#src/store/draft.js';
import { keysOfCrawl } from '#src/store/keys.js';
import { openLevelStore } from '#src/store/level.js';
import { scratchFolder } from '../support/folder.js';

const idsOf = (requests) => [...requests].map(({ id }) => id).sort();
const host = fc.constantFrom('http://a.test', 'http://b.test');
const operation = fc.oneof(
  fc.record({ push: fc.integer({ min: 1, max: 200 }), host, priority: fc.constantFrom(-1, 0, 0.5, 7) }),
  fc.record({ take: fc.integer({ min: 1, max: 200 }), host }),
  fc.record({ finishEvery: fc.integer({ min: 1, max: 3 }) }),
  fc.record({ removeEvery: fc.integer({ min: 1, max: 5 }) }),
  fc.record({ restart: fc.boolean() }),
);

test('each host gives its requests by priority and then in order, and a restart brings back the open ones', async (t) => {
  const store = await openLevelStore(scratchFolder(t).path('store'));
  let runs = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(operation, { minLength: 10, maxLength: 30 }), async (operations) => {
      const name = `run${runs++}`;
      const keys = keysOfCrawl(name);
      const draft = new Draft(store);
      let frontier = await Frontier.load(store, draft, keys, {});
      const unfinished = new Set();
      let open = [];
      let made = 0;
      for (const step of operations) {
        const options = { step: 's', priority: step.priority };
        for (let i = 0; i < (step.push ?? 0); i++) {
          const request = { id: String(made++), url: `${step.host}/${i}`, options, depth: i % 50 ? 1 : 2, position: i };
          unfinished.add(request);
          frontier.push(request);
        }
        const expected = [...unfinished]
          .filter(({ id, url }) => url.startsWith(step.host) && !open.some(({ request }) => request.id === id))
          .sort((a, b) => b.options.priority - a.options.priority);
        for (let i = 0; i < (step.take ?? 0); i++) {
          const subqueue = frontier.topSubqueue(step.host);
          if (subqueue) await frontier.fillHeads([subqueue]);
          if (subqueue) open.push(frontier.take(subqueue));
          assert.deepEqual(subqueue && open.at(-1).request, expected[i]);
        }
        if (step.finishEvery) {
          const finished = open.filter((_, i) => i % step.finishEvery === 0);
          for (const waiting of finished) frontier.finish(waiting);
          for (const request of unfinished)
            if (finished.some((waiting) => waiting.request.id === request.id)) unfinished.delete(request);
          open = open.filter((waiting) => !finished.includes(waiting));
        }
        if (step.restart !== undefined || step.removeEvery) {
          frontier.save();
          await store.batch(draft.take());
        }
        if (step.removeEvery) {
          const listed = [];
          for await (const entry of waitingRequests(store, name)) listed.push(entry);
          assert.deepEqual(idsOf(listed.map(({ request }) => request)), idsOf(unfinished));
          const chosen = listed.filter((_, i) => i % step.removeEvery === 0);
          const removed = idsOf(await frontier.remove(chosen));
          const openIds = idsOf(open.map(({ request }) => request));
          assert.deepEqual(
            removed,
            idsOf(chosen.map(({ request }) => request)).filter((id) => !openIds.includes(id)),
          );
          for (const request of unfinished) if (removed.includes(request.id)) unfinished.delete(request);
        }
        if (step.restart) [frontier, open] = [await Frontier.load(store, draft, keys, {}), []];
        assert.equal(frontier.size, unfinished.size);
      }
      for (const waiting of open) frontier.finish(waiting);
      for (const queue of frontier.queues()) {
        for (let subqueue; (subqueue = frontier.topSubqueue(queue)); frontier.finish(frontier.take(subqueue)))
          await frontier.fillHeads([subqueue]);
      }
      frontier.save();
      await store.batch(draft.take());
      assert.deepEqual(await store.range(keys.all, 1), [], 'an empty frontier leaves nothing in the store');
    }),
    { seed: 4, numRuns: 60 },
  );
  await store.close();
});

test('the fingerprint set never calls a known id new, even past its cache, and is rarely unsure of a new one', () => {
  const seen = new SeenSet();
  const ids = Array.from({ length: 300_000 }, (_, n) => digest(`known ${n}`));
  ids.forEach((id, n) => seen.add(id, n % 5));
  const answers = ids.map((id) => seen.probeId(id));
  assert.ok(answers.includes(UNSURE), 'some ids were evicted');
  assert.ok(answers.every((answer, n) => answer === UNSURE || answer === n % 5));
  const unknown = Array.from({ length: 10_000 }, (_, n) => seen.probeId(digest(`new ${n}`)));
  assert.ok(unknown.every((answer) => answer === NEW || answer === UNSURE));
  assert.ok(unknown.filter((answer) => answer === UNSURE).length < 10);
});

test('past the limit on priorities, a request joins the nearest subqueue', async (t) => {
  const store = await openLevelStore(scratchFolder(t).path('store'));
  const frontier = await Frontier.load(store, new Draft(store), keysOfCrawl('many'), {});
  const push = (priority) =>
    frontier.push({ id: 'id', url: 'http://a.test/', options: { step: 's' }, depth: 0 }, priority);
  const most = LIMITS.priorities.value;
  push(URGENT);
  for (let n = 1; n < most; n++) push(n * 10);
  assert.deepEqual(
    [-5, 14, 16, 1e15].map((priority) => push(priority).priority),
    [10, 10, 20, (most - 1) * 10],
  );
  await store.close();
});

test('a queue that rests gives up its head, and reads the same requests again', async (t) => {
  const store = await openLevelStore(scratchFolder(t).path('store'));
  const frontier = await Frontier.load(store, new Draft(store), keysOfCrawl('resting'), {});
  const options = { step: 's' };
  const push = (origin, id) => frontier.push({ id, url: `${origin}/${id}`, options, depth: 0 });
  for (let n = 0; n < 5000; n++) push(`http://other${n}.test`, 'other');
  const [taken, pushed] = [[], []];
  for (let visit = 0; visit < 40; visit++) {
    // Some of the head is in a segment that is still being filled.
    for (let n = 0; n < 9; n++) push('http://a.test', pushed[pushed.push(String(pushed.length)) - 1]);
    const subqueue = frontier.topSubqueue('http://a.test');
    for (let n = 0; n < 4; n++) {
      await frontier.fillHeads([subqueue]);
      const queued = frontier.take(subqueue);
      taken.push(queued.request.id);
      if (n > 0) frontier.finish(queued);
    }
    frontier.rest('http://a.test');
    assert.equal(subqueue.head.length, 0);
    if (visit % 3 === 0) frontier.save();
  }
  assert.deepEqual(taken, pushed.slice(0, 160));
  await store.close();
});
