import assert from 'node:assert/strict';
import test from 'node:test';
import { bundleText, installBundle } from '#src/bundle/bundle.js';
import { withPool } from '#src/cli/with-spider.js';
import { tryPage } from '#src/trial/trial.js';
import { scratchFolder } from '../support/folder.js';
import { page, startSite } from '../support/site.js';

const PRODUCT = '<h1>Urn</h1><p class="price">3</p><p class="sku">u</p>';
const ROUTES = {
  '/list': page('List', '<h1>All</h1><ul id="goods"><li><a href="/p">Urn</a><li><a href="/q">Pot</a></ul>'),
  '/p': page('Urn', PRODUCT),
  '/both': page('Urn', `${PRODUCT}<ul id="goods"><li><a href="/q">Pot</a></ul>`),
  '/about': page('About', '<h1>About us</h1>'),
  '/news/1': page('News', PRODUCT),
};

const spidersFor = (origin) => ({
  's.yaml': `
start: [${origin}/both?start, { url: '${origin}/about?start', step: product }]
steps:
  list: { follow: { css: '#goods a', step: product }, next: a.next }
  product: { fields: { name: h1, price: .price, sku: .sku } }
  story: { match: /news/*, fields: { title: h1 } }`,
  's.js': `export default {
    start: ['${origin}/both?start', { url: '${origin}/about?start', step: 'product' }],
    steps: {
      list(page) { page.follow(page.css('#goods a'), { step: 'product' }); page.next(page.css('a.next')); },
      product: ({ css, emit }) => emit({ name: css('h1').text(), price: css('.price').text(), sku: css('.sku').text() }),
      story: { match: '/news/*', run: (page) => page.emit({ title: page.css('h1').text() }) },
    } };`,
});

test('try finds the step for a page with one request, in YAML and in code', async (t) => {
  const site = await startSite(t, { ...ROUTES, '/both?start': ROUTES['/both'], '/about?start': ROUTES['/about'] });
  const cases = [
    ['/p', 'product', /fits the page best: list gives nothing; product gives 1 item \(3 of 3/, []],
    ['/list', 'list', /fits the page best/, []],
    ['/both', 'list', /Several steps fit/, ['list', 'product']],
    ['/about', 'list', /No step fits the page well/, ['list', 'product']],
    ['/gone', 'list', /could not be read/, ['list', 'product']],
    ['/news/1', 'story', /match fits/, []],
    ['/both?start', 'list', /start URL/, []],
    ['/about?start', 'product', /start URL/, []],
  ];
  await withPool({}, async (run, folder) => {
    for (const [file, text] of Object.entries(spidersFor(site.origin))) {
      const bundle = await bundleText(text, file);
      await installBundle(folder, bundle);
      const attempt = (given) => tryPage({ bundle, params: {}, settings: { delay: 0 }, trusted: true, ...given }, run);
      for (const [path, step, reason, candidates] of cases) {
        const url = site.origin + path;
        const before = site.paths().length;
        const { choice, ...result } = await attempt({ url });
        assert.deepEqual(
          [result.step, choice.candidates, site.paths().length - before],
          [step, candidates, 1],
          `${file} ${path}`,
        );
        assert.match(choice.reason, reason);
        assert.deepEqual(result, await attempt({ url, step }));
      }
      const saved = await attempt({ html: PRODUCT });
      assert.deepEqual([saved.step, saved.items.length], ['product', 1]);
    }
  });
});

test("a body that the first step's types leave out is fetched for the next step", async (t) => {
  const json = { headers: { 'content-type': 'application/json' }, body: '{"left":3}' };
  const site = await startSite(t, { '/stock': json, '/file': { ...json, headers: { 'content-type': 'image/png' } } });
  const text = `start: ${site.origin}/
steps:
  list: { types: [text/html], follow: a }
  stock: { fields: { left: { path: left } } }
  price: { fields: { price: { path: price } } }`;
  await withPool({}, async (run, folder) => {
    const attempt = async (spider, path) => {
      const bundle = await bundleText(spider, 's.yaml');
      await installBundle(folder, bundle);
      return tryPage({ bundle, params: {}, settings: { delay: 0 }, trusted: true, url: site.origin + path }, run);
    };
    const { step, items } = await attempt(text, '/stock');
    assert.deepEqual([step, items[0].item, site.paths()], ['stock', { left: 3 }, ['/stock', '/stock']]);
    const saved = await attempt(text.replace('follow: a', 'save: [image/*], follow: a'), '/file');
    assert.deepEqual([saved.step, saved.choice], ['list', { reason: 'It saves the page as a file.', candidates: [] }]);
  });
});

test('try says which step it chose, and asks for --step where in doubt', async (t) => {
  const { origin } = await startSite(t, ROUTES);
  const folder = scratchFolder(t);
  folder.write('s.yaml', spidersFor(origin)['s.yaml']);
  const { stdout, stderr } = await folder.crawld(['try', 's.yaml', `${origin}/both`]).expect(0);
  assert.match(stdout, /step list\n/);
  assert.match(stderr, /the step is list\. Several steps .* list, product: .* Name one with --step\./);
});

test('try evaluates selectors with no spider', async (t) => {
  const site = await startSite(t, ROUTES);
  const folder = scratchFolder(t);
  const url = `${site.origin}/list`;
  const found = await folder.crawld(['try', url, '--css', '#goods a', '--xpath', 'count(//li)']).expect(0);
  assert.match(
    found.stdout,
    /2 matches of #goods a\n {2}1 {2}Urn\n +<a href="\/p">Urn<\/a>\n {2}2 {2}Pot\n[^]*count\(\/\/li\)\n {2}1 {2}2\n$/,
  );
  assert.match((await folder.crawld(['try', url, '--xpath', '//a[']).expect(2)).stderr, /Bad XPath "\/\/a\["/);
  assert.deepEqual(site.paths(), ['/list']);

  folder.write('saved.html', `<ul>${'<li>\x1b[2J'.repeat(1001)}</ul>`);
  const missed = await folder.crawld(['try', 'saved.html', '--css', 'ul > li[title="a b"]', '--css', 'li']).expect(1);
  assert.match(missed.stderr, /matches nothing, but ul > li has 1,001 matches/);
  assert.match(missed.stdout, /^saved\.html {2}text\/html\n[^]*1,001 matches of li[^]*and 1 more/);
  assert.ok(!missed.stdout.includes('\x1b'));
  const { selections } = JSON.parse((await folder.crawld(['try', url, '--css', 'h1', '--json']).expect(0)).stdout);
  assert.deepEqual(selections, [
    { language: 'css', selector: 'h1', count: 1, matches: [{ text: 'All', html: '<h1>All</h1>' }] },
  ]);
  assert.match((await folder.crawld(['try', 's.yaml', url, '--css', 'a']).expect(2)).stderr, /no spider/);
});
