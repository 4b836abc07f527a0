import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Content } from '#workers/page/content.js';
import { scriptsOf } from '#workers/page/scripts.js';
import { eventually, IMPOLITE, scratchFolder } from '../support/folder.js';
import { needs } from '../support/programs.js';
import { anchors, startSite } from '../support/site.js';

const range = (count) => Array.from({ length: count }, (_, n) => n);
const json = (value) => ({ headers: { 'content-type': 'application/json' }, body: JSON.stringify(value) });
/** Only a browser asks for `/seen.js`. */
const framed = (body) => `<!doctype html><title>Shop</title><script src="/seen.js"></script>${body}`;
const count = (site, fits) => site.visits.filter(fits).length;
const run = (folder, ...args) => folder.crawld(['run', ...args, '-o', 'out.jsonl', ...IMPOLITE]).expect(0);
const column = (folder, name) =>
  folder
    .rows('out.jsonl')
    .map((row) => row[name])
    .sort();

function shop(t, pageOf, pages) {
  return startSite(t, ({ path }) => {
    if (path === '/') return framed(anchors(range(pages).map((n) => `/p/${n}`)));
    if (path === '/seen.js')
      return { headers: { 'content-type': 'text/javascript', 'cache-control': 'no-store' }, body: '' };
    return path.startsWith('/p/') ? framed(pageOf(Number(path.slice(3)))) : undefined;
  });
}

function rowSpider(t, { origin }) {
  const folder = scratchFolder(t);
  const step = { render: 'auto', each: 'li.row', key: 'row', fields: { row: {} }, follow: 'a' };
  folder.write('s.json', JSON.stringify({ name: 's', start: [`${origin}/`], steps: { page: step } }));
  return folder;
}

test('pages with the same scripts are of other kinds where a part waits to be filled', () => {
  const kindOf = (body) =>
    scriptsOf(new Content(Buffer.from(framed(body)), { 'content-type': 'text/html' }, 'http://shop.test/'));
  const waiting = [
    '<ul data-more=/api/1><li>a</ul>',
    '<div class=spinner>a</div>',
    '<p>Laden…</p>',
    '<template>a</template>',
  ];
  for (const body of waiting) assert.notEqual(kindOf(body), kindOf('<p>a</p>'), body);
  assert.equal(kindOf('<ul data-id=1><li>b</ul>'), kindOf('<p>a</p>'));
  assert.equal(kindOf('<ul data-more=/api/2><li>b</ul>'), kindOf(waiting[0]));
});

describe("render: 'auto', and routes", { skip: needs('chromium'), concurrency: 2 }, () => {
  test('at most a tenth of a static site is rendered', async (t) => {
    const site = await shop(t, (n) => `<ul><li class=row>${n}</ul><script>document.cookie = 'n=${n}'</script>`, 39);
    const folder = rowSpider(t, site);
    await run(folder, 's.json');
    assert.equal(folder.rows('out.jsonl').length, 39);
    assert.ok(count(site, ({ path }) => path === '/seen.js') <= 4);
  });

  test('a page whose data does not come keeps its rows', async (t) => {
    let answer = json([1, 2]);
    const script = `fetch('/api').then((r) => r.json()).then((all) => (list.innerHTML = all.map((n) => '<li class=row>' + n).join('')))`;
    const site = await startSite(t, {
      '/': `<!doctype html><title>Shop</title><h1>Teas</h1><ul id=list></ul><script>${script}</script>`,
      '/api': () => answer,
    });
    const folder = rowSpider(t, site);
    folder.write('s.json', folder.read('s.json').replace('"auto"', 'true'));
    await run(folder, 's.json');
    answer = { status: 500 };
    const { stderr } = await folder
      .crawld(['run', 's.json', '--changes', 'feed.jsonl', '-s', 'retries=0', ...IMPOLITE])
      .expect(3);
    assert.match(stderr, /blocked: the page did not get .*\/api: status 500/);
    assert.deepEqual(
      folder.rows('feed.jsonl').filter(({ change }) => change === 'removed'),
      [],
    );
  });

  test('a mixed site gives every row, to try too, and the next round changes nothing', async (t) => {
    const more = (n) => `<script>document.querySelector('ul').innerHTML += '<li class=row>${n}b'</script>`;
    const site = await shop(t, (n) => `<ul><li class=row>${n}a</ul>${n % 3 === 2 ? more(n) : ''}`, 9);
    const folder = rowSpider(t, site);
    await run(folder, 's.json', '--changes', 'changes.jsonl');
    const rows = [...range(9).map((n) => `${n}a`), '2b', '5b', '8b'].sort();
    assert.deepEqual(column(folder, 'row'), rows);
    site.visits.length = 0;
    await run(folder, 's.json', '--changes', 'changes.jsonl');
    assert.equal(folder.rows('changes.jsonl').length, rows.length);
    assert.equal(
      count(site, ({ path }) => path === '/p/5'),
      1,
    );
    assert.match((await folder.crawld(['try', 's.json', `${site.origin}/p/5`]).expect(0)).stdout, /5b/);
  });

  test('an app whose pages all come as one shell survives a kill during the comparison', async (t) => {
    let first;
    const site = await startSite(t, async ({ path }) => {
      if (path === '/') return anchors(range(4).map((n) => `/p/${n}`));
      if (path.startsWith('/p/')) return '<ul></ul><script src="/app.js"></script>';
      if (path !== '/app.js') return undefined;
      await first.kill();
      const body = `document.querySelector('ul').innerHTML = '<li class=row>' + location.pathname.slice(3)`;
      return { headers: { 'content-type': 'text/javascript' }, body };
    });
    const folder = rowSpider(t, site);
    first = folder.crawld(['run', 's.json', '-o', 'out.jsonl', ...IMPOLITE]);
    await eventually('the comparison', () => site.visits.some(({ path, ended }) => path === '/app.js' && ended));
    await run(folder, 's.json');
    assert.deepEqual(column(folder, 'row'), ['0', '1', '2', '3']);
  });

  test('a POST is sent once, and a change in page.responses alone is seen', async (t) => {
    let price = 1;
    const site = await startSite(t, ({ path }) => {
      if (path === '/api') return json({ price });
      return path === '/robots.txt' ? undefined : `<script>fetch('/api')</script>`;
    });
    const folder = scratchFolder(t);
    folder.write(
      's.js',
      `export default { name: 's', start: ['${site.origin}/get', { url: '${site.origin}/post', form: { a: 1 } }],
        steps: { page(page) { for (const { json } of page.responses) page.emit(json, { key: page.url }); } } };`,
    );
    for (price of [1, 2]) {
      await run(folder, 's.js', '-s', 'render=auto');
      assert.deepEqual(column(folder, 'price'), [price, price]);
      assert.equal(
        count(site, ({ method }) => method === 'POST'),
        price,
      );
    }
  });

  test('a redirect, by header or by script, keeps the route that it names', async (t) => {
    const site = await startSite(t, {
      '/': anchors(['/a', '/b']),
      '/a': { status: 302, headers: { location: '/app#/teas' } },
      '/b': `<script>location = '/app#/pots'</script>`,
      '/app': `<script>document.write('<li class=row>' + location.hash)</script>`,
    });
    const folder = rowSpider(t, site);
    await run(folder, 's.json');
    assert.deepEqual(column(folder, 'row'), ['#/pots', '#/teas']);
  });

  test('a hash route is a page of its own only where pages are rendered', async (t) => {
    const app = `${anchors(['#/', '#!/teas', '#top'])}<script>document.title = location.hash</script>`;
    const site = await startSite(t, ({ path }) => (path === '/' ? app : undefined));
    const urls = async (render) => {
      const folder = scratchFolder(t);
      await run(folder, `${site.origin}/#/pots`, '-s', `render=${render}`);
      return folder
        .rows('out.jsonl')
        .map(({ url, title }) => `${url.slice(site.origin.length)} ${title ?? ''}`)
        .sort();
    };
    assert.deepEqual(await urls('true'), ['/ ', '/#!/teas #!/teas', '/#/pots #/pots']);
    assert.deepEqual(await urls('false'), ['/ ']);
  });
});
