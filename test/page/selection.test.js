import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkCss, checkXPath, isSelection, selectDocument, targetsOf } from '#workers/page/selection.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';

const page = selectDocument(
  parseHtml(`<table id=goods><tr><td><a HREF="/1?a&amp;b"> Green\n&nbsp;<b>tea</b> </a><td>4<tr><td><a name=x>Jam</a><td>3</table>
  <dl><dt>Size</dt> <dd>S</dd> <dd>M</dd></dl><img src=i.png alt=Pot><p id=icon><svg viewBox="0 0 1 1"><clipPath><path d=M0 /></svg><o:p>w</o:p>`),
);

test('text, attr and html read the first match, or give undefined', () => {
  const links = page.css('a');
  assert.deepEqual(
    [links.length, links.text(), links.texts(), links.attr('Href')],
    [2, 'Green tea', ['Green tea', 'Jam'], '/1?a&b'],
  );
  assert.equal(links.html(), '<a href="/1?a&amp;b"> Green\n&nbsp;<b>tea</b> </a>');
  const none = page.css('video');
  assert.deepEqual(
    [none.text(), none.attr('src'), none.html(), none.texts(), none.xpath('..').length],
    [undefined, undefined, undefined, [], 0],
  );
});

test('each member is a selection, from which paths and selectors are relative', () => {
  const rows = [...page.xpath('//TABLE[@id="goods"]/TBODY/TR')];
  assert.ok(rows.every(isSelection));
  assert.deepEqual(
    rows.map((row) => [row.css('a').text(), row.xpath('td[2]').text()]),
    [
      ['Green tea', '4'],
      ['Jam', '3'],
    ],
  );
  assert.deepEqual([rows[1].xpath('.//a').length, rows[1].xpath('//a').length], [1, 2]);
});

test('a query on several matches gives each node once, in document order, and one value for each', () => {
  assert.deepEqual(page.css('td').xpath('../td[2]').texts(), ['4', '3']);
  assert.deepEqual(page.css('table, tr').css('a').texts(), ['Green tea', 'Jam']);
  assert.deepEqual(page.css('tr').xpath('td[2] * 2').texts(), ['8', '6']);
});

test('attributes, text nodes and values are matches', () => {
  assert.deepEqual(page.xpath('//a/@href | //b/text()').texts(), ['/1?a&b', 'tea']);
  assert.equal(page.xpath('//@name').xpath('..').text(), 'Jam');
  const values = [
    'count(//td)',
    'string(//dd)',
    '//dd = "M"',
    '0.00000001 div 2',
    '1000000 * 1000000 * 1000000 * 1000',
    'string-length("😀")',
  ];
  assert.deepEqual(
    values.map((text) => page.xpath(text).text()),
    ['4', 'S', 'true', '0.000000005', `1${'0'.repeat(21)}`, '1'],
  );
});

test('SVG and prefixed names need no namespace', () => {
  assert.equal(page.xpath('//*[@id="icon"]/svg/clipPath/path/@d').text(), 'M0');
  assert.equal(page.xpath('//svg').attr('viewBox'), '0 0 1 1');
  assert.equal(page.css('svg').html(), '<svg viewBox="0 0 1 1"><clipPath><path d="M0"></path></clipPath></svg>');
  assert.deepEqual([page.xpath('//o:p').text(), page.css('o\\:p').text()], ['w', 'w']);
});

test('a CSS selector may start at the match', () => {
  assert.deepEqual(page.css('tr').css('> td:last-child').texts(), ['4', '3']);
  assert.deepEqual(page.css('#goods').css(':scope > td').texts(), []);
  assert.deepEqual(page.css('dt:contains(Size)').css('+ dd').texts(), ['S']);
  assert.deepEqual(page.css('dt').css('~ dd').texts(), ['S', 'M']);
  assert.deepEqual(page.css('dt').css('+ dd + dd').texts(), ['M']);
});

test('classes match in any case only on a page without a doctype, as in a browser', () => {
  const count = (doctype) => selectDocument(parseHtml(`${doctype}<p class=Price>`)).css('.price').length;
  assert.deepEqual([count(''), count('<!doctype html>')], [1, 0]);
});

test('a target is the href, else the src, else the text', () => {
  assert.deepEqual(targetsOf(page.css('a, img, dt')), [
    { href: '/1?a&b', anchor: 'Green tea' },
    { href: 'Size', anchor: '' },
    { href: 'i.png', anchor: 'Pot' },
  ]);
  assert.deepEqual(targetsOf(page.xpath('//a/@href')), [{ href: '/1?a&b', anchor: 'Green tea' }]);
  assert.deepEqual(targetsOf(page.xpath('concat("/p/", //td[2])')), [{ href: '/p/4', anchor: '' }]);
});

test('a selection refuses to become JSON', () => {
  assert.throws(() => JSON.stringify({ name: page.css('a') }), /Read it with text\(\)/);
});

test('a bad expression or selector is refused with its fault', () => {
  for (const [check, text, fault] of [
    [checkXPath, '', /is empty/],
    [checkXPath, '//a[@href', /Bad XPath "\/\/a\[@href": its square brackets/],
    [checkXPath, '//a[@id="x]', /quote is not closed/],
    [checkXPath, '//a[@id=="x"]', /write = in place of ==/],
    [checkXPath, '//a/string()', /a function is no step/],
    [checkXPath, '//a[contain(., "x")]', /no function contain\(\)\. Did you mean "contains"\?$/],
    [checkXPath, '//a[ends-with(., "x")]', /XPath 2/],
    [checkXPath, '//a[contains(.)]', /takes 2 arguments, not 1/],
    [checkXPath, 'count("a")', /a string where nodes are needed/],
    [checkXPath, '//a/sibling::b', /unknown axis/],
    [checkXPath, '//a[@id=$id]', /\$id has no value/],
    [checkXPath, undefined, /must be a string/],
    [checkCss, ' ', /is empty/],
    [checkCss, 'a[href', /Bad CSS selector "a\[href"/],
    [checkCss, 'a >', /ends in a combinator/],
    [checkCss, 'a:nope', /:nope/],
    [checkCss, 'li:nth-child(x)', /'x'/],
    [checkCss, '//a', /looks like XPath/],
    [checkCss, 'a::attr(href)', /read its text or attr/],
  ]) {
    assert.throws(() => check(text), fault, text);
  }
});

test('`~` reaches the later siblings of each row, and of all rows of a long list together', () => {
  const lists = selectDocument(parseHtml('<dl><dd>0<dt>a<dd><i>1</i><dt>b<dd><i>2</i><dt>c</dl><dl><dt>d<dd>3</dl>'));
  const each = (selector) => [...lists.css('dt')].map((term) => term.css(selector).texts().join(''));
  assert.deepEqual(each('~ dd'), ['12', '2', '', '3']);
  assert.deepEqual(each('~ dd > i'), ['12', '2', '', '']);
  assert.deepEqual(each('~ dt + dd'), ['2', '', '', '']);
  assert.deepEqual(lists.css('dt').css('~ dd, ~ dt').texts(), ['1', 'b', '2', 'c', '3']);
  const terms = selectDocument(parseHtml(`<dl>${'<dt>t<dd>d'.repeat(20_000)}`)).css('dt');
  assert.deepEqual([terms.css('~ dd').length, terms.css('~ dt + dd').length], [20_000, 19_999]);
});
