import assert from 'node:assert/strict';
import test from 'node:test';
import { Content } from '#workers/page/content.js';
import { evidenceOf } from '#workers/page/evidence.js';

const url = 'http://site.test/tea?sort=price';
const headers = { 'content-type': 'text/html' };
const TAG = '<link rel="canonical" href="/tea">';

const CANONICALS = {
  'the first tag': [`<head>${TAG}<link rel=canonical href=/other></head>`, 'http://site.test/tea'],
  'a tag after another mention': [`<head><script>"canonical"</script>${TAG}</head>`, 'http://site.test/tea'],
  'a tag in capitals before it': [`<LINK HREF=/first REL=CANONICAL>${TAG}`, 'http://site.test/first'],
  'no tag in the body': [`<head><title>canonical</title></head>${TAG}`, undefined],
  'no tag that is cut off': [TAG.slice(0, -1), undefined],
};
for (const [name, [html, expected]] of Object.entries(CANONICALS)) {
  test(`the canonical URL: ${name}`, () => {
    assert.equal(evidenceOf(new Content(Buffer.from(html), headers, url), { url, headers }, url).canonical, expected);
  });
}
