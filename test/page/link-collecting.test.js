import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { requestId } from '#src/model/identity.js';
import { LIMITS } from '#src/model/limits.js';
import { LinkReader } from '#src/model/links.js';
import { LinkCollector } from '#workers/page/links.js';
import { SEEDED } from '../support/mutation.js';

const STEP = { step: 'page' };
const collector = ({ baseUrl = 'http://site.test/a/b?q', charset = 'utf-8', id = 'parent', ...rules } = {}) =>
  new LinkCollector({ id, baseUrl, charset }, { dropTracking: false, ...rules });

function collect(hrefs, page, options = STEP) {
  const links = collector(page);
  for (const href of hrefs) links.add(href, `to\t${href}`, options);
  return [...new LinkReader(links.pack())];
}
const urls = (...args) => collect(...args).map(({ url }) => url);

test('each http URL is kept once, in order, with its first anchor, on every page that has it', () => {
  for (const id of ['first', 'second']) {
    const expected = [
      ['http://site.test/a/c', 'c#1'],
      ['https://xn--bcher-kva.example/', 'https://Bücher.example'],
      ['http://site.test/a/b?q', '#'],
    ];
    assert.deepEqual(
      collect(['c#1', 'mailto:a@b.example', 'https://Bücher.example', ' ./c\t', 'http://', '#', ''], { id }),
      expected.map(([url, href]) => ({ id: requestId(url, STEP), url, anchor: `to\t${href}`, options: STEP })),
    );
  }
});

test("a query is written in the page's encoding and a path in UTF-8", () => {
  const sent = (charset) => urls(['/茶?茶=é😀 '], { charset })[0].slice('http://site.test/%E8%8C%B6'.length);
  assert.equal(sent('gbk'), '?%B2%E8=%A8%A6%26%23128512%3B');
  assert.equal(sent('windows-1252'), '?%26%2333590%3B=%E9%26%23128512%3B');
  assert.equal(sent('utf-16le'), '?%E8%8C%B6=%C3%A9%F0%9F%98%80');
});

test('dropTracking leaves the other pairs as they are', () => {
  const hrefs = ['/p?utm_source=x&b&a=%2f&gclid=1', '/p?fbclid=2', '/p?outm_a=1'];
  assert.deepEqual(
    urls(hrefs, { dropTracking: true }),
    ['/p?b&a=%2f', '/p', '/p?outm_a=1'].map((path) => `http://site.test${path}`),
  );
  assert.deepEqual(
    urls(hrefs),
    hrefs.map((path) => `http://site.test${path}`),
  );
});

test('rewriteUrl runs before repeats are dropped', () => {
  const rewriteUrl = (url) => (url.includes('cart') ? null : url.replace(/\?.*/, '#x'));
  assert.deepEqual(urls(['/p?s=1', '/p?s=2', '/cart'], { rewriteUrl }), ['http://site.test/p']);
  assert.throws(() => urls(['/p'], { rewriteUrl() {} }), /rewriteUrl gave undefined/);
});

test('one URL is as many requests as it has readers and bodies', () => {
  const kinds = [STEP, { step: 'other' }, { ...STEP, role: 'download' }, { ...STEP, method: 'POST', body: 'a' }];
  const links = collector();
  for (const options of [...kinds, ...kinds]) links.add('/p', '', () => options);
  assert.deepEqual(
    [...new LinkReader(links.pack())].map(({ id }) => id),
    kinds.map((options) => requestId('http://site.test/p', options)),
  );
});

test('with dedupe off, each parent and each occurrence has its own request', () => {
  const ids = ['one', 'two'].flatMap((id) =>
    collect(['/p', '/p'], { id }, { ...STEP, dedupe: false }).map((link) => link.id),
  );
  assert.equal(new Set(ids).size, 4);
});

test('a page with too many links names the limit', () => {
  const hrefs = Array.from({ length: LIMITS.linksPerPage.value + 1 }, (_, n) => `/${n}`);
  assert.throws(() => collect(hrefs), /limit linksPerPage/);
});

test('what is remembered from other pages never changes a result', () => {
  const pieces = fc.constantFrom(
    '../',
    '../',
    './',
    '/',
    '\\',
    'a',
    'b',
    '..',
    '%2e',
    '?',
    '#',
    ':',
    ' ',
    '\t',
    'http:',
    'https://',
    '@',
    'http://s/',
    '.',
    '?a=%',
  );
  const href = fc.array(pieces, { maxLength: 5 }).map((parts) => parts.join(''));
  const base = fc.constantFrom(
    'http://s/',
    'http://s/a/b?x/y',
    'http://s/a/c',
    'http://s/a/b/c/',
    'http://s//a/',
    'https://s/a/',
    'http://u:p@s/a/#/x',
    'ftp://s/a/',
  );
  const property = fc.property(href, fc.array(base, { minLength: 3 }), (written, bases) => {
    for (const baseUrl of bases) {
      const url = URL.parse(written, baseUrl)?.href.split('#')[0];
      assert.equal(collector({ baseUrl }).resolve(written), url?.startsWith('http') ? url : undefined);
    }
  });
  fc.assert(property, { ...SEEDED, numRuns: 5000 });
});

test('a URL that is taken as written is one that the standard leaves alone', () => {
  const joined = (pieces, maxLength) => fc.array(pieces, { maxLength }).map((parts) => parts.join(''));
  const anyAscii = fc.integer({ min: 0, max: 128 }).map((code) => String.fromCharCode(code));
  const labels = fc.constantFrom('a.', 'b-2.', '-.', '1.', '0x1.', 'xn--a.', 'xn--bcher-kva.', 'A.', '.', 'u@');
  const end = fc.constantFrom('test', 'test', 'test', 'test.', '1', '0xf', 'xn--p1ai', 'test:80', 'test:443', 'test:1');
  const piece = fc.oneof(fc.constantFrom('/', '/', 'a', '.', '..', '%2e', '%2E', '%', '?', '='), anyAscii);
  const start = fc.oneof(
    fc.tuple(fc.constantFrom('http://', 'https://', '//'), joined(labels, 2), end).map((parts) => parts.join('')),
    fc.constantFrom('', '..', 'a', 'https://a.test'),
  );
  const baseUrl = 'https://a.test/b/c';
  const property = fc.property(start, joined(piece, 5), (before, path) => {
    const written = `${before}/${path}`;
    assert.equal(collector({ baseUrl }).resolve(written), URL.parse(written, baseUrl)?.href.split('#')[0]);
  });
  fc.assert(property, { ...SEEDED, numRuns: 20_000 });
});

test('what a page says of an href goes with its link where rewriteUrl sends it', () => {
  const rewriteUrl = (url) => url.replace('/old/', '/new/');
  const page = { id: 'page', baseUrl: 'http://site.test/', charset: 'utf-8' };
  const links = new LinkCollector(page, { dropTracking: true, rewriteUrl });
  for (const href of ['/plain', '/old/1']) links.add(href, '', { step: 'page' });
  assert.deepEqual(links.positionsOf(new Map([['/old/1', 'no-referrer']])), [[1, 'no-referrer']]);
});
