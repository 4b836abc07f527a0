import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import test from 'node:test';
import { crawlRig, titlesOf, titlesSpider } from '../../support/crawl-rig.js';
import { eventually } from '../../support/folder.js';
import { anchors, branching, page, startSite, unusedPort } from '../../support/site.js';

const numbered = (count) => Array.from({ length: count }, (_, n) => `/p${n}`);
const rests = (visits) => visits.slice(1).map((visit, i) => visit.began - visits[i].ended);

/** A port in front of `site` that can be closed and opened again. */
async function frontDoor(t, site, address) {
  const sockets = new Set();
  const server = net.createServer((client) => {
    const inner = net.connect(new URL(site.origin).port, '127.0.0.1');
    for (const socket of [client, inner]) sockets.add(socket.on('error', () => undefined));
    client.pipe(inner).pipe(client);
  });
  await once(server.listen(0, address), 'listening');
  const { port } = server.address();
  const shut = () => (server.close(), sockets.forEach((socket) => socket.destroy()));
  t.after(shut);
  return { origin: `http://${address}:${port}`, shut, reopen: () => once(server.listen(port, address), 'listening') };
}

test('a host that refuses connections fails all its requests after a few tries', async (t) => {
  const origin = `http://127.0.0.1:${await unusedPort()}`;
  const rig = await crawlRig(t, titlesSpider(...numbered(300).map((path) => origin + path)));
  const { result, counts, findings } = await rig.run();
  assert.deepEqual([result, counts.failed], ['partial', 300]);
  assert.match(Object.keys(findings.failures).join(), /refused.*given up after 3 tries/i);
});

test('a host that stops answering costs a few time-outs, not one for each URL', async (t) => {
  const site = await startSite(t, ({ path }) =>
    path === '/' ? page('Home', anchors(numbered(200))) : path === '/robots.txt' ? undefined : new Promise(() => {}),
  );
  const spider = `{ start: ['${site.origin}/'], steps: { any: (page) => page.follow(page.css('a'), { timeout: '40ms' }) } }`;
  const { counts } = await (await crawlRig(t, spider)).run();
  assert.deepEqual([counts.fetched, counts.failed], [1, 200]);
  assert.ok(site.paths().length < 60, `${site.paths().length} requests`);
});

test('while every host is out of reach the crawl waits, and then loses nothing', async (t) => {
  const site = await startSite(t, branching(60), { latency: 5 });
  const doors = await Promise.all([1, 2, 3].map((n) => frontDoor(t, site, `127.0.0.${n}`)));
  const settings = { hostConcurrency: 1, retries: 1, retryPause: '30ms' };
  const rig = await crawlRig(t, titlesSpider(...doors.map(({ origin }) => `${origin}/n/0`)), settings);
  const crawl = await rig.open();
  await crawl.start();
  await eventually('pages come', () => crawl.status().counts.fetched > 20);
  for (const door of doors) door.shut();
  await eventually('it notices', () => /network seems to be down/.test(crawl.status().reason));
  assert.equal(crawl.status().counts.failed, 0);
  await Promise.all(doors.map((door) => door.reopen()));
  const { result, counts } = await crawl.settled();
  assert.deepEqual([result, counts.items], ['complete', 180]);
});

test('a host that dies while another still answers is given up', async (t) => {
  const site = await startSite(t, branching(200), { latency: 5 });
  const small = await startSite(t, branching(1), { address: '127.0.0.2' });
  const door = await frontDoor(t, site, '127.0.0.1');
  const crawl = await (
    await crawlRig(t, titlesSpider(`${door.origin}/n/0`, `${small.origin}/n/0`), { hostConcurrency: 1 })
  ).open();
  await crawl.start();
  await eventually('the small site is done', () => small.paths().length === 1 && crawl.status().counts.fetched > 10);
  door.shut();
  assert.equal((await crawl.settled()).result, 'partial');
  assert.equal(small.visits.length, 3, 'it was asked once whether the network is up');
});

test('Retry-After holds the whole host, over a restart too', async (t) => {
  let refusedAt;
  const site = await startSite(t, {
    '/': page('Home', anchors(['/busy', '/other'])),
    '/busy': () =>
      refusedAt ? page('Busy') : ((refusedAt = performance.now()), { status: 429, headers: { 'retry-after': '1' } }),
    '/other': page('Other'),
  });
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/`), { hostConcurrency: 1 });
  await (await rig.open()).start();
  await eventually('it is refused', () => refusedAt);
  await rig.run();
  assert.deepEqual(titlesOf(rig.items()), ['Busy', 'Home', 'Other']);
  for (const { began } of site.visits.slice(3))
    assert.ok(began - refusedAt >= 990, `asked again after ${began - refusedAt} ms`);
});

test('the delay holds through redirects, retries and a restart', async (t) => {
  let tries = 0;
  const site = await startSite(t, {
    '/': page('Home', anchors(['/old', '/flaky', '/last'])),
    '/old': { status: 301, headers: { location: '/new' } },
    '/new': page('New'),
    '/flaky': () => (tries++ ? page('Flaky') : { status: 500 }),
    '/last': page('Last'),
  });
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/`), { delay: '80ms' });
  await (await rig.open()).start();
  await eventually('it is under way', () => site.visits.length >= 3);
  await rig.run();
  assert.equal(site.visits.length, 7);
  assert.ok(Math.min(...rests(site.visits)) >= 79, rests(site.visits).join());
});

test('robots.txt is kept over restarts, and its rule is quoted', async (t) => {
  const site = await startSite(t, {
    '/robots.txt': { body: 'User-agent: *\nDisallow: /closed' },
    '/': page('Home', anchors(['/closed'])),
  });
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/`));
  await rig.run();
  const { result, counts } = await rig.run();
  assert.deepEqual([result, counts.skipped], ['complete', 1]);
  assert.deepEqual(
    site.visits.map(({ path }) => path),
    ['/robots.txt', '/', '/'],
  );
  assert.equal((await rig.record(`${site.origin}/closed`)).reason, 'robots.txt line 2: Disallow: /closed');
});

test('a robots.txt that is a day old is fetched again, and holds if that fails', async (t) => {
  const routes = { '/robots.txt': { status: 503 }, '/': page('Home', anchors(['/closed'])) };
  const site = await startSite(t, routes);
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/`));
  assert.match(Object.keys((await rig.run()).findings.failures)[0], /robots\.txt is unreachable: status 503/);
  assert.deepEqual(site.paths(), []);
  const old = { fetchedAt: Date.now() - 25 * 3_600_000, text: 'User-agent: *\nDisallow: /closed' };
  await rig.store.batch([{ key: rig.keys.robots.key(site.origin), value: JSON.stringify(old) }]);
  assert.equal((await rig.run()).result, 'complete');
  assert.deepEqual([site.paths(), site.visits.length], [['/'], 7]);
});

test('a POST is sent again only if its request says so', async (t) => {
  const site = await startSite(t, ({ path }) => (path === '/robots.txt' ? undefined : { status: 500 }));
  const start = [
    { url: `${site.origin}/once`, body: 'x' },
    { url: `${site.origin}/twice`, body: 'x', retries: 1 },
  ];
  const rig = await crawlRig(t, titlesSpider(...start));
  await rig.run();
  assert.deepEqual(site.paths().sort(), ['/once', '/twice', '/twice']);
  assert.deepEqual((await rig.table('failures')).map(({ attempts }) => attempts).sort(), [1, 2]);
});

test('credentials stay at their origin through redirects', async (t) => {
  const other = await startSite(t, { '/there': page('There') }, { address: '127.0.0.2' });
  const site = await startSite(t, {
    '/': { status: 302, headers: { location: '/on' } },
    '/on': { status: 307, headers: { location: `${other.origin}/there` } },
  });
  const start = { url: `${site.origin}/`, headers: { authorization: 'Bearer own' }, cookies: { a: '1' } };
  await (await crawlRig(t, titlesSpider(start), { privateHosts: true, basicAuth: 'user:secret' })).run();
  const sent = ({ headers }) => [headers.authorization, headers.cookie];
  assert.deepEqual(sent(site.visits.at(-1)), ['Bearer own', 'a=1']);
  assert.deepEqual(other.visits.map(sent), [
    [undefined, undefined],
    [undefined, undefined],
  ]);
});

test('a short Retry-After does not replace a long one in the store', async (t) => {
  const site = await startSite(t, async ({ path }) => {
    await new Promise((resolve) => setTimeout(resolve, path === '/long' ? 100 : 300));
    return { status: 429, headers: { 'retry-after': path === '/long' ? '600' : '1' } };
  });
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/long`, `${site.origin}/short`), {
    robots: false,
    retries: 0,
  });
  await rig.run();
  const [until] = await rig.table('holds');
  assert.ok(until - Date.now() > 500_000 && until - Date.now() <= 600_001, `it is held for ${until - Date.now()} ms`);
});
