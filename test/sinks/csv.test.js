import assert from 'node:assert/strict';
import test from 'node:test';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { csvHeader, csvRows } from '#src/sinks/csv.js';
import { scratchFolder } from '../support/folder.js';
import { item, Outbox } from '../support/outbox.js';

test('formulas stay text, in the header too, and numbers stay numbers', () => {
  const row = {
    '=A1': '=1+1',
    b: '+1',
    c: '-1+2',
    d: '@x',
    e: '\t=1',
    f: -5,
    g: 'a;=1',
    h: [1, { x: '茶' }],
    i: null,
    j: false,
  };
  const columns = [...Object.keys(row), 'constructor'];
  assert.equal(
    csvHeader(columns) + csvRows([row], columns),
    `\ufeff'=A1,b,c,d,e,f,g,h,i,j,constructor\n'=1+1,'+1,'-1+2,'@x,"'\t=1",-5,"a;=1","[1,{""x"":""茶""}]",,false,\n`,
  );
});

test('text that is a plain negative number gets no apostrophe, and other text with a minus does', () => {
  const cellOf = (text) => parse(csvRows([{ text }], ['text']))[0][0];
  for (const text of ['-3.75', '-7', '-3,75', '-1,299.50', '-1 299,5', '-.5', '-2.5e-3', '-12%', '-12 %'])
    assert.equal(cellOf(text), text);
  for (const text of ['-', '-1-2', '-A1', '-1+A1', '-e1', '-1,2,3', '--1', '\t-1', '-1\n=A1', '-5 items'])
    assert.equal(cellOf(text), `'${text}`);
});

test('any text is read back as it was', () => {
  const cell = fc.string({ unit: fc.constantFrom('a', ',', '"', '\n', '\r', ' ', '😀', ';') });
  const table = fc
    .integer({ min: 1, max: 3 })
    .chain((width) => fc.array(fc.array(cell, { minLength: width, maxLength: width }), { minLength: 1 }));
  const readsBack = fc.property(table, (rows) => {
    const text = csvRows(
      rows.map((row) => ({ ...row })),
      Object.keys(rows[0]),
    );
    assert.deepEqual(parse(text, { skip_empty_lines: true }), rows);
  });
  fc.assert(readsBack, { seed: 1 });
});

test('the first item gives the columns, and a late field is reported once', async (t) => {
  const folder = scratchFolder(t);
  const outbox = new Outbox(t);
  const sinks = [folder.path('out.csv')];
  await outbox.beginRound(item('1', { b: 1, a: 2 })).deliver({ sinks });
  await outbox.add(item('2', { a: 3, late: 4 }), item('3', { late: 5 })).deliver({ sinks });
  assert.equal(folder.read('out.csv'), '\ufeffb,a\n1,2\n,3\n,\n');
  assert.equal(outbox.logs.filter((message) => /"late".*"columns"/.test(message)).length, 1);
});

test('declared columns hold from the next file on', async (t) => {
  const folder = scratchFolder(t);
  const outbox = new Outbox(t);
  const declared = (columns) => ({ sinks: [folder.path('out.csv')], settings: { columns } });
  await outbox.beginRound(item('1', { a: 1, b: 2 })).deliver(declared('c,a'));
  await outbox.add(item('2', { b: 3, c: 4 })).deliver(declared('b'));
  await outbox.beginRound(item('1', { a: 1, b: 2 })).deliver(declared('b'));
  assert.deepEqual(
    [folder.read('out.1.csv'), folder.read('out.csv'), outbox.logs],
    ['\ufeffc,a\n,1\n4,\n', '\ufeffb\n2\n', []],
  );
});
