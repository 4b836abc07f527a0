import assert from 'node:assert/strict';
import test from 'node:test';
import { repairBench } from '../support/repairing.js';

const { crawl, repair } = repairBench();

const NAMES = ['Assam', 'Bancha', 'Ceylon', 'Darjeeling', 'Earl Grey', 'Formosa', 'Gyokuro', 'Hojicha'];
const each = (write) => NAMES.map(write).join('');
const price = (n) => 20.5 + 3 * n;

/** A list at /, and `page(n)` for each of its links. */
const shop = (page) => (path) =>
  path === '/' ? each((_, n) => `<a href="/tea/${n}">tea</a>`) : page(Number(path.slice(5)));
const onePage = (body) => (path) => (path === '/' ? body : undefined);
const spiderWith = (field) =>
  `steps:\n  list: { follow: { css: a, step: tea } }\n  tea:\n    fields:\n      value: ${field}\n`;

async function repairField(field, before, after) {
  const { text, rules } = await repair(spiderWith(field), shop(before), shop(after));
  const values = text && (await crawl(text, shop(after))).items.map(({ value }) => value);
  return { ...rules['tea.fields.value'], values };
}

/** The repaired spider must give on the new site what the old one gave on the old. */
async function assertRestored(spider, before, after, part = 'items') {
  const { text, rules } = await repair(spider, before, after);
  assert.ok(text, JSON.stringify(rules));
  assert.deepEqual((await crawl(text, after))[part], (await crawl(spider, before))[part], text);
  return text;
}

test('a field keeps its type and transforms, and is read in another way where it must be', async () => {
  const text = (n) =>
    `<p>${`${NAMES[n]} is picked in week ${n}, and dried for ${n + 2} days. `.repeat(6)}</p><p><b>Brew</b> it.</p>`;
  const cases = [
    [
      "{ css: .x, regex: 'No. (\\d+)', template: 'T${value}' }",
      (n) => `<p class=x>No. ${n + 70}</p>`,
      (n) => `<p>Shelf 3</p><em>Item No. ${n + 70}</em>`,
    ],
    ['.x', (n) => `<p class=x>${NAMES[n]}</p>`, (n) => `<p>Tea</p><p class=by>Sold as ${NAMES[n]}</p>`],
    ['.x', (n) => `<p class=x>${NAMES[n]}</p>`, (n) => `<h2>${NAMES[n]} <small>${n} left</small></h2>`],
    ['.x', (n) => `<p class=x>${NAMES[n]}</p>`, (n) => `<h2>${NAMES[n]} ${n % 4 ? '' : '<b>New</b>'}</h2>`],
    ['.x', (n) => `<p class=x>K-${n}0</p>`, (n) => `<form data-code="K-${n}0">Buy</form>`],
    [
      '.x',
      (n) => `<p class=x>K-${n}0</p>`,
      (n) => `<p>Tea</p><script type=application/ld+json>{"@graph":[{"sku":"K-${n}0"}]}</script>`,
    ],
    ['{ xpath: //@data-id }', (n) => `<p data-id=K-${n}0>Buy</p>`, (n) => `<p>Buy</p><code>K-${n}0</code>`],
    [
      '{ css: .x, type: url }',
      (n) => `<img class=x src=/${n}.jpg>`,
      (n) => `<img src=/logo.png><img src=/wait.gif data-src=/${n}.jpg>`,
    ],
    [
      '{ css: .x, type: date, order: dmy }',
      (n) => `<p class=x>${n + 2}/1/2024</p>`,
      (n) => `<p class=day>1/${n + 2}/2024</p>`,
    ],
    [
      '{ css: .x, type: markdown }',
      (n) => `<div class=x>${text(n)}</div>`,
      (n) => `<main><h1>Tea</h1><div class=text>${text(n)}</div></main>`,
    ],
  ];
  for (const [field, before, after] of cases) await assertRestored(spiderWith(field), shop(before), shop(after));
});

test('a title is read from its heading, and a selector does not lean on a neighbouring value', async () => {
  const before = (n) => `<p class=x>${NAMES[n]}</p>`;
  const titled = (n) =>
    `<header><h2><a>${NAMES[n]}</a></h2></header><h2><b>More</b></h2><a class=aside>${NAMES[n]}</a>`;
  assert.match((await repairField('.x', before, titled)).selector.css, /h2|header/);
  const terms = (n) => `<p class=term><a href=/news>News</a></p><p class=term>${NAMES[n]}</p>`;
  assert.doesNotMatch(JSON.stringify((await repairField('.x', before, terms)).selector), /News/);
});

test('a value that is written anew is counted apart', async () => {
  const { status, agreement } = await repairField(
    '.x',
    (n) => `<p class=x>${NAMES[n]}'s</p>`,
    (n) => `<h2>${NAMES[n]}${n < 3 ? '’' : "'"}s</h2>`,
  );
  assert.deepEqual(
    [status, agreement],
    ['repaired', { known: 8, same: 5, reformatted: 3, changed: 0, missing: 0, added: 0 }],
  );
});

test('a former price is not the price, however it is marked', async () => {
  const now = (n) => price(n) - (n % 2);
  const designs = [
    (was, is) => `<p>${was ? `<del><b>${was}</b></del> <ins><b>${is}</b></ins>` : `<b>${is}</b>`}`,
    (was, is) => `<p class=cost>${was && `<s>${was}</s>`} ${is}`,
    (was, is) => `${was && `<p>Was ${was}`}<p>${is}<p>Postage $9`,
    (was, is) => `${was && `<p>Aiemmin ${was}`}<p>${is}`,
    (was, is) => `<p>${was && `<b class="m a9">${was}</b>`}<b class=m>${is}</b>`,
    (was, is) => `${was && '<p>Save $1'}<p>${is}`,
    (was, is) => `<p>${was ? '' : 'From '}${is}<p>Postage $9`,
  ];
  for (const design of designs) {
    const after = (n) => design(n % 2 ? `$${price(n)}` : '', `$${now(n)}`);
    const { values, note } = await repairField('{ css: .x, type: number }', (n) => `<p class=x>${price(n)}</p>`, after);
    assert.deepEqual(
      values,
      NAMES.map((_, n) => now(n)),
      `${after(1)}: ${note}`,
    );
  }
});

test('it gives up rather than guess, and says why', async () => {
  const [number, priced] = ['{ css: .x, type: number }', (n) => `<p class=x>${price(n)}</p>`];
  const cases = [
    [number, priced, (n) => `<del>$${price(n)}</del> <b>$${price(n) - 1}</b>`, /struck out/],
    [number, priced, (n) => `<i>$${price(n)}</i> <b>$${price(n) - (n % 3 ? 0 : 1)}</b>`, /both give earlier values/],
    [number, priced, (n) => `<p>$${price(n)}${n % 4 ? '' : ', now $19'}`, /no single figure/],
    [number, priced, () => `<p>Others bought</p>${each((_, n) => `<p>$${price(n)}</p>`)}`, /finds only/],
    [
      '.x',
      (n) => `<p class=x>${n ? 'In stock' : 'Sold out'}</p>`,
      () => '<p>Show only <b>In stock</b></p>',
      /fixed text/,
    ],
    ['.x', () => '<p class=x>In stock</p>', () => '<nav><b>In stock</b></nav>', /all its earlier values are the same/],
    [
      '.x',
      (n) => `<p class=x>${NAMES[n]}</p>`,
      (n) => `<b>${n < 6 ? NAMES[n] : `${NAMES[n].slice(0, 4)}…`}</b>`,
      /something else/,
    ],
  ];
  for (const [field, before, after, why] of cases) {
    const { status, note, values } = await repairField(field, before, after);
    assert.deepEqual([status, values], ['broken', null], note);
    assert.match(note, why);
  }
});

test('a rule whose values have only moved on is left alone', async () => {
  const page = (less) => (n) => `<p class=x data-first=${price(n)}>${price(n) - (n % 2) * less}</p>`;
  const { status, agreement, values } = await repairField('{ css: .x, type: number }', page(0), page(1));
  assert.deepEqual([status, agreement.changed, values], ['works', 4, null]);
});

test('records may span siblings, and one may be set apart from the rest', async () => {
  const spider = 'steps: { list: { each: .row, key: name, fields: { name: b, price: { css: i, type: number } } } }';
  const before = onePage(each((name, n) => `<p class=row><b>${name}</b><i>${price(n)}</i></p>`));
  await assertRestored(spider, before, onePage(`<dl>${each((name, n) => `<dt>${name}<dd>$${price(n)}`)}</dl>`));
  const card = (name, n) => `<h3>${name}</h3><em>$${price(n)}</em>`;
  await assertRestored(
    spider,
    before,
    onePage(
      `<div class=lead>${card(NAMES[0], 0)}</div><ul>${each((name, n) => (n ? `<li class=card>${card(name, n)}` : ''))}</ul>`,
    ),
  );
});

test('a record that lacks the field which names the others is not lost', async () => {
  const spider = 'steps: { list: { each: .row, fields: { url: { css: a, type: url }, name: b } } }';
  const row = (name, n) => `<b>${name}</b>${n === 3 ? '' : `<a href=/tea/${n}>Buy</a>`}`;
  const list = (tag) => onePage(`<ul><li>Teas${each((name, n) => `<li ${tag}>${row(name, n)}`)}</ul>`);
  await assertRestored(spider, list('class=row'), list(''));
});

test('links are found with their rows and data, and so are files', async () => {
  const spider = `steps:
  list:
    follow: { each: tr, css: a, step: tea, data: { price: { css: .x, type: number } } }
    download: .photo
  tea: { fields: { url: { from: url }, price: { from: data.price } } }`;
  const site = (list) => (path) => (path === '/' ? list : '<p>Tea</p>');
  const before = site(
    `<table>${each((name, n) => `<tr><td><a href=/tea/${n}>${name}</a><td class=x>${price(n)}<td><img class=photo src=/${n}.jpg>`)}</table>`,
  );
  const after = site(
    `<img src=/logo.png>${each((name, n) => `<article><a href=/maker/${n}>By</a><h2><a href=/tea/${n}>${name}</a></h2><b>$${price(n)}</b><img src=/wait.gif data-src=/${n}.jpg></article>`)}`,
  );
  await assertRestored(spider, before, after);
  await assertRestored(spider, before, after, 'urls');
});

test('a short list of the latest entries is not taken for the list', async () => {
  const links = (count, attributes = '') =>
    each((name, n) => (n < count ? `<a ${attributes} href=/tea/${n}>${name}</a>` : ''));
  const spider = 'steps: { list: { follow: { css: .x, step: tea } }, tea: {} }';
  const { text, rules } = await repair(
    spider,
    onePage(links(8, 'class=x')),
    onePage(`<main>Loading</main><aside>${links(5)}</aside>`),
  );
  assert.deepEqual([text, rules['list.follow'].status], [null, 'broken']);
});

test('a pager is found though its addresses have a new form', async () => {
  const listing = (link) => (path) => {
    const n = Number(/\d+/.exec(path)?.[0] ?? 1);
    return `<h1>Page ${n}</h1>${n < 3 ? link(n + 1) : ''}`;
  };
  const [before, after] = [
    listing((n) => `<a class=x href=/page/${n}>On</a>`),
    listing((n) => `<a class=more href=/?page=${n}>Next</a>`),
  ];
  await assertRestored('steps: { list: { fields: { heading: h1 }, next: .x } }', before, after);
});

test('a table is found again, and so are renamed members of JSON', async () => {
  const table = (id) =>
    `<table id=${id}><tr><th>Tea<th>Price${each((name, n) => `<tr><td>${name}<td>${price(n)}`)}</table>`;
  await assertRestored(
    "steps: { list: { table: '#x' } }",
    onePage(table('x')),
    onePage(`<table><tr><th>Day<tr><td>Monday</table>${table('teas')}`),
  );
  const json = (wrap, record) => onePage(JSON.stringify(wrap(NAMES.map(record))));
  await assertRestored(
    "steps: { list: { each: { path: 'rows[*]' }, fields: { name: { path: name }, price: { path: price } } } }",
    json(
      (rows) => ({ rows }),
      (name, n) => ({ name, price: price(n) }),
    ),
    json(
      (teas) => ({ data: { teas } }),
      (title, n) => ({ title, cost: { net: n, gross: price(n) } }),
    ),
  );
});

test('for a spider in code it gives selectors, and none for what still works', async () => {
  const spider = `export default { steps: {
    list: (page) => page.follow(page.css('a'), { step: 'tea' }),
    tea: (page) => page.emit({ name: page.css('h1').text(), price: Number(page.css('.x').text()) || null }) } };`;
  const page = (name) => (n) => `<h1>${NAMES[n]}</h1><p class=${name}>${price(n)}</p>`;
  const { text, rules } = await repair(spider, shop(page('x')), shop(page('cost')), { file: 'spider.js' });
  assert.equal(text, null);
  assert.deepEqual(
    Object.entries(rules).map(([name, { status, selector }]) => [name, status, selector]),
    [
      ['list.follow[0]', 'works', null],
      ['tea.fields.name', 'works', null],
      ['tea.fields.price', 'repaired', { css: '.cost', type: 'number' }],
    ],
  );
});
