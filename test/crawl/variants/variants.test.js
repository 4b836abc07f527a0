import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { catalogue, PAGERS, SCHEMES, SIGNS } from '../../support/catalogue.js';
import { crawlRig } from '../../support/crawl-rig.js';
import { anchors, page, startSite } from '../../support/site.js';

const range = (length) => Array.from({ length }, (_, n) => n);
const NOINDEX = '<meta name="robots" content="noindex">';

/** Gives what the site spider gives. */
const spiderFor = ({ origin }) => `{ start: ['${origin}/'], steps: { any(page) {
  page.emit({ url: page.url, title: page.title, depth: page.depth }, { key: page.url });
  page.follow(page.links());
} } }`;

/** 60 articles, each with a print view. `printed` gives what a print view adds. */
async function articles(t, settings, printed = () => '') {
  const site = await startSite(t, ({ path }) => {
    if (path === '/') return page('Home', anchors(range(60).map((n) => `/a/${n}`)));
    const [, n, print] = /^\/a\/(\d+)(\?print=1)?$/.exec(path) ?? [];
    return (
      n &&
      page(`Article ${n}`, `<p>Text ${n}</p>${print ? printed(n) : `<a href="/">Home</a><a href="?print=1">Print</a>`}`)
    );
  });
  const prints = () => site.paths().filter((path) => path.includes('print'));
  return { site, prints, rig: await crawlRig(t, spiderFor(site), { variants: 'skip', ...settings }) };
}

test('every product of a shop is reached, through any crash, and a second round changes no row', async (t) => {
  const shops = fc.record({
    scheme: fc.constantFrom(...SCHEMES),
    signs: fc.constantFrom(...SIGNS),
    pager: fc.constantFrom(...PAGERS),
    shelves: fc.array(fc.nat(14), { minLength: 6, maxLength: 6 }),
    archived: fc.integer({ min: 1, max: 6 }).map((size) => [0, 0, 0, 0, 0, size]),
    blurbs: fc.boolean(),
  });
  const crashes = fc.array(fc.record({ at: fc.integer({ min: 3, max: 20 }), stored: fc.boolean() }), { maxLength: 2 });
  await fc.assert(
    fc.asyncProperty(shops, crashes, async (shape, plan) => {
      const shop = catalogue(shape);
      const site = await startSite(t, shop.routes);
      const rig = await crawlRig(t, spiderFor(site), { variants: 'skip' });
      const { counts } = await rig.runThrough(1, plan);
      const urls = rig.items().map(({ url }) => url);
      assert.deepEqual(
        shop.products.filter((product) => !urls.includes(site.origin + shop.urlOf(product))),
        [],
      );
      assert.ok(counts.skipped > counts.fetched / 2, JSON.stringify(counts));
      await rig.run();
      assert.deepEqual(rig.changes(2), []);
    }),
    { seed: Number(process.env.SEED ?? 19), numRuns: Number(process.env.RUNS ?? 2), endOnFailure: true },
  );
});

test('variants come last, and a restart keeps what was learnt', async (t) => {
  const { site, rig, prints } = await articles(t, { hostConcurrency: 1, maxPages: 69 });
  await rig.run();
  assert.equal(prints().length, 8);
  rig.settings.maxPages = 'none';
  const { counts, findings } = await rig.run();
  assert.ok(prints().length < 14, `${prints().length} samples`);
  assert.deepEqual([counts.skipped, Object.values(findings.variants)], [60 - prints().length, [counts.skipped]]);
  assert.equal(site.paths().length, 61 + prints().length);
});

test('a pattern whose samples gain content is fetched again in that round', async (t) => {
  let notes = false;
  const { rig } = await articles(t, {}, (n) => (notes ? `<p>Notes on article ${n}</p>` : ''));
  const { skipped } = (await rig.run()).counts;
  assert.ok(skipped > 20, `${skipped} skipped`);
  notes = true;
  const { counts } = await rig.run();
  assert.deepEqual([counts.skipped, counts.items], [0, 121]);
});

test('turning it on removes no row, and turning it off fetches what was skipped', async (t) => {
  const before = await articles(t, { variants: 'follow' });
  await before.rig.run();
  before.rig.settings.variants = 'skip';
  assert.deepEqual([(await before.rig.run()).counts.items, before.rig.changes(2)], [121, []]);

  const { rig } = await articles(t);
  await rig.run();
  rig.settings.variants = 'follow';
  assert.equal((await rig.run()).counts.items, 121);
});

test('pages with text of their own are all kept, whatever they declare', async (t) => {
  const heads = { noindex: NOINDEX, canonical: '<link rel="canonical" href="/">', plain: '' };
  const site = await startSite(t, ({ path }) => {
    const more = (kind) => range(40).map((n) => `<a rel="nofollow" href="/view?${kind}=${n}">Read</a>`);
    if (path === '/') return page('Home', Object.keys(heads).flatMap(more).join(''));
    const [, kind, n] = /^\/view\?(\w+)=(\d+)$/.exec(path) ?? [];
    return kind && page(`Thread ${kind} ${n}`, `${heads[kind]}<p>Post ${n} of ${kind}</p>`);
  });
  const rig = await crawlRig(t, spiderFor(site), { variants: 'skip' });
  assert.equal((await rig.run()).counts.items, 121);
});

for (const path of ['/', '/show'])
  test(`a list's entries at ${path} are all kept on a site that has one title`, async (t) => {
    const site = await startSite(t, (visit) => {
      const [, kind, n] = /\?(\w+)=(\d+)$/.exec(visit.path) ?? [];
      if (kind === 'doc') return page('Portal', `${NOINDEX}<p>Minutes ${n}</p>`);
      if (kind === 'app') return page('Portal', `<script>show(${n})</script>`);
      const list = (name) => range(30).map((id) => `<a href="${path}?${name}=${id}">Meeting ${id}</a>`);
      return visit.path === '/' && page('Portal', (path === '/' ? ['doc'] : ['doc', 'app']).flatMap(list).join(''));
    });
    const { counts } = await (await crawlRig(t, spiderFor(site), { variants: 'skip' })).run();
    assert.deepEqual([counts.skipped, counts.items], [0, path === '/' ? 31 : 61]);
  });

test("a link is followed if its text differs from that of all its pattern's copies", async (t) => {
  let reviewed;
  const site = await startSite(t, ({ path }) => {
    if (path === '/') return page('Home', anchors(range(60).map((n) => `/a/${n}`)));
    const [, n, tab] = /^\/a\/(\d+)(\?tab=reviews)?$/.exec(path) ?? [];
    const reviews = Number(n) === reviewed ? 1 : 0;
    const text = tab ? ['No reviews', 'A fine pot'][reviews] : `Text ${n}`;
    return n && page(`Pot ${n}`, `<p>${text}</p><a href="/">Home</a><a href="?tab=reviews">Reviews (${reviews})</a>`);
  });
  const rig = await crawlRig(t, spiderFor(site), { variants: 'skip', hostConcurrency: 1 });
  const wasRead = (n) => site.paths().includes(`/a/${n}?tab=reviews`);
  await rig.run();
  reviewed = range(60).findLast((n) => !wasRead(n));
  await rig.run();
  assert.ok(wasRead(reviewed));
});

test('tables that differ only in their figures are no filtered lists', async (t) => {
  const site = await startSite(t, ({ path }) => {
    const [, city = 0, month = 0] = /city=(\d)&month=(\d)/.exec(path) ?? [];
    const choices = range(8).flatMap((n) => [`/rain?city=${n}&month=${month}`, `/rain?city=${city}&month=${n}`]);
    const days = range(10).map((day) => `<tr><td>${city}${month}.${day} mm`);
    return page('Rain', `${anchors(choices)}<table>${days.join('')}</table>`);
  });
  const { counts } = await (await crawlRig(t, spiderFor(site), { variants: 'skip' })).run();
  assert.equal(counts.items, 65);
});

test('a new title on a page and its variant is a change, and no block', async (t) => {
  let title = 'Tea';
  const site = await startSite(t, ({ path }) =>
    path === '/' ? page('Home', anchors(['/a'])) : page(title, `<p>Brew it.</p>${anchors(['/', '/a?print=1'])}`),
  );
  const rig = await crawlRig(t, spiderFor(site), { variants: 'skip' });
  await rig.run();
  title = 'Green tea';
  const { counts } = await rig.run();
  assert.deepEqual([counts.failed, counts.changed], [0, 2]);
});

test('dropParams takes parameters out of links by glob', async (t) => {
  const links = ['/a?sort=up&id=1', '/a?id=1&f%5Bsize%5D=2', '/a?sorted=1', '/b?sort=up', '/c?p=1;sort=up'];
  const site = await startSite(t, ({ path }) => page(path, path === '/' ? anchors(links) : ''));
  await (await crawlRig(t, spiderFor(site), { dropParams: 'sort,f[*' })).run();
  assert.deepEqual(site.paths().sort(), ['/', '/a?id=1', '/a?sorted=1', '/b', '/c?p=1']);
});

/** 20 lists whose second page only repeats the first, and a deeper one whose second page has a product. */
async function lists(t, settings, tracking = '') {
  const site = await startSite(t, ({ path }) => {
    if (path === '/') return page('Home', anchors([...range(20).map((n) => `/list/${n}`), '/more']));
    if (path === '/more') return page('More', anchors(['/list/99']));
    if (path === '/product') return page('Product', '<p>Tea</p>');
    if (path === '/list/99?page=2') return page('List 99', anchors(['/product']));
    const [, n, second] = /^\/list\/(\d+)(\?page=2)?$/.exec(path) ?? [];
    const pager = second ? '' : `<a href="?page=2${n === '99' ? tracking : ''}">Next</a>`;
    return n && page(`List ${n}`, `<p>Shelf ${n}</p>${pager}`);
  });
  const rig = await crawlRig(t, spiderFor(site), { variants: 'skip', hostConcurrency: 1, ...settings });
  return { site, rig };
}

test("a list's next page is fetched once a wider scope lets it in, in that round or a later one", async (t) => {
  for (const maxPages of [43, 'none']) {
    const { site, rig } = await lists(t, { maxDepth: 2, maxPages });
    await rig.run();
    assert.deepEqual(
      site.paths().filter((path) => path.includes('99')),
      ['/list/99'],
    );
    Object.assign(rig.settings, { maxDepth: 'none', maxPages: 'none' });
    await rig.run();
    assert.ok(site.paths().includes('/product'), `maxPages=${maxPages}`);
  }
});

test("a list's next page is fetched if only a dropped parameter is excluded", async (t) => {
  const { site, rig } = await lists(t, { exclude: '*utm_*', dropTracking: true }, '&utm_source=pager');
  await rig.run();
  assert.ok(site.paths().includes('/product'));
});

test('a page whose variants were out of scope is read again only when the scope changes', async (t) => {
  const { rig } = await articles(t, { exclude: '*print*' });
  await rig.run();
  assert.equal((await rig.run()).counts.fetched, 0);
  rig.settings.exclude = '*print=1';
  assert.deepEqual([(await rig.run()).counts.fetched, rig.changes(3)], [60, []]);
});
