import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { mutated, SEEDED } from '../support/mutation.js';
import { stepping, workbench } from '../support/workbench.js';

const loadAny = workbench();
const load = (step) => loadAny(JSON.stringify({ steps: { a: step } }), { file: 's.json' });
const script = (text) => `<script type="application/ld+json">${text}</script>`;
const structured = async (html) => (await loadAny(stepping('page.emit(page.structured())'))).read(html);

const KETTLE = `<html lang="de"><title>Kettle | Shop</title><meta property="og:image" content="/k.jpg">
  ${script('{"@graph":[{"@type":"WebSite"},{"@type":"Product","name":"Kettle","sku":"K-7","offers":{"price":"19.90"}}]}')}
  <h1>Kettle</h1><p>Von Ann Lee, 5. März 2021<p><del>24,90 €</del> 19,90 €<p class="colour">Red
  <div itemscope itemtype="https://schema.org/Offer" itemref="n"><b itemprop="price">19,90</b></div><i id="n" itemprop="name">K</i>`;

test('structured() gives JSON-LD, microdata and Open Graph', async () => {
  const { items } = await structured(`
    <meta property="og:image" content="a"><meta property="og:image" content="b"><meta property="article:tag" content="tea">
    ${script('[{"@type":"A","text":"two\nlines",},{"@graph":[{"@type":"B"}]}]')}
    <div itemscope itemtype="https://schema.org/Book" itemref="more">
      <a itemprop="url" href="/b">x</a><p itemprop="author" itemscope><b itemprop="name">Ann</b></p>
    </div>
    <time id="more" itemprop="datePublished" datetime="2021-03-05">then</time>`);
  assert.deepEqual(items[0], {
    jsonLd: [{ '@type': 'A', text: 'two\nlines' }, { '@type': 'B' }],
    microdata: [
      { '@type': 'Book', url: 'http://saved.invalid/b', author: { name: 'Ann' }, datePublished: '2021-03-05' },
    ],
    openGraph: { image: ['a', 'b'], 'article:tag': 'tea' },
  });
});

test('a block that is broken or too deep is reported, and costs no other', async () => {
  const deep = `${'{"a":'.repeat(100)}1${'}'.repeat(100)}`;
  for (const [block, cause] of [
    ['{"a": [', /JSON-LD was left out/],
    [deep, /limit structuredNesting/],
  ]) {
    const outcome = await structured(`<p>Tea${script(block)}${script('{"b":1}')}`);
    assert.deepEqual(outcome.items[0].jsonLd, [{ b: 1 }]);
    assert.match(JSON.stringify(outcome), cause);
  }
});

test('microdata that multiplies through itemref stops at its limit', async () => {
  const level = (n) => `<div id="l${n}">${`<p itemprop="a" itemscope itemref="l${n + 1}"></p>`.repeat(4)}</div>`;
  const outcome = await structured(
    `<p itemscope itemref="l0">Tea</p>${Array.from({ length: 30 }, (_, n) => level(n)).join('')}`,
  );
  assert.deepEqual(outcome.items[0].microdata, []);
  assert.match(JSON.stringify(outcome), /limit microdataSize/);
});

test("extract gives its values before the step's own, and no item where there is no product", async () => {
  const spider = await load({
    extract: 'product',
    fields: { colour: '.colour', brand: { value: 'Acme' } },
    key: 'sku',
  });
  const [item] = (await spider.read(KETTLE)).items;
  assert.deepEqual(Object.entries(item), [
    ['name', 'Kettle'],
    ['price', 19.9],
    ['currency', 'EUR'],
    ['sku', 'K-7'],
    ['brand', 'Acme'],
    ['availability', null],
    ['image', 'http://saved.invalid/k.jpg'],
    ['colour', 'Red'],
  ]);
  const outcome = await spider.read('<h1>About us</h1>');
  assert.deepEqual(outcome.items, []);
  assert.match(JSON.stringify(outcome), /shows no one product/);
});

test('from takes one value', async () => {
  const sources = [
    'article.author',
    'product.price',
    'product.brand',
    'structured.jsonLd[*].sku',
    'structured.openGraph.image',
  ];
  const spider = await load({ fields: Object.fromEntries(sources.map((from, i) => [`f${i}`, { from }])) });
  assert.deepEqual(Object.values((await spider.read(KETTLE)).items[0]), ['Ann Lee', 19.9, null, 'K-7', '/k.jpg']);
  const { items } = await spider.read('{"a":1}', { type: 'application/json' });
  assert.deepEqual(Object.values(items[0]), [null, null, null, null, null]);
});

test('a mistake names what was meant', async () => {
  await assert.rejects(load({ fields: { a: { from: 'product.prize' } } }), /Did you mean "product.price"/);
  await assert.rejects(load({ extract: 'article', key: 'titel' }), /Did you mean "title"/);
  await assert.rejects(load({ extract: 'product', each: 'li' }), /use from: product.NAME/);
});

test('no damage to a page, and no shape of JSON-LD, makes them throw', async () => {
  const spider = await loadAny(stepping('page.emit({ ...page.article(), ...page.product(), ...page.structured() })'));
  const names = [
    'name',
    'headline',
    'author',
    'datePublished',
    'offers',
    'sku',
    'image',
    'brand',
    'hasVariant',
    'inLanguage',
    'url',
    '@id',
  ];
  const { thing } = fc.letrec((tie) => ({
    thing: fc
      .tuple(
        fc.constantFrom('Product', 'Article', 'Offer'),
        fc.dictionary(fc.constantFrom(...names), tie('value'), { maxKeys: 4 }),
      )
      .map(([type, values]) => ({ '@type': type, ...values })),
    value: fc.oneof({ maxDepth: 2 }, fc.jsonValue({ maxDepth: 1 }), tie('thing')),
  }));
  const pages = fc.oneof(
    mutated(KETTLE),
    thing.map((one) => `${script(JSON.stringify(one))}<h1>Kettle</h1><p>$5`),
  );
  const property = fc.asyncProperty(pages, async (page) => assert.equal((await spider.read(page)).items?.length, 1));
  await fc.assert(property, { ...SEEDED, numRuns: 100 });
});
