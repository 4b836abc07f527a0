import assert from 'node:assert/strict';
import test from 'node:test';
import { gzipSync } from 'node:zlib';
import { IMPOLITE, scratchFolder } from '../support/folder.js';
import { anchors, page, startSite } from '../support/site.js';

const typed = (type, body) => ({ headers: { 'content-type': type }, body });

async function crawl(t, site, ...args) {
  const folder = scratchFolder(t);
  folder.write('cookies.txt', '127.0.0.1\tFALSE\t/\tFALSE\t0\tmember\tyes\n');
  await folder.crawld(['run', `${site.origin}/`, '-o', 'out.jsonl', ...IMPOLITE, ...args]).expect(0);
  return Object.fromEntries(folder.rows('out.jsonl').map((row) => [row.url.slice(site.origin.length), row]));
}

test('the site spider gives one item for each HTML page that a browser could reach', async (t) => {
  const gbk = Buffer.from('<title>\xd0\xc2\xce\xc5\xd6\xd0\xd0\xc4</title><a href="/find?q=\xb2\xe8">x</a>', 'latin1');
  const site = await startSite(t, {
    '/robots.txt': typed('text/plain', 'User-agent: *\nDisallow: /*closed$'),
    '/': page(
      'Home',
      `<base href=/in/>${anchors(['gbk#top', 'notes', 'moved', 'gbk', 'closed', 'strict'])}<iframe src=bare></iframe>`,
    ),
    '/in/gbk': typed('text/html', gbk),
    '/in/notes': typed('text/plain', anchors(['/never'])),
    '/in/moved': { status: 301, headers: { location: 'gbk' } },
    '/in/bare': typed('', '<html><meta http-equiv=refresh content="0;url=/last">'),
    '/in/strict': typed('application/xhtml+xml', '<html><head><script src="s"/><title>Strict</title></head></html>'),
    '/find?q=%B2%E8': page('Found'),
    '/last': page('Last'),
  });
  const rows = await crawl(t, site);
  const row = (path, title, depth) => [path, { url: site.origin + path, status: 200, title, depth }];
  const expected = [
    row('/', 'Home', 0),
    row('/in/gbk', '新闻中心', 1),
    row('/in/bare', null, 1),
    row('/in/strict', 'Strict', 1),
    row('/find?q=%B2%E8', 'Found', 2),
    row('/last', 'Last', 2),
  ];
  assert.deepEqual(rows, Object.fromEntries(expected));
  assert.deepEqual(
    site.paths().filter((path) => /never|closed/.test(path)),
    [],
  );
});

test('it reads the sitemaps that robots.txt names, unless told not to', async (t) => {
  const site = await startSite(t, {
    '/robots.txt': () => typed('text/plain', `Sitemap: ${site.origin}/index`),
    '/index': () => `<sitemapindex><sitemap><loc>${site.origin}/map.gz</loc></sitemap></sitemapindex>`,
    '/map.gz': () => typed('application/gzip', gzipSync(`${site.origin}/orphan\n${site.origin}/`)),
    '/': page('Home'),
    '/orphan': page('Orphan'),
  });
  assert.deepEqual(Object.keys(await crawl(t, site)).sort(), ['/', '/orphan']);
  assert.deepEqual(Object.keys(await crawl(t, site, '-s', 'sitemaps=false')), ['/']);
});

test('nofollow, dropTracking and cookieFile shape what it asks for', async (t) => {
  const home = page('Home', '<a rel=nofollow href=/ad>ad</a><a href="/p?utm_medium=x&id=1">p</a>');
  const site = await startSite(t, ({ path, headers }) => (path === '/' ? home : page(headers.cookie)));
  const rows = await crawl(t, site, '-s', 'nofollow=true', '-s', 'dropTracking=true', '-s', 'cookieFile=cookies.txt');
  assert.deepEqual(site.paths(), ['/', '/p?id=1']);
  assert.equal(rows['/p?id=1'].title, 'member=yes');
});

test('a wrong param is refused before anything is fetched', async (t) => {
  const site = await startSite(t, {});
  const { stderr } = await scratchFolder(t).crawld(['run', site.origin, '-p', 'markdown=please']).expect(2);
  assert.match(stderr, /"markdown".*neither true nor false/);
  assert.deepEqual(site.visits, []);
});

test('a start URL that is a sitemap is read as one, whatever its label', async (t) => {
  const urlset = (path) => `<?xml version="1.0"?><urlset><url><loc>${site.origin}${path}</loc></url></urlset>`;
  const maps = {
    '/index': () => typed('text/xml', '<sitemapindex><sitemap><loc>/inner</loc></sitemap></sitemapindex>'),
    '/map.php': () => typed('text/html', urlset('/2')),
    '/all.xml.gz': () => typed('application/octet-stream', gzipSync(urlset('/3'))),
    '/sitemap.txt': () => typed('text/plain', `${site.origin}/4`),
    '/notes.txt': () => typed('text/plain', `${site.origin}/never`),
  };
  const inner = () => typed('text/xml', urlset('/1'));
  const site = await startSite(t, ({ path }) => (path === '/inner' ? inner : maps[path])?.() ?? page(path));
  const rows = await crawl(t, site, ...Object.keys(maps).map((path) => site.origin + path));
  assert.deepEqual(Object.keys(rows).sort(), ['/', '/1', '/2', '/3', '/4']);
});

test('odd answers lead where they lead a browser', async (t) => {
  const wrongClock = {
    date: 'Mon, 01 Jan 2018 00:00:00 GMT',
    'set-cookie': 'k=1; Expires=Mon, 01 Jan 2018 01:00:00 GMT',
  };
  const site = await startSite(t, {
    '/': page('Home', anchors(['/nowhere', '/text', '/webcam', '/empty', '/untyped', '/untyped-page', '/enter'])),
    '/nowhere': { status: 302, ...typed('text/html', page('No place')) },
    '/text': { headers: { 'content-type': 'text/plain', refresh: '0; url=/refreshed' }, body: 'Moved' },
    '/webcam': { headers: { 'content-type': 'image/png', refresh: '5; url=/webcam' }, body: 'x' },
    '/refreshed': page('Refreshed'),
    '/empty': { status: 204, ...typed('text/html', '') },
    '/untyped': typed('', Buffer.alloc(2 ** 21)),
    '/untyped-page': typed('', page('Long', ' '.repeat(2 ** 18))),
    '/enter': { status: 302, headers: { location: '/hall', ...wrongClock } },
    '/hall': ({ headers }) => page(headers.cookie),
  });
  const rows = Object.values(await crawl(t, site, '-s', 'maxBody=1MB'));
  assert.deepEqual(rows.map(({ title }) => title).sort(), ['Home', 'Long', 'No place', 'Refreshed', 'k=1']);
});

test('robots.txt is obeyed behind a cookie check, and in UTF-16', async (t) => {
  const rules = typed('text/plain', Buffer.from('\ufeffUser-agent: *\r\nDisallow: /closed', 'utf16le'));
  const check = { status: 302, headers: { location: '/robots.txt', 'set-cookie': 'seen=1; Path=/' } };
  const site = await startSite(t, {
    '/robots.txt': ({ headers }) => (headers.cookie === 'seen=1' ? rules : check),
    '/': page('Home', anchors(['/closed'])),
    '/closed': page('Closed'),
  });
  assert.deepEqual(Object.keys(await crawl(t, site)), ['/']);
});

test('a robots.txt that redirects to a private address is unreachable, and the crawl ends', async (t) => {
  const inner = await startSite(t, {});
  const site = await startSite(t, { '/robots.txt': { status: 302, headers: { location: inner.origin } } });
  const { stderr } = await scratchFolder(t)
    .crawld(['run', site.origin, ...IMPOLITE])
    .expect(3);
  assert.match(stderr, /robots.txt is unreachable: it redirects to .*privateHosts/);
  assert.deepEqual([inner.visits, site.paths()], [[], []]);
});
