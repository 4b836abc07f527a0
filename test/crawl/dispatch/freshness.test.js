import assert from 'node:assert/strict';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { crawlRig } from '../../support/crawl-rig.js';
import { anchors, page, startSite } from '../../support/site.js';
import { storeFront, ware } from '../../support/store-front.js';

const wares = (paths) => paths.filter((path) => path.startsWith('/ware')).length;

test('a comment, a setting or a secret is no change; a param is', async (t) => {
  const shop = await storeFront(t, 5);
  const rig = await crawlRig(t, shop.spider({ step: "refresh: '1d'," }));
  rig.params = { token: 'one', colour: 'red' };
  await rig.run();
  shop.asked();
  rig.spider = rig.spider.replace('steps:', '/* a remark */ settings: { retries: 5 },\n steps:');
  Object.assign(rig, { params: { token: 'two', colour: 'red' }, settings: { timeout: '9s' } });
  assert.equal((await rig.run()).counts.unchanged, 6);
  assert.deepEqual([shop.asked(), rig.items().length], [['/shelf/1'], 5]);
  rig.params = { token: 'two', colour: 'blue' };
  assert.equal((await rig.run()).counts.fetched, 6);
});

test('an edited spider runs on the archive: unasked if the page is fresh, else after a 304', async (t) => {
  const shop = await storeFront(t, 5);
  const rig = await crawlRig(t, shop.spider({ step: "refresh: 'never'," }), { archive: true });
  await rig.run();
  shop.asked();
  rig.spider = shop.spider({ step: "refresh: 'never',", extra: ', more: 1' });
  await rig.run();
  assert.deepEqual(
    shop.site.visits.map(({ path, status }) => [path, status]),
    [['/shelf/1', 304]],
  );
  assert.deepEqual(
    rig.items().map(({ more }) => more),
    [1, 1, 1, 1, 1],
  );
  assert.equal((await rig.run()).counts.unchanged, 6);
});

test('turning the archive on fills it, though nothing has changed', async (t) => {
  const shop = await storeFront(t, 5);
  const rig = await crawlRig(t, shop.spider());
  await rig.run();
  rig.settings = { archive: true };
  await rig.run();
  assert.equal((await rig.table('responses')).length, 6);
});

test('with revisitLinks: false an unchanged page leaves its links alone, and their items stay', async (t) => {
  const shop = await storeFront(t, 8);
  const rig = await crawlRig(t, shop.spider({ shelf: 'revisitLinks: false,' }));
  await rig.run();
  shop.asked();
  await rig.run();
  assert.deepEqual(
    [shop.asked(), rig.changes(2), (await rig.table('ledger')).length],
    [['/shelf/1', '/shelf/2'], [], 8],
  );
});

for (const options of ['', 'revisitLinks: false,']) {
  test(`done gets the same reports from unchanged children ${options}`, async (t) => {
    const site = await startSite(t, ({ path }) => page(path, path === '/' ? anchors(['/b', '/a']) : ''));
    const rig = await crawlRig(
      t,
      `{ start: ['${site.origin}/'], steps: {
        book: { ${options} run: (page) => page.follow(page.css('a'), { step: 'part' }), done: (tree) => tree.emit({ parts: tree.reports }) },
        part: (page) => page.report(page.title) } }`,
    );
    await rig.run();
    await rig.run();
    assert.deepEqual([rig.items(), rig.changes(2)], [[{ parts: ['/b', '/a'] }], []]);
    assert.equal(site.paths().length, options ? 4 : 6);
  });
}

test('a replay covers pages behind the watermark, asks no server, and removes nothing by mistake', async (t) => {
  const shop = await storeFront(t, 30);
  const rig = await crawlRig(t, shop.spider({ next: 'dated' }), { archive: true });
  await rig.run();
  shop.wares.unshift(...[37, 36, 35, 34, 33, 32, 31].map(ware));
  await rig.run();
  shop.asked();
  rig.spider = shop.spider({ next: 'dated', extra: ', more: 1' });
  const previewed = (await rig.preview()).map(({ change, key }) => `${change} ${key}`).sort();
  assert.deepEqual(previewed, shop.wares.map(({ id }) => `changed ${id}`).sort());
  assert.ok((await rig.table('ledger')).every(({ json }) => !json.includes('more')));
  const crawl = await rig.open();
  await crawl.replay();
  await crawl.settled();
  assert.deepEqual([rig.changes(3), shop.asked()], [previewed, []]);
  await rig.run();
  assert.deepEqual(rig.changes(4), []);
});

test('the page behind a failed step is kept with the archive off, and a replay fixes it', async (t) => {
  const shop = await storeFront(t, 3);
  const rig = await crawlRig(t, shop.spider({ extra: ", ...(page.title === 'w2' && page.no.such)" }));
  assert.equal((await rig.run()).counts.failed, 1);
  assert.equal(wares(shop.asked()), 3);
  rig.spider = shop.spider();
  assert.deepEqual(
    (await rig.preview()).map(({ change, key }) => [change, key]),
    [['added', 'w2']],
  );
  assert.deepEqual(shop.asked(), []);
});

const YEAR = 365 * 86_400_000;
const onePage = (origin, step = '', request = '') => `{ start: [{ url: '${origin}/', ${request} }],
  steps: { a: { ${step} run: (page) => page.emit({ title: page.title }) } } }`;

/** Gives every variant the same tag, as many servers do. */
const varying =
  (vary, name, more) =>
  ({ headers }) => ({
    status: headers['if-none-match'] ? 304 : 200,
    headers: { vary, etag: '"1"', ...more?.() },
    body: page(headers[name] ?? 'none'),
  });

test('a request whose data has changed is asked for, though the archive has a fresh copy', async (t) => {
  let stamp = 1;
  const site = await startSite(t, { '/': () => page(stamp), '/post': () => page(`Post ${stamp}`) });
  const spider = `{ start: ['${site.origin}/'], steps: {
    list: (page) => page.follow('/post', { step: 'post', data: { stamp: page.title } }),
    post: { refresh: 'never', run: (page) => page.emit({ title: page.title }) } } }`;
  const rig = await crawlRig(t, spider, { archive: true });
  await rig.run();
  stamp = 2;
  await rig.run();
  assert.deepEqual(rig.items(), [{ title: 'Post 2' }]);
});

test('neither validators nor freshness outlast a change of a header that Vary names', async (t) => {
  const cases = [
    [
      'Accept-Encoding, Accept-Language',
      'accept-language',
      { settings: { headers: { 'accept-language': 'de' } } },
      'de',
    ],
    ['User-Agent', 'user-agent', { settings: { userAgent: 'other' } }, 'other'],
    ['X-Shop', 'x-shop', { request: "headers: { 'X-Shop': '7' }" }, '7'],
    ['Cookie', 'cookie', { request: "cookies: { money: 'EUR' }" }, 'money=EUR'],
    ['*', 'x-shop', { settings: { headers: { 'x-shop': '8' } } }, '8'],
  ];
  for (const [vary, name, { settings, request }, title] of cases) {
    const site = await startSite(t, { '/': varying(vary, name) });
    const rig = await crawlRig(t, onePage(site.origin, "refresh: 'never',"), { archive: true });
    await rig.run();
    await rig.run();
    rig.spider = onePage(site.origin, "refresh: 'never',", request);
    rig.settings = { archive: true, ...settings };
    await rig.run();
    await rig.run();
    assert.deepEqual([rig.items(), site.paths().length], [[{ title }], 2], vary);
  }
});

test("validators are used while the named headers stay, the jar's cookies among them", async (t) => {
  for (const [vary, statuses] of [
    ['Accept-Language', [200, 304, 304]],
    ['Cookie', [200, 200, 304]],
    ['*', [200, 200, 200]],
  ]) {
    const site = await startSite(t, { '/': varying(vary, 'none', () => ({ 'set-cookie': 'a=1' })) });
    const rig = await crawlRig(t, onePage(site.origin), { robots: false });
    for (let round = 0; round < 3; round++) await rig.run();
    assert.deepEqual(
      site.visits.map(({ status }) => status),
      statuses,
      vary,
    );
  }
});

test('a clock that was a year ahead keeps no page or robots.txt fresh, and no host resting', async (t) => {
  const site = await startSite(t, { '/': page('Home') });
  const rig = await crawlRig(t, onePage(site.origin, "refresh: '1d',"), { delay: '1ms' });
  rig.wiring.now = () => Date.now() + YEAR;
  await rig.run();
  rig.wiring.now = undefined;
  await rig.run();
  await rig.run();
  assert.deepEqual(
    site.visits.map(({ path }) => path),
    ['/robots.txt', '/', '/robots.txt', '/'],
  );
});

test('a retry and a Retry-After from a clock that was a year ahead are over', async (t) => {
  const busy = [{ status: 503, headers: { 'retry-after': '3600' } }];
  const site = await startSite(t, { '/': () => busy.pop() ?? page('Home') });
  const rig = await crawlRig(t, onePage(site.origin), { retryPause: '1h' });
  rig.wiring.now = () => Date.now() + YEAR;
  await (await rig.open()).start();
  while ((await rig.table('holds')).length === 0) await sleep(10);
  rig.wiring.now = undefined;
  assert.equal((await rig.run()).result, 'complete');
  assert.deepEqual(rig.items(), [{ title: 'Home' }]);
});
