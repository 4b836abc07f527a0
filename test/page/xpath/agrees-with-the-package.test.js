import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import xpath from 'xpath';
import { checkXPath, openSelection, selectDocument } from '#workers/page/selection.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';
import { referenceTree } from '../../support/tree-dom.js';
import { expression, page } from '../../support/tree-expressions.js';
import { mutated } from '../../support/tree-soup.js';

function expected(html, text) {
  const result = xpath.parse(text).evaluate({ node: referenceTree(html), isHtml: true });
  return result instanceof xpath.XNodeSet ? result.toArray().map(({ label }) => label) : [result.stringValue()];
}

function actual(html, text) {
  return openSelection(selectDocument(parseHtml(html)).xpath(text)).matches.map((match) => {
    if (typeof match === 'string') return match;
    return match.kind === 'attribute' ? `${match.parent.order}@${match.name}` : `${match.order}`;
  });
}

// By the standard `self::*` and its like match no attribute. The package lets them.
const STAR_ON_SELF = /self::\*/;

test('compiled expressions give what the xpath package gives', () => {
  fc.assert(
    fc.property(page, expression, (html, text) => {
      fc.pre(!(STAR_ON_SELF.test(text) && text.includes('@')));
      assert.deepEqual(actual(html, text), expected(html, text));
    }),
    { seed: 3, numRuns: 1500 },
  );
});

test('they also do on pages large enough for the indexes and caches', () => {
  const row = (i) => `<span a="${i % 7}">${i % 5}</span><div b="${i % 3}"><span a="${i % 4}">${i % 9}</span></div>`;
  const html = `<section a="3">${Array.from({ length: 30 }, (_, i) => row(i)).join('')}</section><div>x</div>`;
  for (const text of [
    '//span[not(. = preceding::span)]',
    '//span[not(@a = following::*/@a)]',
    '//*[@a = preceding::*/@a]',
    '//div[following-sibling::span/@a = string(@b)]',
    '//span[@a = //div/@b]',
    '//span[@a != //div/@b]',
    '//span[@a < //div/@b]',
    '//span[//div/@b <= @a - 1]',
    '//span[number(@a) != //div]',
    '//span[count(../*) > 2][../@a = 3]',
    '//span/following-sibling::div[position() > 20]/span',
    '//span/preceding::*[position() > 70]',
    '//div[contains(following::*/span, "3")]',
    '//span[. > preceding-sibling::span]',
    '//span[not(@a != following::span/@a)]',
    '//span[following::div/@b >= . - 1]',
    '//span[count(preceding::*/@a) mod 7 = 3]',
    '//span[count(. | //div/span) = count(//div/span)]',
    '//div[(preceding-sibling::div | preceding::span[@a = 1])[last()]/@b]',
    '//@a[ancestor::section/@a = .]',
  ]) {
    assert.deepEqual(actual(html, text), expected(html, text), text);
  }
});

test('a damaged expression is refused when it is checked, or else runs', () => {
  const document = selectDocument(parseHtml('<div a=1><span>1</span>x</div>'));
  fc.assert(
    fc.property(mutated(expression), (text) => {
      try {
        checkXPath(text);
      } catch (error) {
        assert.match(error.message, /^Bad XPath/);
        assert.ok(!(error.cause instanceof TypeError), error.message);
        return;
      }
      document.xpath(text).texts();
    }),
    { seed: 3, numRuns: 1000 },
  );
});
