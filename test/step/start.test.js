import assert from 'node:assert/strict';
import test from 'node:test';
import { workbench } from '../support/workbench.js';

const load = workbench();
const starting = (start, options) =>
  load(`export default { start: ${start},\nsteps: { a() {}, b: { match: '*', run() {} } } };`, options);

async function stretchesOf(spider, from = 0) {
  const stretches = [];
  for (let offset = from; offset !== undefined;) {
    const { links, nextOffset, message } = await spider.start(offset);
    assert.ok(links, message);
    stretches.push(links.map(({ url }) => url));
    offset = nextOffset;
  }
  return stretches;
}

test('start may be a URL, a list, a function or a generator', async () => {
  const url = `'http://a.invalid/'`;
  for (const start of [
    url,
    `[new URL(${url})]`,
    `() => [${url}]`,
    `async () => new Set([${url}])`,
    `function* () { yield ${url}; }`,
    `async function* () { yield { url: ${url} }; }`,
  ]) {
    const spider = await starting(start);
    assert.deepEqual(
      [spider.outline.firstStartUrls, (await stretchesOf(spider)).flat()],
      [['http://a.invalid/'], ['http://a.invalid/']],
      start,
    );
  }
});

test('entries go to the first step unless they name one', async () => {
  const spider = await starting(
    `['http://a.invalid/', { url: 'http://a.invalid/', step: 'b', json: { n: 1 } }, ...[1, 2].map(() => ({ url: 'http://a.invalid/', dedupe: false }))]`,
  );
  const { links } = await spider.start();
  assert.deepEqual(
    links.map(({ options }) => [options.step, options.method]),
    [
      ['a', undefined],
      ['b', 'POST'],
      ['a', undefined],
      ['a', undefined],
    ],
  );
  assert.deepEqual(
    (await spider.start(0, { urls: ['http://b.invalid/'] })).links.map(({ url, options }) => [url, options.step]),
    [['http://b.invalid/', 'a']],
  );
});

test('a long start is read once, in stretches, and from any offset', async () => {
  const spider = await starting(
    `function* () { const reading = (globalThis.readings = (globalThis.readings ?? 0) + 1); for (let n = 0; n < 12000; n++) yield 'http://a.invalid/' + reading + '/' + n; }`,
  );
  const stretches = await stretchesOf(spider);
  assert.ok(stretches.length >= 3);
  assert.deepEqual(
    stretches.flat(),
    Array.from({ length: 12_000 }, (_, n) => `http://a.invalid/2/${n}`),
  );
  assert.deepEqual((await stretchesOf(spider, 11_999)).flat(), ['http://a.invalid/3/11999']);
});

test('a slow generator hands over what it has, and a silent one is an error', async () => {
  const spider = await starting(`async function* () { yield 'http://a.invalid/1'; await new Promise(() => {}); }`, {
    settings: { stepTimeout: '900ms' },
  });
  const first = await spider.start();
  assert.deepEqual([first.links.length, first.nextOffset], [1, 1]);
  assert.match((await spider.start(1)).message, /spider\.js:1: start: no URL came .*stepTimeout/);
});

test('a bad start URL is named, with the likely fix', async () => {
  await assert.rejects(
    starting(`['http://a.invalid/',\n'shop.example/x']`),
    /spider\.js:2: start\[1\]: .*Did you mean "https:\/\/shop.example\/x"/,
  );
  await assert.rejects(starting(`['ftp://a.invalid/']`), /not a whole http/);
  await assert.rejects(starting(`[{ url: 'http://a.invalid/', step: 'c' }]`), /step "c" does not exist/);
  await assert.rejects(starting('({ params }) => [`${params.site}/x`]'), /-p site=/);
  await assert.rejects(starting('() => {}'), /start: expected the function to give a list/);
  const late = await starting(
    `function* () { for (let n = 0; n < 10500; n++) yield 'http://a.invalid/' + n; yield 7; }`,
  );
  const outcome = await late.start(10_499);
  assert.deepEqual([outcome.error, outcome.message], ['setup', 'spider.js:1: start[10500]: expected a URL, not 7']);
});
