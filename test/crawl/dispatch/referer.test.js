import assert from 'node:assert/strict';
import test from 'node:test';
import { IMPOLITE, scratchFolder } from '../../support/folder.js';
import { anchors, page, startSite } from '../../support/site.js';

const SPIDER = `export default {
  params: { origin: null, token: null },
  start: ({ params }) => [params.origin + '/start'],
  login: { url: ({ params }) => params.origin + '/login', run: (page) => page.submit(page.css('form')) },
  steps: {
    page(page) {
      page.follow(page.links());
      page.download(page.images());
      if (!page.url.endsWith('/home?a=1')) return;
      page.follow('/own', { headers: { Referer: 'https://chosen.example/' } });
      page.follow('/keyed?key=' + page.params.token);
    },
  },
};`;

test('requests name the page that they come from, as in a browser', async (t) => {
  const other = await startSite(t, () => page('Other'));
  const redirect = (location, headers) => ({ status: 302, headers: { location, ...headers } });
  let broken = true;
  const routes = {
    '/login': page('Log in', '<form method=post action=/enter></form>'),
    '/start': redirect('/home?a=1#top'),
    '/home?a=1': page(
      'Home',
      `${anchors(['/plain', `${other.origin}/far`, '/moved', '/hushed', '/meta', '/header', '/flaky'])}
      <a href="/rel" rel="noopener noreferrer">x</a><a href="/attribute" referrerpolicy="origin">x</a>
      <img src=/a.png><img data-src=/b.png referrerpolicy=no-referrer>`,
    ),
    '/moved': redirect(`${other.origin}/landed`),
    '/hushed': redirect('/hushed-2', { 'referrer-policy': 'no-referrer' }),
    '/meta': page('Meta', `<meta name=Referrer content=never>${anchors(['/meta-2'])}`),
    '/header': {
      headers: { 'referrer-policy': 'no-referrer, unsafe-url, new' },
      body: anchors([`${other.origin}/all`]),
    },
    '/keyed?key=s3cret': anchors(['/keyed-2']),
  };
  const site = await startSite(t, ({ path }) =>
    path === '/flaky' && broken ? { status: 400 } : (routes[path] ?? page('Leaf')),
  );
  const folder = scratchFolder(t);
  folder.write('spider.js', SPIDER);
  const args = [
    'run',
    'spider.js',
    '-p',
    `origin=${site.origin}`,
    '-p',
    'token=s3cret',
    '-s',
    'hosts=127.0.0.1:*',
    ...IMPOLITE,
  ];
  const sent = (header) => {
    const visits = [...site.visits, ...other.visits].filter(({ headers }) => header in headers);
    return Object.fromEntries(visits.map(({ path, headers }) => [path, headers[header].replace(site.origin, '')]));
  };
  const forget = () => (site.visits.length = other.visits.length = 0);

  await folder.crawld(args).closed;
  const fromHome = ['/plain', '/moved', '/hushed', '/meta', '/header', '/flaky', '/a.png', '/keyed?key=s3cret'];
  const expected = {
    ...Object.fromEntries(fromHome.map((path) => [path, '/home?a=1'])),
    ...Object.fromEntries(['/far', '/landed', '/attribute', '/keyed-2'].map((path) => [path, '/'])),
    '/enter': '/login',
    '/all': '/header',
    '/own': 'https://chosen.example/',
  };
  assert.deepEqual([sent('referer'), sent('origin')], [expected, { '/enter': '' }]);
  for (const path of ['/rel', '/b.png', '/hushed-2', '/meta-2']) assert.ok(site.paths().includes(path), path);

  // Now the pages are unchanged, so their links and policies come from the store.
  broken = false;
  forget();
  await folder.crawld(args).expect(0);
  assert.deepEqual({ ...sent('referer'), '/enter': '/login' }, expected);

  forget();
  await folder.crawld([...args, '-s', 'referer=false', '--fresh']).expect(0);
  assert.deepEqual([sent('referer'), sent('origin')], [{ '/own': 'https://chosen.example/' }, {}]);
});
