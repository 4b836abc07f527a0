import assert from 'node:assert/strict';
import test from 'node:test';
import { startConsole } from '../support/console.js';
import { needs } from '../support/programs.js';
import { startSite } from '../support/site.js';

const ACT = "top.acted = true; fetch('/acted')";
const TITLE = `<img src=x onerror="${ACT}"><b>bold</b>`;

test('crawled content does nothing', { skip: needs('chromium') }, async (t) => {
  const { signIn, admin, addUser, url } = await startConsole(t);
  const other = await startSite(t, () => 'A private host that nobody named.');
  const site = await startSite(t, {
    '/own.css': {
      headers: { 'content-type': 'text/css' },
      body: `h1 { color: rgb(1, 2, 3); background: url(${url}/v1/planted) }`,
    },
    '/': `<!doctype html><title>${TITLE}</title><meta http-equiv="refresh" content="0; ${other.origin}/refresh">
      <link rel="stylesheet" href="/own.css"><link rel="stylesheet" href="${other.origin}/sheet"><link rel="prefetch" href="${other.origin}/soon">
      <body onload="${ACT}"><h1 onclick="${ACT}">Welcome</h1><script>${ACT}</script><script src="${other.origin}/script"></script>
      <p style="background: url(${other.origin}/style)">${'Words to read. '.repeat(9)}</p>
      <img src="${other.origin}/image" onerror="${ACT}"><svg onload="${ACT}"><script>${ACT}</script><image href="${other.origin}/svg"/></svg>
      <iframe srcdoc="<script>${ACT}</script>"></iframe><object data="${other.origin}/object"></object>
      <a href="javascript:${ACT}">Script link</a> <a href="${other.origin}/link" target="_top" ping="${other.origin}/ping">Away</a>
      <form action="${url}/v1/planted"><input name="attributes"><input name="childNodes"><button>Send</button></form>`,
  });

  await t.test('in the builder, the items and the stored page', async (t) => {
    const user = await signIn(t);
    const { page, frame, link, sees } = user;
    const planted = [];
    page.on('response', (response) => /planted|acted/.test(response.url()) && planted.push(response.url()));
    async function poke() {
      for (const text of ['Welcome', 'Script link', 'Away', 'Send']) await frame.getByText(text).click();
      assert.equal(await page.locator('iframe').getAttribute('sandbox'), 'allow-same-origin');
      assert.equal(await frame.locator('script, iframe, object, [onclick], [onload], [onerror], [action]').count(), 0);
    }
    await user.build(site.origin);
    await page.waitForFunction(() => {
      const heading = globalThis.document.querySelector('iframe')?.contentDocument.querySelector('h1');
      return heading && globalThis.getComputedStyle(heading).color === 'rgb(1, 2, 3)';
    });
    await poke();

    await admin.crawl({ name: 'hostile', urls: [site.origin], settings: { archive: true } });
    await user.open('crawls/hostile/items');
    await sees(TITLE);
    await link('Pages').click();
    await link(`${site.origin}/`).click();
    await poke();
    await user.press('Source');
    await sees('<body onload=');

    assert.equal(await page.locator('main b, main img').count(), 0);
    assert.deepEqual([await page.evaluate('window.acted'), planted, other.visits], [undefined, [], []]);
  });

  await t.test("what a page names gets no private access beyond the page's host", async () => {
    const from = site.origin;
    const { type, base64 } = await admin.call('fetchAsset', { url: `${site.origin}/own.css`, from });
    assert.deepEqual([type, atob(base64).slice(0, 4)], ['text/css', 'h1 {']);
    for (const route of ['fetch', 'fetchAsset'])
      assert.match((await admin.send(route, { url: other.origin, from })).message, /privateHosts/);
    const operator = await addUser('otto', 'operator');
    assert.match(
      (await operator.send('fetchAsset', { url: other.origin, from: other.origin })).message,
      /privateHosts/,
    );
    assert.deepEqual(other.visits, []);
  });

  await t.test('the console comes with a strict policy and its licences', async () => {
    const policy = (await fetch(url)).headers.get('content-security-policy');
    assert.match(policy, /default-src 'none'.*frame-ancestors 'none'/);
    assert.doesNotMatch(policy, /unsafe|\*|http/);
    assert.match(await (await fetch(`${url}/licences.txt`)).text(), /@codemirror\/view[^]*preact[^]*yaml/);
  });
});
