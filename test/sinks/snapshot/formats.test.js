import assert from 'node:assert/strict';
import fs from 'node:fs/promises';
import test, { describe } from 'node:test';
import fc from 'fast-check';
import library from 'node-sqlite3-wasm';
import { numbersUpTo } from '#src/sinks/order/columns.js';
import { formatOf } from '#src/sinks/snapshot/address.js';
import { distinctNames } from '#src/sinks/snapshot/names.js';
import { DoesNotFit, Report } from '#src/sinks/snapshot/report.js';
import { writeItems } from '#src/sinks/snapshot/write.js';
import { scratchFolder } from '../../support/folder.js';
import { duckdb, itemsIn, NEEDS_READERS, sqlite, workbook } from '../../support/snapshots.js';

/** An item is an object or its JSON, or a pair of a kind and one of those. */
async function write(t, name, items, { steps = [], kinds, columns = [], batch = 700 } = {}) {
  const path = scratchFolder(t).path(name);
  const entries = items.map((given) => {
    const [kind, item] = Array.isArray(given) ? given : ['post', given];
    return { kind, json: typeof item === 'string' ? item : JSON.stringify(item) };
  });
  // The scan meets the items in another order than that of the rows.
  const scanned = entries.toReversed();
  async function* read(numbers) {
    for (let from = 0; from < numbers.length; from += batch)
      yield Array.from(numbers.subarray(from, from + batch), (number) => scanned[number - 1].json);
  }
  async function sort({ see }) {
    scanned.forEach(see);
    return { order: numbersUpTo(scanned.length).reverse(), read, async close() {} };
  }
  const handle = await fs.open(path, 'w');
  const schema = { outline: { steps }, kinds, columns };
  const writing = writeItems(sort, schema, formatOf(name), { path, handle }, new AbortController().signal);
  return { path, ...(await writing.finally(() => handle.close())) };
}

const typesIn = (path) =>
  Object.fromEntries(duckdb(`DESCRIBE FROM '${path}'`).map((column) => [column.column_name, column.column_type]));

const TYPED = [
  { n: 1, price: 2, ok: true, day: '2024-02-29', local: '2024-03-01T10:00:00', at: '2024-03-01T10:00:00.123456+02:00' },
  { n: 2 ** 53 - 1, price: 0.1, ok: false, day: '1066-10-14', local: '2024-03-02', at: '1969-12-31T23:59:59.5Z' },
  { tags: ['a', { b: null }], zip: '01234' },
];

describe('snapshot formats', { skip: NEEDS_READERS }, () => {
  test('Parquet columns have the types of their values', async (t) => {
    const { path, rows, warnings } = await write(t, 'a.parquet', TYPED);
    assert.deepEqual([rows, warnings], [3, []]);
    assert.deepEqual(typesIn(path), {
      ...{ n: 'BIGINT', price: 'DOUBLE', ok: 'BOOLEAN', day: 'DATE', local: 'TIMESTAMP' },
      ...{ at: 'TIMESTAMP WITH TIME ZONE', tags: 'JSON', zip: 'VARCHAR' },
    });
    const read = duckdb(
      `SELECT n, price, day, local, epoch_us("at") AS micros, tags::text AS tags, zip FROM '${path}'`,
    );
    assert.deepEqual(read.map(Object.values), [
      [1, 2, '2024-02-29', '2024-03-01 10:00:00', Date.parse('2024-03-01T08:00:00Z') * 1000 + 123456, null, null],
      [2 ** 53 - 1, 0.1, '1066-10-14', '2024-03-02 00:00:00', -500_000, null, null],
      [null, null, null, null, null, '["a",{"b":null}]', '01234'],
    ]);
  });

  test('SQLite has a typed table for each kind', async (t) => {
    const { path } = await write(t, 'a.sqlite', [
      ...TYPED,
      ['comment', { says: 'Good', any: '5' }],
      ['comment', { any: [5] }],
    ]);
    const types = sqlite(path, "SELECT type FROM pragma_table_info('post')").map(({ type }) => type);
    assert.deepEqual(types, ['INTEGER', 'REAL', 'BOOLEAN', 'DATE', 'DATETIME', 'TIMESTAMP', 'TEXT', 'TEXT']);
    assert.deepEqual(itemsIn(path, 'post')[0], { ...TYPED[0], ok: 1, tags: null, zip: null });
    assert.deepEqual(sqlite(path, 'SELECT any FROM comment'), [{ any: '"5"' }, { any: '[5]' }]);
    assert.deepEqual(sqlite(path, 'PRAGMA integrity_check'), [{ integrity_check: 'ok' }]);
  });

  test('SQLite is given large items a batch at a time', async (t) => {
    const database = new library.Database();
    const statement = database.prepare('SELECT 1');
    const run = t.mock.method(Object.getPrototypeOf(statement), 'run');
    statement.finalize();
    database.close();
    const items = Array.from({ length: 10 }, (_, n) => ({ text: `a${n}`.repeat(200_000) }));
    const { path } = await write(t, 'a.sqlite', items, { batch: 3 });
    assert.deepEqual(itemsIn(path, 'post'), items);
    const most = Math.max(...run.mock.calls.map((call) => call.arguments[0]?.length ?? 0));
    assert.ok(most >= 1 && most <= 3, `${most} values in one statement`);
  });

  test('a workbook has dates and numbers, and text for what Excel would round', async (t) => {
    const { path } = await write(t, 'a.xlsx', [...TYPED, ['comment', { says: 5 }], ['comment', { says: '5' }]]);
    const { post, comment } = workbook(path);
    assert.deepEqual(post.slice(1), [
      [1, 2, true, { time: '2024-02-29T00:00:00' }, { time: '2024-03-01T10:00:00' }, TYPED[0].at, null, null],
      [
        '9007199254740991',
        0.1,
        false,
        '1066-10-14',
        { time: '2024-03-02T00:00:00' },
        { time: '1969-12-31T23:59:59.500000' },
        null,
        null,
      ],
      [null, null, null, null, null, null, '["a",{"b":null}]', '01234'],
    ]);
    assert.deepEqual(comment, [['says'], [5], ['5']]);
  });

  test('text stays text in a workbook, in the header too', async (t) => {
    const texts = ['=1+1', '@SUM(A1)', '-2', '#N/A', 'TRUE', ' a\r\n\tb ', '<v>&amp;"', 'my_x0020_file_x000D_', '😀'];
    const { path, warnings } = await write(
      t,
      'a.xlsx',
      texts.map((text) => ({ '=A1': text })),
    );
    assert.deepEqual([workbook(path).post.flat(), warnings], [['=A1', ...texts], []]);
  });

  test("the spider's types hold with no value, and a declared kind has its table with no item", async (t) => {
    const steps = [
      { name: 'list', fields: [] },
      {
        name: 'page',
        kind: 'post',
        fields: [
          ['price', 'number'],
          ['day', 'date'],
          ['code', 'text'],
        ],
      },
    ];
    const parquet = await write(t, 'a.parquet', [{ price: 3, code: '2024-01-01' }], { steps, columns: ['code'] });
    assert.deepEqual(Object.entries(typesIn(parquet.path)), [
      ['code', 'VARCHAR'],
      ['price', 'DOUBLE'],
      ['day', 'DATE'],
    ]);
    const empty = await write(t, 'a.sqlite', [], { steps });
    assert.deepEqual(sqlite(empty.path, 'SELECT name FROM sqlite_schema'), [{ name: 'post' }]);
  });

  test('tables and columns stand as the rows bring them up, however late', async (t) => {
    const items = [['z', { y: 1 }], { c: 1, b: 1 }, ...Array(1500).fill({ b: 2 }), ['m', { x: 1 }], { a: 1, c: 1 }];
    const { path } = await write(t, 'a.sqlite', items);
    const columns = sqlite(
      path,
      "SELECT t.name || '.' || c.name AS name FROM sqlite_schema t, pragma_table_info(t.name) c ORDER BY t.rowid, cid",
    );
    assert.deepEqual(
      columns.map(({ name }) => name),
      ['z.y', 'post.c', 'post.b', 'post.a', 'm.x'],
    );
  });

  for (const name of ['a.parquet', 'a.sqlite', 'a.xlsx', 'a.csv.gz', 'a.jsonl.gz']) {
    test(`${name} opens with no item, and keeps any text and the order of many`, async (t) => {
      assert.deepEqual(itemsIn((await write(t, name, [])).path, 'items'), []);
      const texts = fc.sample(fc.string({ unit: 'grapheme', maxLength: 40 }), { seed: 20, numRuns: 1500 });
      const items = texts.map((text, n) => ({ n, text: `t${text}"',\n${'pad'.repeat(800)}` }));
      assert.deepEqual(itemsIn((await write(t, name, items)).path, 'post'), items);
    });

    test(`${name} loses no digit of a large integer, and reports a character that it can't hold`, async (t) => {
      const items = [
        '{"id":"1790000000000000001","text":"a\\ud800b","list":["\\udc00","\\\\ud800"]}',
        '{"id":7,"text":"c"}',
      ];
      const { path, warnings } = await write(t, name, items);
      if (name.includes('jsonl')) return assert.equal(itemsIn(path)[0].text, 'a\ud800b');
      const rows = name.includes('csv')
        ? duckdb(`FROM read_csv('${path}', all_varchar = true)`)
        : itemsIn(path, 'post');
      assert.deepEqual(
        rows.map(({ id, text }) => `${id} ${text}`),
        ['1790000000000000001 a\ufffdb', '7 c'],
      );
      const reported = warnings.map((warning) => /^In 1 value of "(\w+)"/.exec(warning)[1]);
      assert.deepEqual(reported, name.endsWith('parquet') ? ['text', 'list'] : ['text']);
    });
  }

  test('NUL stays in Parquet and a workbook, and is reported for SQLite', async (t) => {
    const [parquet, xlsx, db] = await Promise.all(
      ['a.parquet', 'a.xlsx', 'a.sqlite'].map((name) => write(t, name, [{ s: 'a\0b' }])),
    );
    assert.deepEqual(duckdb(`SELECT hex(s) AS s FROM '${parquet.path}'`), [{ s: '610062' }]);
    // openpyxl shows the escape that Excel undoes.
    assert.deepEqual(itemsIn(xlsx.path, 'post'), [{ s: 'a_x0000_b' }]);
    assert.deepEqual([itemsIn(db.path, 'post'), db.warnings.length], [[{ s: 'a\ufffdb' }], 1]);
  });

  for (const name of ['a.parquet', 'a.sqlite']) {
    test(`${name} gives each odd field a column of its own, and says which`, async (t) => {
      const fields = [
        'Name',
        'name',
        'name_2',
        '',
        'a\0b',
        'x"); DROP TABLE post; --',
        '__proto__',
        'a.b',
        'constructor',
      ];
      const item = `{${fields.map((field, i) => `${JSON.stringify(field)}:${i}`)}}`;
      const { path, warnings } = await write(t, name, [item, { Name: 'mixed' }]);
      const [first, second] = itemsIn(path, 'post');
      assert.deepEqual(Object.keys(first), ['Name', 'name_3', 'name_2', '_', 'a b', ...fields.slice(5)]);
      assert.deepEqual(Object.values(first), ['0', 1, 2, 3, 4, 5, 6, 7, 8]);
      assert.deepEqual(Object.values(second), ['mixed', ...Array(8).fill(null)]);
      assert.equal(warnings.length, 4);
      assert.match(warnings.join('\n'), /"Name" are of several types[^]*"name" is in the column "name_3"/);
    });
  }

  test('a kind that is no name for a table or a sheet gets one', async (t) => {
    const kinds = ['post', 'POST', 'sqlite_master', 'History', "'a/b'", 'k'.repeat(40), 'k'.repeat(41)];
    const items = kinds.map((kind) => [kind, { kind }]);
    const sheets = workbook((await write(t, 'a.xlsx', items)).path);
    assert.deepEqual(Object.keys(sheets), [
      'post',
      'POST_2',
      'sqlite_master',
      'History_',
      '_a_b_',
      'k'.repeat(31),
      `${'k'.repeat(29)}_2`,
    ]);
    const tables = sqlite((await write(t, 'a.sqlite', items)).path, 'SELECT name FROM sqlite_schema');
    assert.deepEqual(
      tables.map(({ name }) => name),
      ['post', 'POST_2', '_sqlite_master', ...kinds.slice(3)],
    );
  });

  test("a sheet at Excel's limits is written, and one past them is refused", async (t) => {
    const wide = (size) => [Object.fromEntries(Array.from({ length: size }, (_, i) => [`f${i}`, i]))];
    const atLimits = workbook((await write(t, 'a.xlsx', [{ ...wide(16_384)[0], f0: 'x'.repeat(32_767) }])).path).post;
    assert.deepEqual([atLimits[1][0].length, atLimits[1].at(-1)], [32_767, 16_383]);
    const refuses = (name, items, message) =>
      assert.rejects(write(t, name, items), (error) => error instanceof DoesNotFit && message.test(error.message));
    await refuses('a.xlsx', wide(16_385), /"post" have more than the 16384 fields/);
    await refuses(
      'a.xlsx',
      [{ body: 'a' }, { body: 'x'.repeat(32_768) }],
      /"body" has 32768 characters in row 3 of the sheet "post"/,
    );
    await refuses('a.xlsx', Array(1_048_576).fill('{}'), /more than the 1048575 that a sheet/);
    await refuses('a.sqlite', wide(2001), /more than the 2000 fields/);
    assert.equal(itemsIn((await write(t, 'a.sqlite', wide(2000))).path, 'post')[0].f1999, 1999);
  });
});

test('any names become distinct ones that fit', () => {
  const name = fc.string({ unit: fc.constantFrom('a', 'A', '_', '2', '\0', '\ud83d', '😀', 'ß', 's'), maxLength: 6 });
  fc.assert(
    fc.property(fc.uniqueArray(name, { maxLength: 40 }), (given) => {
      const names = distinctNames(given, { from: 'kind', to: 'sheet', longest: 4 }, new Report());
      assert.equal(new Set(names.map((made) => made.toUpperCase())).size, given.length);
      for (const made of names) assert.ok(made.isWellFormed() && /^[^\0]+$/.test(made) && made.length <= 4, made);
    }),
    { seed: 20 },
  );
});
