import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import zlib from 'node:zlib';
import { parse } from 'csv-parse/sync';
import { startApi } from '../support/api.js';
import { parseLines } from '../support/folder.js';
import { anchors, page, startSite } from '../support/site.js';

const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');
const code = (body) => ({ file: 'spider.js', text: `export default ${body};` });

test('reading a crawl', async (t) => {
  const { folder, admin } = await startApi(t);

  await t.test('why explains each kind of URL, however it is typed', async (t) => {
    const site = await startSite(t, {
      '/robots.txt': { headers: { 'content-type': 'text/plain' }, body: 'User-agent: *\nDisallow: /secret' },
      '/': page('Home', anchors(['/one', '/secret', '/cart', '/dead', '/broken', '/old', '/thé'])),
      '/one': page('One', anchors(['/two'])),
      '/two': page('Two', anchors(['/three'])),
      '/old': { status: 301, headers: { location: '/new' } },
      '/broken': { status: 500 },
      ...Object.fromEntries(['/new', '/th%C3%A9', '/search'].map((path) => [path, page(path)])),
    });
    const spider = code(`{ start: ['${site.origin}/'], steps: { page: { refresh: '15d', run(page) {
      page.follow(page.css('a'), { label: 'menu' });
      if (page.depth === 0) page.follow('/search', { method: 'POST', body: 'q=needle' });
    } } } }`);
    const crawl = 'why';
    const { nextRunAt } = await admin.crawl({
      name: crawl,
      spider,
      schedule: '1d',
      settings: { maxDepth: 2, exclude: '/cart*' },
    });
    const why = (url) => admin.call('why', { crawl, url });
    const expected = {
      '/two': ['fetched', /200/], '/secret': ['robots', /Disallow: \/secret/], '/cart': ['scope', /exclude=\/cart\*/],
      '/dead': ['gone', /404/], '/broken': ['failed', /500/], '/three': ['depth', /maxDepth=2/],
      '/new': ['fetched', /redirect from .*\/old/], '/search': ['fetched', /POST/], '/thé#top': ['fetched', /200/],
      '/orphan': ['unseen', /robots.txt allows it/], '/secret/x': ['unseen', /Disallow: \/secret/],
      '/cart/x': ['unseen', /exclude=/], '/two/': ['unseen', /does know .*\/two$/],
    }; // prettier-ignore
    for (const [path, [verdict, reason]] of Object.entries(expected)) {
      for (const typed of [site.origin + path, site.origin.slice(7) + path, path]) {
        const answer = await why(typed);
        assert.equal(answer.verdict, verdict, typed);
        assert.match(answer.reason, reason);
        assert.doesNotMatch(JSON.stringify(answer), /needle/);
      }
    }
    assert.deepEqual([(await why('/broken')).dueAt, typeof nextRunAt], [nextRunAt, 'string']);
    const two = await why('/two');
    assert.deepEqual([two.via, two.anchor, two.label], [[`${site.origin}/`, `${site.origin}/one`], 'to /two', 'menu']);
    assert.equal(Math.round((Date.parse(two.dueAt) - Date.now()) / 86_400_000), 15);
    assert.deepEqual(
      (await why('/broken')).attempts.map(({ result }) => result),
      Array(3).fill('status 500'),
    );
    assert.match((await why('https://elsewhere.example/')).reason, /no host of a start URL/);
    assert.equal((await admin.send('why', { crawl, url: 'not a url' })).status, 400);

    const [root, ...others] = await admin.call('pages', { crawl, roots: true });
    assert.deepEqual([root.url, others], [`${site.origin}/`, []]);
    const children = await admin.call('children', { crawl, id: root.id, offset: 1, limit: 2 });
    assert.deepEqual(
      children.map(({ anchor, verdict }) => [anchor, verdict]),
      [
        ['to /secret', 'robots'],
        ['to /cart', 'scope'],
      ],
    );
    assert.deepEqual((await admin.call('pages', { crawl, verdict: 'fetched', match: '/t*' })).length, 2);
    assert.deepEqual(await admin.call('causes', { crawl }), [
      { cause: 'status 500', count: 1, urls: [`${site.origin}/broken`] },
    ]);
  });

  await t.test('items, changes, stored pages and the archive, over two rounds', async (t) => {
    const goods = Array.from({ length: 600 }, (_, n) => ({ sku: `s${n}`, name: `Pot ${n}` }));
    goods[599] = { sku: 's599', name: '=Théière', late: true };
    const site = await startSite(t, {
      '/': () => ({ headers: { 'content-type': 'application/json' }, body: JSON.stringify(goods) }),
    });
    const spider = code(
      `{ start: ['${site.origin}/'], steps: { list(page) { for (const good of page.json()) page.emit(good, { key: good.sku }); } } }`,
    );
    const crawl = 'goods';
    const { endedAt: between } = await admin.crawl({ name: crawl, spider, settings: { archive: true } });
    const exported = async (options) => (await admin.call('export', { crawl, ...options })).toString();

    const rows = parse(await exported({ format: 'csv' }), { columns: true, bom: true });
    assert.deepEqual(
      [rows.length, rows.find(({ sku }) => sku === 's599')],
      [600, { sku: 's599', name: "'=Théière", late: 'true' }],
    );
    const keys = [];
    for (let after; after !== null;) {
      const { items, next } = await admin.call('items', { crawl, after, limit: 200 });
      assert.equal(items.length, 200);
      keys.push(...items.map(({ key }) => key));
      after = next;
    }
    assert.deepEqual(keys.sort(), goods.map(({ sku }) => sku).sort());
    const found = async (search) => (await admin.call('items', { crawl, search })).items.map(({ key }) => key);
    assert.deepEqual([await found('THÉI s59'), await found('sku')], [['s599'], []]);

    goods[1].name = 'Kettle';
    goods.pop();
    await admin.call('start', { crawl });
    await admin.call('wait', { crawl });
    assert.deepEqual(
      (await admin.call('changes', { crawl })).map(({ change, key }) => `${change} ${key}`),
      ['changed s1', 'removed s599'],
    );
    assert.deepEqual(
      (await admin.call('rounds', { crawl })).map(({ counts }) => counts.items),
      [600, 599],
    );
    const since = new Date(Date.parse(between) + 1).toISOString();
    assert.deepEqual(parseLines(await exported({ since })), [goods[1]]);
    assert.equal(parseLines(await exported({ until: between })).length, 598);
    const body = async (period) => (await admin.call('show', { crawl, url: '/', ...period })).response.body;
    assert.deepEqual(
      [(await body()).includes('Kettle'), (await body({ until: between })).includes('Kettle')],
      [true, false],
    );
    const responses = async (period) =>
      zlib
        .gunzipSync(await admin.call('dump', { crawl, ...period }))
        .toString()
        .match(/WARC-Type: response/g).length;
    assert.deepEqual([await responses(), await responses({ since })], [2, 1]);
    assert.match((await admin.send('dump', { crawl: 'why' })).message, /archive=true/);
  });

  await t.test('a URL queued by hand goes to the step that matches it', async (t) => {
    const site = await startSite(t, ({ path }) => page(path));
    const spider = code(`{ start: ['${site.origin}/'], steps: { list() {}, item: { match: '/item/*', run() {} } } }`);
    const crawl = 'routed';
    await admin.crawl({ name: crawl, spider });
    await admin.call('queueAdd', { crawl, urls: [`${site.origin}/item/1`, `${site.origin}/other`] });
    await admin.call('queueAdd', { crawl, urls: [`${site.origin}/item/2`], step: 'list' });
    const stepOf = async (url) => (await admin.call('why', { crawl, url })).step;
    assert.deepEqual(await Promise.all(['/item/1', '/other', '/item/2'].map(stepOf)), ['item', 'list', 'list']);
  });

  await t.test('no answer shows a secret, a request body or a header value', async (t) => {
    const site = await startSite(t, ({ path }) => (path.startsWith('/bad') ? { status: 400 } : page(path)));
    const spider =
      code(`{ secrets: ['pin'], start: ({ params }) => ['${site.origin}/?pin=' + params.pin], steps: { page(page) {
      page.log.warn('the pin is ' + page.params.pin);
      page.follow('/bad?pin=' + page.params.pin, { priority: 1 });
      for (const n of [1, 2]) page.follow('/form?pin=' + page.params.pin, { method: 'POST', body: 'in-the-body' + n, headers: { 'x-key': 'in-a-header' } });
    } } }`);
    const crawl = 'secrets';
    const settings = {
      maxPages: 2,
      hostConcurrency: 1,
      archive: true,
      basicAuth: 'me:swordfish',
      headers: { 'x-session': 'in-a-setting' },
    };
    await admin.crawl({ name: crawl, spider, params: { pin: '4711' }, settings });
    const url = `${site.origin}/?pin=4711`;
    const reads = [['status'], ['crawls'], ['logs'], ['why', { crawl, url }], ['show', { crawl, url }]];
    for (const route of ['definition', 'settings', 'queue', 'failed', 'causes', 'patterns', 'pages'])
      reads.push([route, { crawl }]);
    for (const [route, input] of reads) {
      const text = JSON.stringify(await admin.call(route, input)).replaceAll(site.origin, '');
      assert.match(text, /\*\*\*/, route);
      assert.doesNotMatch(text, /4711|swordfish|in-the-body|in-a-header|in-a-setting/, route);
    }
    assert.equal((await admin.call('why', { crawl, url: `${site.origin}/form?pin=4711` })).verdict, 'queued');
  });

  await t.test('downloads are served as pictures or bare bytes, and only from their folder', async (t) => {
    folder.write('outside.png', PNG);
    const site = await startSite(t, {
      '/': page('Gallery', anchors(['/a.png', '/b.svg'])),
      '/a.png': { headers: { 'content-type': 'image/png' }, body: PNG },
      '/b.svg': { headers: { 'content-type': 'image/svg+xml' }, body: '<svg><script>alert(1)</script></svg>' },
    });
    const spider = code(`{ start: ['${site.origin}/'], steps: { page(page) {
      page.download(page.css('a'));
      page.emit({ path: '../outside.png', type: 'image/png', url: 'forged' }, { key: 'download forged' });
      page.emit({ title: page.title });
    } } }`);
    const crawl = 'gallery';
    await admin.crawl({ name: crawl, spider, folder: folder.root });
    assert.ok(fs.existsSync(folder.path('downloads')));
    const served = {};
    for (const { id, item } of (await admin.call('downloads', { crawl })).items) {
      const { status, headers, value } = await admin.send('download', { crawl, id });
      served[item.url.replace(site.origin, '')] =
        status === 200 ? [headers.get('content-type'), value.equals(PNG)] : status;
    }
    assert.deepEqual(served, {
      '/a.png': ['image/png', true],
      '/b.svg': ['application/octet-stream', false],
      forged: 404,
    });
  });

  await t.test('a held crawl shows its last good and first bad page, until it is accepted', async (t) => {
    let kind = 'price';
    const items = Array.from({ length: 20 }, (_, n) => `/item/${n}`);
    const site = await startSite(t, ({ path }) =>
      path === '/' ? page('List', anchors(items)) : page(path, `<b class="${kind}">1</b>`),
    );
    const text = `start: ['${site.origin}/']\nsteps: {list: {follow: [{css: a, step: item}]}, item: {fields: {name: title, price: .price}}}`;
    const crawl = 'held';
    await admin.crawl({ name: crawl, spider: { file: 'held.yaml', text }, settings: { archive: true } });
    assert.equal((await admin.send('holdPages', { crawl })).status, 409);
    kind = 'amount';
    await admin.call('start', { crawl });
    assert.equal((await admin.call('wait', { crawl })).hold.field, 'price');
    const { lastGood, firstBad } = await admin.call('holdPages', { crawl });
    assert.deepEqual(
      [lastGood, firstBad].map(({ body }) => /class="(\w+)/.exec(body)[1]),
      ['price', 'amount'],
    );
    await admin.call('accept', { crawl });
    assert.equal((await admin.call('wait', { crawl })).state, 'idle');
    assert.deepEqual(
      (await admin.call('items', { crawl })).items.map(({ item }) => item.price),
      Array(20).fill(null),
    );
  });
});
