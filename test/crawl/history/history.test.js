import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { changesOfItem, changesOfRound } from '#src/inspect/history.js';
import { explainUrl } from '#src/inspect/why.js';
import { resolveSettings } from '#src/model/settings.js';
import { crawlRig } from '../../support/crawl-rig.js';
import { scratchFolder } from '../../support/folder.js';
import { anchors, page, startSite } from '../../support/site.js';

const SPIDER = (origin) => `{ name: 'shop', start: ['${origin}/'], steps: {
  list: (page) => page.follow(page.css('a'), { step: 'good' }),
  good: (page) => page.emit({ price: page.title }, { key: page.url.split('/').pop() }) } }`;

/** A good whose price is `null` is still linked, and answers 404. */
async function shop(t, prices, settings) {
  const state = { prices };
  const site = await startSite(t, ({ path }) => {
    if (path === '/') return page('Shop', anchors(['/dead', ...Object.keys(state.prices).map((key) => `/${key}`)]));
    const price = state.prices[path.slice(1)];
    return typeof price === 'number' ? page(String(price)) : undefined;
  });
  const rig = await crawlRig(t, SPIDER(site.origin), { alarm: false, ...settings });
  const definition = await rig.definition();
  const subject = { store: rig.store, keys: rig.keys, definition, settings: resolveSettings({}) };
  return { state, site, rig, subject };
}

async function all(changes) {
  const found = [];
  for await (const change of changes) found.push(change);
  return found;
}

test('the history of every round and every item is what the feed has, through crashes', async (t) => {
  const prices = fc.dictionary(fc.constantFrom('a', 'b', 'c', 'd'), fc.constantFrom(1, 2, null));
  const crashes = fc.array(fc.record({ at: fc.integer({ min: 1, max: 12 }), stored: fc.boolean() }), { maxLength: 2 });
  const property = fc.asyncProperty(
    fc.array(fc.tuple(prices, crashes), { minLength: 4, maxLength: 5 }),
    async (rounds) => {
      const { state, rig, subject } = await shop(t, {});
      for (const [i, [prices, crashes]] of rounds.entries()) {
        state.prices = { always: 1, ...prices };
        await rig.runThrough(i + 1, crashes);
      }
      const feed = rig.feed();
      for (let round = 1; round <= rounds.length; round++)
        assert.deepEqual(
          await all(changesOfRound(subject, round)),
          feed.filter((line) => line.round === round),
        );
      for (const key of new Set(feed.map((line) => line.key)))
        assert.deepEqual(
          await all(changesOfItem(subject, key)),
          feed.filter((line) => line.key === key),
        );
    },
  );
  await fc.assert(property, { seed: 15, numRuns: 5 });
});

test('old rounds are pruned whole, so the state stays level', async (t) => {
  const { state, site, rig, subject } = await shop(t, {}, { keepChanges: '1ms' });
  const sizes = [];
  for (let round = 1; round <= 5; round++) {
    state.prices = { same: 1, dearer: round, [`new${round}`]: 1 };
    await rig.run();
    const own = await rig.store.range(rig.keys.all, 1000);
    sizes.push(own.filter(([key]) => /\/(change|removal)\//.test(key)).length);
  }
  assert.deepEqual(sizes, [0, 4, 4, 4, 4]);
  assert.deepEqual([...new Set((await rig.table('changeLog')).map(({ round }) => round))], [5]);
  await assert.rejects(all(changesOfRound(subject, 4)), /round 4 are no longer kept.*round 5/);
  await assert.rejects(all(changesOfRound(subject, 6)), /no round 6/);
  assert.deepEqual(
    (await all(changesOfItem(subject, 'dearer'))).map(({ round }) => round),
    [5],
  );
  assert.deepEqual(await all(changesOfItem(subject, 'same')), []);
  await assert.rejects(all(changesOfItem(subject, 'new1')), /No item has the key "new1"/);
  assert.equal((await explainUrl(subject, `${site.origin}/new1`, null)).verdict, 'unseen');
});

test('why tells a page whose rows were removed from one that never had any, or has some again', async (t) => {
  const { state, site, rig, subject } = await shop(t, { stays: 1, unlinked: 1, deleted: 1, back: 1 });
  for (const prices of [state.prices, { stays: 1, deleted: null }, { stays: 1, deleted: null, back: 2 }]) {
    state.prices = prices;
    await rig.run();
  }
  const answers = {};
  for (const key of ['unlinked', 'deleted', 'dead', 'back'])
    answers[key] = await explainUrl(subject, `${site.origin}/${key}`, null);
  assert.deepEqual(
    Object.values(answers).map(({ verdict, round }) => `${verdict} ${round}`),
    ['removed 2', 'removed 2', 'gone 3', 'fetched 3'],
  );
  assert.match(answers.deleted.reason, /^round 2 removed one row of this page: \w.*404/);
  assert.match(answers.back.reason, /round 2 removed one row/);
});

test("crawlctl reads the history of a state that no process holds, even for a key that is the crawl's name", async (t) => {
  const { state, site } = await shop(t, { shop: 1 });
  const folder = scratchFolder(t);
  folder.write('shop.js', `export default ${SPIDER(site.origin)};`);
  for (const price of [1, 2]) {
    state.prices.shop = price;
    await folder.crawld(['run', 'shop.js', '-s', 'delay=0']).expect(0);
  }
  assert.deepEqual(await folder.ask('changes', '--round', '1'), [
    { change: 'added', key: 'shop', round: 1, item: { price: '1' }, before: null },
  ]);
  assert.match((await folder.crawlctl(['history', 'shop', 'shop']).expect(0)).stdout, /2 +changed +price: "1" → "2"/);
  assert.match((await folder.crawlctl(['history', 'nothing']).expect(1)).stderr, /No item has the key/);
});
