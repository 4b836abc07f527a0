// What the crawl decides to put in a page store. That is the same for every database, so one will do.
import assert from 'node:assert/strict';
import test from 'node:test';
import { crawl } from '#src/library/crawl.js';
import { parsePagesUrl } from '#src/sinks/pages/address.js';
import { logged } from '../../support/service.js';
import { startApi } from '../../support/api.js';
import { eventually, IMPOLITE, scratchFolder } from '../../support/folder.js';
import { startPostgres } from '../../support/postgres.js';
import { needs } from '../../support/programs.js';
import { anchors, branching, page, startSite } from '../../support/site.js';
import { startCluster } from '../../cluster/rig.js';
import { assertMirrors, replaceRoutes, routesOf, sqlPages, storedSite } from './contract.js';

const range = (size) => Array.from({ length: size }, (_, n) => n);

test('a wrong URL is refused with its cause', () => {
  for (const [url, cause] of [
    ['pages.csv', /is a database/],
    ['postgres://db/x', /names no table/],
    ['mysql://db/x?table=t&html=yes', /html=true or html=false/],
    ['postgres://db/x?table=t&kind=post', /takes no kind=/],
    [`postgres://db/x?table=${'t'.repeat(58)}`, /at most 57/],
    ['hbase://db:8080', /names no table/],
    ['hbase://db?table=a/b', /bad table name/],
    ['hbase://db?table=t&htlm=true', /no option "htlm"/],
    ['hbase://ann:12/3@db?table=t', /no valid URL/],
  ])
    assert.throws(() => parsePagesUrl(url), cause, url);
  for (const query of ['html=true&table=t', 'table=t&html=true'])
    assert.equal(parsePagesUrl(`mysql://db/x?${query}`).url, 'mysql://db/x');
});

test('a second --pages is refused, and no password is shown', async (t) => {
  const stores = ['a', 'b'].flatMap((table) => ['--pages', `postgres://ann:s3cret@127.0.0.1/x?table=${table}`]);
  const { stderr } = await scratchFolder(t)
    .crawld(['run', 'shop.yaml', ...stores])
    .expect(2);
  assert.equal(stderr, 'crawld: --pages is given twice, and a crawl has one page store.\n');
});

test('the rows of a page store', { skip: needs('postgresql'), concurrency: true }, async (suite) => {
  const db = sqlPages(await startPostgres(suite));
  const checks = [];
  const check = (name, run) => checks.push(suite.test(name, run));

  check('a held round deletes nothing and changes no page in doubt, until it is accepted', async (t) => {
    const paths = range(30).map((n) => `/${n}`);
    const graph = { '/': paths, ...Object.fromEntries(paths.map((path) => [path, ['/']])) };
    const routes = routesOf(graph);
    const stored = await storedSite(t, db, routes, { settings: { alarm: true } });
    await stored.rig.run();
    const shrunk = { ...graph, '/': paths.slice(0, 10) };
    replaceRoutes(routes, shrunk);
    assert.equal((await stored.rig.run()).state, 'held');
    await assertMirrors(stored, graph);

    // The site recovers, and breaks again.
    replaceRoutes(routes, graph);
    assert.equal((await stored.rig.run()).state, 'idle');
    await assertMirrors(stored, graph);
    replaceRoutes(routes, shrunk);
    assert.equal((await stored.rig.run()).state, 'held');
    const held = await stored.rig.open();
    await held.accept();
    await held.settled();
    await assertMirrors(stored, shrunk);
    assert.deepEqual([(await stored.rig.table('pageLinks')).length, await stored.rig.table('withheldPages')], [11, []]);
  });

  check('pages of a redesign wait with their items, also past a round that is given up', async (t) => {
    const paths = range(30).map((n) => `/${n}`);
    const routes = { '/': page('Shop', anchors(paths)) };
    const restyle = (name) =>
      paths.forEach(
        (path, n) => (routes[path] = page(`${name} ${path}`, `<b class="${name}">${n}</b>${anchors(paths)}`)),
      );
    const spider = (origin) => `{ start: ['${origin}/'], steps: {
      list(page) { page.follow(page.links(), { step: 'product' }); },
      product(page) { page.emit({ price: page.css('.old').text() ?? null }); } } }`;
    const stored = await storedSite(t, db, routes, { spider, settings: { alarm: true } });
    const styles = async () => new Set(Object.values(await stored.titles()).map((title) => title.split(' ')[0]));
    restyle('old');
    await stored.rig.run();
    restyle('new');
    assert.equal((await stored.rig.run()).state, 'held');
    await (await stored.rig.open()).cancel();
    assert.deepEqual(await styles(), new Set(['Shop', 'old']));
    stored.rig.settings.alarm = false;
    await stored.rig.run();
    assert.deepEqual(await styles(), new Set(['Shop', 'new']));
  });

  check('a store that joins a crawl gets pages that are fresh, and shows no change in the feed', async (t) => {
    const graph = { '/': ['/a', '/b'], '/a': ['/b'], '/b': ['/c'], '/c': [] };
    const routes = routesOf(graph);
    const stored = await storedSite(t, db, routes, { settings: { refresh: 'never' } });
    const { pages, rig } = stored;
    stored.pages = undefined;
    await rig.run();
    assert.deepEqual(await rig.table('pageRows'), []);

    stored.pages = pages;
    routes['/b'] = { status: 500 };
    assert.match(Object.keys((await rig.run()).findings.notes).join(), /last read without it/);
    assert.deepEqual(await stored.titles(), { '/': '/2', '/a': '/a1', '/b': null, '/c': null });
    assert.deepEqual(await stored.links(), ['/ /a', '/ /b', '/a /b', '/b /c']);
    replaceRoutes(routes, graph);
    await rig.run();
    await assertMirrors(stored, graph);
    assert.deepEqual([...rig.changes(2), ...rig.changes(3)], []);

    const later = { '/': ['/a'], '/a': [] };
    replaceRoutes(routes, later);
    stored.pages = undefined;
    await rig.run();
    assert.deepEqual([await rig.table('pageRows'), await rig.table('pageLinks')], [[], []]);
    stored.pages = pages;
    await db.query(`
      INSERT INTO ${stored.table}_pages (url, final_url, status, type, depth, step, fetched_at, items, digest, url_hash)
      VALUES ('mine', 'mine', 200, '', 0, '', now(), 0, '', decode(md5('mine'), 'hex'))`);
    await rig.run();
    assert.equal((await db.query(`DELETE FROM ${stored.table}_pages WHERE url = 'mine' RETURNING url`)).length, 1);
    await assertMirrors(stored, later);
  });

  check('POSTs to one address are pages of their own, and rewritten links lead to their pages', async (t) => {
    const json = (value) => ({ headers: { 'content-type': 'application/json' }, body: JSON.stringify(value) });
    const routes = {
      '/': page('Home', anchors(['/a?view=print'])),
      '/a': page('A'),
      '/api': ({ body }) => json([`/${body}`]),
    };
    const spider = (origin) => `{ start: ['${origin}/'], rewriteUrl: (url) => url.replace('?view=print', ''), steps: {
      home(page) {
        page.follow(page.links(), { step: 'leaf' });
        for (const body of ['x', 'y']) page.follow('/api', { step: 'api', method: 'POST', body, label: body });
      },
      api(page) { page.follow(page.json(), { step: 'leaf' }); },
      leaf() {} } }`;
    const stored = await storedSite(t, db, routes, { spider });
    await stored.rig.run();
    const [a, x, y, ...others] = await stored.linkRows();
    assert.deepEqual([a[2], x[4], y[4]], ['/a', 'x', 'y']);
    assert.deepEqual(Object.keys(await stored.rows()).sort(), ['/', '/a', x[2], y[2]].sort());
    assert.deepEqual(
      new Map(others.map(([from, , to]) => [from, to])),
      new Map([
        [x[2], '/x'],
        [y[2], '/y'],
      ]),
    );
  });

  check('a secret that has been replaced stays masked', async (t) => {
    const routes = { '/': page('Home', anchors(['/a?key=first-key'])), '/a?key=first-key': page('A') };
    const stored = await storedSite(t, db, routes);
    stored.rig.params = { token: 'first-key' };
    await stored.rig.run();
    stored.rig.params = { token: 'second-key' };
    routes['/'] = { status: 500 };
    await stored.rig.run();
    assert.deepEqual(await stored.titles(), { '/': 'Home', '/a?key=***': 'A' });
  });

  check('a page may have 100,000 links', async (t) => {
    const routes = { '/': page('Index', `<a href="/" class="go"></a>${anchors(range(100_000).map((n) => `/${n}`))}`) };
    const stored = await storedSite(t, db, routes);
    await stored.rig.run();
    const sql = `SELECT count(DISTINCT to_url)::int AS targets, max(position) AS last FROM ${stored.table}_links`;
    assert.deepEqual(await db.query(sql), [{ targets: 100_001, last: 100_000 }]);
  });

  check('crawl() takes one', async (t) => {
    const site = await startSite(t, branching(5));
    const options = { pages: `${db.url}?table=library`, settings: { delay: '0' } };
    for await (const item of crawl(`${site.origin}/n/0`, options)) assert.match(item.title, /^Node/);
    assert.deepEqual([(await db.pages('library')).length, (await db.links('library')).length], [5, 4]);
  });

  check('an admin can add one to a crawl and take it away, and an operator can not', async (t) => {
    const site = await startSite(t, branching(5));
    const api = await startApi(t);
    const pages = `${db.url.replace('crawld@', 'crawld:s3cret@')}?table=served&html=true`;
    const operator = await api.addUser('olga', 'operator');
    assert.match((await operator.send('add', { urls: [site.origin], pages })).message, /Only an admin/);
    await api.folder.ask('add', `${site.origin}/n/0`, '--name', 'tree', ...IMPOLITE);
    for (const command of [['wait'], ['update', 'tree', '--pages', pages], ['start'], ['wait']])
      await api.folder.ask(...command);
    assert.equal((await db.pages('served')).filter(({ html }) => html.includes('Node')).length, 5);
    assert.equal((await api.admin.call('definition', { crawl: 'tree' })).pages, `${db.url}?table=served&html=true`);
    assert.doesNotMatch(JSON.stringify([await api.folder.ask('audit'), await api.folder.ask('status')]), /s3cret/);
    await api.folder.ask('update', 'tree', '--no-pages');
    assert.deepEqual((await api.admin.call('crawlStatus', { crawl: 'tree' })).sinks, []);
  });

  check('the config file names one', async (t) => {
    const site = await startSite(t, branching(5));
    const folder = scratchFolder(t);
    folder.write(
      'crawld.yaml',
      `crawls:\n  tree: { start: '${site.origin}/n/0', pages: { env: PAGES }, settings: { delay: 0 } }`,
    );
    await logged(
      folder.crawld(['serve', '--config', 'crawld.yaml'], { PAGES: `${db.url}?table=declared` }),
      /round ended/i,
    );
    assert.equal((await db.pages('declared')).length, 5);
  });

  await Promise.all(checks);
});

test('in a cluster, the next leader goes on with the page store', { skip: needs('postgresql') }, async (t) => {
  const cluster = await startCluster(t, { lease: '2s' });
  const site = await startSite(t, branching(60), { latency: 100 });
  const first = await cluster.coordinator('first');
  await cluster.worker();
  const { ask } = cluster;
  await ask('first', 'add', `${site.origin}/n/0`, '--pages', `${cluster.db.url}?table=site`, ...IMPOLITE);
  await eventually('the crawl is under way', () => site.visits.length > 20);
  await first.kill();
  await cluster.coordinator('second');
  await eventually(
    'the round has ended',
    async () => (await ask('second', 'status').catch(() => []))[0]?.crawls[0]?.result,
  );
  const db = sqlPages(cluster.db);
  assert.deepEqual([(await db.pages('site')).length, (await db.links('site')).length], [60, 59]);
  assert.equal((await ask('second', 'links', '--all')).length, 59);
});
