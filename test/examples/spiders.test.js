import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test, { after } from 'node:test';
import { promisify } from 'node:util';
import { account, guide, orders, products, stories } from '../../examples/site/data.js';
import { serveExampleSite } from '../../examples/site/server.js';
import { IMPOLITE, parseLines, PROJECT, scratchFolder } from '../support/folder.js';

const site = await serveExampleSite();
after(site.close);

const example = (name) => path.join(PROJECT, 'examples', name);
const by = (field, rows) => rows.toSorted((a, b) => String(a[field]).localeCompare(String(b[field])));

async function crawl(t, name, ...args) {
  const folder = scratchFolder(t);
  const { stdout } = await folder
    .crawld(['run', example(name), '-p', `site=${site.origin}`, ...IMPOLITE, ...args])
    .expect(0);
  return { folder, rows: parseLines(stdout) };
}

async function start(t, ...args) {
  const options = { cwd: scratchFolder(t).root, env: { PATH: process.env.PATH } };
  return parseLines(
    (await promisify(execFile)(process.execPath, [example('start.js'), ...args, ...IMPOLITE], options)).stdout,
  );
}

test('npm start serves the shop and crawls it', async (t) => {
  assert.deepEqual(
    by('sku', await start(t)),
    products.map(({ sku, name, price, shelf }) => ({ sku, name, price, shelf })),
  );
});

test('npm start with a URL crawls that site', async (t) => {
  assert.ok((await start(t, `${site.origin}/`)).some(({ title }) => title === products.at(-1).name));
});

test('shop.yaml', async (t) => {
  assert.deepEqual(
    by('sku', (await crawl(t, 'shop.yaml')).rows),
    products.map(({ sku, name, price, shelf, tags }) => ({ sku, name, price, shelf, tags })),
  );
});

test('api.yaml', async (t) => {
  const { folder, rows } = await crawl(t, 'api.yaml');
  assert.deepEqual(
    by(
      'sku',
      rows.filter(({ sku }) => sku),
    ),
    products.map(({ sku, name, price }) => ({ sku, name, price })),
  );
  assert.equal(
    rows.filter((row) => row.path && fs.existsSync(folder.path(`downloads/${row.path}`))).length,
    products.length,
  );
});

test('feed.yaml', async (t) => {
  const { rows } = await crawl(t, 'feed.yaml');
  assert.deepEqual(
    rows.map(({ url, published }) => [url, published.slice(0, 10)]),
    stories.map(({ path, date }) => [site.origin + path, date]),
  );
});

test('news.ts', async (t) => {
  const rows = by('title', (await crawl(t, 'news.ts')).rows);
  assert.deepEqual(
    rows.map(({ section, title, date }) => [section, title, date]),
    stories.map(({ section, title, date }) => [section, title, date]),
  );
  assert.match(rows[0].text, /\*\*harvests\*\*/);
});

test('article.js', async (t) => {
  assert.deepEqual((await crawl(t, 'article.js')).rows, [
    { url: `${site.origin}/guide`, pages: guide.length, text: guide.join('\n') },
  ]);
});

test('members.yaml', async (t) => {
  const { rows } = await crawl(t, 'members.yaml', '-p', `password=${account.password}`);
  assert.deepEqual(
    rows,
    orders.map(({ number, sku, quantity }) => ({ order: number, sku, quantity })),
  );
});
