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

/** Each key is a text, with the page's language after a bar. `null` stands for a problem. */
function assertReads(read, table, hints) {
  const valueOf = ([text, language]) => read(text, { language, ...hints }).value ?? null;
  assert.deepEqual(Object.fromEntries(Object.keys(table).map((key) => [key, valueOf(key.split('|'))])), table);
}

// prettier-ignore
test('a scale word is applied, by the language of the page where languages differ', () => assertReads(readNumber, {
  '$3.5 million': 3.5e6, '1,2 Mio. €': 1.2e6, '₹ 45 Lakh': 4.5e6, 'Rs. 45 Lakhs|en': 4.5e6, '₹1.2 Cr': 1.2e7, '2 lakh crore': 2e12,
  'Rp 500rb': 5e5, 'Rp 2 M|id': 2e9, '1,5 tỷ': 1.5e9, '3,5 млн руб.': 3.5e6, '3만명': 3e4, '5百万円': 5e6, '3 ล้านบาท': 3e6, '3 M€': 3e6,
  '£3m': 3e6, '$2B': 2e9, '3 billion|en': 3e9, '3 Billionen|de': 3e12, '5 mil|es': 5000, '2 mil. Kč|cs': 2e6, '5 mil': null, '85¢': 0.85,
}));

// prettier-ignore
test('a word or a mark that may change a number is reported, and any other is passed over', () => assertReads(readNumber, {
  '12 Tsd. €': null, '12 Tsd.|de': null, '$5bln': null, '$1.5MM': null, '5 T€|de': null, '5 MEUR': null, '45 lacs': null, '2 dozen': null,
  '1.2m views': null, 'Flat 5B': null, '2700K': null, '85p': null, '99 ct': null, '▼3.5%': null, '(1,200.50)': null, '1억 2000만원': null,
  '$5 each': 5, '5 miles': 5, '5 min': 5, '2 TB': 2, '12 Monate|de': 12, '12,99 € pro Stück': 12.99, '-Rp5.000': -5000, '(5 USD)': -5,
}));

// prettier-ignore
test('the language settles one mark before three digits, unless the currency is written in another style', () => assertReads(readNumber, {
  '551,695|en': 551695, '551.695|de': 551695, '1,799 €|de': 1.799, '$1,299|de': 1299, '1.299 €|en': null, '1.299|fr': null, '1,299|es': null,
  '1,299|xx': null, '1,299|not a tag': null,
}));

// prettier-ignore
test('a scale or a part of a currency is not lost behind a mark or a currency', () => assertReads(readNumber, {
  '$3.5-million': 3.5e6, '10+ million|en': 1e7, '$3.5 (million)': null, '3,5 € Mio.|de': null, '$3.5 USD million': null, 'USD mn 45': null,
  'Mio. € 45|de': null, 'TEUR 45': null, '$3tn|en': null, '3 tn|sv': 3000, '¢85': null, '85 центов|ru': null, '10w+': null, '1.2w|zh': null,
  '3조각|ko': null, '3조원|ko': 3e12, '€1.299|en': null, '$ 12.990|en-US': null, '1.299|en': 1.299, '5-star': 5, '18+ only': 18,
  'From $5': 5, '5 € (netto)|de': 5, 'GH¢85': 85,
}));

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
  'Oct 13, 2016, 7:30 pm +02:00': '2016-10-13T17:30:00Z',
  'Oct 13, 2016, 3pm': '2016-10-13T15:00:00',
  'Oct 13, 2016 3.30pm': '2016-10-13T15:30:00',
  '13 octobre 2016 à 14h05': '2016-10-13T14:05:00',
  '2016年10月13日 下午3:05': '2016-10-13T15:05:00',
  '2016年10月13日15时5分': '2016-10-13T15:05:00',
  1476347400: '2016-10-13T08:30:00Z',
};

test('dates as sites write them', () => assert.deepEqual(valuesOf(DATES, readDate), DATES));

// prettier-ignore
test('day periods and dotted times', () => assertReads(readDate, {
  '2021/3/18 下午 04:15:09': '2021-03-18T16:15:09', '2019年5月2日晚7：30': '2019-05-02T19:30:00', '2019年5月2日 晚上7点半': '2019-05-02T19:30:00',
  '2021/3/18 下午 11:15|zh-TW': '2021-03-18T23:15:00', '2019年5月2日 中午1:00': '2019-05-02T13:00:00', '2019年5月2日 晚上12:30': null,
  '2020년 3월 5일 오전 12:30': '2020-03-05T00:30:00', '5 марта 2020, 7:30 вечера': '2020-03-05T19:30:00', '5 مارس 2020 7:30 م': '2020-03-05T19:30:00',
  '5. März 2020, 7 Uhr abends': '2020-03-05T19:00:00', '12:30 am 5. März 2020': '2020-03-05T12:30:00', '10h30 du 5 mars 2020': '2020-03-05T10:30:00',
  '17. April 2021, 16.42 Uhr': '2021-04-17T16:42:00', '28.02.2021 09.15': '2021-02-28T09:15:00', '5 March 2020 Price 12.50': null,
}));

// prettier-ignore
test('other calendars, and months whose name depends on the language', () => assertReads(readDate, {
  '17 tháng 08 năm 2024': '2024-08-17', '12 สิงหาคม 2566|th': '2023-08-12', '12 ส.ค. 66': '2023-08-12', '25/08/2566': null,
  '۲۱ مرداد ۱۴۰۲': '2023-08-12', '1402/05/21|fa': '2023-08-12', '1402/05/21': null, '25 محرم 1445 هـ': '2023-08-12', '25 באב 5783|he': '2023-08-12',
  '令和5年8月12日': '2023-08-12', '平成元年1月8日': '1989-01-08', '民國112年8月12日': '2023-08-12', '农历2023年8月12日': null,
  '12 listopada 2020|pl': '2020-11-12', '12 listopada 2020|hr': '2020-10-12', '12 listopada 2020': null,
  '03/04/2020|en-GB': '2020-04-03', '03/04/2020|en-US': null, '03/04/2020|en': null, '03/04/2020|de': null,
}));

// prettier-ignore
test('zones by name, and spans that look like a zone or a year', () => assertReads(readDate, {
  'Tue, 16 May 2023 09:20:00 MEST': '2023-05-16T07:20:00Z', '16 May 2023 9:20 AM ET': '2023-05-16T13:20:00Z',
  '16 Jan 2023 9:20 a.m. Pacific Time': '2023-01-16T17:20:00Z', '16 May 2023 09:20 IST|en-IN': '2023-05-16T03:50:00Z',
  '16 May 2023 09:20 Europe/Berlin': '2023-05-16T07:20:00Z', '16 Mei 2023 09.20 WIB': '2023-05-16T02:20:00Z',
  'May 16, 2023 -- 09:20 GMT': '2023-05-16T09:20:00Z', '16 May 2023 09:20 Iran Standard Time': null, '16 May 2023 10:00-12:00': null,
  '16 May 2023 10:00 am -11:00': null,
  'March 12 - 14, 2020': null, '12-14 March 2020': null, '5 March 12 comments': null, 'Wednesday, November 20 Wed, Nov 20': null,
}));

test('a zone whose offset is not certain is reported, and other words after a time are passed over', () => {
  // prettier-ignore
  const reported = [
    'London time', 'Nepal Time', 'Eastern', '(Pacific)', 'E.T.', 'AST', 'PST|en-PH', 'UTC+5.5', 'Gulf Standard Time|de', 'heure de Paris|fr',
    'Uhr deutscher Zeit|de', 'Mitteleuropäische Sommerzeit', 'hora de México|es', 'по московскому времени|ru', '美东时间|zh',
  ];
  const local = ['local time', 'Uhr Ortszeit|de', 'by Tim', 'Reading time 5 min', 'New York Times', 'News/Sport'];
  const ending = (words, value) => Object.fromEntries(words.map((one) => [`2023-05-16 09:20 ${one}`, value]));
  assertReads(readDate, {
    ...ending(reported, null),
    ...ending(local, '2023-05-16T09:20:00'),
    ...ending(['US/Eastern', 'America/Port-au-Prince', 'Etc/GMT+4'], '2023-05-16T13:20:00Z'),
    '北京时间2023年5月16日 09:20|zh': '2023-05-16T01:20:00Z',
    '美东时间2023年5月16日 09:20|zh': null,
    '发布时间：2023年5月16日 09:20|zh': '2023-05-16T09:20:00',
  });
});

// prettier-ignore
test('minutes and day periods are not dropped', () => assertReads(readDate, {
  '18.03.2021, 16 Uhr 42|de': '2021-03-18T16:42:00', '18 maart 2021 om 16u42|nl': '2021-03-18T16:42:00', '2021年3月18日 下午3点一刻': null,
  '18 March 2021 4:15P': '2021-03-18T16:15:00', '18 March 2021 8:30 tonight': '2021-03-18T20:30:00',
}));

// prettier-ignore
test('a time of day is neither lost nor made up', () => assertReads(readDate, {
  'March 4, 2020 at noon': '2020-03-04T12:00:00', 'March 4, 2020 12 noon': '2020-03-04T12:00:00', 'March 4, 2020 at midnight': null,
  '4 March 2020 1642 hrs': '2020-03-04T16:42:00', '4 March 2020 1642 UTC': '2020-03-04T16:42:00Z', '4 March 2020 UTC': '2020-03-04',
  '4 marzo 2020 ore 16,42|it': '2020-03-04T16:42:00', '4 marzo 2020 alle ore 16.42|it': '2020-03-04T16:42:00', '4. März 2020 12,50 €|de': '2020-03-04',
  '12 สิงหาคม 2566 2 ทุ่ม|th': null, 'March 4, 2020 2 h': null, '4 mars 2020 à 2 h|fr': '2020-03-04T02:00:00',
}));

test('relative dates and dates with no year count from a given time', () => {
  const now = Date.UTC(2024, 2, 31, 12);
  // prettier-ignore
  assertReads(readDate, {
    '3 days ago': '2024-03-28', 'an hour ago': '2024-03-31T11:00:00Z', '1 month ago': '2024-02-29', 'Yesterday at 3:15 pm': '2024-03-30T15:15:00',
    'vor 3 Tagen|de': '2024-03-28', '3小时前|zh': '2024-03-31T09:00:00Z', '5 March': '2024-03-05', 'Dec 30 at 9:00': '2023-12-30T09:00:00',
    '3月5日': '2024-03-05', 'Order now|en': null, 'the day before yesterday': null, '1 day 3 hours ago': null, 'March 2020|en': null,
  }, { relative: { to: 'past', now } });
  assertReads(readDate, { '5 March': '2025-03-05', '29 February': '2028-02-29' }, { relative: { to: 'future', now } });
  for (const text of ['3 days ago', '5 March']) assert.match(readDate(text).problem, /set relative/);
});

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
