import assert from 'node:assert/strict';
import test from 'node:test';
import { crawlRig, titlesOf, titlesSpider } from '../support/crawl-rig.js';
import { eventually } from '../support/folder.js';
import { anchors, branching, page, startSite } from '../support/site.js';

test('maxDepth goes by the shortest way to a page, whichever answers first', async (t) => {
  const link = (title, ...hrefs) => page(title, anchors(hrefs));
  const site = await startSite(t, {
    '/': link('root', '/slow', '/a'),
    '/a': link('a', '/b'),
    '/b': link('b', '/c'),
    '/c': link('c', '/d'),
    '/d': link('d', '/e'),
    '/slow': () => eventually('c is read', () => rig.record(`${site.origin}/d`)).then(() => link('slow', '/c')),
  });
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/`), { maxDepth: 3 });
  const { counts } = await rig.run();
  assert.deepEqual(titlesOf(rig.items()), ['a', 'b', 'c', 'd', 'root', 'slow']);
  assert.deepEqual([site.paths().length, counts.skipped], [6, 1]);
  assert.equal((await rig.record(`${site.origin}/e`)).reason, 'depth 4 is past maxDepth=3');
});

test('maxPages stops after exactly that many, and each start has as many again', async (t) => {
  const site = await startSite(t, branching(50));
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/n/0`), { maxPages: 25 });
  const first = await rig.run();
  assert.deepEqual(
    [first.state, first.counts.fetched, site.paths().length, rig.items().length],
    ['stopped', 25, 25, 25],
  );
  assert.match(first.reason, /maxPages=25/);
  const second = await rig.run();
  assert.deepEqual([second.result, second.round, site.paths().length], ['complete', 1, 50]);
});

test('a scope that changes in the middle of a round applies both ways', async (t) => {
  const site = await startSite(t, ({ path }) => (path === '/' ? page('/', anchors(['/a', '/b', '/c'])) : page(path)));
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/`), { maxPages: 1, exclude: '/a' });
  await rig.run();
  rig.settings = { exclude: '/b' };
  const { counts } = await rig.run();
  assert.deepEqual([titlesOf(rig.items()), counts.skipped], [['/', '/a', '/c'], 1]);
});

test('the host that a start URL redirects to is in scope, and other redirects are judged', async (t) => {
  const outside = await startSite(t, {}, { address: '127.0.0.3' });
  const away = { status: 302, headers: { location: `${outside.origin}/` } };
  const moved = await startSite(
    t,
    { '/': page('Moved', anchors(['/in', '/away'])), '/in': page('In'), '/away': away },
    { address: '127.0.0.2' },
  );
  const site = await startSite(t, { '/': { status: 301, headers: { location: `${moved.origin}/` } } });
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/`), { privateHosts: true });
  for (let run = 0; run < 2; run++) assert.equal((await rig.run()).result, 'complete');
  assert.deepEqual([titlesOf(rig.items()), outside.visits], [['In', 'Moved'], []]);
  assert.match((await rig.record(`${moved.origin}/away`)).reason, /redirects to .* is no host of a start URL/);
});

test('two requests that end at one URL give one item, and a key that is given twice is a conflict', async (t) => {
  const site = await startSite(t, {
    '/': page('Home', anchors(['/old', '/new'])),
    '/old': { status: 301, headers: { location: '/new' } },
    '/new': page('New'),
  });
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/`));
  assert.equal((await rig.run()).counts.conflicts, 0);
  assert.deepEqual(rig.changes(1), [`added any ${site.origin}/ #0`, `added any ${site.origin}/new #0`]);
  rig.spider = rig.spider.replace('page.title }', "page.title }, { key: 'one' }");
  assert.equal((await rig.run()).counts.conflicts, 2);
  assert.deepEqual(rig.items(), [{ title: 'Home' }]);
});

test('endless pages with the same text end, in a chain and in a tree', async (t) => {
  let fresh = 0;
  const site = await startSite(t, ({ path }) => {
    const width = Number(path.match(/^\/(\d)\?/)?.[1] ?? 0);
    return page('Calendar', Array.from({ length: width }, () => `<a href="/${width}?n=${++fresh}">later</a>`).join(''));
  });
  for (const [width, most] of [
    [1, 25],
    [3, 2000],
  ]) {
    const { result, counts, findings } = await (await crawlRig(t, titlesSpider(`${site.origin}/${width}?n=0`))).run();
    assert.equal(result, 'complete');
    assert.ok(
      counts.fetched >= 20 && counts.fetched < most && findings.skipped['trap: content'] > 0,
      JSON.stringify(counts),
    );
  }
  const allowed = await crawlRig(t, titlesSpider(`${site.origin}/1?n=0`), { traps: false, maxPages: 60 });
  assert.equal((await allowed.run()).counts.fetched, 60);
});

test('a site that makes a session id for every link ends, with all its pages read', async (t) => {
  let fresh = 1e9;
  const site = await startSite(t, ({ path }) => {
    const n = Number(path.match(/^\/(\d+)/)?.[1]);
    const links = [0, (n + 1) % 30, (n + 29) % 30].map((to) => `<a href="/${to}?PHPSESSID=${++fresh}">go</a>`);
    return page(`Page ${n}`, links.join(''));
  });
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/0`), { maxPages: 500 });
  const crawl = await rig.open();
  for (const round of [1, 2]) {
    await crawl.start();
    assert.equal((await crawl.settled()).result, 'complete');
    assert.equal(new Set(rig.items().map(({ title }) => title)).size, 30, `round ${round}`);
  }
});

test('a listing whose pages look alike is no trap while it leads to new pages', async (t) => {
  const site = await startSite(t, ({ path }) => {
    const n = Number(path.match(/^\/list\/(\d+)/)?.[1]);
    return n ? page('List', `<a href="/item/${n}">see</a><a href="/list/${Math.min(n + 1, 60)}">on</a>`) : page(path);
  });
  const { counts } = await (await crawlRig(t, titlesSpider(`${site.origin}/list/1`), { hostConcurrency: 1 })).run();
  assert.deepEqual([counts.fetched, counts.skipped], [120, 0]);
});

test('pages that look alike but give different items are no trap', async (t) => {
  const site = await startSite(t, ({ path }) => {
    const n = Number(path.slice(1));
    return page('App', `<script>${n}</script>${n < 50 ? `<a href="/${n + 1}">next</a>` : ''}`);
  });
  const spider = `{ start: ['${site.origin}/1'], steps: { any(page) { page.emit({ n: page.css('script').text() }); page.follow(page.css('a')); } } }`;
  assert.equal((await (await crawlRig(t, spider)).run()).counts.items, 50);
});
