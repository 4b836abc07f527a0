import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { readDate, readNumber } from '#workers/page/values.js';
import { mutated, SEEDED } from '../support/mutation.js';

const valuesOf = (table, read) =>
  Object.fromEntries(Object.keys(table).map((text) => [text, read(text).value ?? read(text).problem]));

// prettier-ignore
const NUMBERS = {
  '$1,299.00': 1299, '1.299,00 €': 1299, '1\u202f299,5 zł': 1299.5, "CHF 1'299.–": 1299, '₹1,23,456': 123456, '$1,299': 1299,
  'R$ 1.299': 1299, '¥１２，８００': 12800, '12,5': 12.5, '0.125': 0.125, '1234.567': 1234.567, '1.234.567': 1234567, '$.99': 0.99,
  'Rs.450': 450, '49,- €': 49, '-3.5': -3.5, '−7 °C': -7, '-$5': -5, '$-5': -5, '($1,200.50)': -1200.5, '(12)': 12, 'Price - $5': 5,
  'SKU-12': 12, '15%': 15, '1.1k views': 1100, '5 kg': 5, '3m': 3, '$2.5M': 2.5e6, '1.2万': 12000, '2千克': 2, '1.5e3': 1500, '٣٫٥': 3.5,
  '12 m²': 12, 'In stock (22 available)': 22, '0': 0, '1,299円': 1299, '1,299元': 1299,
};

test('numbers as sites write them', () => assert.deepEqual(valuesOf(NUMBERS, readNumber), NUMBERS));

test('a number that is missing, malformed or open to two readings is a problem', () => {
  const problems = {
    'Sold out': /no number/,
    '10–20': /more than one/,
    '1½': /more than one/,
    '1.2.3': /is no number/,
    '1,299': /may be 1299 or 1.299/,
    '1.299 €': /set decimal/,
    '12345678901234567890': /too large/,
  };
  for (const [text, problem] of Object.entries(problems)) assert.match(readNumber(text).problem, problem);
});

test('the decimal mark settles a number, or shows that it is wrong', () => {
  assert.deepEqual(
    [',', '.'].map((decimal) => readNumber('1,299', { decimal }).value),
    [1.299, 1299],
  );
  assert.match(readNumber('12.50', { decimal: ',' }).problem, /decimal mark ","/);
});

test('any amount reads back from the way that a locale writes it', () => {
  const locale = fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH', 'en-IN', 'sv-SE', 'nl-NL', 'pt-BR');
  const property = fc.property(fc.integer(), locale, (cents, name) => {
    const text = (cents / 100).toLocaleString(name, { style: 'currency', currency: 'EUR' });
    assert.deepEqual(readNumber(text), { value: cents / 100 }, text);
  });
  fc.assert(property, SEEDED);
});

const SAME_DAY = [
  ...[
    '2016-10-13',
    '2016/10/13',
    '20161013',
    '2016年10月13日',
    '２０１６年１０月１３日 星期四',
    '2016년 10월 13일',
    '2016. 10. 13.',
    '13.10.2016',
    '10/13/2016',
  ],
  ...[
    'Posted on October 13th, 2016 by Al',
    'Thu, 13 Oct. 2016',
    '13-OCT-16',
    '13. Oktober 2016',
    '13 de octubre de 2016',
    '13 октября 2016 г.',
    '2016. október 13.',
  ],
];
const DATES = {
  ...Object.fromEntries(SAME_DAY.map((text) => [text, '2016-10-13'])),
  '1er août 2016': '2016-08-01',
  '05.06.2016': '2016-06-05',
  '2016-10-13T08:30:00.250+02:00': '2016-10-13T06:30:00.250Z',
  '2016-10-13 08:30:00 -0500': '2016-10-13T13:30:00Z',
  '20161013T083000Z': '2016-10-13T08:30:00Z',
  'Thu, 13 Oct 2016 08:30:00 EST': '2016-10-13T13:30:00Z',
  'Thu Oct 13 08:30:00 UTC 2016': '2016-10-13T08:30:00Z',
  'Thu Oct 13 2016 08:30:00 GMT+0800 (CST)': '2016-10-13T00:30:00Z',
  '13/Oct/2016:08:30:00 +0000': '2016-10-13T08:30:00Z',
  '08:30 GMT 13 October 2016': '2016-10-13T08:30:00Z',
  'Oct 13, 2016 at 12:05 a.m.': '2016-10-13T00:05:00',
  'Oct 13, 2016, 3pm': '2016-10-13T15:00:00',
  'Oct 13, 2016 3.30pm': '2016-10-13T15:30:00',
  '13 octobre 2016 à 14h05': '2016-10-13T14:05:00',
  '2016年10月13日 下午3:05': '2016-10-13T15:05:00',
  '2016年10月13日15时5分': '2016-10-13T15:05:00',
  1476347400: '2016-10-13T08:30:00Z',
};

test('dates as sites write them', () => assert.deepEqual(valuesOf(DATES, readDate), DATES));

test('a date with no zone counts as UTC on every machine', () => {
  assert.equal(readDate('2016-10-13 08:30').time, Date.UTC(2016, 9, 13, 8, 30));
});

test('a date that is partial, unreal or open to two readings is a problem', () => {
  const problems = {
    yesterday: /no date/,
    'October 2016': /no date/,
    '2015-02-29': /no real date/,
    '2016-10-13 25:00': /time of day/,
    '01/02/2016': /2016-02-01 or 2016-01-02/,
    '2016-10-13 to 2016-10-14': /more than one/,
    '2016-10-13 08:30 IST': /IST/,
  };
  for (const [text, problem] of Object.entries(problems)) assert.match(readDate(text).problem, problem);
});

test('the order settles a date', () => {
  assert.deepEqual(
    ['dmy', 'mdy', 'ymd'].map((order) => readDate('01/02/03', { order }).value),
    ['2003-02-01', '2003-01-02', '2001-02-03'],
  );
});

test('damaged text gives a value or a problem', () => {
  const property = fc.property(mutated(...Object.keys(NUMBERS), ...Object.keys(DATES)), (bytes) => {
    const [number, date] = [readNumber(bytes.toString()), readDate(bytes.toString())];
    assert.ok(number.problem ?? Number.isFinite(number.value));
    assert.ok(date.problem ?? Number.isFinite(date.time));
  });
  fc.assert(property, { ...SEEDED, numRuns: 2000 });
});
