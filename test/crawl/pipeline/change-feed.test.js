import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { crawlRig } from '../../support/crawl-rig.js';
import { anchors, page, startSite } from '../../support/site.js';
import { storeFront, ware } from '../../support/store-front.js';

const PAGES = 14;
const number = fc.integer({ min: 0, max: PAGES - 1 });
const content = fc.record({
  state: fc.constantFrom('ok', 'ok', 'ok', 'ok', 'ok', 'gone', 'moved'),
  links: fc.array(number, { maxLength: 4 }),
  offers: fc.uniqueArray(fc.integer({ min: 0, max: 3 }), { maxLength: 3 }),
  price: fc.integer({ min: 1, max: 3 }),
});
const round = fc.record({
  edits: fc.array(fc.tuple(number, content), { maxLength: 5 }),
  crashes: fc.array(fc.record({ at: fc.integer({ min: 1, max: 14 }), stored: fc.boolean() }), { maxLength: 3 }),
  failing: fc.option(number, { freq: 2 }),
});

/** What a crawl with no memory would find. */
function freshItems(pages) {
  const items = new Map();
  const reached = new Set([0]);
  for (const n of reached) {
    if (n > 0 && pages[n].state === 'gone') continue;
    for (const offer of pages[n].offers) items.set(`${n}/${offer}`, { id: `${n}/${offer}`, price: pages[n].price });
    for (const link of pages[n].links) reached.add(link);
  }
  return items;
}

function fold(feed) {
  const items = new Map();
  for (const { change, key, item, before } of feed) {
    assert.deepEqual(before, items.get(key) ?? null, `${change} ${key} tells what was there`);
    if (change === 'removed') items.delete(key);
    else items.set(key, item);
  }
  return items;
}

test('the change feed, folded, equals a fresh crawl after every round without failures, through crashes', async (t) => {
  let pages, failing;
  const site = await startSite(t, ({ path, headers }) => {
    const [, folder, digits] = path.split('/');
    const n = Number(digits);
    const { state, links, offers, price } = pages[n] ?? { state: 'gone' };
    if (n === failing) return { status: 500 };
    if (state === 'gone' && n !== 0) return undefined;
    if (state === 'moved' && folder === 'p') return { status: 301, headers: { location: `/moved/${n}` } };
    const body = page(
      price,
      offers.map((offer) => `<i>${n}/${offer}</i>`).join('') + anchors(links.map((link) => `/p/${link}`)),
    );
    // Half of the pages have no validator, so only the body's hash tells that they are unchanged.
    const etag = `"${Buffer.from(body).toString('base64')}"`;
    return n % 2 ? body : headers['if-none-match'] === etag ? { status: 304 } : { headers: { etag }, body };
  });
  const spider = `{ start: ['${site.origin}/p/0'], steps: { any(page) {
    for (const id of page.css('i').texts()) page.emit({ id, price: Number(page.title) }, { key: id });
    page.follow(page.css('a')); } } }`;
  const seen = new Set();

  await fc.assert(
    fc.asyncProperty(
      fc.array(content, { minLength: PAGES, maxLength: PAGES }),
      fc.array(round, { minLength: 8, maxLength: 8 }),
      async (first, rounds) => {
        pages = [...first];
        const rig = await crawlRig(t, spider, { alarm: false, retries: 0 });
        for (const [index, { edits, crashes, failing: fails }] of rounds.entries()) {
          for (const [n, edited] of edits) pages[n] = edited;
          pages[0] = { ...pages[0], links: [...new Set([1, 2, 3, ...pages[0].links])] };
          failing = fails;
          const { counts } = await rig.runThrough(index + 1, crashes);
          if (counts.failed > 0) continue;
          const expected = freshItems(pages);
          assert.deepEqual(fold(rig.feed()), expected);
          assert.deepEqual(new Map(rig.items().map((item) => [item.id, item])), expected);
          assert.equal(rig.items().length, expected.size);
        }
        for (const { change } of rig.feed()) seen.add(change);
      },
    ),
    { seed: 6, numRuns: 6 },
  );
  assert.deepEqual([...seen].sort(), ['added', 'changed', 'removed']);
});

test('nothing below a page that failed is removed, nor when no page could be fetched', async (t) => {
  const shop = await storeFront(t, 15);
  const rig = await crawlRig(t, shop.spider());
  await rig.run();
  shop.broken.add('/shelf/2');
  // It leaves a page that was read, but it may have moved to the one that failed.
  shop.wares.shift();
  assert.equal((await rig.run()).result, 'partial');
  assert.deepEqual(rig.changes(2), []);
  shop.broken.clear();
  await rig.run();
  assert.deepEqual(rig.changes(3), ['removed w15']);

  rig.spider = shop.spider().replace('/shelf/1', '/nowhere');
  assert.equal((await rig.run()).result, 'partial');
  assert.deepEqual(rig.changes(4), []);
});

test('the state stays level while the stock turns over', async (t) => {
  const shop = await storeFront(t, 20);
  const rig = await crawlRig(t, shop.spider(), { archive: true, keepChanges: '1ms' });
  const perRound = [];
  for (let n = 0; n < 6; n++) {
    shop.wares = Array.from({ length: 20 }, (_, i) => ware(20 + n * 8 - i));
    await rig.run();
    // These grow by the round or the commit, and not by the page.
    const history = (await Promise.all(['rounds', 'outbox', 'cursors', 'changeLog'].map(rig.table))).flat().length;
    perRound.push((await rig.keyCount()) - history);
  }
  // The first round has no removals to remember.
  assert.equal(new Set(perRound.slice(1)).size, 1, perRound.join());
  assert.ok((await rig.table('outbox')).every((chunk) => chunk.round === 6));
});
