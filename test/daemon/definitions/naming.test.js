import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { checkName, checkSameSite, defaultName } from '#src/daemon/definitions/naming.js';
import { sampleHosts } from '#src/daemon/definitions/start-list.js';

const SITE = { format: 'builtin', code: 'site', file: 'the site spider' };
const factsOf = (urls) => ({ firstUrls: urls, hosts: sampleHosts(urls) });
const nameFor = (...urls) => defaultName(SITE, undefined, factsOf(urls));
const url = fc
  .webUrl({ withQueryParameters: true, authoritySettings: { withPort: true } })
  .map((each) => new URL(each).href);

test('a site is named by its host, and a part of it by its path too', () => {
  assert.equal(nameFor('https://example.com/'), 'example.com');
  assert.equal(nameFor('http://localhost:8080/'), 'localhost_8080');
  assert.match(nameFor('https://example.com/docs/?token=sesame'), /^example\.com-docs-[\da-f]{8}$/);
  assert.equal(
    defaultName({ ...SITE, code: 'images' }, undefined, factsOf(['https://example.com/'])),
    'images-example.com',
  );
  assert.equal(
    nameFor('https://a.example/', 'https://b.example/'),
    nameFor('https://b.example/', 'https://a.example/'),
  );
});

test('a spider is named by its name, else by its file and hosts', () => {
  const spider = { format: 'module', file: 'spiders/shop.ts' };
  assert.equal(defaultName(spider, '书店', factsOf([])), '书店');
  assert.notEqual(defaultName(spider, 'a/b', factsOf([])), defaultName(spider, 'a b', factsOf([])));
  assert.equal(defaultName(spider, undefined, factsOf(['https://example.com/2026/12/25'])), 'shop-example.com');
});

test('any default name is safe, and different starts get different names', () => {
  const property = fc.property(url, url, fc.string({ unit: 'binary', size: 'large' }), (a, b, spiderName) => {
    checkName(nameFor(a));
    checkName(defaultName({ format: 'module', file: 's.js' }, spiderName, factsOf([])));
    if (a.replace(/^https?/, '') !== b.replace(/^https?/, '')) assert.notEqual(nameFor(a), nameFor(b));
  });
  fc.assert(property, { seed: 7 });
});

test('a name that could leave its folder or steer a terminal is refused', () => {
  for (const name of ['', '.', '..', 'a/b', '-x', 'a b', 'a\u001b[2J', 'x'.repeat(101), '书'.repeat(90)]) {
    assert.throws(() => checkName(name), { name: 'UsageError' }, name);
  }
});

test('a crawl may change some start hosts, but not all', () => {
  checkSameSite('shop', ['a.example', 'b.example'], ['www.b.example', 'c.example']);
  assert.throws(() => checkSameSite('shop', ['a.example'], ['c.example']), /--name/);
});

test('the sample of hosts does not depend on the order or the batches', () => {
  const urls = Array.from({ length: 500 }, (_, n) => `https://host${(n * 7919) % 500}.example/`);
  assert.deepEqual(sampleHosts(urls.slice(0, 200), sampleHosts(urls.slice(200))), sampleHosts(urls.toReversed()));
});
