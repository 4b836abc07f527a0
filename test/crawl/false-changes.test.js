import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import test from 'node:test';
import { withoutSessionId } from '#src/model/session-id.js';
import { crawlRig, titlesOf, titlesSpider } from '../support/crawl-rig.js';
import { anchors, page, startSite } from '../support/site.js';

const idOf = (seed) => hash('md5', String(seed));
const PDF = { headers: { 'content-type': 'application/pdf' }, body: '%PDF-1' };

test('only the session id is taken out of a URL', () => {
  const cases = {
    '/a;jsessionid=9F3A.node1?b=1': '/a?b=1',
    '/a;v=2;JSESSIONID=9F!-12/b': '/a;v=2/b',
    '/a?PHPSESSID=1#top': '/a#top',
    '/a?PHPSESSID=1&b=%7E&c': '/a?b=%7E&c',
    '/a?b=1&amp;osCsid=x&amp;c=2&amp;zenid=y': '/a?b=1&amp;c=2',
    '/a?CFID=1&CFTOKEN=2': '/a',
    '/app/(X(1)S(lit3py55t21z5v55vlm25s55))/a.aspx': '/app/a.aspx',
  };
  for (const [url, bare] of Object.entries(cases)) assert.equal(withoutSessionId(url), bare);
  for (const url of ['/a?sid=1&', '/a?cfid=1&s=', `/a?session_id=${idOf(1)}`, '/wiki/(S(x))/', '/a?q=PHPSESSID', '/a?'])
    assert.equal(withoutSessionId(url), url);
});

for (const [style, link, cookie] of [
  [';jsessionid', (path, id) => `${path};jsessionid=${id}`],
  ['(S(…))', (path, id) => `/(S(${id}))${path}`],
  ['sid in all links', (path, id) => `${path}?sid=${id}`],
  ['sid with a cookie', (path, id) => (path === '/b' ? path : `${path}?sid=${id}`), 'forum_sid'],
]) {
  test(`a new session id is no change: ${style}`, async (t) => {
    let id;
    const site = await startSite(t, ({ path }) => {
      const name = /\/(a|b|terms\.pdf)\b/.exec(path)?.[0] ?? '/';
      // It has no other way to know the session.
      if (name !== '/' && path !== link(name, id)) return { status: 403 };
      const links = `${['/a', '/b'].map((to) => `<a href="${link(to, id)}">go</a>`).join('')}<embed src="${link('/terms.pdf', id)}">`;
      return name.endsWith('pdf')
        ? PDF
        : { headers: cookie && { 'set-cookie': `${cookie}=${id}` }, body: page(name, links) };
    });
    const spider = `{ start: ['${site.origin}/'], steps: { any(page) {
      page.emit({ url: page.url, first: page.css('a').attr('href'), html: page.css('body').html(), note: 'see ?PHPSESSID=1' });
      page.emit({}, { key: page.url });
      page.follow(page.css('a'));
      page.download(page.css('embed').attr('src'));
    } } }`;
    const rig = await crawlRig(t, spider, { robots: false });
    for (id of [idOf(1), idOf(2)]) assert.equal((await rig.run()).result, 'complete');
    assert.deepEqual([rig.changes(1).length, rig.changes(2)], [7, []]);
    assert.doesNotMatch(JSON.stringify(rig.feed()), new RegExp(idOf(1)));
    assert.equal(rig.items().find(({ note }) => note).note, 'see ?PHPSESSID=1');
  });
}

test('a sid that selects content keeps its pages apart, even if a cookie remembers it', async (t) => {
  const site = await startSite(t, ({ path }) => {
    const [, name, sid] = /^\/(\w*)(?:\?sid=(\w+))?/.exec(path);
    const links = sid ? [`/x?sid=${sid}`, `/y?sid=${sid}`] : [1, idOf(1), idOf(2)].map((shop) => `/x?sid=${shop}`);
    return { headers: sid && { 'set-cookie': `sid=${sid}` }, body: page(`${name} ${sid}`, anchors(links)) };
  });
  const rig = await crawlRig(t, titlesSpider(`${site.origin}/`));
  await rig.run();
  await rig.run();
  assert.deepEqual([new Set(titlesOf(rig.items())).size, rig.changes(2)], [7, []]);
});

test("a file's item keeps its page while that page links it, whichever is read first", async (t) => {
  let [order, linking] = [
    ['/a', '/b'],
    ['/a', '/b'],
  ];
  const site = await startSite(t, ({ path }) =>
    path === '/f.pdf'
      ? PDF
      : page(path, path === '/' ? anchors(order) : linking.includes(path) ? '<embed src="/f.pdf">' : ''),
  );
  const spider = `{ start: ['${site.origin}/'], steps: { any(page) { page.follow(page.css('a')); page.download(page.css('embed').attr('src')); } } }`;
  const rig = await crawlRig(t, spider, { hostConcurrency: 1 });
  const round = async () => [rig.changes((await rig.run()).round).length, new URL(rig.items()[0].page).pathname];
  assert.deepEqual(await round(), [1, '/a']);
  order = ['/b', '/a'];
  assert.deepEqual(await round(), [0, '/a']);
  linking = ['/b'];
  await round();
  assert.equal((await round())[1], '/b');
});
