import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { Content } from '#workers/page/content.js';
import { mutated, SEEDED } from '../support/mutation.js';
import { parsedLinks } from '../support/parsed-links.js';

const URL_OF_PAGE = 'http://site.test/shelf/page';
const read = (html, headers) =>
  new Content(Buffer.from(html), { 'content-type': 'text/html; charset=utf-8', ...headers }, URL_OF_PAGE);
const hrefs = (html, headers) =>
  read(html, headers)
    .links()
    .map(({ href }) => href);

const HREFS = {
  'any case and quoting': [`<A HREF=one/><a x=">" href = 'two'><a/href="three"href="no">`, ['one/', 'two', 'three']],
  'references as in an attribute': ['<a href="?a&amp;b&#38;c&reg=1&notit&eacute;">', ['?a&b&c&reg=1&notité']],
  'maps and frames': [
    '<area href=m><iframe src=i></iframe><iframe src=x srcdoc=y></iframe><frame src=f>',
    ['m', 'i', 'f'],
  ],
  comments: [
    '<!-- <a href=no> --!><a href=1><!--><a href=2><!---><a href=3><?x <a href=no><a href=4>',
    ['1', '2', '3', '4'],
  ],
  'raw text': ['<style><a href=no></STYLE ><textarea><a href=no></textarea><a href=1><plaintext><a href=no>', ['1']],
  'a script that writes a script': ['<script><!--<script></script><a href=no>--></script><a href=1>', ['1']],
  'noscript, but not template': [
    '<noscript><a href=1></noscript><template><a href=no></template><a href=2>',
    ['1', '2'],
  ],
  'a shadow root': ['<div><template shadowrootmode=open><a href=1></a></template></div>', ['1']],
  svg: ['<svg><style/><a xlink:href=1 /><![CDATA[ > <a href=no> ]]></svg><a href=2>', ['1', '2']],
  'a tag that the end cuts off': ['<a href=1><a href="no', ['1']],
  'the first refresh': [
    `<meta http-equiv=REFRESH content="2.5 , URL = 'n'x"><meta http-equiv=refresh content="0;no">`,
    ['n'],
  ],
  'a refresh with no target or no time': [
    '<meta http-equiv=refresh content=30><meta http-equiv=refresh content="url=no">',
    [],
  ],
};
for (const [name, [html, expected]] of Object.entries(HREFS)) {
  test(`links: ${name}`, () => assert.deepEqual(hrefs(html), expected));
}

test('XHTML lets a script close itself', () => {
  const markup = '<script src="s.js"/><a href="1">x</a>';
  assert.deepEqual(hrefs(markup, { 'content-type': 'application/xhtml+xml' }), ['1']);
  assert.deepEqual(hrefs(markup), []);
});

test('the Refresh header is a link that no base changes', () => {
  assert.deepEqual(hrefs('<base href=/other/>', { refresh: '1; url=caf\xc3\xa9' }), [
    'http://site.test/shelf/caf%C3%A9',
  ]);
});

test('the title is the first HTML one, as text', () => {
  assert.equal(
    read('<svg><title>Icon</title></svg><title>\n Tea &amp;  <b>茶\n</title><title>2</title>').title,
    'Tea & <b>茶',
  );
  assert.equal(read('<p>None').title, undefined);
});

test('the base is the first with an href, if it can be one', () => {
  assert.equal(read('<base target=_top><base href="../x/"><base href=/y/>').baseUrl, 'http://site.test/x/');
  for (const href of ['http://[', 'javascript:0']) assert.equal(read(`<base href="${href}">`).baseUrl, URL_OF_PAGE);
});

test('anchor text is tidy and bounded, and a picture can stand in for it', () => {
  const html = `<a href=1> Green\n <b>thé</b>&lt;<script>x</script></a>no<a href=2><img alt="A pot"></a><a href=3>${'x'.repeat(9000)}`;
  assert.deepEqual(
    read(html)
      .links()
      .map(({ anchor }) => anchor),
    ['Green thé<', 'A pot', 'x'.repeat(200)],
  );
});

test('nofollow comes from the link, the page or the header, unless it is for another crawler', () => {
  const marks = (head, tag) =>
    read(`${head}<a href=1><a href=2 rel="ugc NoFollow">`, tag && { 'x-robots-tag': tag })
      .links()
      .map(({ nofollow }) => nofollow);
  assert.deepEqual(marks(''), [false, true]);
  assert.deepEqual(marks('<meta name=ROBOTS content="noindex,nofollow">'), [true, true]);
  assert.deepEqual(marks('<meta name=otherbot content=nofollow>'), [false, true]);
  assert.deepEqual(marks('', 'crawld: none'), [true, true]);
  assert.deepEqual(marks('', 'otherbot: noindex, nofollow'), [false, true]);
  assert.deepEqual(marks('', 'max-image-preview: none'), [false, true]);
});

test('the text hash follows text and pictures, not targets or scripts', () => {
  const hash = (text, image, hidden) =>
    read(
      `<p>${text}<img src=${image}><a href=${hidden}>on</a><script>${hidden}</script><template>${hidden}</template>`,
    ).textHash();
  assert.equal(hash('May', 'a.png', 1), hash('May', 'a.png', 2));
  assert.notEqual(hash('May', 'a.png', 1), hash('Mai', 'a.png', 1));
  assert.notEqual(hash('May', 'a.png', 1), hash('May', 'b.png', 1));
});

test('a shell that scripts fill is told from a page that has scripts', () => {
  const shell = '<noscript>Turn on JavaScript.</noscript><div id=app></div><script src=app.js></script>';
  assert.equal(read(shell).scriptOnly, true);
  assert.equal(read(shell + 'Some prose. '.repeat(40)).scriptOnly, false);
  assert.equal(read('<p>Short').scriptOnly, false);
});

const PIECES = [
  ...['a', 'area', 'base', 'A'].flatMap((name) => [
    `<${name} href=N>`,
    `<${name} href="N&amp;é"`,
    `<${name}/href='N'/>`,
  ]),
  ...['script', 'style', 'title', 'textarea', 'xmp', 'noembed', 'noframes', 'noscript', 'template', 'p', 'a'].flatMap(
    (name) => [`<${name}>`, `</${name}>`, `</${name} `],
  ),
  ...['<iframe src=N>', '</iframe>', '<svg><title>N</title><a href=N></a><style/><![CDATA[><a href=N>]]></svg>'],
  ...[
    '<math><mi><a href=N>x</a></mi></math>',
    '<svg><foreignObject><title>N</title></foreignObject></svg>',
    '<svg><g><br>',
  ],
  ...[
    '<!--',
    '-->',
    '--!>',
    '<!',
    '<?',
    '</',
    '<',
    '>',
    '-',
    '"',
    "'",
    '=',
    '/',
    ' ',
    'x',
    '&lt',
    '\0',
    '<![CDATA[',
    '<!doctype ',
  ],
];

test('the scan finds what parse5 puts in its tree', () => {
  const soup = fc.array(fc.constantFrom(...PIECES), { maxLength: 25, size: 'max' });
  const property = fc.property(soup, (pieces) => {
    const html = pieces.map((piece, index) => piece.replaceAll('N', index)).join('');
    const { title, base, hrefs: expected } = parsedLinks(html);
    const content = read(html);
    assert.deepEqual(new Set(hrefs(html)), expected);
    assert.equal(content.title, title);
    assert.equal(content.baseUrl, URL.parse(base ?? '', URL_OF_PAGE)?.href ?? URL_OF_PAGE);
  });
  fc.assert(property, { ...SEEDED, numRuns: 3000 });
});

test('a scan finds the same whether or not it measures the text', () => {
  const plain = [
    ...['<a href="N">', '<a class="N" href="N" href="no">', '<a href="N" rel="nofollow">', '<a href="N&amp;">'],
    ...['<a href="N">x &amp; é</a>', '<a id="N" href=""><b class=">">  x\ny </b></a>', '</a>', '<b>', '</b>', 'N'],
    ...['<img alt="N">', '<p title="<a href=no>">', '<abbr>', '<svg>', '</svg>', '<base href="N">'],
  ];
  const piece = fc.oneof({ arbitrary: fc.constantFrom(...plain), weight: 4 }, fc.constantFrom(...PIECES));
  const property = fc.property(fc.array(piece, { maxLength: 20, size: 'max' }), (pieces) => {
    const bytes = Buffer.from(pieces.map((each, index) => each.replaceAll('N', index)).join(''));
    const [quick, measured] = [false, true].map((expectsHash) => {
      const content = new Content(bytes, { 'content-type': 'text/html; charset=utf-8' }, URL_OF_PAGE, expectsHash);
      return [content.links(), content.title, content.baseUrl, content.scriptOnly, content.textHash()];
    });
    assert.deepEqual(quick, measured);
  });
  fc.assert(property, { ...SEEDED, numRuns: 3000 });
});

test('damaged pages and headers are read to the end', () => {
  const property = fc.property(
    mutated(...Object.values(HREFS).map(([html]) => html)),
    mutated('text/html; charset="gbk"', ''),
    (bytes, header) => {
      const value = header.toString('latin1');
      const content = new Content(
        bytes,
        { 'content-type': value, refresh: `0;${value}`, 'x-robots-tag': value },
        URL_OF_PAGE,
      );
      assert.ok(content.links().every(({ anchor }) => !anchor.includes('\n')));
      assert.ok(URL.parse(content.baseUrl) && content.textHash() && content.text.isWellFormed());
    },
  );
  fc.assert(property, SEEDED);
});

test('a megabyte of any one opening is read', () => {
  for (const opening of [
    '<',
    '<a ',
    '<a href=x>',
    '<!--',
    '<svg>',
    '<svg></x>',
    '<script><!--',
    '<template>',
    '<title>',
    '<a b="',
  ]) {
    assert.ok(read(opening.repeat(2 ** 20 / opening.length)).textHash());
  }
});

test('a scan that only counts the links says the same of a page, and can still list them', () => {
  const samples = Object.values(HREFS).map(([html]) => `<title>t</title><a href="é&amp;" rel=noreferrer>a</a>${html}`);
  const summary = (content) => [content.title, content.baseUrl, content.referrerPolicies, content.scriptOnly];
  const headerSets = fc.constantFrom({}, { refresh: '0; url=/next' });
  const property = fc.property(mutated('', ...samples), headerSets, (bytes, headers) => {
    const listing = read(bytes, headers);
    const links = listing.links();
    const counting = new Content(
      bytes,
      { 'content-type': 'text/html;charset=utf-8', ...headers },
      URL_OF_PAGE,
      false,
      false,
    );
    assert.deepEqual(counting.linkSummary, { count: links.length, first: links[0]?.href, last: links.at(-1)?.href });
    assert.deepEqual(summary(counting), summary(listing));
    assert.equal(counting.hasListedLinks, false);
    assert.deepEqual(counting.links(), links);
  });
  fc.assert(property, SEEDED);
});
