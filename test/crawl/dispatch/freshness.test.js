import assert from 'node:assert/strict';
import test from 'node:test';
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
