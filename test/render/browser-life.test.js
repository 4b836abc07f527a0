import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { afterEach, describe, test } from 'node:test';
import { Worker } from 'node:worker_threads';
import { closeBrowsers } from '#workers/render/tabs.js';
import { contextWith } from '../support/fetching.js';
import { eventually, scratchFolder } from '../support/folder.js';
import { needs } from '../support/programs.js';
import { browserOf, render, resultOf, scripted, UNTIL_DONE } from '../support/rendering.js';
import { startSite } from '../support/site.js';

const vanishes = (browser) =>
  eventually('Chromium and its folder are gone', () => browser.running() === 0 && !fs.existsSync(browser.folder));
/** Code that renders a page which never gets done. */
const stuckOn = (site) =>
  `import('${import.meta.resolve('../support/rendering.js')}').then(({ render, UNTIL_DONE }) => render('${site.origin}/', UNTIL_DONE))`;
const startStuckSite = (t) => startSite(t, { '/': `<script>fetch('/began')</script>` });
const began = (site) => eventually('the page runs', () => site.paths().includes('/began'));

describe("the browser's life", { skip: needs('chromium') || (process.platform !== 'linux' && 'needs /proc') }, () => {
  afterEach(closeBrowsers);

  test('tabs are capped and reused, share nothing between crawls, and an idle browser exits', async (t) => {
    const count = `const cookie = document.cookie; document.cookie = 'a=1'; return (sessionStorage.n = localStorage.n = +(sessionStorage.n ?? localStorage.n ?? 0) + 1) + cookie`;
    const site = await startSite(t, { '/': scripted(count) });
    const settings = { browserTabs: 1, threadIdle: '1s' };
    const [one, two] = [contextWith(settings, 'one'), contextWith(settings, 'two')];
    const visit = async (context) => resultOf(await render(`${site.origin}/`, { ...UNTIL_DONE, context }));
    assert.deepEqual((await Promise.all([one, one, one].map(visit))).sort(), ['1', '2', '3']);
    assert.equal(await visit(two), '1');
    const browser = browserOf(process.pid);
    assert.equal(browser.command.includes('--no-sandbox'), process.getuid() === 0);
    await vanishes(browser);
  });

  test('a killed browser fails its pages, also those whose tabs were opening, and the next gets a new one', async (t) => {
    const site = await startStuckSite(t);
    const context = contextWith({ browserTabs: 8 });
    const open = () => assert.rejects(render(`${site.origin}/`, { ...UNTIL_DONE, context }), { kind: 'browser' });
    const pages = [open()];
    await began(site);
    const { pid, running } = browserOf(process.pid);
    const before = running();
    pages.push(open(), open(), open());
    await eventually('tabs are opening', () => site.paths().length >= 5 && running() > before);
    process.kill(pid, 'SIGKILL');
    await Promise.all(pages);
    assert.equal((await render(`${site.origin}/`)).status, 200);
  });

  test('none is left when its process is killed', async (t) => {
    const site = await startStuckSite(t);
    const child = spawn(process.execPath, ['-e', stuckOn(site)], { stdio: 'ignore' });
    t.after(() => child.kill());
    await began(site);
    const browser = browserOf(child.pid);
    child.kill('SIGKILL');
    await vanishes(browser);
  });

  test('none is left when its thread is ended', async (t) => {
    const site = await startStuckSite(t);
    const thread = new Worker(stuckOn(site), { eval: true });
    await Promise.all([once(thread, 'online'), began(site)]);
    const browser = browserOf(process.pid);
    await thread.terminate();
    await vanishes(browser);
  });
});

test('with no Chromium, the error says how to get one', async (t) => {
  const site = await startSite(t, { '/': 'page' });
  const folder = scratchFolder(t);
  const withBrowser = (browser) => render(`${site.origin}/`, { context: contextWith({ browser }) });
  await assert.rejects(withBrowser(folder.path('gone')), {
    kind: 'setup',
    message: /Setting "browser".*gone.*apt install chromium/,
  });
  const { PATH } = process.env;
  process.env.PATH = folder.root;
  t.after(() => (process.env.PATH = PATH));
  if (process.platform === 'linux')
    await assert.rejects(withBrowser('none'), { kind: 'setup', message: /none on PATH.*apt install chromium/ });
  assert.equal(site.visits.length, 0);

  fs.writeFileSync(folder.path('broken'), '#!/bin/sh\necho "libnss3 is missing" >&2; exit 1', { mode: 0o755 });
  await assert.rejects(withBrowser(folder.path('broken')), {
    kind: 'setup',
    message: /did not start as Chromium \(libnss3 is missing\)/,
  });
});
