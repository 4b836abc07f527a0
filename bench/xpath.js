// Times the page tree and selectors on one large page, and on half of it, to show that none is quadratic.
// Usage: node bench/xpath.js [PAGE.html]    (such as java.base/java/lang/class-use/String.html of the OpenJDK docs)
import fs from 'node:fs';
import { selectDocument } from '#workers/page/selection.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';

const XPATH = [
  '//a/@href',
  '//div//div//a',
  '//*//*//*',
  '//a[1]',
  '(//a)[last()]',
  '//a | //div | //code',
  '//*[contains(@class, "col")]//text()',
  '//div[contains(normalize-space(), "String")]',
  '//a/ancestor::*',
  '//div/following-sibling::div',
  '//div/following-sibling::div[1]',
  '//div/preceding-sibling::*[last()]',
  '//div/following-sibling::*[position() > 2]',
  '//a/following::a[position() > 1][@title]',
  '//div[following-sibling::div/code/a]',
  '//div[count(preceding-sibling::div) = 7]',
  '//div[count(../div) > 100]',
  '//div[contains(.., "no such text")]',
  '//div/../div[2]',
  '//a/following::a',
  '//a/preceding::a[1]',
  '//a[following::a/@href = "none"]',
  '//a[contains(following::a/@href, "String")]',
  '//a[not(@href = preceding::a/@href)]',
  '//a[not(@href = ../../div/a/@href)]',
  '//a[@href != following::a/@href]',
  '//a[. = //code]',
  '//a[count(//div) > 1]',
  '//a[count(. | (//a)[7]) = 1]',
  '//a[count(. | //code/a) = count(//code/a)]',
  '//a[count(following::a/@href) = 3]',
  '//div[(preceding-sibling::div | preceding-sibling::h2)[last()]/a]',
  '//a/namespace::*',
];
const CSS = [
  'div div a',
  'div:nth-child(3n)',
  'div:nth-last-of-type(2)',
  'h1 ~ div',
  'div:has(> code a)',
  'div:has(+ div)',
  'div:has(~ h1)',
];

function generatedPage() {
  const row = (i) =>
    `<div class="col"><code><a href="/t/${i % 5000}">String</a></code></div><div><a href="/m/${i}">m${i}</a> text</div>`;
  return `<h1>Index</h1><div><div>${Array.from({ length: 30_000 }, (_, i) => row(i)).join('\n')}</div></div>`;
}

function cpuMs(work) {
  const before = process.cpuUsage();
  const result = work();
  const { user, system } = process.cpuUsage(before);
  return { ms: Math.round((user + system) / 1000), result };
}

const html = process.argv[2] ? fs.readFileSync(process.argv[2], 'utf8') : generatedPage();
const parses = [html.slice(0, html.lastIndexOf('<', html.length / 2)), html].map((text) =>
  cpuMs(() => selectDocument(parseHtml(text))),
);

function report(name, [half, whole], matches = '') {
  console.log([half.ms, whole.ms, matches].map((cell) => String(cell).padStart(8)).join(''), ` ${name}`);
}

console.log(`CPU-ms on half of the page and on all ${(html.length / 1e6).toFixed(1)} MB\n    half   whole matches`);
report('the tree', parses);
for (const [language, queries] of [
  ['xpath', XPATH],
  ['css', CSS],
]) {
  for (const query of queries) {
    const runs = parses.map(({ result: page }) => cpuMs(() => page[language](query).length));
    report(query, runs, runs[1].result);
  }
}
