import assert from 'node:assert/strict';
import test from 'node:test';
import { selectDocument } from '#workers/page/selection.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';
import { scratchFolder } from '../support/folder.js';
import { page, startSite } from '../support/site.js';

const table = (html, css = 'table') =>
  selectDocument(parseHtml(`<table>${html}</table>`), () => 'http://site.test/')
    .css(css)
    .table();

test('spans are filled in, and stacked headers are joined', () => {
  const head = '<thead><tr><th rowspan=2>Tea<th colspan=2>Price<tr><th>2023<th>2024</thead>';
  assert.deepEqual(table(`${head}<tr><th rowspan=2>Assam<td colspan=2>4<tr><td>5<td>6`), [
    { Tea: 'Assam', 'Price 2023': '4', 'Price 2024': '4' },
    { Tea: 'Assam', 'Price 2023': '5', 'Price 2024': '6' },
  ]);
});

test('every column gets a name of its own, and a short row gives null', () => {
  assert.deepEqual(table('<tr><td><th>Tin<th>Tin<tr><td>a<td>b<td>c<tr><td>d<td>e'), [
    { 'column 1': 'a', Tin: 'b', 'Tin 2': 'c' },
    { 'column 1': 'd', Tin: 'e', 'Tin 2': null },
  ]);
  assert.deepEqual(table('<tr><td>a<td>b'), [{ 'column 1': 'a', 'column 2': 'b' }]);
  assert.deepEqual(Object.keys(table('<tr><th>__proto__<th>b<tr><td>1<td>2')[0]), ['__proto__', 'b']);
});

test('titles, repeated headers and inner tables make no rows', () => {
  const head = '<tr><th>Tea<th>Tin';
  assert.deepEqual(
    table(
      `<tr><th colspan=2>Stock${head}<tr><td>Assam<td><table><tr><td>50 g</table>${head}<tr><td>Sencha<td><img alt=none>`,
    ),
    [
      { Tea: 'Assam', Tin: '50 g' },
      { Tea: 'Sencha', Tin: 'none' },
    ],
  );
});

test('a header may have a plain corner, and no record is taken for one', () => {
  assert.deepEqual(table('<tr><td>Tea<th>Tin<th>Bag<tr><th>Assam<td>4<td>2'), [{ Tea: 'Assam', Tin: '4', Bag: '2' }]);
  assert.deepEqual(table('<tr><th>A<th>B<th>C<tr><th>x<th>y<td><tr><td>1<td>2<td>3')[0], { A: 'x', B: 'y', C: '' });
  assert.deepEqual(table('<tr><th>Tea<tr><td>Tea'), [{ Tea: 'Tea' }]);
});

test('a hidden cell does not shift its row', () => {
  assert.deepEqual(table('<tr><th>Tea<th>Tin<tr><td>a<td style="display:none">7<td>b'), [{ Tea: 'a', Tin: 'b' }]);
});

test('chosen rows keep the names of their table, and no table gives no rows', () => {
  assert.deepEqual(table('<tr><th>Tea<th>Tin<tr><td>a<td>b<tr class=new><td>c<td>d', '.new'), [{ Tea: 'c', Tin: 'd' }]);
  assert.deepEqual(table('', 'p'), []);
});

test('in YAML a table gives items, a column is typed, and the pager is found', async (t) => {
  const list = (name, price, more = '') =>
    page(name, `<table><tr><th>Tea<th>Price<tr><td>${name}<td>${price}</table>${more}`);
  const pages = { '/': list('Assam', '$1,204.50', '<a href="/?page=2">Next</a>'), '/?page=2': list('Sencha', '$7') };
  const site = await startSite(t, ({ path }) => pages[path]);
  const folder = scratchFolder(t);
  const step = '{ table: table, fields: { Price: { column: Price, type: number } }, key: Tea, next: { auto: true } }';
  folder.write('tea.yaml', `start: ${site.origin}/\nsteps: { list: ${step} }`);
  await folder.crawld(['run', 'tea.yaml', '-o', 'out.jsonl', '-s', 'delay=0']).expect(0);
  assert.deepEqual(folder.rows('out.jsonl'), [
    { Tea: 'Assam', Price: 1204.5 },
    { Tea: 'Sencha', Price: 7 },
  ]);
});
