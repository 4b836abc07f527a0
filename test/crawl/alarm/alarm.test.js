import assert from 'node:assert/strict';
import test from 'node:test';
import { crawlRig } from '../../support/crawl-rig.js';
import { storeFront, ware } from '../../support/store-front.js';

async function learnt(t, size, options, prepare = () => undefined) {
  const shop = await storeFront(t, size);
  prepare(shop);
  const rig = await crawlRig(t, shop.spider(options));
  await rig.run();
  return { shop, rig };
}

const unpriced = (items) => items.filter(({ price }) => price === null).length;

for (const size of [8, 150]) {
  test(`a field that goes empty on ${size} pages holds the crawl until the spider is fixed`, async (t) => {
    const { shop, rig } = await learnt(t, size);
    shop.priceTag = 'em';
    const { state, hold } = await rig.run();
    assert.deepEqual([state, hold.step, hold.field, rig.items(), rig.changes(2)], ['held', 'ware', 'price', [], []]);
    assert.match(hold.message, /"price".*ware\/w(\d+) gave "\1" before, and gives nothing now.*accept" would .*change/);
    assert.deepEqual([(await rig.run()).state, (await rig.run()).round], ['held', 2]);

    rig.spider = shop.spider({ price: 'strong' });
    assert.deepEqual(
      [(await rig.run()).state, rig.changes(3)],
      ['held', []],
      'an edit that fixes nothing is held again',
    );
    rig.spider = shop.spider({ price: 'em' });
    assert.deepEqual([(await rig.run()).result, rig.items().length, rig.feed().length], ['complete', size, size]);
  });
}

test('accept delivers what was kept back, and the new shape becomes the usual', async (t) => {
  const { shop, rig } = await learnt(t, 80);
  shop.priceTag = 'em';
  await rig.run();
  const crawl = await rig.open();
  await crawl.accept();
  assert.deepEqual(
    [(await crawl.settled()).result, unpriced(rig.items()), rig.changes(2).length],
    ['complete', 80, 80],
  );
  assert.equal((await rig.run()).result, 'complete');
});

test('cancelling a held round lets no bad item through in the next', async (t) => {
  const { shop, rig } = await learnt(t, 10);
  shop.priceTag = 'em';
  await rig.run();
  await (await rig.open()).cancel();
  assert.deepEqual([(await rig.run()).state, rig.feed().length], ['held', 10]);
});

test('a few empty pages are no redesign, and their items arrive at the end', async (t) => {
  const { shop, rig } = await learnt(t, 40);
  for (const one of shop.wares.slice(0, 12)) one.price = null;
  assert.deepEqual([(await rig.run()).result, unpriced(rig.items()), rig.changes(2).length], ['complete', 12, 12]);
});

test('a field that is only sometimes there raises nothing', async (t) => {
  const { shop, rig } = await learnt(t, 40, {}, ({ wares }) => wares.forEach((one, i) => i % 3 || (one.price = null)));
  for (const one of shop.wares) one.price = null;
  assert.equal((await rig.run()).result, 'complete');
});

test('fresh pages do not hide a redesign that shows on the new ones', async (t) => {
  const { shop, rig } = await learnt(t, 40, { step: "refresh: 'never'," });
  shop.priceTag = 'em';
  shop.wares.unshift(...[46, 45, 44, 43, 42, 41].map(ware));
  assert.deepEqual([(await rig.run()).state, unpriced(rig.items())], ['held', 0]);
});

for (const next of ['{}', 'dated']) {
  test(`a listing whose links vanish holds the crawl before anything is removed (next: ${next})`, async (t) => {
    const { shop, rig } = await learnt(t, 40, { next });
    shop.linkClass = 'product';
    const { state, hold } = await rig.run();
    assert.deepEqual([state, hold.step, hold.field, rig.changes(2)], ['held', 'shelf', '(links)', []]);
  });
}

test("the user's own edit is no redesign, and the alarm can be turned off", async (t) => {
  const { shop, rig } = await learnt(t, 10);
  rig.spider = shop.spider().replace('price:', 'cost:');
  shop.wares.forEach((one) => one.price++);
  assert.equal((await rig.run()).result, 'complete');
  shop.priceTag = 'em';
  assert.equal((await rig.run()).state, 'held');
  rig.settings = { alarm: false };
  assert.deepEqual([(await rig.run()).result, rig.changes(3).length], ['complete', 10]);
});

test('one odd new page raises nothing in a round that a watermark keeps short', async (t) => {
  const { shop, rig } = await learnt(t, 60, { next: 'dated', step: "refresh: 'never'," });
  shop.wares.unshift({ ...ware(61), price: null });
  const { state, counts } = await rig.run();
  assert.deepEqual([state, counts.added], ['idle', 1]);
});
