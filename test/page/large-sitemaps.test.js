import assert from 'node:assert/strict';
import test from 'node:test';
import { gzipSync } from 'node:zlib';
import { builtinBundle } from '#src/bundle/bundle.js';
import { startSite } from '../support/site.js';
import { workbench } from '../support/workbench.js';

const load = workbench();

function sitemap(entries, padding) {
  const entry = (n) => `<url><loc>http://site.test/${n}</loc><note>${'x'.repeat(padding)}</note></url>`;
  return `<urlset>${Array.from({ length: entries }, (_, n) => entry(n)).join('\n')}</urlset>`;
}

const xml = (body, headers) => ({ headers: { 'content-type': 'application/xml', ...headers }, body });
const AS_SITEMAP = { options: { step: 'sitemap', role: 'sitemap' } };

test('a sitemap of the legal 50,000 URLs and nearly 50 MB is read', async (t) => {
  const site = await startSite(t, { '/map': xml(sitemap(50_000, 950)) });
  const spider = await load(builtinBundle('site'));
  assert.equal((await spider.fetch(`${site.origin}/map`, AS_SITEMAP)).links.length, 50_000);
});

test('sitemapSize holds for sitemaps however they come, and maxBody for pages', async (t) => {
  const text = sitemap(100, 100);
  const { origin } = await startSite(t, {
    '/start': xml(text),
    '/packed': xml(gzipSync(text), { 'content-encoding': 'gzip' }),
    '/sitemap.xml': text,
    '/page': text,
    '/huge': xml('', { 'content-length': 2 ** 26 + 1 }),
  });
  const spider = await load(builtinBundle('site'), { settings: { maxBody: '1KB' } });
  for (const path of ['/start', '/packed', '/sitemap.xml'])
    assert.equal((await spider.fetch(origin + path)).links.length, 100);
  assert.match((await spider.fetch(`${origin}/page`)).message, /larger than maxBody/);
  assert.match((await spider.fetch(`${origin}/huge`, AS_SITEMAP)).message, /larger than sitemapSize \(64MB\)/);
});
