import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { isLargeInteger } from '#src/model/json.js';
import { typeOf, widen } from '#src/sinks/columns/types.js';
import { numbersUpTo } from '#src/sinks/order/columns.js';
import { Spool } from '#src/sinks/order/spool.js';
import { KnownShape } from '#src/sinks/snapshot/known-shape.js';
import { Survey } from '#src/sinks/snapshot/survey.js';

const UNTIL_A_PATTERN = 2048;

const VALUES = [
  ...[null, true, 7, -0.5, 1e21, 999_999_999_999_999, 2 ** 53, [], ['],"b":1'], [[1]], { b: 1 }, { a: { b: [] } }],
  ...['', 'tea', '\\', '","b":"', '12345678901234567891', '2024-02-29', '2023-02-29', '2024-04-31', '0000-01-01'],
  ...['2024-01-31', '2024-01-31T10:00:00', '2024-01-31T24:00:00', '2024-01-31T10:00:00.5+02:00'],
];

function columnOf(field, items) {
  const values = items.map((item) => item[field] ?? null).filter((value) => value !== null);
  const type = values.map(typeOf).reduce(widen, undefined) ?? 'text';
  const hasWords = values.some((value) => typeof value === 'string' && !isLargeInteger(value));
  return { field, type, isMixed: type === 'text' && hasWords && values.some((value) => typeof value !== 'string') };
}

/** The later items meet a pattern that was made of the earlier ones. */
async function assertColumns(earlier, later) {
  const items = [...earlier, ...later];
  const jsons = items.map((item) => JSON.stringify(item));
  jsons.splice(earlier.length, 0, ...Array(UNTIL_A_PATTERN).fill('{}'));
  const survey = new Survey({ outline: { steps: [] }, columns: [] }, { byKind: false, mostColumns: 10 });
  for (const json of jsons) survey.see({ kind: 'post', json });
  const [{ columns }] = await survey.tables({ order: numbersUpTo(jsons.length), read: () => [jsons] });
  const expected = [...new Set(items.flatMap(Object.keys))].map((field) => columnOf(field, items));
  assert.deepEqual(columns, expected, JSON.stringify(items));
}

test('any value that follows any other has its say in the type of their column', async () => {
  for (const first of VALUES) for (const second of VALUES) await assertColumns([{ a: first }], [{ a: second }]);
});

test('the columns are those of all the values, though items of a known shape are not parsed', async () => {
  const item = fc.dictionary(fc.constantFrom('a', 'b', 'a.("'), fc.constantFrom(...VALUES));
  const items = fc.array(item, { maxLength: 3 });
  await fc.assert(fc.asyncProperty(items, items, assertColumns), { seed: 20, numRuns: 500 });
});

test('a known shape takes its own items, leaves a long name out, and tries no value twice', () => {
  const shape = new KnownShape();
  const item = Object.fromEntries(Array.from({ length: 80 }, (_, n) => [`field${n}`, n]));
  for (const field in item) for (const type of ['integer', 'number']) shape.add(field, type);
  shape.add('x'.repeat(40_000), 'text');
  for (let n = 1; n < UNTIL_A_PATTERN; n++) assert.equal(shape.fits(JSON.stringify(item)), false);
  assert.equal(shape.fits(JSON.stringify(item)), true);
  assert.equal(shape.fits(JSON.stringify({ ...item, other: 1 })), false);
});

test('a text is a date on exactly the days of the calendar', () => {
  const two = (n) => String(n).padStart(2, '0');
  for (const year of [1900, 2000, 2023, 2024]) {
    for (let n = 0; n < 14 * 33; n++) {
      const day = `${year}-${two(Math.floor(n / 33))}-${two(n % 33)}`;
      assert.equal(typeOf(day), new Date(day).toJSON()?.startsWith(day) ? 'date' : 'text', day);
    }
  }
});

test('a spool gives its texts back in any order, be they many, few or large', async (t) => {
  const texts = Array.from({ length: 70_000 }, (_, n) => `${n}é`.repeat(n % 9999 === 0 ? 300_000 : n % 7));
  const spool = await Spool.open();
  t.after(() => spool.close());
  await spool.append(texts);
  const shuffled = numbersUpTo(texts.length).map((n) => ((n * 7919) % texts.length) + 1);
  for (const numbers of [shuffled, shuffled.subarray(0, 50), shuffled.subarray(0, 0)]) {
    const read = [...spool.read(numbers)];
    assert.equal(read.length, numbers.length);
    assert.equal(
      read.findIndex((text, i) => text !== texts[numbers[i] - 1]),
      -1,
    );
  }
});
