import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { products } from '../../examples/site/data.js';
import { serveExampleSite } from '../../examples/site/server.js';
import { startConsole } from '../support/console.js';
import { needs, POSTGRES_MANUAL } from '../support/programs.js';
import { page, startSite } from '../support/site.js';

const sortedBy = (field, rows) => rows.toSorted((a, b) => a[field].localeCompare(b[field]));

test('the builder', { skip: needs('chromium') }, async (t) => {
  const { signIn, admin } = await startConsole(t);

  async function run({ press, page, sees }, repeat = 'Only when started') {
    await press('Run');
    await page.getByLabel('Repeat').selectOption({ label: repeat });
    await press('Start the crawl');
    await sees(/^Complete$/);
    return page.getByRole('heading', { level: 1 }).textContent();
  }

  await t.test('clicks alone make a scheduled spider for the shop, its CSV is right, and it reopens', async (t) => {
    const shop = await serveExampleSite();
    t.after(shop.close);
    const user = await signIn(t);
    const { frame, press, previews } = user;
    await user.build(`${shop.origin}/catalog`);
    await frame.getByText('Sencha sampler').click();
    await frame.getByText('Oolong sampler').click();
    await frame.getByText('Shelf B').first().click();
    assert.deepEqual(await previews(10, ['title', 'text']), ['Sencha sampler', 'Shelf A']);
    await press('Next page');
    await frame.getByText('Next').click();
    await press('Follow links');
    await frame.getByText('Assam sampler').click();
    await press('Open a detail page');
    await frame.locator('img[src^="data:image/svg"]').waitFor();
    await frame.getByText('$4.50').click();
    await frame.getByText('sencha', { exact: true }).click();
    await frame.getByText('sampler', { exact: true }).click();
    await previews(1, ['title', 'text', 'url', 'price', 'tag']);
    const crawl = await run(user, 'Every day at 06:00');

    const expected = products.map(({ name, shelf, sku, price, tags }) => ({
      title: name,
      text: shelf,
      url: `${shop.origin}/product/${sku}`,
      price: String(price),
      tag: JSON.stringify(tags),
    }));
    assert.deepEqual(sortedBy('url', await user.csv()), expected);
    assert.equal((await admin.call('crawlStatus', { crawl })).schedule, '0 6 * * *');
    const { text } = await admin.call('spider', { name: crawl });
    for (const steady of ["each: '#goods tr'", 'next: a.next', 'css: .price', 'css: .tag'])
      assert.ok(text.includes(steady), text);

    await user.link('Spiders').click();
    await user.link(crawl).click();
    await previews(10, ['title', 'text', 'leads to']);
    await user.page.getByLabel('Name of the column text').fill('shelf');
    await user.page.keyboard.press('Enter');
    await previews(10, ['title', 'shelf', 'leads to']);
    await press('Open a detail page');
    assert.equal((await previews(1, ['title', 'shelf', 'url', 'price', 'tag']))[1], 'Shelf A');
    await press('1. page');
    await press('Remove: Follow');
    await previews(10, ['title', 'shelf']);
    await press('Undo');
    await previews(10, ['title', 'shelf', 'leads to']);
  });

  await t.test("the same on the PostgreSQL manual's contents", { skip: needs('postgresql-doc-15') }, async (t) => {
    const read = (name) => fs.readFileSync(path.join(POSTGRES_MANUAL, name), 'utf8');
    const files = new Set(fs.readdirSync(POSTGRES_MANUAL));
    const site = await startSite(t, ({ path: asked }) =>
      files.has(asked.slice(1))
        ? { body: read(asked), headers: asked.endsWith('.css') && { 'content-type': 'text/css' } }
        : undefined,
    );
    const plain = (html) => html.replace(/<[^>]*>/g, '').replace(/\s+/g, ' ');
    const expected = [...read('index.html').matchAll(/<span class="chapter"><a href="(.*?)">(.*?)<\/a>/g)].map(
      ([, file, title]) => ({
        title: plain(title),
        url: `${site.origin}/${file}`,
        title_2: plain(/<h2 class="title">(.*?)<\/h2>/s.exec(read(file))[1]),
      }),
    );
    assert.ok(expected.length > 60);

    const user = await signIn(t);
    const { frame, press, previews } = user;
    await user.build(`${site.origin}/index.html`);
    await frame.getByText('1. Getting Started').click();
    await frame.getByText('5. Data Definition').click();
    await previews(expected.length, ['title']);
    await press('Follow links');
    await frame.getByText('7. Queries').click();
    await press('Next page');
    await frame.getByText('Next', { exact: true }).first().click();
    await user.page.getByLabel('How many pages').selectOption('3');
    await press('Open a detail page');
    await frame.getByRole('heading', { name: 'Getting Started' }).click();
    await previews(1, ['title', 'url', 'title_2']);
    await run(user);
    assert.deepEqual(sortedBy('url', await user.csv()), sortedBy('url', expected));
    for (const asked of ['/preface.html', '/intro-whatis.html', '/stylesheet.css'])
      assert.ok(site.paths().includes(asked), asked);
    assert.ok(!site.paths().includes('/history.html'));
  });

  await t.test("by keyboard, in sloppy markup, selectors are steady and match the engine's tree", async (t) => {
    const card = (n) =>
      `<div class="css-1x9fz3k card ${n % 2 ? 'odd' : 'even'}" id="item-${n}"><b><p>Name ${n}</b><noscript><p>Unseen</noscript><span itemprop="sku">S${n}</span></div>`;
    const site = await startSite(t, {
      '/': page(
        'Cards',
        `<noscript><img src=x></noscript>${[1, 2, 3].map(card).join('')}<dl><dt>Brand<dd>Acme<dt>Made in<dd>Peru</dl>`,
      ),
    });
    const user = await signIn(t);
    await user.build(site.origin);
    await user.frame.getByText('Peru').waitFor();
    await user.page.getByRole('application').focus();
    for (const key of ['Down', '', 'Down', 'Down', '', 'Down', ''])
      await user.page.keyboard.press(key ? `Arrow${key}` : 'Enter');
    await user.frame.getByText('Peru').click();
    assert.deepEqual(await user.previews(3, ['text', 'sku', 'made_in']), ['Name 1', 'S1', 'Peru']);
    const yaml = await user.download(
      await user.page.getByRole('button', { name: /^Download/ }).getAttribute('aria-label'),
    );
    assert.match(yaml, /each: \.card\n[^]*itemprop="sku"[^]*Made in/);
    assert.doesNotMatch(yaml, /nth-|css-1x|item-|odd/);
  });

  await t.test('a page that scripts make is rendered, and one that robots.txt refuses says so', async (t) => {
    const site = await startSite(t, {
      '/robots.txt': { headers: { 'content-type': 'text/plain' }, body: 'User-agent: *\nDisallow: /secret' },
      '/': page('App', `<body><script>document.body.innerHTML = '<h1>Made ' + 'late</h1>'</script>`),
    });
    const user = await signIn(t);
    await user.build(site.origin);
    await user.frame.getByText('Made late').click();
    assert.deepEqual(await user.previews(1, ['title']), ['Made late']);
    await user.build(`${site.origin}/secret`);
    await user.sees('Disallow: /secret');
    assert.ok(!site.paths().includes('/secret'));
  });
});
