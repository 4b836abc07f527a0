import assert from 'node:assert/strict';
import test from 'node:test';
import { Content } from '#workers/page/content.js';
import { evidenceOf } from '#workers/page/evidence.js';

const url = 'http://site.test/tea?sort=price';
const headers = { 'content-type': 'text/html' };
const TAG = '<link rel="canonical" href="/tea">';

function evidenceAt(address, html, reach) {
  const content = new Content(Buffer.from(html), headers, address);
  const settings = { include: [], exclude: [], maxDepth: null, ...reach };
  return evidenceOf(content, { url: address, headers }, { requestUrl: address, depth: 1 }, settings);
}

const CANONICALS = {
  'the first tag': [`<head>${TAG}<link rel=canonical href=/other></head>`, 'http://site.test/tea'],
  'a tag after another mention': [`<head><script>"canonical"</script>${TAG}</head>`, 'http://site.test/tea'],
  'a tag in capitals before it': [`<LINK HREF=/first REL=CANONICAL>${TAG}`, 'http://site.test/first'],
  'no tag in the body': [`<head><title>canonical</title></head>${TAG}`, undefined],
  'no tag that is cut off': [TAG.slice(0, -1), undefined],
};
for (const [name, [html, expected]] of Object.entries(CANONICALS)) {
  test(`the canonical URL: ${name}`, () => {
    assert.equal(evidenceAt(url, html).canonical, expected);
  });
}

test('a page is not read for the sake of variants that the crawl would refuse', () => {
  const html = '<p>Tea</p><a href="/search?q=tea">Search</a><a href="?sort=price">By price</a>';
  const isRead = (reach, address = 'http://site.test/tea') => evidenceAt(address, html, reach) !== 'out of scope';
  for (const reach of [{}, { maxDepth: 2 }, { include: ['/tea*'] }, { exclude: ['/search*'] }])
    assert.equal(isRead(reach), true, JSON.stringify(reach));
  for (const reach of [{ maxDepth: 1 }, { include: ['/tea'] }, { exclude: ['*=*'] }]) {
    assert.equal(isRead(reach), false, JSON.stringify(reach));
    assert.equal(isRead(reach, url), true, 'it may be a variant itself');
  }
});
