import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, describe, test } from 'node:test';
import { closeBrowsers } from '#workers/render/tabs.js';
import { contextWith } from '../support/fetching.js';
import { scratchFolder } from '../support/folder.js';
import { needs } from '../support/programs.js';
import { render, resultOf, scripted, UNTIL_DONE } from '../support/rendering.js';
import { startSite } from '../support/site.js';

const TO = (path) => `<script>location.href = '${path}'</script>`;

describe('rendered pages', { skip: needs('chromium'), concurrency: 2 }, () => {
  after(closeBrowsers);

  test('gives what scripts have built, in UTF-8, and fetches the page once and whole', async (t) => {
    const gbk = Buffer.concat([
      Buffer.from('<meta charset=gbk><h1>'),
      Buffer.from('d6d0cec4', 'hex'),
      Buffer.from(scripted(`return (await fetch('/data', { method: 'POST', body: 'q' })).text()`)),
    ]);
    const site = await startSite(t, {
      '/': { headers: { 'content-type': 'text/html', etag: '"1"' }, body: gbk },
      '/data': ({ body }) => `late ${body}`,
    });
    const page = await render(`${site.origin}/`, { known: { etag: '"1"', bodyHash: 'x' } });
    assert.deepEqual([resultOf(page), page.html.includes('中文'), site.paths()], ['late q', true, ['/', '/data']]);
    assert.deepEqual(
      [page.headers['content-type'], page.headers.etag, site.visits[0].headers['if-none-match']],
      ['text/html; charset=utf-8', undefined, undefined],
    );
  });

  test('links keep the address that a script gave the page, and the encoding of its source', async (t) => {
    const body = Buffer.from('<meta charset=gbk><a href="/q?\xd6\xd0">q</a><form></form>', 'latin1');
    const site = await startSite(t, {
      '/gbk': { headers: { 'content-type': 'text/html' }, body },
      '/app': '<script>history.replaceState(0, "", "/en/home")</script><a href=about>about</a>',
    });
    const [gbk, app] = await Promise.all(['/gbk', '/app'].map((path) => render(site.origin + path)));
    assert.match(gbk.html, /href="[^"]*\/q\?%D6%D0".*<form accept-charset="GBK">/);
    assert.doesNotMatch(gbk.html, /<base/);
    assert.ok(app.html.includes(`<base href="${site.origin}/en/home">`), app.html);
  });

  test('scrolls an endless feed as often as asked, and stops where one ends', async (t) => {
    const feed = (last) => `<!doctype html><body><div id=feed></div><div id=end style="height:1px"></div><script>
      let n = 0; const watcher = new IntersectionObserver(async ([{ isIntersecting }]) => {
        if (isIntersecting && n < ${last}) feed.insertAdjacentHTML('beforeend', await (await fetch('/more?' + ++n)).text()); });
      watcher.observe(end)</script>`;
    const pages = { '/endless': feed(Infinity), '/short': feed(2) };
    const site = await startSite(t, ({ path }) => pages[path] ?? '<article style="height:2000px"></article>');
    const articles = async (path, scroll) =>
      (await render(site.origin + path, { render: { scroll } })).html.match(/<article/g).length;
    assert.deepEqual(await Promise.all([articles('/endless', 3), articles('/short', 1000)]), [4, 2]);
  });

  test('clicks, and then waits for what the click brings', async (t) => {
    const site = await startSite(t, {
      '/': `<button hidden></button><button onclick="this.outerHTML = '<p id=done>clicked</p>'">more</button>`,
    });
    assert.equal(
      resultOf(await render(`${site.origin}/`, { render: { click: 'button', waitFor: '#done' } })),
      'clicked',
    );
  });

  test('what never comes, a loop, a bad selector and a blown-up page each fail alone', async (t) => {
    const site = await startSite(t, {
      '/': 'plain',
      '/loop': '<script>for (;;);</script>',
      '/big': scripted(`return 'a'.repeat(2e6)`),
    });
    const at = (path, how) => render(site.origin + path, how);
    await assert.rejects(at('/', { ...UNTIL_DONE, options: { timeout: 3000 } }), {
      kind: 'timeout',
      message: /timeout \(3s\), while (loading|waiting for "#done")/,
    });
    await assert.rejects(at('/loop', { options: { timeout: 1500 } }), { kind: 'timeout' });
    await assert.rejects(at('/', { render: { waitFor: 'a[' } }), {
      kind: 'step',
      message: /waitFor "a\[" is no valid selector/,
    });
    await assert.rejects(at('/big', { ...UNTIL_DONE, context: contextWith({ maxBody: '1MB' }) }), {
      kind: 'limit',
      message: /maxBody/,
    });
    assert.match((await at('/')).html, /plain/);
  });

  test('saves a screenshot of the whole page as a download', async (t) => {
    const site = await startSite(t, { '/tall': '<!doctype html><body style="margin:0;height:2000px">' });
    const folder = scratchFolder(t);
    const { items } = await render(`${site.origin}/tall`, {
      render: { screenshot: true },
      context: contextWith({ downloads: folder.root }),
    });
    const { path, type, page } = JSON.parse(items[0].json);
    const png = fs.readFileSync(folder.path(path));
    assert.deepEqual(
      [type, page, png.readUInt32BE(16), png.readUInt32BE(20)],
      ['image/png', `${site.origin}/tall`, 1280, 2000],
    );
  });

  test('answers that are no page come back as they are', async (t) => {
    const moved = { status: 302, headers: { location: '/next', 'set-cookie': 'a=1' } };
    const site = await startSite(t, {
      '/moved': moved,
      '/data': { headers: { 'content-type': 'application/json' }, body: '{}' },
    });
    const { status, headers, cookies } = await render(`${site.origin}/moved`);
    assert.deepEqual([status, headers.location, cookies[0].header], [302, '/next', 'a=1']);
    assert.deepEqual([(await render(`${site.origin}/data`)).html, site.paths()], ['{}', ['/moved', '/data']]);
  });

  test("a page's own navigation comes back as a redirect, with its cookies, and is not fetched", async (t) => {
    const site = await startSite(t, {
      '/script': `<script>document.cookie = 'passed=1'</script>${TO('/secret')}`,
      '/meta': '<meta http-equiv=refresh content="0; url=/secret">',
      '/others': `<form method=post action=/secret></form><a target=_blank href=/secret></a><link rel=prefetch href=/secret>
        <script type=speculationrules>{"prefetch":[{"urls":["/secret"]}],"prerender":[{"urls":["/secret?2"]}]}</script>
        <script>open('/secret'); document.links[0].click(); onload = () => document.forms[0].submit()</script>`,
    });
    const left = await render(`${site.origin}/script`, UNTIL_DONE);
    assert.deepEqual(
      [left.status, left.headers.location, left.cookies[0].header],
      [303, `${site.origin}/secret`, 'passed=1; Path=/'],
    );
    assert.equal((await render(`${site.origin}/meta`)).headers.location, `${site.origin}/secret`);
    assert.match((await render(`${site.origin}/others`)).html, /<form/);
    assert.deepEqual(site.paths(), ['/script', '/meta', '/others']);
  });

  test("a drive function may go on within the site, and its errors are the step's", async (t) => {
    const other = await startSite(t, {});
    const site = await startSite(t, {
      '/': `<form method=post action=/find><input name=q><button>go</button></form><a href="${other.origin}/">out</a>`,
      '/find': ({ body }) => ({ status: 303, headers: { location: `/found?${body}` } }),
      '/found?q=tea': '<p id="done">green</p>',
    });
    const driven = (drive) => render(`${site.origin}/`, { drive });
    const found = await driven((page) => page.fill('input', 'tea').then(() => page.click('button')));
    assert.deepEqual([resultOf(found), found.url], ['green', `${site.origin}/found?q=tea`]);
    assert.deepEqual(
      [(await driven((page) => page.click('a'))).headers.location, other.visits.length],
      [`${other.origin}/`, 0],
    );
    await assert.rejects(
      driven(() => Promise.reject(new Error('no luck'))),
      { kind: 'step', message: 'no luck' },
    );
  });

  test('a tab that goes on keeps to robots.txt, exclude and delay', async (t) => {
    const site = await startSite(t, {
      '/robots.txt': 'User-agent: *\nDisallow: /secret',
      '/': '<a href=/secret>a</a> <a href=/excluded>b</a> <a href=/open>c</a>',
      '/open': 'open',
    });
    const context = contextWith({ exclude: '/excluded', delay: '3s' });
    const follow = (path) => render(`${site.origin}/`, { context, drive: (page) => page.click(`[href="${path}"]`) });
    for (const path of ['/secret', '/excluded'])
      assert.equal((await follow(path)).headers.location, site.origin + path);
    assert.equal((await follow('/open')).url, `${site.origin}/open`);
    assert.deepEqual(site.paths(), ['/', '/', '/', '/open']);
    assert.ok(site.visits.at(-1).began - site.visits.at(-2).ended >= 2990);
  });

  test('cookies go both ways, and only changes come back', async (t) => {
    const code = `const had = document.cookie; document.cookie = 'script=1; Max-Age=60'; document.cookie = 'old=; Max-Age=0'; await fetch('/api'); return had`;
    const site = await startSite(t, {
      '/': { headers: { 'set-cookie': 'page=1' }, body: scripted(code) },
      '/api': { headers: { 'set-cookie': ['api=1; HttpOnly', 'second=1'] } },
    });
    const stored = (name, httpOnly) => ({ name, value: '1', domain: '127.0.0.1', path: '/', secure: false, httpOnly });
    const browser = { cookies: [stored('old', false), stored('login', true)], privateHosts: [] };
    const page = await render(`${site.origin}/`, {
      ...UNTIL_DONE,
      browser,
      cookie: 'old=1; login=1',
      options: { cookies: { own: '1' } },
    });
    assert.deepEqual(resultOf(page).split('; ').sort(), ['old=1', 'own=1', 'page=1']);
    assert.deepEqual(site.visits[1].headers.cookie.split('; ').sort(), ['login=1', 'own=1', 'page=1', 'script=1']);
    const changes = page.cookies.map(({ header }) => header.replace(/Expires=(?!.*1970).*/, 'later')).sort();
    assert.deepEqual(changes, [
      'api=1; Path=/; HttpOnly',
      'old=1; Path=/; Expires=Thu, 01 Jan 1970 00:00:00 GMT',
      'page=1; Path=/',
      'script=1; Path=/; later',
      'second=1; Path=/',
    ]);
  });
});
