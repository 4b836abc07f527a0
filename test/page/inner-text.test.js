import assert from 'node:assert/strict';
import test from 'node:test';
import { selectDocument } from '#workers/page/selection.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';
import { parseXml } from '#workers/page/tree/parse-xml.js';
import { needs } from '../support/programs.js';
import { launchChromium } from '../support/tree-chromium.js';

const TEXTS = {
  '12 Mill Lane<br>Exampleton': '12 Mill Lane Exampleton',
  '<ul><li>Steel</li><li>Glass</li></ul>and<p>more</p>': 'Steel Glass and more',
  '<style>.a{color:red}</style>Oak <script>0</script><noscript>Turn on</noscript>table<template>x</template>':
    'Oak table',
  '<table><caption>T<tr><th>a<td>b<tr><td>c</table><dl><dt>d<dd>e</dl><h2>f</h2>g<hr>h': 'T a b c d e f g h',
  'un<b>believ</b><a href=/>able</a><wbr>!<img alt=no><!-- no --><button>Buy</button>': 'unbelievable!Buy',
  'a<span hidden>x</span><i style="color:red; DISPLAY: none">x</i><i style="visibility:hidden">x</i><dialog>x</dialog>b':
    'ab',
  'a<span style="display:block">b</span>c<div style="display:inline">d</div>': 'a b cd',
  '<div style="display:flex"><span>a</span><span>b<i>c</i></span></div>': 'a bc',
  '<svg><title>Icon</title><style>a{}</style><text>a</text><text>b</text></svg>': 'a b',
  '<ruby>漢<rp>(</rp><rt>kan</rt><rp>)</rp></ruby><video>no</video><iframe>no</iframe><textarea>no</textarea>': '漢kan',
  '<select><option>S<option>M</select><pre>a\n  b</pre>c&nbsp;d': 'S M a b c d',
};
const PAGE = `<!doctype html>${Object.keys(TEXTS)
  .map((markup) => `<section>${markup}</section>`)
  .join('')}`;

test('innerText keeps blocks apart, and leaves out what a reader does not see', () => {
  const sections = [...selectDocument(parseHtml(PAGE)).css('section')];
  assert.deepEqual(
    sections.map((section) => section.innerText()),
    Object.values(TEXTS),
  );
});

test('Chromium gives the same texts', needs('chromium'), async (t) => {
  const browser = await launchChromium();
  t.after(() => browser.close());
  const tab = await browser.newPage();
  await tab.setContent(PAGE);
  const texts = await tab.$$eval('section', (all) => all.map(({ innerText }) => innerText.replace(/\s+/g, ' ').trim()));
  assert.deepEqual(texts, Object.values(TEXTS));
});

test('a match is read even if it is hidden or a script, and so are attributes and values', () => {
  const page = selectDocument(parseHtml('<p hidden title=" a  b ">c<br>d</p><script>let e</script>'));
  assert.deepEqual(
    ['//p', '//script', '//@title', 'count(//p)', '//none'].map((path) => page.xpath(path).innerText()),
    ['c d', 'let e', 'a b', '1', undefined],
  );
});

test('in XML only the elements of XHTML have a layout', () => {
  const feed = '<entry><title>a</title> <div xmlns="http://www.w3.org/1999/xhtml"><p>b</p><p>c</p></div></entry>';
  assert.equal(selectDocument(parseXml(feed)).css('entry').innerText(), 'a b c');
});
