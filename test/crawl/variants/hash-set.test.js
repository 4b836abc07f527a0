import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { HashSet } from '#src/crawl/variants/hash-set.js';
import { Draft } from '#src/store/draft.js';
import { keysOfCrawl } from '#src/store/keys.js';
import { openLevelStore } from '#src/store/level.js';
import { scratchFolder } from '../../support/folder.js';

const CAPACITY = 512;

test('a set that is loaded again has its latest hashes, and the store stays bounded', async (t) => {
  const store = await openLevelStore(scratchFolder(t).path('store'));
  const turns = fc.array(fc.array(fc.nat(2000), { maxLength: 400, size: 'max' }), { minLength: 1, maxLength: 8 });
  let run = 0;
  await fc.assert(
    fc.asyncProperty(turns, async (batches) => {
      const table = keysOfCrawl(`crawl${run++}`).variantFacts;
      const added = [];
      for (const batch of [...batches, []]) {
        const draft = new Draft(store);
        const set = new HashSet(draft, table, CAPACITY);
        await set.load(store);
        assert.ok(added.slice(-CAPACITY / 2).every((hash) => set.has(hash)));
        assert.ok(!set.has(1));
        for (const n of batch) set.add(added[added.push(n * 2 ** 40 + n * 2) - 1]);
        set.save();
        await store.batch(draft.take());
        assert.ok((await store.range(table.all, 100)).length <= CAPACITY / 128);
      }
    }),
    { seed: 19, numRuns: 20 },
  );
  await store.close();
});
