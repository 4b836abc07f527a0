import assert from 'node:assert/strict';
import test from 'node:test';
import { IMPOLITE, scratchFolder } from '../support/folder.js';
import { startSite } from '../support/site.js';
import { workbench } from '../support/workbench.js';

const loadAny = workbench();
const load = (step) => loadAny(JSON.stringify({ steps: { a: step } }), { file: 's.json' });

/** The value of `field` in each cell of a page. */
async function column(field, cells, lang = '') {
  const spider = await load({ each: 'section', fields: { v: field } });
  const { items } = await spider.read(
    `<html lang="${lang}">${cells.map((cell) => `<section>${cell}</section>`).join('')}`,
  );
  return items.map(({ v }) => v);
}
const NUMBER = { type: 'number' };
const DATE = { type: 'date' };

test('a field is the text that a reader sees, unless it has a regex', async () => {
  const cells = ['<style>b{}</style>12 Mill Lane<br>Exampleton'];
  assert.deepEqual(await column({}, cells), ['12 Mill Lane Exampleton']);
  assert.deepEqual(await column({ css: 'style' }, cells), ['b{}']);
  assert.deepEqual(await column({ regex: '.+' }, cells), ['b{}12 Mill LaneExampleton']);
});

test('markup sets off cents, powers and footnotes', async () => {
  const expected = {
    '$24<sup>95</sup>': 24.95,
    '<span>57\n<sup>40</sup></span>': 57.4,
    '<sup>$</sup>24<sup>.95</sup>': 24.95,
    '1.299,<sup>95</sup> €': 1299.95,
    '24<sup>€95</sup>': 24.95,
    '<b>24</b><span class="price__cents">95</span> zł': 24.95,
    '£24<small>95</small>': 24.95,
    '$2<!-- -->4': 24,
    '10<sup>6</sup>': 1e6,
    '12 m<sup>2</sup>': 12,
    '1200<sup>[3]</sup>': 1200,
    '<i>$24.95</i><span>$<b>24.</b><b class="price-fraction">95</b></span>': 24.95,
    '$24<sup>95¢</sup>': null,
    '5<br>100': null,
    '<div>24</div> <b>950</b>': null,
    '<s>30</s> 240': null,
    '<b>1</b> <b>299</b>': 1299,
    '$24.99<sup>1</sup>': null,
    '<span>$24</span><span>95</span>': null,
    '<span>4.5</span><span>120</span>': null,
  };
  assert.deepEqual(await column(NUMBER, Object.keys(expected)), Object.values(expected));
  assert.deepEqual(await column({ ...NUMBER, regex: '\\d+' }, ['$24<sup>95</sup>', '<b>24</b> of 95']), [null, 24]);
  assert.deepEqual(await column(DATE, ['<i>Nov 15, 2019</i><i>5:45 PM</i>']), ['2019-11-15T17:45:00']);
});

test('the other values of a column settle a doubt before the language does', async () => {
  assert.deepEqual(await column(NUMBER, ['551,695', '1,234,567']), [551695, 1234567]);
  assert.deepEqual(await column(NUMBER, ['551,695', '12,5'], 'en'), [551.695, 12.5]);
  assert.deepEqual(await column(NUMBER, ['551,695', '12,5', '12.5'], 'en'), [null, 12.5, 12.5]);
  assert.deepEqual(await column({ ...NUMBER, css: 'i', many: true }, ['<i>1.299</i><i>9,50</i>']), [[1299, 9.5]]);
  assert.deepEqual(await column(DATE, ['03/04/2020', '25/04/2020'], 'en-US'), ['2020-04-03', '2020-04-25']);
});

test('the nearest language counts, and not for attributes', async () => {
  const cells = ['<i title="4.567">4.567</i>', '<i lang="en" title="1">4.567</i>'];
  assert.deepEqual(await column({ ...NUMBER, css: 'i' }, cells, 'de'), [4567, 4.567]);
  assert.deepEqual(await column({ ...NUMBER, css: 'i', attr: 'title' }, cells, 'de'), [null, 1]);
});

test('a relative date is refused where it would make each round differ', async () => {
  const posted = { css: 'i', type: 'date', relative: 'past' };
  await assert.rejects(load({ key: 'posted', fields: { posted } }), /posted is a relative date/);
  await assert.rejects(load({ follow: { css: 'a', data: { posted } } }), /Hand its text on/);
});

test('a relative date keeps its value as its text moves on, and changes when the date does', async (t) => {
  let [date, posted, due] = [];
  const site = await startSite(t, () => ({
    headers: { 'content-type': 'text/html', date: new Date(date).toUTCString() },
    body: `<i>${posted}</i><u>1 May 2020</u><u>${due}</u><p>${date}</p>`,
  }));
  const folder = scratchFolder(t);
  const relative = { type: 'date', relative: 'past' };
  const fields = { posted: { css: 'i', ...relative }, days: { css: 'u', many: true, ...relative } };
  folder.write('s.json', JSON.stringify({ start: site.origin, steps: { a: { fields } } }));
  async function round(...page) {
    [date, posted, due] = page;
    await folder.crawld(['run', 's.json', '-o', 'out.jsonl', '--changes', 'changes.jsonl', ...IMPOLITE]).expect(0);
    return [folder.rows('out.jsonl'), folder.rows('changes.jsonl').length];
  }
  const first = [[{ posted: '2024-06-12', days: ['2020-05-01', '2024-03-05'] }], 1];
  assert.deepEqual(await round('2024-06-15T23:00Z', '3 days ago', '5 March'), first);
  assert.deepEqual(await round('2024-06-23T01:00Z', '1 week ago', '5 March'), first);
  assert.deepEqual(await round('2025-08-01T01:00Z', '1 year ago', '5 March'), first);
  assert.deepEqual(await round('2025-08-02T01:00Z', 'yesterday', '6 March'), [
    [{ posted: '2025-08-01', days: ['2020-05-01', '2025-03-06'] }],
    2,
  ]);
});
