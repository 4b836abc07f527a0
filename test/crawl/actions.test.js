import assert from 'node:assert/strict';
import test from 'node:test';
import { remarksOn } from '#src/telemetry/remarks.js';
import { crawlRig, titlesOf, titlesSpider } from '../support/crawl-rig.js';
import { page, startSite } from '../support/site.js';

const AUTH = { basicAuth: 'ann:sesame' };
const redirect = (location) => ({ status: 302, headers: { location } });
const siteOf = (t, routes) =>
  startSite(t, ({ path }) => (path === '/robots.txt' ? undefined : (routes[path] ?? page(path))));
const spiderOf = ({ origin }, step) => `{ start: ['${origin}/'], steps: { any(page) { ${step} } } }`;

const HOME = page(
  'Home',
  `<a href="/logout">Bye</a> <a href="/a?n=1">Löschen</a> <a href="/b" data-method="delete">Gone</a>
   <a href="/c" onclick="return confirm('Sure?')">Go</a> <a href="/d?n=1" aria-label="Delete"><i></i></a>
   <a href="/e?n=1&amp;_wpnonce=ab12">Frob</a> <a href="/go">On</a> <a href="/docs/sql-delete.html">DELETE</a>`,
);

test('with credentials no action is followed, however the step finds its links', async (t) => {
  for (const step of [
    'page.follow(page.links())',
    "page.follow([...page.css('a')].map((a) => a.attr('href')))",
    "page.download(page.css('a'))",
  ]) {
    const site = await siteOf(t, { '/': HOME, '/go': redirect('/posts/1/delete') });
    const rig = await crawlRig(t, spiderOf(site, step), AUTH);
    const status = await rig.run();
    assert.deepEqual(site.paths().sort(), ['/', '/docs/sql-delete.html', '/go']);
    assert.match((await rig.record(`${site.origin}/go`)).reason, /redirects to .*"delete".*"actions"/);
    const remarks = remarksOn(status, await rig.definition()).map(({ text }) => text);
    assert.match(remarks.join('\n'), /7 skipped as a trap \(rule "actions"\).*action: true/);
  }
});

test('the rule needs credentials, and can be turned off', async (t) => {
  for (const [settings, asked] of [
    [{}, true],
    [{ headers: 'Accept: text/html' }, true],
    [{ ...AUTH, traps: 'segments' }, true],
    [{ headers: 'Cookie: a=1' }, false],
    [{ headers: 'Authorization: Bearer 1' }, false],
  ]) {
    const site = await siteOf(t, { '/': HOME });
    await (await crawlRig(t, titlesSpider(`${site.origin}/`), settings)).run();
    assert.deepEqual([site.paths().includes('/logout'), site.paths().includes('/b')], [asked, asked]);
  }
});

test('a login, a form and a link that is meant all go out', async (t) => {
  const site = await siteOf(t, {
    '/login': page('Login', '<form action="/session"><input name="csrf_token" value="1"></form>'),
    '/session?csrf_token=1': redirect('/confirm?nonce=1'),
    '/': page('Home', `<a href="/logout">Out</a><a id="buy" href="/cart/add/1">Buy</a><form action="/vote/1"></form>`),
  });
  const spider = `{ start: ['${site.origin}/'],
    login: { url: '${site.origin}/login', run: (page) => page.submit(page.css('form')) },
    steps: { any(page) {
      if (page.title !== 'Home') return;
      page.follow(page.links());
      page.follow(page.css('#buy'), { action: true });
      page.follow('/posts/1/delete', { method: 'DELETE' });
      page.submit(page.css('form'));
    } } }`;
  await (await crawlRig(t, spider)).run();
  const paths = site.paths().map((path) => path.split('?')[0]);
  assert.deepEqual(paths.sort(), ['/', '/cart/add/1', '/confirm', '/login', '/posts/1/delete', '/session', '/vote/1']);
});

test('a page is read though a link that acts has its address and comes first', async (t) => {
  const destroy = (n) => `<a href="/posts/${n}" data-method="delete">Destroy</a>`;
  const site = await siteOf(t, {
    '/': page('Home', `${[1, 2, 3].map(destroy)}<a href="/posts/1">Show</a><a href="/list">List</a>`),
    '/list': page('List', '<a href="/posts/2">Second</a><a href="/posts/3"><img src="bin.png"></a>'),
  });
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/`), AUTH);
  const { findings } = await rig.run();
  assert.deepEqual(titlesOf(rig.items()), ['/posts/1', '/posts/2', 'Home', 'List']);
  assert.equal(findings.skipped['trap: actions'], 1);
});

test('rows that the rule hides are kept, also behind a token that changes', async (t) => {
  let round = 1;
  const site = await startSite(t, ({ path }) => {
    const name = path.split('?')[0];
    const links = {
      '/': `<a href="/unsubscribe">a</a><a href="/x?n=1&csrf=${round}">b</a>`,
      '/x': '<a href="/below">c</a>',
    };
    return name === '/robots.txt' ? undefined : page(name, links[name]);
  });
  const step = 'page.emit({ title: page.title }, { key: page.title }); page.follow(page.links())';
  const rig = await crawlRig(t, spiderOf(site, step), { ...AUTH, traps: 'false' });
  await rig.run();
  rig.settings = AUTH;
  for (round = 2; round <= 3; round++) {
    site.visits.length = 0;
    await rig.run();
    assert.deepEqual([site.paths(), rig.changes(round)], [['/'], []]);
  }
});
