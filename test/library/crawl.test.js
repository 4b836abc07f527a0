import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import test from 'node:test';
import { promisify } from 'node:util';
import * as crawld from 'crawld';
import { eventually, PROJECT, scratchFolder } from '../support/folder.js';
import { HASTY } from '../support/service.js';
import { branching, startSite, unusedPort } from '../support/site.js';

const { crawl } = crawld;
const settings = { ...HASTY, threads: 1 };

async function titlesOf(items) {
  const titles = [];
  for await (const { title } of items) titles.push(title);
  return titles.sort();
}

test('the package exports two functions and nothing else', () => {
  assert.deepEqual(Object.keys(crawld), ['crawl', 'defineSpider']);
});

test('it takes URLs, an object or a path', async (t) => {
  const site = await startSite(t, branching(3));
  const folder = scratchFolder(t);
  const start = [`${site.origin}/n/0`];
  let status;
  assert.deepEqual(await titlesOf(crawl(start, { settings, onEnd: (ended) => (status = ended) })), [
    'Node 0',
    'Node 1',
    'Node 2',
  ]);
  assert.equal(status.result, 'complete');
  assert.deepEqual(
    await titlesOf(crawl({ start, steps: { any: { fields: { title: { css: 'title' } } } } }, { settings })),
    ['Node 0'],
  );
  folder.write(
    's.js',
    'export default { start: ({ params }) => [params.url], steps: { any(page) { page.emit({ title: page.title }); } } };',
  );
  assert.deepEqual(await titlesOf(crawl(folder.path('s.js'), { settings, params: { url: `${site.origin}/n/2` } })), [
    'Node 2',
  ]);
});

test('a slow loop holds the crawl back, and with a state the next call goes on', async (t) => {
  const site = await startSite(t, branching(400));
  const options = { settings: { ...settings, maxBacklog: '1KB' }, state: scratchFolder(t).path('state') };
  const seen = new Set();
  for await (const { title } of crawl([`${site.origin}/n/0`], options)) {
    if (seen.add(title).size < 3) continue;
    let [visits, calm] = [0, 0];
    await eventually(
      'the crawl waits',
      () => ([calm, visits] = [visits === site.visits.length ? calm + 1 : 0, site.visits.length])[0] > 20,
    );
    assert.ok(visits < 200, `${visits} pages were fetched`);
    break;
  }
  for (const title of await titlesOf(crawl([`${site.origin}/n/0`], options))) seen.add(title);
  assert.deepEqual([seen.size, site.paths().length], [400, 400]);
});

test('maxPages ends the loop with the items of every page that was read', async (t) => {
  const site = await startSite(t, branching(100));
  const titles = await titlesOf(crawl([`${site.origin}/n/0`], { settings: { ...settings, maxPages: 20 } }));
  assert.deepEqual([titles.length, site.paths().length], [20, 20]);
});

test('mistakes, a dead site and an abort are thrown', async (t) => {
  const dead = [`http://127.0.0.1:${await unusedPort()}/`];
  await assert.rejects(titlesOf(crawl(dead, { settings: { maxDeph: 1 } })), /maxDepth/);
  await assert.rejects(titlesOf(crawl(dead, { setings: {} })), /Did you mean "settings"/);
  await assert.rejects(titlesOf(crawl({ start: dead, steps: { any() {} } })), /code at "any".*file/);
  await assert.rejects(titlesOf(crawl([])), /empty/);
  await assert.rejects(titlesOf(crawl(dead, { settings: { ...settings, retries: 0 } })), /No page could be read/);
  const aborter = new AbortController();
  const site = await startSite(t, (visit) => (aborter.abort(new Error('enough')), branching(100)(visit)));
  await assert.rejects(titlesOf(crawl([`${site.origin}/n/0`], { settings, signal: aborter.signal })), /enough/);
});

test('a program that leaves the loop exits by itself, with no file, handler or output left', async (t) => {
  const site = await startSite(t, branching(100_000));
  const folder = scratchFolder(t);
  const program = `import { crawl } from 'crawld';
    for await (const item of crawl(['${site.origin}/n/0'])) break;
    console.log(['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => process.listenerCount(signal)).join());`;
  const env = { TMPDIR: folder.root };
  const run = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], {
    cwd: PROJECT,
    env,
    timeout: 60_000,
  });
  assert.deepEqual([run.stdout, run.stderr, fs.readdirSync(folder.root)], ['0,0,0\n', '', []]);
});
