import assert from 'node:assert/strict';
import test from 'node:test';
import { findSelector, matchesOf, rankSelectors } from '../../dist/workers/infer/selectors.js';
import { kindOfName } from '../../dist/workers/infer/selectors/classes.js';
import { parseHtml } from '../../dist/workers/page/tree/parse-html.js';

/** The attribute `w` marks what is wanted, and `r` a record. No selector may use either. */
function examplesOf(...pages) {
  return pages.flatMap((html) => {
    const document = parseHtml(html);
    const marked = (name) => document.nodes.filter((node) => node.has(name));
    const records = marked('r');
    if (records.length === 0) return { document, wanted: marked('w') };
    return records.map((scope, i) => {
      const end = records[i + 1]?.order ?? Infinity;
      return { document, scope, wanted: marked('w').filter(({ order }) => order >= scope.order && order < end) };
    });
  });
}

const FIELDS = {
  'a telling class': [['<p w class="mt-2 price">1</p><p class="mt-2">2</p>'], { css: '.price' }],
  'a utility class, where a record lacks the value': [
    [
      '<div r><p class="text-sm">a</p><p w class="text-lg">1</p></div><div r><p class="text-sm">b</p><p class="text-xs">c</p></div>',
    ],
    { css: '.text-lg' },
  ],
  'the stem of a generated class': [
    ['<span class="Card_name__9xK2a">a</span><span w class="Card_price__3xK9a">1</span>'],
    { css: '[class*=Card_price__]' },
  ],
  'a position rather than a generated class': [
    ['<div r><p class="css-1x2ab3">a</p><p w class="css-9k8j7h">1</p></div>'],
    { css: 'p + p' },
  ],
  'not the struck-out price': [
    ['<li r><del><b class="amount">2</b></del><ins><b w class="amount">1</b></ins><li r><b w class="amount">3</b>'],
    { css: '.amount:not(del *)' },
  ],
  'a value after its label': [
    [
      '<dl><dt>Colour<dd>Red<dt>Weight<dd w>1</dl>',
      '<dl><dt>Weight<dd w>2<dt>Size<dd>L</dl>',
      '<dl><dt>Size<dd>S</dl>',
    ],
    { xpath: '//dt[normalize-space()="Weight"]/following-sibling::dd[1]' },
  ],
  'a label with both kinds of quote': [
    [`<dl><dt>a<dd>0<dt>5' 2" x<dd w>1</dl>`],
    { xpath: `//dt[normalize-space()=concat("5' 2", '"', " x")]/following-sibling::dd[1]` },
  ],
  'the dd of a dt': [['<dl><dt r>a<dd w>1<dt r>b<dt r>c<dd w>2</dl>'], { css: '+ dd' }],
  'a value in the next row': [
    ['<table><tr r><td>a<tr><td><i>x</i><i w class="score">1</i><tr r><td>b<tr><td><i>y</i></table>'],
    { css: '+ tr .score' },
  ],
  'two variants': [
    ['<li r><i>a</i><b w class="price">1</b><b>x</b><li r><b>y</b><i w class="offer">2</i><li r><b>z</b><i>c</i>'],
    { css: '.price, .offer' },
  ],
  'a class with odd characters': [['<p>a</p><p w class="md:w-1/2">1</p>'], { css: '.md\\:w-1\\/2' }],
  'the record itself': [['<a r w href="/a">a</a><a r w href="/b">b</a>'], { xpath: '.' }],
};
for (const [name, [pages, expected]] of Object.entries(FIELDS))
  test(`a field is found by ${name}`, () => assert.deepEqual(findSelector(examplesOf(...pages)), expected));

test('records are told from adverts and from a sidebar', () => {
  const card = (mark, more = '') => `<div ${mark} class="card ${more}"><h3>x</h3></div>`;
  const examples = examplesOf(
    `<main>${card('w', 'odd')}${card('', 'ad')}${card('w', 'even')}</main><aside>${card('')}</aside>`,
  );
  assert.deepEqual(findSelector(examples, 'all'), { css: 'main .card:not(.ad)' });
});

test('at-least takes further matches, but no counter-example', () => {
  const [example] = examplesOf('<a>0</a><ul><li><a w>1</a><li><a>2</a><li class="promo"><a id="no">3</a></ul>');
  const selector = findSelector([{ ...example, unwanted: [example.document.elementById('no')] }], 'at-least');
  const texts = matchesOf(selector, example.document).map((node) => example.document.textOf(node));
  assert.ok(texts.includes('1') && !texts.includes('3'), JSON.stringify(selector));
});

test('examples that contradict each other give no selector, and the best says how far it agrees', () => {
  const examples = examplesOf(
    '<p w class="a">1</p><p>2</p>',
    '<p w class="a">1</p><p>2</p>',
    '<p class="a">1</p><p w>2</p>',
  );
  assert.equal(findSelector(examples), undefined);
  const [{ selector, agreed }] = rankSelectors(examples);
  assert.deepEqual([selector, agreed], [{ css: '.a' }, 2]);
});

test('classes are told apart by what they say', () => {
  const kinds = {
    meaning: 'price card-title productName woocommerce-LoopProduct-link entry__body text',
    utility: 'mt-2 col-md-4 text-gray-500 hover:underline flex font-bold',
    state: 'odd rowA is-active item--featured category-news',
    numbered: 'post-17 item123',
    generated: 'css-1x2ab3 sc-bdVaJa Card_price__3xK9a kXbTqw _1a2b3 x1n2onr6',
  };
  for (const [kind, names] of Object.entries(kinds))
    for (const name of names.split(' ')) assert.equal(kindOfName(name), kind, name);
});
