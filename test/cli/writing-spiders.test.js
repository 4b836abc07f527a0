import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { serveExampleSite } from '../../examples/site/server.js';
import { IMPOLITE, PROJECT, parseLines, scratchFolder } from '../support/folder.js';
import { page, startSite } from '../support/site.js';

test('new writes starters that run as they are, and overwrites nothing', async (t) => {
  const { origin } = await startSite(t, { '/': page('Home', '<a href="/a">A</a>'), '/a': page('A', '<h1>First</h1>') });
  const folder = scratchFolder(t);
  for (const [name, file] of [
    ['one', 'one.yaml'],
    ['two.ts', 'two.ts'],
    ['three.json', 'three.json'],
  ]) {
    await folder.crawld(['new', name, origin]).expect(0);
    const { stdout } = await folder.crawld(['run', file, ...IMPOLITE]).expect(0);
    assert.deepEqual(parseLines(stdout), [{ url: `${origin}/a`, title: 'First' }]);
  }
  assert.match((await folder.crawld(['new', 'one']).expect(2)).stderr, /exists already/);
  assert.doesNotMatch(folder.read('one.yaml') + folder.read('three.json'), /schema/);
});

test("new links the schema where the spider's project has it, by a relative path", async (t) => {
  const folder = scratchFolder(t);
  fs.mkdirSync(folder.path('node_modules'));
  fs.symlinkSync(PROJECT, folder.path('node_modules/crawld'));
  await Promise.all(['spiders/a.yaml', 'b.json'].map((file) => folder.crawld(['new', file]).expect(0)));
  assert.equal(
    folder.read('spiders/a.yaml').split('\n')[0],
    '# yaml-language-server: $schema=../node_modules/crawld/spider.schema.json',
  );
  assert.equal(JSON.parse(folder.read('b.json')).$schema, './node_modules/crawld/spider.schema.json');
});

test('check needs no params and no network', async (t) => {
  const site = await startSite(t, {});
  const folder = scratchFolder(t);
  folder.write('a.js', 'export default { start: ({ params }) => [`${params.site}/x`], steps: { a() {} } };');
  assert.match((await folder.crawld(['check', 'a.js']).expect(0)).stdout, /-p site=/);
  folder.write(
    'b.js',
    `export default { start: async () => (await fetch('${site.origin}')).json(),\nsteps: { a: (page) => page.css('[') } };`,
  );
  assert.match((await folder.crawld(['check', 'b.js']).expect(2)).stderr, /b\.js:2: /);
  folder.write('b.js', folder.read('b.js').replace("'['", "'a'"));
  await folder.crawld(['check', 'b.js']).expect(0);
  assert.equal(site.visits.length, 0);
});

test('try follows redirects, obeys robots.txt, routes by match and stores nothing', async (t) => {
  const site = await startSite(t, {
    '/robots.txt': {
      headers: { 'content-type': 'text/plain' },
      body: 'User-agent: *\nDisallow: /closed\nCrawl-delay: 0.4',
    },
    '/item/old': { status: 302, headers: { location: '/item/1', 'set-cookie': 'seen=yes' } },
    '/item/1': ({ headers }) => page(headers.cookie, '<a href="/b">B</a><a href="http://elsewhere.invalid/">Out</a>'),
  });
  const folder = scratchFolder(t);
  folder.write(
    's.yaml',
    "steps:\n  home: {}\n  item: { match: '/item/*', follow: a, fields: { title: title, none: q } }",
  );
  const result = JSON.parse(
    (await folder.crawld(['try', 's.yaml', `${site.origin}/item/old`, '--json']).expect(0)).stdout,
  );
  assert.deepEqual(
    [result.step, result.redirects, result.unmatched],
    ['item', [`${site.origin}/item/old`], ['steps.item.fields.none']],
  );
  const [robots, old, item] = site.visits;
  assert.ok(Math.min(old.began - robots.ended, item.began - old.ended) >= 395, 'it keeps the Crawl-delay');
  assert.deepEqual(result.items, [{ key: null, item: { title: 'seen=yes', none: null } }]);
  assert.deepEqual(
    result.requests.map(({ anchor, skipped }) => [anchor, skipped !== undefined]),
    [
      ['B', false],
      ['Out', true],
    ],
  );
  assert.match(
    (await folder.crawld(['try', 's.yaml', `${site.origin}/closed`]).expect(3)).stderr,
    /Disallow: \/closed/,
  );
  assert.match(
    (await folder.crawld(['try', 's.yaml', site.origin, '--step', 'itme']).expect(2)).stderr,
    /Did you mean "item"/,
  );
  assert.deepEqual([site.paths(), fs.readdirSync(folder.root)], [['/item/old', '/item/1'], ['s.yaml']]);
});

test('try reads a saved page, and console output goes to stderr with secrets masked', async (t) => {
  const folder = scratchFolder(t);
  folder.write(
    'saved.html',
    Buffer.from('<meta charset="windows-1252"><title>Th\xe9\x1b[2J</title><a href="b">B</a>', 'latin1'),
  );
  folder.write(
    's.js',
    `export default { steps: { a(page) { console.log('got', page.params); process.stdout.write('raw'); page.emit({ title: page.title, ...page.data }); page.follow(page.links()); } } };`,
  );
  const args = [
    'try',
    's.js',
    'saved.html',
    '--url',
    'http://a.invalid/x/',
    '--data',
    '{"n":1}',
    '-p',
    'token=hunter2',
  ];
  const { stdout, stderr } = await folder.crawld(args).expect(0);
  assert.match(stdout, /\{"title":"Thé\\u001b\[2J","n":1\}[^]*GET http:\/\/a\.invalid\/x\/b/);
  assert.equal(stderr, "got { token: '***' }\nraw");
});

test('try logs in, or says why it did not', async (t) => {
  const site = await serveExampleSite();
  t.after(site.close);
  const attempt = (...args) =>
    scratchFolder(t).crawld(['try', `${PROJECT}/examples/members.yaml`, '-p', `site=${site.origin}`, ...args]);
  assert.match((await attempt('-p', 'password=teapot').expect(0)).stdout, /5 items/);
  assert.match((await attempt('-p', 'password=wrong').expect(3)).stderr, /the login failed: status 403/);
  assert.match((await attempt().expect(3)).stderr, /not logged in: give -p password=/);
});
