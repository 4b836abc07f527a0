import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import test from 'node:test';
import { crawlRig, titlesSpider } from '../../support/crawl-rig.js';
import { eventually } from '../../support/folder.js';
import { startTinyproxy } from '../../support/network-servers.js';
import { needs } from '../../support/programs.js';
import { anchors, branching, page, startSite, unusedPort } from '../../support/site.js';

const numbered = (count, prefix) => Array.from({ length: count }, (_, n) => `${prefix}${n}`);
const GENTLE = { hostConcurrency: 2, retryPause: '2ms', robots: false };

test('names on one address share its limit, from the first request', async (t) => {
  const site = await startSite(t, { '/': page('Home') }, { latency: 20 });
  const urls = numbered(20, 'blog').map((name) => `${site.origin.replace('127.0.0.1', `${name}.localhost`)}/`);
  const { counts } = await (await crawlRig(t, titlesSpider(...urls), { addressConcurrency: 3 })).run();
  assert.equal(counts.fetched, 20);
  assert.ok(site.peak > 1 && site.peak <= 3, `${site.peak} open at once`);
});

for (const status of [403, 500]) {
  test(`a host that turns to answering ${status} is given up, and keeps its rows`, async (t) => {
    let refusing = false;
    const home = page('Home', anchors(numbered(150, '/p')));
    const site = await startSite(t, ({ path }) => {
      if (refusing && site.visits.length > 1) return { status };
      return path === '/' ? home : page(path);
    });
    const rig = await crawlRig(t, titlesSpider(`${site.origin}/`), { ...GENTLE, alarm: false });
    await rig.run();
    [refusing, site.visits.length] = [true, 0];
    const { counts, findings } = await rig.run();
    assert.deepEqual([counts.failed, rig.changes(2)], [150, []]);
    assert.match(Object.keys(findings.failures).join(), /refused every page/);
    assert.ok(site.visits.length < 60, `${site.visits.length} requests`);
  });
}

test("a members' area costs none of the pages behind it in the queue", async (t) => {
  const home = page('Home', anchors([...numbered(40, '/members/'), ...numbered(5, '/members/open')]));
  const site = await startSite(t, ({ path }) => (/^\/members\/\d/.test(path) ? { status: 403 } : home));
  const { counts } = await (await crawlRig(t, titlesSpider(`${site.origin}/`), GENTLE)).run();
  assert.deepEqual([counts.fetched, counts.failed], [6, 40]);
});

test('a crawl with many retries goes on as long as they allow before it gives a host up', async (t) => {
  const site = await startSite(t, ({ path }) => (site.visits.length <= 40 ? { status: 500 } : page(path)));
  const spider = titlesSpider(...numbered(20, `${site.origin}/p`));
  const { counts } = await (await crawlRig(t, spider, { ...GENTLE, retries: 50, retryPause: 0 })).run();
  assert.deepEqual([counts.fetched, counts.failed], [20, 0]);
});

test('a page that acts is not asked for again to test a refusing host', async (t) => {
  const site = await startSite(t, ({ path }) =>
    path === '/cart/add/1' ? page('Cart', anchors(numbered(12, '/p'))) : { status: 403 },
  );
  await (await crawlRig(t, titlesSpider(`${site.origin}/cart/add/1`), { ...GENTLE, basicAuth: 'a:b' })).run();
  assert.equal(site.paths().filter((path) => path === '/cart/add/1').length, 1);
});

/** It hangs up on every client until it is mended, and then passes them on to `port`. */
async function brokenProxy(t, port) {
  const proxy = { clients: 0, mended: false };
  const server = net.createServer((client) => {
    proxy.clients++;
    if (!proxy.mended) return client.destroy();
    const inner = net.connect(port, '127.0.0.1').on('error', () => client.destroy());
    client
      .on('error', () => inner.destroy())
      .pipe(inner)
      .pipe(client);
    t.after(() => client.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return Object.assign(proxy, { url: `http://ann:sesame@127.0.0.1:${server.address().port}` });
}

test('proxies', { skip: needs('tinyproxy') }, async (t) => {
  const port = await startTinyproxy(t, 'ann', 'sesame');
  const working = `http://ann:sesame@127.0.0.1:${port}`;
  const site = await startSite(t, branching(40));
  const spider = titlesSpider(`${site.origin}/n/0`);

  await t.test('those that fail are rested, and cost no page', async (t) => {
    const broken = await brokenProxy(t);
    const proxy = [broken.url, `http://127.0.0.1:${await unusedPort()}`, working];
    const { counts } = await (await crawlRig(t, spider, { proxy, retries: 0, retryPause: '1s' })).run();
    assert.deepEqual([counts.fetched, counts.failed], [40, 0]);
    assert.ok(broken.clients > 0 && broken.clients < 15, `${broken.clients} connections`);
  });

  await t.test('the crawl waits for its only one, and says so', async (t) => {
    const broken = await brokenProxy(t, port);
    const crawl = await (await crawlRig(t, spider, { proxy: broken.url, retries: 0, retryPause: '200ms' })).open();
    await crawl.start();
    await eventually('the proxy rests', () => crawl.status().network?.proxiesDown === 1);
    assert.match(crawl.status().reason, /No proxy works/);
    broken.mended = true;
    const { counts } = await crawl.settled();
    assert.deepEqual([counts.fetched, counts.failed], [40, 0]);
  });

  await t.test('with none that ever works, requests fail and never go direct', async (t) => {
    site.visits.length = 0;
    const { counts, findings } = await (await crawlRig(t, spider, { proxy: (await brokenProxy(t)).url })).run();
    assert.deepEqual([counts.failed, site.visits], [1, []]);
    assert.match(Object.keys(findings.failures).join(), /^no proxy works(?!.*sesame)/);
  });

  await t.test("a site that hangs up is not the proxy's fault", async (t) => {
    const rude = await brokenProxy(t);
    const both = titlesSpider(`http://${new URL(rude.url).host}/`, `${site.origin}/n/0`);
    const { counts, findings } = await (await crawlRig(t, both, { proxy: working })).run();
    assert.deepEqual([counts.fetched, counts.failed], [40, 1]);
    assert.doesNotMatch(Object.keys(findings.failures).join(), /no proxy works/);
  });
});
