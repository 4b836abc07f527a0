import assert from 'node:assert/strict';
import test from 'node:test';
import { LIMITS } from '#src/model/limits.js';
import { HASTY, startApi } from '../support/api.js';
import { needs } from '../support/programs.js';
import { page, startSite } from '../support/site.js';

const spiderWith = (...lines) => ({
  file: 'shop.yaml',
  text: ['start: [https://shop.example/]', 'steps:', '  list:', ...lines].join('\n'),
});

test('editing spiders', async (t) => {
  const { admin, addUser } = await startApi(t);
  const operator = await addUser('op', 'operator');
  const spider = spiderWith('    fields: {name: h1}');

  await t.test('check places a mistake, or outlines the spider', async () => {
    const { mistakes } = await operator.call('check', {
      spider: spiderWith('    follow:', '      - {css: a, step: lisst}'),
    });
    assert.deepEqual(
      mistakes.map(({ line, column }) => [line, column]),
      [[5, 7]],
    );
    assert.match(mistakes[0].message, /Did you mean "list"/);
    const code = await admin.call('check', { spider: { file: 'shop.ts', text: 'export default {\n  steps: {{\n};' } });
    assert.equal(code.mistakes[0].line, 2);
    assert.deepEqual(await operator.call('check', { spider }), {
      mistakes: [],
      spider: { name: null, steps: ['list'], startUrls: ['https://shop.example/'] },
    });
  });

  await t.test('try runs a spider on given HTML', async () => {
    const { items } = await operator.call('try', { spider, url: 'https://shop.example/', html: '<h1>Théière</h1>' });
    assert.deepEqual(
      items.map(({ item }) => item),
      [{ name: 'Théière' }],
    );
  });

  await t.test(
    "fetch follows redirects, decodes the page, obeys robots.txt and keeps to the host's pace",
    async (t) => {
      const site = await startSite(
        t,
        {
          '/robots.txt': { headers: { 'content-type': 'text/plain' }, body: 'User-agent: *\nDisallow: /secret' },
          '/old': { status: 301, headers: { location: '/new' } },
          '/new': {
            headers: { 'content-type': 'text/html; charset=latin1' },
            body: Buffer.from(page('Café'), 'latin1'),
          },
        },
        { latency: 20 },
      );
      const fetch = (path, settings = HASTY) => admin.send('fetch', { url: site.origin + path, settings });
      assert.deepEqual((await fetch('/old')).value, {
        url: `${site.origin}/new`,
        status: 200,
        html: page('Café'),
        notes: [],
      });
      assert.match((await fetch('/secret')).message, /Disallow: \/secret/);
      assert.match((await fetch('/missing')).message, /404/);
      await Promise.all([1, 2, 3].map(() => fetch('/new', { delay: '10ms' })));
      assert.deepEqual([site.peak, site.paths().includes('/secret')], [1, false]);
    },
  );

  await t.test('fetch renders a page if asked', { skip: needs('chromium') }, async (t) => {
    const site = await startSite(t, { '/': page('App', '<body><script>document.body.append(6 * 7)</script>') });
    const htmlOf = async (render) => (await admin.call('fetch', { url: site.origin, render })).html;
    assert.deepEqual([(await htmlOf(false)).includes('42'), (await htmlOf(true)).includes('42')], [false, true]);
  });

  await t.test('each user keeps their own spiders, with a bounded number of versions', async () => {
    const [name, most] = ['my shop', LIMITS.keptVersions.value];
    const save = (text) => operator.call('saveSpider', { name, file: 'shop.yaml', text });
    for (let version = 1; version <= most + 1; version++) await save(`# ${version}`);
    assert.equal((await save(`# ${most + 1}`)).version, most + 1);
    const versions = await operator.call('spiderVersions', { name });
    assert.deepEqual([versions.length, versions[0].version], [most, 2]);
    assert.equal((await operator.call('spider', { name, version: 7 })).text, '# 7');
    assert.deepEqual([(await operator.call('spiders')).length, await admin.call('spiders')], [1, []]);
    assert.equal((await admin.send('spider', { name: `../op/${name}` })).status, 404);
    await operator.call('removeSpider', { name });
    assert.equal((await operator.send('spider', { name })).status, 404);
  });
});
