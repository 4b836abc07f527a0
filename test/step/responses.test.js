import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { decodeResponse } from '#src/archive/record.js';
import { LOGIN_REPLY_STEP, LOGIN_STEP } from '#src/model/request.js';
import { needs } from '../support/programs.js';
import { page, startSite, unusedPort } from '../support/site.js';
import { stepping, workbench } from '../support/workbench.js';

const load = workbench();
const titles = (options = '', rest = '') =>
  load(
    `export default { ${rest} steps: { a: { ${options} run: (page) => page.emit({ title: page.title, status: page.status }) } } };`,
  );
const typed = (type, body) => ({ headers: { 'content-type': type }, body });
const PNG = Buffer.from('\x89PNG\r\n\x1a\nrest', 'latin1');

test('statuses and redirects end the job unless the step takes them', async (t) => {
  const { origin } = await startSite(t, {
    '/busy': { status: 503, headers: { 'retry-after': '2' } },
    '/moved': { status: 301, headers: { location: 'there#top', 'set-cookie': 'a=1' } },
    '/gone': { status: 404, body: page('Not here') },
  });
  const spider = await titles('statuses: [404],');
  assert.equal((await spider.fetch(`${origin}/busy`)).retryAfterMs, 2000);
  const moved = await spider.fetch(`${origin}/moved`, { archive: true });
  assert.deepEqual([moved.location, moved.cookies], [`${origin}/there`, [{ url: `${origin}/moved`, header: 'a=1' }]]);
  assert.equal((await spider.fetch(`${origin}/moved`, { archived: moved.record })).location, `${origin}/there`);
  assert.deepEqual((await spider.fetch(`${origin}/gone`)).items, [{ title: 'Not here', status: 404 }]);
  assert.deepEqual((await spider.fetch(`${origin}/moved`, { options: { cookies: false } })).cookies, undefined);
});

test('a known page is unchanged, or is read again from the archive', async (t) => {
  const site = await startSite(t, {
    '/tag': ({ headers }) =>
      headers['if-none-match'] === '"1"' ? { status: 304 } : { headers: { etag: '"1"' }, body: page('Tag') },
    '/plain': page('Plain'),
  });
  const spider = await titles();
  for (const [path, title] of [
    ['/tag', 'Tag'],
    ['/plain', 'Plain'],
  ]) {
    const url = site.origin + path;
    const { response: known, record, timing } = await spider.fetch(url, { archive: true, hashText: true });
    assert.ok(timing.tookMs > 0 && known.textHash);
    assert.equal((await spider.fetch(url, { known })).kind, 'unchanged');
    const again = await spider.fetch(url, { known, archived: record });
    assert.deepEqual([again.items, again.response.bodyHash], [[{ title, status: 200 }], known.bodyHash]);
    assert.equal((await spider.fetch(url, { archived: record })).timing, undefined);
    assert.equal((await spider.fetch(url, { known: { bodyHash: 'other' } })).kind, 'page');
  }
  assert.equal(site.visits.length, 8);
});

test('the page behind a failed step is kept, and its cookies count', async (t) => {
  const { origin } = await startSite(t, { '/': { headers: { 'set-cookie': 'a=1' }, body: page('Evidence') } });
  const outcome = await (await load(stepping('page.json()'))).fetch(`${origin}/`);
  assert.match(outcome.message, /spider\.js:2: the response \(text\/html\) is not JSON/);
  assert.match(decodeResponse(outcome.record).body.toString(), /Evidence/);
  assert.equal(outcome.cookies.length, 1);
});

test('types are read, saved or passed over, in one request each', async (t) => {
  const site = await startSite(t, {
    '/': page('Home'),
    '/a': typed('image/png', PNG),
    '/b': typed('application/octet-stream', PNG),
    '/c': typed('video/mp4', 'x'),
  });
  const spider = await titles(`types: ['text/*'], save: ['image/*'],`);
  const [home, labelled, vague, other] = await Promise.all(
    ['/', '/a', '/b', '/c'].map((path) => spider.fetch(site.origin + path)),
  );
  assert.deepEqual([home.items[0].title, other.kind, other.items], ['Home', 'page', []]);
  for (const { items } of [labelled, vague])
    assert.deepEqual(fs.readFileSync(`${spider.downloads}/${items[0].path}`), PNG);
  assert.equal(site.visits.length, 4);
});

test('middleware wraps pages and downloads, in order', async (t) => {
  const site = await startSite(t, { '/': ({ headers }) => page(headers['x-path']), '/a.png': typed('image/png', PNG) });
  const spider = await titles(
    '',
    `middleware: [
    async (request, next) => { request.headers['X-Path'] = 'a'; return next(); },
    (request, next) => next({ ...request, headers: { ...request.headers, 'x-path': request.headers['x-path'] + 'b' } })],`,
  );
  assert.equal((await spider.fetch(`${site.origin}/`)).items[0].title, 'ab');
  const download = await spider.fetch(`${site.origin}/a.png`, { options: { role: 'download', data: { page: 'p' } } });
  assert.deepEqual(
    [download.items[0].bytes, download.items[0].page, site.visits[1].headers['x-path']],
    [PNG.length, 'p', 'ab'],
  );
});

test('middleware can answer by itself', async (t) => {
  const site = await startSite(t, { '/own': { headers: { 'set-cookie': 'a=1' }, body: page('Own client') } });
  const spider = await titles(
    '',
    `middleware: [async ({ url }) => {
    if (url.endsWith('/object')) return { headers: { 'Content-Type': 'text/html; charset=latin1' }, body: '<title>Thé</title>' };
    if (url.endsWith('/own')) return fetch(url);
    if (url.endsWith('/throw')) throw new Error('no token');
  }],`,
  );
  assert.deepEqual((await spider.fetch(`${site.origin}/object`)).items, [{ title: 'Thé', status: 200 }]);
  const own = await spider.fetch(`${site.origin}/own`);
  assert.deepEqual([own.items[0].title, own.cookies[0].header], ['Own client', 'a=1']);
  assert.equal((await spider.fetch(`http://127.0.0.1:${await unusedPort()}/own`)).error, 'network');
  assert.equal((await spider.fetch(`${site.origin}/throw`)).message, 'spider.js:4: no token');
  assert.match((await spider.fetch(`${site.origin}/nothing`)).message, /middleware\[0\]: expected a response/);
  assert.deepEqual(site.paths(), ['/own']);
});

test('middleware sees the body of an error, and may fetch again', async (t) => {
  const site = await startSite(t, {
    '/': ({ headers }) => (headers.answer ? page(headers.answer) : { status: 403, body: 'riddle' }),
  });
  const spider = await titles(
    '',
    `middleware: [async (request, next) => next({ ...request, headers: { answer: String((await next()).body) } })],`,
  );
  assert.deepEqual((await spider.fetch(`${site.origin}/`)).items, [{ title: 'riddle', status: 200 }]);
});

test('middleware that never answers is stopped', async () => {
  const source = stepping('', 'middleware: [() => new Promise(() => {})],');
  const spider = await load(source, { settings: { timeout: '50ms', stepTimeout: '50ms' } });
  assert.match((await spider.fetch('http://saved.invalid/')).message, /middleware: .*stepTimeout/);
});

test('a login has its own steps, and expired sees what other steps get', async (t) => {
  const form = page('Log in', '<form method="post"><input name="password"></form>');
  const { origin } = await startSite(t, {
    '/login': form,
    '/closed': { status: 401 },
    '/open': page('Open'),
    '/a.pdf': form,
  });
  const spider = await titles(
    '',
    `login: { url: '${origin}/login', run: (page) => page.submit(page.css('form'), { password: 'pw' }),
    expired(page) { page.emit({ wrong: true }); return page.status === 401 || page.title === 'Log in'; } },`,
  );
  const login = await spider.fetch(`${origin}/login`, { options: { step: LOGIN_STEP }, archive: true });
  assert.deepEqual(
    [login.links[0].options.step, login.links[0].options.body, login.record],
    [LOGIN_REPLY_STEP, 'password=pw', undefined],
  );
  assert.deepEqual((await spider.fetch(`${origin}/login`, { options: { step: LOGIN_REPLY_STEP } })).items, []);
  for (const path of ['/login', '/closed']) assert.equal((await spider.fetch(origin + path)).kind, 'expired');
  assert.equal((await spider.fetch(`${origin}/a.pdf`, { options: { role: 'download' } })).kind, 'expired');
  assert.deepEqual((await spider.fetch(`${origin}/open`)).items, [{ title: 'Open', status: 200 }]);
});

test('a page that scripts build is noticed', async () => {
  assert.equal(
    (await (await titles()).read('<div id="app"></div><script src="app.js"></script>')).response.scriptOnly,
    true,
  );
});

test(
  'a function drives the browser, and a YAML login fills a scripted form',
  { skip: needs('chromium') },
  async (t) => {
    const scripted = `<script>document.write('<form method="post"><input name="user"><input name="pw" type="password"><button>Go</button></form>')</script>`;
    const site = await startSite(t, {
      '/': page('Before', `<button onclick="document.title = 'After'">Go</button>`),
      '/login': ({ method, body }) =>
        method === 'GET' ? page('Log in', scripted) : { headers: { 'set-cookie': `sent=${body}` }, body: page('In') },
    });
    const browser = { cookies: [], privateHosts: [new URL(site.origin).host] };
    const driven = await titles(`render: (tab, { data }) => data.fail ? data.no.such : tab.click('button'),`);
    assert.equal((await driven.fetch(`${site.origin}/`, { browser })).items[0].title, 'After');
    assert.equal((await driven.fetch(`${site.origin}/`, { options: { render: false } })).items[0].title, 'Before');
    assert.match(
      (await driven.fetch(`${site.origin}/`, { browser, options: { data: { fail: true } } })).message,
      /^spider\.js:1: TypeError/,
    );

    const yaml = `login: { url: '${site.origin}/login', render: true, fields: { user: ann, pw: '\${password}' } }\nsteps: { a: {} }`;
    const members = await load(yaml, { file: 'members.yaml', params: { password: 'sesame' } });
    const { cookies } = await members.fetch(`${site.origin}/login`, { browser, options: { step: LOGIN_STEP } });
    assert.match(cookies[0].header, /^sent=user=ann&pw=sesame/);
    assert.equal(members.outline.loginRender, true);
  },
);
