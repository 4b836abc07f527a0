import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { Forest } from '#workers/page/main-content/forest.js';
import { articleMarkdownOf, mainMarkdownOf } from '#workers/page/markdown.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';
import { soup } from '../support/tree-soup.js';

const BASE = 'http://tea.test/';
const main = (html) => mainMarkdownOf(parseHtml(html), BASE);
const article = (html, title = 'Oolong') => articleMarkdownOf(parseHtml(html), BASE, title);
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i)).join('');

const SENTENCES = {
  en: 'The leaves are rolled, rested and roasted, and they open over several short infusions in a small pot. ',
  ru: 'Листья скручивают, выдерживают и обжаривают, и они раскрываются за несколько коротких проливов. ',
  ja: '茶葉は揉まれ、寝かされ、焙煎されて、小さな急須で何度も淹れるうちに開いていきます。',
  ar: 'تُلف الأوراق وتُترك لترتاح ثم تُحمص، وتتفتح بعد عدة نقعات قصيرة في إبريق صغير. ',
  th: 'ใบชาถูกม้วน พักไว้ และคั่ว แล้วค่อยๆ คลี่ออกเมื่อชงหลายครั้งในกาใบเล็ก ',
};
const prose = (count, from = 0, sentence = SENTENCES.en) =>
  times(count, (i) => `<p>P${from + i} ${sentence.repeat(2)}</p>`);
const links = (word) => `<ul>${times(8, (i) => `<li><a href=/${i}>${word} ${i}</a>`)}</ul>`;
const blog = (body, after = '') => `<title>Oolong | Tea</title><header>${links('Menu')}</header>
  <div class=columns><div class=post><h1>Oolong</h1><div class=entry-content>${body}</div>
  <div class=share><a href=/s>Share this</a></div>${after}</div><div class=sidebar>${links('Archive')}</div></div>
  <footer><p>Imprint: all rights are reserved, and nothing here is advice.</footer>`;

test('an article comes whole and alone, in any script', () => {
  for (const [language, sentence] of Object.entries(SENTENCES)) {
    const markdown = article(blog(prose(6, 0, sentence)));
    assert.deepEqual(markdown.match(/^\w+/gm), ['P0', 'P1', 'P2', 'P3', 'P4', 'P5'], language);
    assert.doesNotMatch(markdown, /Menu|Share|Archive|Imprint/, language);
  }
});

test('the title is in the page’s Markdown, and not in the article’s', () => {
  assert.match(main(blog(prose(4))), /^# Oolong\n\nP0/);
  assert.equal(article('<h1>“Oolong”<a class=headerlink href=#>¶</a></h1><p>Roasted.', 'Oolong'), 'Roasted.');
  assert.equal(article('<h1>Green</h1><p>Steamed.', 'Oolong'), '# Green\n\nSteamed.');
});

test('comments that outweigh their post are left out', () => {
  const comments = times(40, (i) => `<li class=comment><b>Guest</b><p>C${i} ${SENTENCES.en.repeat(3)}`);
  const markdown = article(blog(prose(3), `<ol class=commentlist>${comments}</ol>`));
  assert.deepEqual(markdown.match(/[PC]\d+/g), ['P0', 'P1', 'P2']);
});

test('code, tables, lists, headings and pictures stay in an article, wherever they stand', () => {
  const parts = [
    ['<pre>x</pre>', '```\nx\n```'],
    [
      '<table><tr><th><button>Cup</button><th class=sr-only>Hot<th>g<tr><td class=ad><td><i class=sr-only>yes</i><td>3</table>',
      '| Cup | Hot | g |\n| --- | --- | --- |\n|  | *yes* | 3 |',
    ],
    [
      '<ol><li>Warm the pot, and pour the water away.<li><a href=/r>Rinse</a><li>Pour</ol>',
      '2. [Rinse](http://tea.test/r)\n3. Pour',
    ],
    [`<h2>7</h2>${prose(1, 9)}`, '## 7\n\nP9'],
    ['<figure><img src=a.png><figcaption>Photo: Agency</figure>', '![](http://tea.test/a.png)'],
    [`<p>Press <button>OK</button> to start. ${SENTENCES.en}`, 'Press OK to start.'],
  ];
  const places = fc.array(fc.tuple(fc.constantFrom(...parts), fc.integer({ min: 1, max: 3 })), {
    minLength: 1,
    maxLength: 4,
  });
  fc.assert(
    fc.property(places, (placed) => {
      const markdown = article(
        blog(prose(2) + placed.map(([[html], count], i) => html + prose(count, 10 * (i + 1))).join('')),
      );
      for (const [[, wanted]] of placed) assert.ok(markdown.includes(wanted), `${wanted} is not in ${markdown}`);
    }),
    { seed: 18, numRuns: 40 },
  );
});

test('a manual keeps its contents, its notes and a section that is named like furniture', () => {
  const section = (id, body) => `<section id=${id}><h2>${id}</h2>${body}</section>`;
  const markdown =
    main(`<div class=menu>${links('Menu')}</div><div role=main><h1>Syntax</h1><div class=toc>${links('Chapter')}</div>
    ${section('names', `${prose(3)}<div class=sidebar><p>Mind the case.</div><pre>a = 1</pre>`)}
    ${section('comments', '<p>They start with <code>#</code>.')}${section('related-work', links('Paper'))}</div>`);
  for (const part of ['Chapter 7', 'Mind the case.', 'a = 1', 'They start with', 'Paper 7'])
    assert.ok(markdown.includes(part), part);
  assert.doesNotMatch(markdown, /Menu/);
});

test('a short page is kept, and one with no text gives nothing', () => {
  assert.equal(
    article('<nav>Home</nav><p>Closed today.<p><a href=/h>Hours</a><footer>Imprint</footer>'),
    'Closed today.\n\n[Hours](http://tea.test/h)',
  );
  for (const html of [
    '',
    ' &nbsp;&#8203;',
    '<img src=a.png>',
    '<h1>Oolong</h1>',
    '<nav>Home</nav>',
    '<noscript>Please turn JavaScript on.</noscript><div id=app></div>',
  ])
    assert.equal(article(html), '', html);
});

test('a page that is hidden until its script has run is read', () => {
  assert.match(article(`<body style="display:none">${prose(3)}<p hidden>no`), /^P0[^]*pot\.$/);
  assert.match(article(`<div hidden><h1>Oolong</h1>${prose(9)}</div>`), /^P0[^]*P8/);
});

test('a table that lays the page out gives paragraphs', () => {
  const markdown = article(
    `<table><tr><td class=menu>${links('Menu')}<td>${prose(9)}<tr><td colspan=2 class=footer>Imprint</table>`,
  );
  assert.match(markdown, /^P0[^|]*P8[^|]*pot\.$/);
});

test('a page with too many blocks to score only loses its furniture', () => {
  const markdown = article(`<div class=sidebar>Archive</div>${'<p>a'.repeat(20_001)}`);
  assert.equal(markdown, Array(20_001).fill('a').join('\n\n'));
});

test('tag soup never throws, and asking for the article leaves the page’s Markdown as it was', () => {
  fc.assert(
    fc.property(soup, soup, (before, after) => {
      const html = before + blog(prose(2) + after);
      const document = parseHtml(html);
      articleMarkdownOf(document, BASE, 'Oolong');
      assert.equal(mainMarkdownOf(document, BASE), main(html));
    }),
    { seed: 18, numRuns: 100 },
  );
});

test('a forest adds up the leaves of trees of any depth', () => {
  const forest = new Forest('0>1 10 1>5 20 30\n0.5');
  assert.deepEqual([...forest.scores(Float32Array.of(1, 9, 2, 5, 2, 6), 2)], [10.5, 20.5, 30.5]);
});

test('a short post comes without its date and its longer comments', () => {
  const comments = `<ol class=comment-list>${times(4, (i) => `<li class=comment><b>Bo</b>${prose(1, i)}`)}</ol>`;
  assert.equal(article(blog('<p>Back on Monday.', `<hr><p>Posted<p>1 May${comments}`)), 'Back on Monday.');
});

test("a wiki's page comes without its id, contents, last change and closing rule", () => {
  const page = `<main><div class=pageId>tea:oolong</div><div class=dw__toc>${links('Part')}</div><h1>Oolong</h1>
    ${prose(2)}<div class=docInfo>oolong.txt · Last modified: 2026/01/02</div><hr></main>`;
  assert.match(article(page), /^P0 [^]*small pot\.$/);
});

test('a list of links that a sentence leads into is kept', () => {
  const lead = '<p>These are the gardens from which we have bought our leaves over the last ten years or more:';
  assert.match(article(blog(prose(3) + lead + links('Garden'))), /Garden 0[^]*Garden 7/);
});
