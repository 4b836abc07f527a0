import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { toMarkdown } from '#workers/page/markdown.js';
import { selectDocument } from '#workers/page/selection.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';
import { soup } from '../support/tree-soup.js';

const BASE = 'http://tea.test/guide/';
const whole = (html) => toMarkdown(selectDocument(parseHtml(html)).css('body'), BASE, { mainContent: false });
const main = (html) => toMarkdown(selectDocument(parseHtml(html)), BASE, { mainContent: true });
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
  assert.equal(toMarkdown(page.xpath('//p | //@title'), BASE, { mainContent: false }), 'a\n\nt\\_1\n\nb');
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
      assert.doesNotMatch(main(html), /(?<!\\)<(?!br>)[a-z]/i);
    }),
    { seed: 5, numRuns: 150 },
  );
});
