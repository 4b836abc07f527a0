import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { products } from '../../examples/site/data.js';
import { serveExampleSite } from '../../examples/site/server.js';
import { IMPOLITE, parseLines, scratchFolder } from '../support/folder.js';
import { needs, POSTGRES_MANUAL } from '../support/programs.js';
import { page, startSite } from '../support/site.js';

const auto = (folder, file, url) => folder.crawld(['new', file, url, '--auto', '-s', 'delay=0']);
const rowsOf = async (folder, file) => parseLines((await folder.crawld(['run', file, ...IMPOLITE]).expect(0)).stdout);

test('the example shop gives all its goods, with what only their own pages say', async (t) => {
  const site = await serveExampleSite(0);
  t.after(() => site.close());
  const folder = scratchFolder(t);
  const { stdout } = await auto(folder, 'shop', `${site.origin}/catalog`).expect(0);
  assert.match(stdout, new RegExp(`"${products[0].name}"[^]*Found ${products.length} records on 3 pages`));
  const rows = await rowsOf(folder, 'shop.yaml');
  assert.deepEqual(
    rows.map(({ title, price, date, tags }) => [title, price, date, tags]).sort(),
    products.map(({ name, price, added, tags }) => [name, price, added, tags]).sort(),
  );
});

test("the PostgreSQL manual's list gives each SQL command", { skip: needs('postgresql-doc-15') }, async (t) => {
  // Only the list is served, so its "Next" and its entries lead nowhere.
  const html = fs.readFileSync(`${POSTGRES_MANUAL}/sql-commands.html`, 'utf8');
  const { origin } = await startSite(t, { '/sql-commands.html': html });
  const folder = scratchFolder(t);
  await auto(folder, 'sql.json', `${origin}/sql-commands.html`).expect(0);
  const rows = await rowsOf(folder, 'sql.json');
  assert.equal(rows.length, html.match(/class="refentrytitle"/g).length);
  assert.deepEqual(rows[0], {
    title: 'ABORT',
    description: 'abort the current transaction',
    url: `${origin}/sql-abort.html`,
  });
});

test('robots.txt is obeyed, and what a page says stays text in the file and the terminal', async (t) => {
  const names = ['Oak\u001b[2J', 'Elm', 'Ash', 'Yew'];
  const rows = names.map((name, n) => `<tr><td><a href="/closed/${n}">${name}</a><td>${n + 1}`);
  const site = await startSite(t, {
    '/robots.txt': { headers: { 'content-type': 'text/plain' }, body: 'User-agent: *\nDisallow: /closed' },
    '/?q=%7B1..3%7D': page('Trees', `<table><tr><th>Tree<th>a: \${b} #'c"${rows.join('')}</table>`),
  });
  const folder = scratchFolder(t);
  const { stdout } = await auto(folder, 'trees', `${site.origin}/?q={1..3}`).expect(0);
  assert.ok(!stdout.includes('\u001b'));
  assert.match(stdout, /own pages are not read.*robots/);
  assert.deepEqual(
    (await rowsOf(folder, 'trees.yaml')).map((row) => [row.Tree, row['a: ${b} #\'c"']]),
    names.map((name, n) => [name, n + 1]),
  );
  assert.deepEqual([...new Set(site.paths())], ['/?q=%7B1..3%7D']);
});

test('with no list, no page or a wrong call it says why and writes nothing', async (t) => {
  const site = await startSite(t, {
    '/about': page('About', '<h1>About us</h1><p>We sell tea.'),
    '/api': { headers: { 'content-type': 'application/json' }, body: '[1, 2]' },
  });
  const folder = scratchFolder(t);
  const cases = [
    [['a', `${site.origin}/about`], 1, /about shows no list/],
    [['a', `${site.origin}/api`], 1, /application\/json, not a web page/],
    [['a', `${site.origin}/gone`], 1, /gone: status 404/],
    [['a.ts', site.origin], 2, /writes YAML or JSON/],
    [['a'], 2, /needs the address/],
  ];
  const ends = await Promise.all(cases.map(([args, code]) => folder.crawld(['new', ...args, '--auto']).expect(code)));
  cases.forEach(([, , message], i) => assert.match(ends[i].stderr, message));
  assert.deepEqual(fs.readdirSync(folder.root), []);
});
