import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { Content } from '#workers/page/content.js';
import { bodyAsMarkdown, mainMarkdownOf } from '#workers/page/markdown.js';
import { selectDocument } from '#workers/page/selection.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';
import { scratchFolder } from '../support/folder.js';
import { soup } from '../support/tree-soup.js';

const BASE = 'http://tea.test/guide/';
const select = (html) => selectDocument(parseHtml(html), () => BASE);
const whole = (html, options) => select(html).css('body').markdown(options);
const main = (html) => mainMarkdownOf(parseHtml(html), BASE);
const PROSE =
  '<p>Oolong is rolled, rested and roasted, and the leaves open over several short infusions in a small pot.</p>'.repeat(
    8,
  );

test('headings, emphasis and nested lists', () => {
  assert.equal(
    whole(
      '<h2>Steps<br>today</h2><ol start=9><li>Warm the <b>pot</b><ul><li><i>well</i></ul><li><s>Boil</s> <kbd>a_b</kbd></ol>',
    ),
    '## Steps today\n\n9. Warm the **pot**\n   - *well*\n10. ~~Boil~~ `a_b`',
  );
});

test('links and images are absolute, and a lazy image has its real address', () => {
  assert.equal(
    whole('<a href="../a (1)">A</a> <a href="javascript:go()">B</a> <img alt=Pot src="data:," data-src=pot.png>'),
    '[A](http://tea.test/a%20%281%29) B ![Pot](http://tea.test/guide/pot.png)',
  );
});

test('code keeps its spaces, lines and language', () => {
  assert.equal(
    whole('<pre><code class="language-js">if (a)<br>  <b>b</b>("```");\n</code></pre>'),
    '````js\nif (a)\n  b("```");\n````',
  );
});

test('tables, with spans, pipes and blocks in cells', () => {
  const html =
    '<table><caption>Teas</caption><tr><th colspan=2>Kind<th>Note<tr><td rowspan=2>Green<td>a|b<td><p>x<p>y<tr><td><td><pre>z()</pre></table>';
  assert.equal(
    whole(html),
    'Teas\n\n| Kind |  | Note |\n| --- | --- | --- |\n| Green | a\\|b | x<br>y |\n|  |  | `z()` |',
  );
  assert.equal(whole('<table><tr><td>menu<td><h1>Title</h1></table>'), 'menu\n\n# Title');
  assert.ok(whole('<table><tr><td colspan=999999999>a<td>b</table>').length < 1000);
});

test('text stays text, and what a reader does not see is left out', () => {
  assert.equal(
    whole('<p>&lt;img src=x&gt; *a* &amp;lt;<script>no()</script><span hidden>no</span>'),
    '\\<img src=x> \\*a\\* \\&lt;',
  );
});

test('a field gives all its matches, also text', () => {
  const page = selectDocument(parseHtml('<p title="t_1">a</p><div>no</div><p>b</p>'));
  assert.equal(page.xpath('//p | //@title').markdown(), 'a\n\nt\\_1\n\nb');
});

test('marked main content is kept whole, without the boilerplate', () => {
  const html = `<header>Shop</header><main><nav>Basket</nav><h1>Tea</h1><ul><li><a href=a>A</a></ul><aside>Offer</aside></main><footer>Cookies</footer>`;
  assert.equal(main(html), '# Tea\n\n- [A](http://tea.test/guide/a)');
});

test('unmarked main content is found by its prose', () => {
  const links = '<a href=/x>Basket</a> '.repeat(20);
  const markdown = main(`<title>Oolong</title><div id=menu>${links}</div><div><h1>Oolong</h1>${PROSE}<h2>Times</h2>
    <table><tr><th>Cup<th>Seconds<tr><td>1<td>30</table><pre class=lang-sh>brew  now</pre></div><div class=footer>Cookies</div>`);
  assert.match(markdown, /^# Oolong\n\nOolong is rolled/);
  assert.match(
    markdown,
    /## Times\n\n\| Cup \| Seconds \|\n\| --- \| --- \|\n\| 1 \| 30 \|\n\n```sh\nbrew {2}now\n```$/,
  );
  assert.doesNotMatch(markdown, /Basket|Cookies/);
});

test('a manual keeps all its sections, and a blog loses its comments', () => {
  const section = (title, depth) =>
    `<div><h2>${title}</h2>${'<div>'.repeat(depth)}${PROSE}${'</div>'.repeat(depth)}</div>`;
  const markdown = main(`<p>Get the book</p><div>${section('One', 0)}${section('Two', 6)}${section('Three', 9)}</div>
    <div id=comments><div>${'<p>First, and a fine post, thanks for it.</p>'.repeat(200)}</div>`);
  assert.deepEqual(markdown.match(/^## .*/gm), ['## One', '## Two', '## Three']);
  assert.doesNotMatch(markdown, /Get the book|fine post/);
  assert.match(main(`<div class="with sidebar">${PROSE}</div>`), /^Oolong/);
});

test('deep and huge pages keep their text', () => {
  assert.match(main(`${'<div>'.repeat(20_000)}<a href=/last>last</a>`), /\[last\]\(http:\/\/tea.test\/last\)/);
  assert.match(main(`${'<blockquote><ul><li>'.repeat(300)}deep`), /deep$/);
  assert.equal(main('<a href=/x>link</a> '.repeat(5000)).split('[link]').length, 5001);
  assert.match(main(`<nav>Basket</nav><ol>${'<li>item\n'.repeat(11_000)}</ol>`), /^1\. item\n[^]*\n11000\. item$/);
});

test('tag soup is converted, and no tag gets through', () => {
  fc.assert(
    fc.property(soup, (html) => {
      fc.pre(!/<(pre|listing|xmp)/.test(html));
      assert.doesNotMatch(main(html), /(?<!\\)<(?!br>|su[bp]>)[a-z]/i);
    }),
    { seed: 5, numRuns: 150 },
  );
});

function gives(cases, convert = whole) {
  for (const [html, markdown] of cases) assert.equal(convert(html), markdown, html);
}

test('raised and lowered text stays apart', () =>
  gives([
    ['10<sup>6</sup> H<sub>2</sub>O', '10<sup>6</sup> H<sub>2</sub>O'],
    ['2<span style="vertical-align: super">8</span>', '2<sup>8</sup>'],
    ['<code>2<sup>31</sup></code>', '`2^{31}`'],
    ['<pre>10<sup>6</sup></pre>', '```\n10^6\n```'],
    ['10<span class=sup>6</span> <span class=sub>A subtitle</span>', '10<sup>6</sup> A subtitle'],
  ]));

test('code keeps its lines and loses their numbers, however a highlighter marks them', () => {
  const blocks = [
    '<pre><code><div>a</div><div></div><div>  1</div></code></pre>',
    '<pre><div class=line>a<br></div><div class=line><br></div><div class=line>  1<br></div></pre>',
    '<pre><span class=line>a</span>\n<span class=line></span>\n<span class=line>  1</span></pre>',
    '<pre><span class=line>a</span><span class=line></span><span class=line>  1</span></pre>',
    '<pre><span class=line>a</span><br><span class=line></span><br><span class=line>  1</span></pre>',
    '<pre><ol><li>a<li><li>  1</ol></pre>',
    '<pre class=line-numbers><span class=linenos>1</span>a\n<span class=ln>2</span>\n<span style="user-select:none">3</span>  <span class=mi>1</span><button>Copy</button></pre>',
    '<table><tr><td class=gutter><pre>1<br>2<br>3</pre><td class=code><pre>a<br><br>  1</pre></table>',
    '<table><tr><td><pre>1\n2\n3</pre><td><div><pre>a\n\n  1</pre></div></table>',
    '<table><tr><td class=blob-num><td class=blob-code>a<tr><td class=blob-num><td class=blob-code>\n<tr><td class=blob-num>3<td class=blob-code>  1</table>',
    '<div><pre>a\n\n  1</pre><div class=line-numbers-wrapper><span>1</span><br><span>2</span></div></div>',
    '<code>a<br><br>&nbsp;&nbsp;1</code>',
    '<pre><i data-line-number=1>a</i>\n<i data-line-number=2></i>\n<i data-line-number=3>  1</i></pre>',
    '<pre><i data-line>a</i><i style="display:block"></i><i data-line>  1</i></pre>',
    '<pre><i class=n>1</i>a\n<i class=n>2</i>\n<i class=n>3</i>  1</pre>',
    '<pre><table><tr><td class="hljs-ln-line hljs-ln-numbers"><td class=hljs-ln-code>a\n\n  1</table></pre>',
    '<div class=cm-content><div>a</div><div><br></div><div>  1</div></div>',
    '<div style="white-space:pre;font-family:monospace">a\n\n  1</div>',
    '<div class=fragment><div class=line><i class=lineno>1</i>a</div><div class=line></div><div class=line>  1</div></div>',
    '<xmp>a\n\n  1</xmp>',
  ];
  gives(blocks.map((html) => [html, '```\na\n\n  1\n```']));
  assert.equal(whole('<pre><i>1</i> a\n<i>2</i> b</pre>'), '```\n1 a\n2 b\n```');
  assert.match(whole('<table><tr><td>1<td><pre>a</pre><tr><td>2<td><pre>b</pre></table>'), /^\| 1 \| `a` \|/);
});

test('formulas are written once, as TeX', () => {
  const source =
    '<math><semantics><mi>x</mi><annotation encoding="application/x-tex">a_1&lt;b</annotation></semantics></math>';
  gives([
    [`<span class=katex><span>${source}</span><span class=katex-html>a1</span></span>`, '$a_1< b$'],
    [`<span class=mwe-math-element><span style="display:none">${source}</span><img src=a.svg></span>`, '$a_1< b$'],
    [
      '<span class=MathJax_Preview>r2</span><span class=MathJax>r2</span><script type="math/tex; mode=display">r^2</script>',
      '$$r^2$$',
    ],
    ['<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>10</mn></msup></mfrac></math>', '$\\frac{1}{x^{10}}$'],
    ['<span class="math inline">\\(a_1\\)</span>', '$a_1$'],
    ['\\(a_1\\) \\(b\\) $5 a_b $6 <code>$c_1$</code>', '$a_1$ \\\\(b\\\\) $5 a\\_b $6 `$c_1$`'],
    ['\\[b\\]<script src=mathjax.js></script>', '$$b$$'],
    ['<img class=latex alt=a_1 src=a.png>', '$a_1$'],
    [
      '<mjx-container><svg><g data-mml-node=math><g data-mml-node=msup><g data-mml-node=mi><use data-c=1D465 /></g><g data-mml-node=mn><use data-c=32 /></g></g></g></svg></mjx-container>',
      '$x^2$',
    ],
    [
      '<span class=katex><span class=mfrac><span class=vlist><span>b</span><span></span><span>a</span></span></span></span>',
      '$\\frac{a}{b}$',
    ],
  ]);
});

test('lists keep their nesting, numbers and task marks', () =>
  gives([
    ['<ul><li>a</li> <ol><li>b</li><ul><li>c</ul></ol><li>d</ul>', '- a\n  1. b\n     - c\n- d'],
    ['<ol reversed><li>a<li>b</ol><ol start=0><li>c<li value=7>d</ol>', '2. a\n1. b\n\n0. c\n7. d'],
    ['<ul><li><input type=checkbox checked> a<li><label><input type=checkbox>b</label></ul>', '- [x] a\n- [ ] b'],
    ['<ul><li><input type=checkbox checked><p>a<li aria-checked=false>b</ul>', '- [x] a\n- [ ] b'],
    ['<ol><div><li>a</li></div><div><ol start=3><li>b</ol></div></ol>', '1. a\n\n   3. b'],
    ['<ol><li>a<li class=ql-indent-1 data-list=bullet>b<li>c</ol>', '1. a\n   - b\n2. c'],
    ['<div role=list><div role=listitem>a</div></div>', '- a'],
  ]));

test('neighbours neither run together nor make marks of their own', () =>
  gives([
    ['<b>a</b><b>b</b> <i><em>c</em></i> <code>d</code><code>e</code> <b>Note:</b>f', '**ab** *c* `de` Note:f'],
    ['Go!<a href=/a>a</a><p><span>1</span>) ~~b', 'Go\\![a](http://tea.test/a)\n\n1\\) \\~~b'],
    ['<a href=/a><h2>T</h2><p>b</p></a>', '## [T](http://tea.test/a)\n\nb'],
    [
      '<div style="display:flex"><span>5</span><span>6</span></div><span style="display:block">7</span>8',
      '5 6\n\n7\n\n8',
    ],
    ['<p style="white-space:pre-wrap">a\nb', 'a  \nb'],
    ['<ruby>字<rt>ji</rt></ruby>', '字(ji)'],
  ]));

test('a table keeps its cells under their headings', () => {
  const head = '| a | b |\n| --- | --- |\n';
  gives([
    ['<table><tfoot><td>c<td>d</tfoot><thead><th>a<th>b</table>', `${head}| c | d |`],
    ['<table><tr><th>a<th>b<tr><td><h3>c</h3><td>d</table>', `${head}| c | d |`],
    ['<table><tr><td rowspan=2>a<td>b<tr><tr><td>c<td>d</table>', `${head}| c | d |`],
    ['<table><tr><td rowspan=0>a<td>b<tr><td>d</table>', `${head}|  | d |`],
  ]);
  assert.equal(select('<table><td>a<td>b</table>').css('tbody').markdown(), head.trim());
});

test('streamed parts and shadow roots stand in their places', () => {
  const waiting = '<!--$?--><template id="B:0"></template><!--$-->Loading<!--/$-->…<!--/$-->';
  const cases = [
    `<main>a ${waiting} c</main><div hidden id="S:0"><template id="P:1"></template></div><div hidden id="S:1">b</div><script>$RS("S:1","P:1");$RC("B:0","S:0")</script>`,
    '<main>a <template id=pl-1></template>Loading<!--pl-1--> c</main><template id=1>b</template><script>$df("1")</script>',
    '<main><x-y><template shadowrootmode=open>a <slot name=n>no</slot> <slot></slot></template>c<span slot=n>b</span></x-y></main>',
  ].map((html) => [html, 'a b c']);
  gives(cases);
  gives(cases, main);
  assert.equal(whole('a<div hidden id="S:0">b</div>'), 'a');
});

test('drop leaves parts out, and a wrong option is refused', () => {
  assert.equal(whole('<p>a <i class=ad>b</i></p><aside>c</aside>', { drop: '.ad, aside' }), 'a');
  assert.equal(select('a').css('p').markdown(), undefined);
  assert.throws(() => whole('a', { drop: '[' }), /Bad CSS selector/);
  assert.throws(() => whole('a', { dorp: 'p' }), /drop/);
});

test('a body that is no HTML never comes out as its bytes', () => {
  const of = (type, text) => {
    const bytes = Buffer.from(text);
    return bodyAsMarkdown(new Content(bytes, { 'content-type': type }, BASE), bytes, assert.fail);
  };
  assert.equal(of('application/json', '{"a":1}'), undefined);
  assert.equal(of('application/pdf', '%PDF-1.4'), undefined);
  assert.equal(of('text/html', '%PDF-1.4'), undefined);
  assert.equal(of('text/html', `PK${'\x03\0'.repeat(9)}`), undefined);
  assert.equal(of('text/plain', 'a <b>\r\n* c\n\n\nd'), 'a \\<b>  \n\\* c\n\nd');
  assert.equal(of('text/markdown', '# a\n'), '# a');
});

test('a large table keeps every row', () => {
  assert.equal(main(`<table>${'<tr><td>tea<td><b>1</b>'.repeat(20_000)}</table>`).split('\n').length, 20_001);
});

test('a YAML field of any type takes drop', async (t) => {
  const folder = scratchFolder(t);
  folder.write('page.html', '<main><p><del>$9</del> $24</p><div>&lt;b&gt;a <i>ad</i></div></main>');
  const fields = {
    price: { css: 'p', type: 'number', drop: 'del' },
    html: { css: 'div', type: 'html', drop: 'i' },
    page: { type: 'markdown', drop: 'p, i' },
  };
  folder.write('s.json', JSON.stringify({ name: 's', start: [BASE], steps: { page: { fields } } }));
  const { stdout } = await folder.crawld(['try', 's.json', 'page.html']).expect(0);
  assert.ok(stdout.includes(JSON.stringify({ price: 24, html: '<div>&lt;b&gt;a </div>', page: '\\<b>a' })), stdout);
});
