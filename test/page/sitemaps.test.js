import assert from 'node:assert/strict';
import test from 'node:test';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { LIMITS } from '#src/model/limits.js';
import { readSitemap } from '#workers/page/sitemap.js';
import { mutated, SEEDED } from '../support/mutation.js';

async function entries(body, type) {
  const found = [];
  await readSitemap(Buffer.from(body), type, ({ kind, href }) => found.push(`${kind} ${href}`));
  return found;
}

const FORMS = {
  urlset: [
    '\ufeff\n<?xml version="1.0"?><urlset><url><loc>\n http://s/?a&amp;b&c=1 </loc><image:loc>no</image:loc></url><!--<url><loc>no</loc></url>--><url><loc><![CDATA[http://s/茶]]></loc></url></urlset>',
    ['page http://s/?a&b&c=1', 'page http://s/茶'],
  ],
  index: [
    '<m:sitemapindex><m:sitemap><m:lastmod>2020</m:lastmod><m:loc>http://s/m</m:loc></m:sitemap></m:sitemapindex>',
    ['sitemap http://s/m'],
  ],
  text: ['http://s/1\r\n\r\nnot a URL\r https://s/2', ['page http://s/1', 'page https://s/2']],
  RSS: [
    '<rss><channel><link>no</link><item><atom:link>no</atom:link><link>http://s/1</link></item></channel></rss>',
    ['page http://s/1'],
  ],
  'RSS 1.0': ['<rdf:RDF><item><link>http://s/1</link></item></rdf:RDF>', ['page http://s/1']],
  Atom: [
    '<feed><link href="no"/><entry><link rel="edit" href="no"/><link href="http://s/1"/></entry></feed>',
    ['page http://s/1'],
  ],
  'XML that breaks off': ['<urlset><url><loc>http://s/1</loc></url><url><loc>http://s/ha', ['page http://s/1']],
  'XML that lists sitemaps as pages': [
    '<urlset><url><loc>http://s/sitemap-2.xml</loc></url><url><loc>http://s/a.xml</loc></url></urlset>',
    ['sitemap http://s/sitemap-2.xml', 'page http://s/a.xml'],
  ],
  'an error page': [`<!DOCTYPE html>${'<p>Not found'.repeat(600)}\nhttp://s/no`, []],
};
for (const [name, [text, expected]] of Object.entries(FORMS)) {
  test(`sitemap as ${name}: plain, gzipped and in UTF-16`, async () => {
    const utf16 = Buffer.from(text.replace(/^\ufeff?/, '\ufeff'), 'utf16le');
    for (const body of [text, gzipSync(text), utf16]) assert.deepEqual(await entries(body, 'text/html'), expected);
  });
}

test('a declared legacy encoding is honoured', async () => {
  const xml = '<?xml version="1.0" encoding="ISO-8859-1"?><urlset><url><loc>/thé</loc></url></urlset>';
  assert.deepEqual(await entries(Buffer.from(xml, 'latin1')), ['page /thé']);
});

test('what a server prints after the gzip data is ignored', async () => {
  assert.deepEqual(await entries(Buffer.concat([gzipSync('http://s/1'), Buffer.from('\n<!-- cached -->')])), [
    'page http://s/1',
  ]);
});

test('50,000 URLs come out whole, wherever the pieces end', async () => {
  const urls = Array.from({ length: 50_000 }, (_, n) => `http://s/茶/${n}`);
  const xml = `<urlset>${urls.map((url) => `<url><loc>${url}</loc></url>`).join('')}</urlset>`;
  for (const body of [gzipSync(xml), urls.join('\n')])
    assert.deepEqual(
      await entries(body),
      urls.map((url) => `page ${url}`),
    );
});

test('a file that is cut short, too deep or too large says so', async () => {
  await assert.rejects(entries(gzipSync(FORMS.urlset[0]).subarray(0, 60)), /cut short/);
  await assert.rejects(entries('<url>'.repeat(1000)), /limit nesting/);
  await assert.rejects(
    entries(gzipSync(Buffer.alloc(LIMITS.sitemapSize.value + 1, ' '), { level: 1 })),
    /limit sitemapSize/,
  );
});

test('damaged sitemaps are read to the end', () => {
  const property = fc.asyncProperty(
    mutated(
      ...Object.values(FORMS)
        .slice(0, -1)
        .map(([text]) => text),
    ),
    async (bytes) => {
      for (const entry of await entries(bytes)) assert.match(entry, /^(?:page|sitemap) ./s);
    },
  );
  return fc.assert(property, SEEDED);
});

test('warnings ahead of the XML, and a second packing, hide nothing', async () => {
  const xml = '<?xml version="1.0"?><urlset><url><loc>http://s/1</loc></url></urlset>';
  for (const body of [`<br><b>Warning</b>: x<br>\n${xml}`, `Notice: x\n${xml}`, gzipSync(gzipSync(xml))])
    assert.deepEqual(await entries(body), ['page http://s/1']);
});
