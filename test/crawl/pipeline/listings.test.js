import assert from 'node:assert/strict';
import test from 'node:test';
import { crawlRig } from '../../support/crawl-rig.js';
import { storeFront, ware } from '../../support/store-front.js';

async function afterFirstRound(t, options) {
  const shop = await storeFront(t, 30);
  const rig = await crawlRig(t, shop.spider({ next: 'dated', step: "refresh: 'never',", ...options }), { retries: 0 });
  await rig.run();
  const shelves = () => shop.asked().filter((path) => path.startsWith('/shelf')).length;
  return { shop, rig, shelves, firstShelves: shelves() };
}

const stock = (shop, from, to) => shop.wares.unshift(...Array.from({ length: to - from + 1 }, (_, i) => ware(to - i)));

test('a later round pages back to the watermark, and keeps what lies behind it', async (t) => {
  const { shop, rig } = await afterFirstRound(t);
  stock(shop, 31, 37);
  await rig.run();
  assert.deepEqual(shop.asked(), ['/shelf/1', '/shelf/2', ...[31, 32, 33, 34, 35, 36, 37].map((n) => `/ware/w${n}`)]);
  assert.match(
    (await rig.record(`${shop.site.origin}/shelf/2`)).cut,
    /2020-01-28, is before the watermark, 2020-01-30/,
  );
  await rig.run();
  assert.deepEqual([shop.asked(), rig.changes(3), (await rig.table('ledger')).length], [['/shelf/1'], [], 37]);
});

test('the watermark stays where it is when a page of the listing fails', async (t) => {
  const { shop, rig } = await afterFirstRound(t);
  stock(shop, 31, 42);
  shop.broken.add('/shelf/2');
  await rig.run();
  shop.broken.clear();
  await rig.run();
  assert.deepEqual([rig.changes(2).length, rig.changes(3).length], [5, 7]);
});

test('a request that failed is tried again though the watermark has passed it', async (t) => {
  const { shop, rig } = await afterFirstRound(t);
  stock(shop, 31, 42);
  shop.broken.add('/ware/w32');
  await rig.run();
  assert.equal((await rig.run()).counts.failed, 1);
  shop.broken.clear();
  shop.asked();
  assert.equal((await rig.run()).result, 'complete');
  assert.deepEqual(
    [shop.asked(), rig.changes(4), await rig.table('failures')],
    [['/shelf/1', '/ware/w32'], ['added w32'], []],
  );
});

for (const [name, options, expected] of [
  ['overlap goes further back', { next: "{ ...dated, overlap: '7d' }" }, [6, 2]],
  ['earliest ends every pass', { next: "{ ...dated, earliest: '2020-01-18' }" }, [3, 1]],
  ['fullEvery reads all of it again', { next: "{ ...dated, fullEvery: '1ms' }" }, [6, 6]],
  ['listingPages caps it', { next: '{}', shelf: 'listingPages: 2,' }, [2, 2]],
  ['ahead asks for several pages, within listingPages', { next: '{ ahead: 3 }', shelf: 'listingPages: 5,' }, [5, 5]],
]) {
  test(name, async (t) => {
    const { rig, shelves, firstShelves } = await afterFirstRound(t, options);
    await rig.run();
    assert.deepEqual([firstShelves, shelves()], expected);
    assert.deepEqual(rig.changes(2), []);
  });
}

test('an edited spider reads the whole listing again', async (t) => {
  const { shop, rig } = await afterFirstRound(t);
  rig.spider = shop.spider({ next: 'dated', step: "refresh: 'never',", extra: ', more: 1' });
  await rig.run();
  assert.equal(rig.changes(2).filter((change) => change.startsWith('changed')).length, 30);
});
