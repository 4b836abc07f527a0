import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { Content } from '#workers/page/content.js';
import { nextPageOf } from '#workers/page/next-page.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';
import { parseXml } from '#workers/page/tree/parse-xml.js';

const ORIGIN = 'http://site.test';

function next(path, body, { type = 'text/html', link } = {}) {
  const url = ORIGIN + path;
  const content = new Content(Buffer.from(body), { 'content-type': `${type}; charset=utf-8` }, url);
  const document = () => (content.kind === 'xml' ? parseXml(body) : parseHtml(body));
  return nextPageOf({ url, linkHeader: link, content, document, json: () => JSON.parse(body) })?.replace(ORIGIN, '');
}

test('numbers lead on by an offset called s, or by a token', () => {
  for (const [one, two] of [
    ['/l?s=0', '/l?s=120'],
    ['/l?x=cDE', '/l?x=cDI'],
  ]) {
    assert.equal(next(one, `<p><b>1</b> <a href="${two}">2</a>`), two);
    assert.equal(next(two, `<p><a href="${one}">1</a> <b>2</b>`), undefined);
  }
});

test('a pager is read by its words, arrows and markup, in many languages', () => {
  for (const [path, body, wanted] of [
    ['/list', '<a href="/list?page=2">Weiter</a>', '/list?page=2'],
    ['/list?p=2', '<a href="?p=1">上一页</a><a href="?p=3">下一页</a>', '/list?p=3'],
    [
      '/blog/page/4/',
      '<a href="/blog/page/5/">← Older posts</a><a href="/blog/page/3/">Newer posts →</a>',
      '/blog/page/5/',
    ],
    [
      '/t?start=20',
      '<div class="pager"><a href="?start=0">‹</a><a href="?start=40">›</a><a href="?start=900">»</a></div>',
      '/t?start=40',
    ],
    ['/feed', '<button data-url="/feed?cursor=x1">Load more</button>', '/feed?cursor=x1'],
    ['/list', '<link rel="next" href="/list/2">', '/list/2'],
  ])
    assert.equal(next(path, body), wanted, body);
});

test("MediaWiki's lists go on under another path, from an entry that may have any name", () => {
  const at = (from, title = 'Special:AllPages') => `/index.php?title=${title}&from=${encodeURIComponent(from)}`;
  const link = (way, from, title) => `<a href="${at(from, title)}" title="Special:AllPages">${way} page (${from})</a>`;
  for (const name of [
    'Tea 14',
    '2',
    'Last orders',
    'Next of kin',
    'The Previous History of Tea in Assam (1823 book)',
  ]) {
    assert.equal(next('/wiki/Special:AllPages', link('Next', name)), at(name), name);
    assert.equal(next(at('1984'), `${link('Previous', 'A')} | ${link('Next', name)}`), at(name), name);
    assert.equal(next(at('Zen'), link('Previous', name)), undefined, name);
  }
  const category = 'Category:Th%C3%A9';
  const onward = `/w/index.php?title=${category}&pagefrom=Oolong`;
  assert.equal(next(`/wiki/${category}`, `(previous page) (<a href="${onward}">next page</a>)`), onward);
  assert.equal(next('/wiki/Tea', link('Next', 'Oolong')), undefined);
  assert.equal(next('/guide/pots', '<a href="/guide/cups">Next (Cups)</a>'), undefined);
});

test('the next article, slide, month or sort order is no next page', () => {
  for (const [path, body] of [
    ['/post/tea', '<nav class="post-navigation"><a rel="next" href="/post/cake">Next post: Cake</a></nav>'],
    ['/', '<div class="carousel"><a href="/offer">Next</a></div>'],
    ['/events', '<a href="/events?month=6">Next month</a>'],
    ['/list', '<a href="/list?sort=price">›</a>'],
    ['/', '<a href="/2"><h4>Phone Two</h4><p>Learn more</p></a>'],
    ['/list?page=3', '<li class="next disabled"><a href="/list?page=4">Next</a></li>'],
    ['/list', ''],
  ])
    assert.equal(next(path, body), undefined, body);
});

test('a header, a feed and an API name their next page', () => {
  const link = '</a?x=1,2>; rel="prev", </b>; title="a, b"; rel="next last"';
  assert.equal(next('/', '[]', { type: 'application/json', link }), '/b');
  assert.equal(next('/', '{"links":{"next":"/?page=2"}}', { type: 'application/json' }), '/?page=2');
  assert.equal(next('/', '{"next":"cursor"}', { type: 'application/json' }), undefined);
  const feed = '<feed><entry><link rel="next" href="/entry"/></entry><link rel="next" href="/older"/></feed>';
  assert.equal(next('/', feed, { type: 'application/atom+xml' }), '/older');
});

test('a numbered pager leads through every page once, and ends', () => {
  const pager = fc.record({
    pages: fc.integer({ min: 2, max: 12 }),
    window: fc.integer({ min: 1, max: 4 }),
    scheme: fc.constantFrom('/list?page=#', '/list/page/#/', '/list-#.html', '/list?q=tea&p=#'),
    current: fc.constantFrom(
      '<span>#</span>',
      '<b>[#]</b>',
      '<a class="active" href="@">#</a>',
      '<a aria-current="page">#</a>',
    ),
  });
  const property = ({ pages, window, scheme, current }) => {
    const pathOf = (n) => scheme.replace('#', n);
    for (let here = 1; here <= pages; here++) {
      const shown = Array.from({ length: pages }, (_, i) => i + 1).filter(
        (n) => n === 1 || n === pages || Math.abs(n - here) <= window,
      );
      const entry = (n) => (n === here ? current : '<a href="@">#</a>').replace('#', n).replace('@', pathOf(n));
      assert.equal(
        next(pathOf(here), `<div>${shown.map(entry).join(' ')}</div>`),
        here < pages ? pathOf(here + 1) : undefined,
      );
    }
  };
  fc.assert(fc.property(pager, property), { seed: 18, numRuns: 60 });
});
