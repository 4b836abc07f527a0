import assert from 'node:assert/strict';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { CurrentItems } from '#src/sinks/current-items.js';
import { numbersUpTo, sortInTurns } from '#src/sinks/order/columns.js';
import { clearRange, scanJson } from '#src/store/reading.js';
import { crawlRig } from '../support/crawl-rig.js';
import { scratchFolder } from '../support/folder.js';
import { page, startSite } from '../support/site.js';

const range = (from, to) => Array.from({ length: to - from + 1 }, (_, i) => from + i);
const link = (href, text, kind = '') => `<a class="${kind}" href="${href}">${text}</a>`;

async function namesOf(rig, kinds) {
  const names = [];
  for await (const batch of new CurrentItems(rig.store, rig.keys, kinds).inOrder())
    names.push(...batch.map((json) => JSON.parse(json).name));
  return names;
}

/** Each answer takes its own time, which differs from round to round. */
function shuffledSite(t, answer) {
  let seed = 7;
  return startSite(t, async (visit) => (await sleep((seed = (seed * 31 + 11) % 23)), answer(visit)));
}

const PAGES = 12;
const productsOn = (n) => range(1, 3).map((i) => ((n * 3 + i) * 7) % 101);
const RANKING = range(1, PAGES).flatMap((n) => [`list ${n}`, ...productsOn(n).map((id) => `product ${id}`)]);

/** The pager stands above the products, and each product links others. */
const shop = (pagerOf, textOf = (n, to) => to) =>
  function answer({ path }) {
    const [, product] = /^\/p\/(\d+)$/.exec(path) ?? [];
    if (product)
      return page(
        `product ${product}`,
        productsOn(PAGES)
          .map((id) => link(`/p/${id}`, 'related', 'p'))
          .join(''),
      );
    const [isList, n = 1] = /^\/all(?:\/(\d+))?$/.exec(path) ?? [];
    const pager = pagerOf(Number(n)).filter((to) => to >= 1 && to <= PAGES);
    const links = pager.map((to) => link(to === 1 ? '/all' : `/all/${to}`, textOf(Number(n), to), 'pager'));
    return (
      isList && page(`list ${n}`, [...links, ...productsOn(Number(n)).map((id) => link(`/p/${id}`, id, 'p'))].join(''))
    );
  };

const shopSpider = (origin, method) => `{ start: ['${origin}/all'], steps: {
  list(page) { page.${method}(page.css('.pager')); page.emit({ name: page.title }); page.follow(page.css('.p'), { step: 'product' }); },
  product(page) { page.emit({ name: page.title }); page.follow(page.css('.p')); } } }`;

const PAGERS = {
  'only the next page': (n) => [n + 1],
  'all pages, the last first': () => range(1, PAGES).reverse(),
  'a window and the last page': (n) => [PAGES, 1, n - 1, n + 1, n + 2],
};

for (const [name, pagerOf] of Object.entries(PAGERS)) {
  for (const method of ['next', 'follow']) {
    test(`a ranking stays a ranking where a pager links ${name}, by ${method}`, async (t) => {
      const site = await shuffledSite(t, shop(pagerOf));
      const rig = await crawlRig(t, shopSpider(site.origin, method));
      for (const round of [1, 2]) {
        await rig.run();
        assert.deepEqual(await namesOf(rig), RANKING, `round ${round}`);
      }
      assert.deepEqual(
        await namesOf(rig, ['list']),
        RANKING.filter((one) => one.startsWith('list')),
      );
    });
  }
}

const WORDED = {
  German: (n) => [
    [n - 1, 'Zurück'],
    [n + 1, 'Weiter'],
    [PAGES, 'Letzte Seite'],
  ],
  arrows: (n) => [
    [n - 1, '‹'],
    [n + 1, '›'],
    [PAGES, '»'],
  ],
  'words and numbers': (n) => [PAGES, n - 1, n + 1].map((to) => [to, `Seite ${to}`]),
};

for (const [name, pagerOf] of Object.entries(WORDED)) {
  test(`related products move nothing where the pager is in ${name}`, async (t) => {
    const answer = shop(
      (n) => pagerOf(n).map(([to]) => to),
      (n, to) => pagerOf(n).find(([one]) => one === to)[1],
    );
    const rig = await crawlRig(t, shopSpider((await startSite(t, answer)).origin, 'follow'));
    await rig.run();
    assert.deepEqual(await namesOf(rig), RANKING);
  });
}

const rows = (...names) => names.map((name) => `<li>${name}</li>`).join('');
const rowsSpider = (starts) => `{ start: ${JSON.stringify(starts)}, steps: { list(page) {
  for (const row of page.css('li')) page.emit({ name: row.text(), pad: 'x'.repeat(row.text().length * 1000) }, { key: row.text() });
  page.next(page.css('a')); } } }`;

test('start URLs keep their order, over hosts and when they are pages of one listing', async (t) => {
  const pager = range(1, 4)
    .map((n) => link(`/l?page=${n}`, n))
    .join('');
  const answer =
    (host) =>
    ({ path }) =>
      page('', rows(`${host}${path.at(-1)}`) + (path.startsWith('/l') ? pager : ''));
  const [a, b] = [await shuffledSite(t, answer('a')), await shuffledSite(t, answer('b'))];
  const starts = [`${b.origin}/9`, `${a.origin}/l?page=1`, `${b.origin}/2`, `${a.origin}/l?page=3`, `${b.origin}/5`];
  const rig = await crawlRig(t, rowsSpider(starts));
  await rig.run();
  assert.deepEqual(await namesOf(rig), ['b9', 'a1', 'a2', 'b2', 'a3', 'a4', 'b5']);
  rig.spider = rowsSpider([starts[4], starts[2], starts[0], starts[1]]);
  await rig.run();
  assert.deepEqual(await namesOf(rig), ['b5', 'b2', 'b9', 'a1', 'a2', 'a3', 'a4']);
});

test('an item that two pages give stands where the site shows it first, though the later page answered first', async (t) => {
  const pages = { '/1': rows('z', 'shared', 'y'), '/2': rows('x', 'w', 'shared') };
  const site = await startSite(t, async ({ path }) => (await sleep(path === '/1' ? 150 : 0), page('', pages[path])));
  const rig = await crawlRig(t, rowsSpider([`${site.origin}/1`, `${site.origin}/2`]));
  await rig.run();
  assert.deepEqual(await namesOf(rig), ['z', 'shared', 'y', 'x', 'w']);
  pages['/1'] = rows('y', 'z');
  await rig.run();
  assert.deepEqual(await namesOf(rig), ['y', 'z', 'x', 'w', 'shared']);
});

test('"Next" in a manual is no pager, so chapters keep the order of its contents', async (t) => {
  const pages = {
    '/': link('/tea', 'Next') + link('/pots', 'Pots'),
    '/tea': link('/green', 'Next') + link('/black', 'Black'),
  };
  const site = await shuffledSite(t, ({ path }) => page(path, pages[path]));
  const spider = `{ start: ['${site.origin}/'], steps: { any(page) { page.emit({ name: page.title }); page.follow(page.css('a')); } } }`;
  const rig = await crawlRig(t, spider);
  await rig.run();
  assert.deepEqual(await namesOf(rig), ['/', '/tea', '/green', '/black', '/pots']);
});

test('a pager as WordPress writes it, with "Page 9" before "Older posts"', async (t) => {
  const site = await shuffledSite(t, ({ path }) => {
    const n = Number(/\d/.exec(path) ?? 1);
    return page('', rows(n) + link('/page/9/', 'Page 9') + (n < 9 ? link(`/page/${n + 1}/`, 'Older posts') : ''));
  });
  const rig = await crawlRig(t, rowsSpider([`${site.origin}/`]).replace('page.next', 'page.follow'));
  await rig.run();
  assert.deepEqual(await namesOf(rig), range(1, 9).map(String));
});

test('an archive may count its pages down', async (t) => {
  const site = await shuffledSite(t, ({ path }) => {
    const n = Number(path.slice(1));
    return page(
      '',
      rows(n) +
        [n - 2, n - 1]
          .filter((to) => to > 0)
          .map((to) => link(`/${to}`, 'Older'))
          .join(''),
    );
  });
  const rig = await crawlRig(t, rowsSpider([`${site.origin}/11`]));
  await rig.run();
  assert.deepEqual(await namesOf(rig), range(1, 11).reverse().map(String));
});

test('items that are kept follow the present ones of their page, and those of done stand with their page', async (t) => {
  const posts = (...ids) =>
    rows(...ids.map((id) => `row ${id}`)) + ids.map((id) => link(`/post/${id}`, id, 'post')).join('');
  const pages = { '/': posts(4, 3) + link('/2', 'Older', 'next'), '/2': posts(2, 1) };
  const site = await shuffledSite(t, ({ path }) => page(path, pages[path]));
  const rig = await crawlRig(
    t,
    `{ start: ['${site.origin}/'], steps: {
      list(page) { for (const row of page.css('li')) page.emit({ name: row.text() }, { key: row.text() });
        page.next(page.css('.next')); page.follow(page.css('.post'), { step: 'post' }); },
      post: { run(page) { page.emit({ name: page.title }); }, done(page) { page.emit({ name: 'done ' + page.url.at(-1) }); } } } }`,
    { retries: 0 },
  );
  const both = (...ids) => ids.flatMap((id) => [`/post/${id}`, `done ${id}`]);
  await rig.run();
  assert.deepEqual(await namesOf(rig), ['row 4', 'row 3', ...both(4, 3), 'row 2', 'row 1', ...both(2, 1)]);
  pages['/'] = posts(6, 5) + link('/2', 'Older', 'next');
  rig.spider = rig.spider.replace('list(page) {', "list(page) { if (page.url.endsWith('/2')) throw new Error('down');");
  await rig.run();
  const expected = ['row 6', 'row 5', 'row 4', 'row 3', ...both(6, 5, 4, 3), 'row 2', 'row 1', ...both(2, 1)];
  assert.deepEqual(await namesOf(rig), expected);
});

test('a state from an earlier version has the same order and kinds', async (t) => {
  const site = await shuffledSite(t, (visit) =>
    visit.path === '/rows' ? page('', rows('c', 'a', 'b')) : shop((n) => [n + 1])(visit),
  );
  const spider = shopSpider(site.origin, 'next')
    .replace("/all']", `/all', { url: '${site.origin}/rows', step: 'rows' }]`)
    .replace(
      'product(page)',
      "rows(page) { for (const row of page.css('li')) page.emit({ name: row.text() }, { key: row.text() }); }, product(page)",
    );
  const rig = await crawlRig(t, spider);
  await rig.run();
  const writes = [{ key: rig.keys.definition, value: JSON.stringify(await rig.definition()) }];
  for await (const [key, entry] of scanJson(rig.store, rig.keys.ledger.all))
    writes.push({ key, value: JSON.stringify({ ...entry, kind: undefined, place: undefined }) });
  await rig.store.batch(writes);
  await clearRange(rig.store, rig.keys.startIds.all);
  assert.deepEqual(await namesOf(rig), [...RANKING, 'c', 'a', 'b']);
  assert.deepEqual(await namesOf(rig, ['rows']), ['c', 'a', 'b']);
  await rig.run();
  assert.deepEqual([rig.changes(2), await namesOf(rig, ['rows'])], [[], ['c', 'a', 'b']]);
});

test('large items keep their places, and a spool with room holds them as they were scanned', async (t) => {
  const site = await startSite(t, () => page('', ''));
  const items = range(0, 449).map((n) => ({ n, text: 'é😀'.repeat(n % 3 === 0 ? 2000 : n % 7) }));
  const rig = await crawlRig(
    t,
    `{ start: ['${site.origin}/'], steps: { all(page) {
      for (let n = 0; n < 450; n++) page.emit({ n, text: 'é😀'.repeat(n % 3 === 0 ? 2000 : n % 7) }, { key: 'k' + n });
    } } }`,
  );
  await rig.run();
  const current = new CurrentItems(rig.store, rig.keys);
  const [lean, whole] = [await current.sort({}), await current.sort({}, { file: scratchFolder(t).path('spool') })];
  t.after(() => Promise.all([lean.close(), whole.close()]));
  async function itemsOf({ order, read }) {
    const found = [];
    for await (const batch of read(order)) found.push(...batch.map((json) => JSON.parse(json)));
    return found;
  }
  assert.deepEqual(await itemsOf(lean), items);
  await clearRange(rig.store, rig.keys.ledger.all);
  assert.deepEqual(
    await itemsOf(lean),
    items.filter(({ n }) => n % 3 > 0),
  );
  assert.deepEqual(await itemsOf(whole), items);
});

test('the merge sort agrees with the built-in one, ties too', async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat(9), { maxLength: 70 }), async (values) => {
      const compare = (a, b) => values[a - 1] - values[b - 1];
      const expected = [...numbersUpTo(values.length)].sort(compare);
      assert.deepEqual([...(await sortInTurns(numbersUpTo(values.length), compare))], expected);
    }),
    { seed: 20 },
  );
});
