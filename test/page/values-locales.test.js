import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { readDate, readNumber } from '#workers/page/values.js';
import { SEEDED } from '../support/mutation.js';

const LOCALES = (
  'en-US en-GB en-IN de de-CH fr fr-CA es es-MX pt-BR it nl sv da nb fi pl cs hu ro tr ru uk bg el ' +
  'id vi th zh zh-TW ja ko hi bn ar-EG he fa hr lt sw'
).split(' ');
const DAY = 86_400_000;

/** `write` gives a text and its value. Every locale gets the same cases. */
function assertReadBack(t, cases, write, read) {
  const samples = fc.sample(cases, { ...SEEDED, numRuns: 60 });
  const [wrong, reported] = [[], []];
  for (const language of LOCALES) {
    for (const sample of samples) {
      const [text, expected] = write(language, sample);
      const { value, problem } = read(text, language);
      if (problem) reported.push(`${language}: ${problem}`);
      else if (value !== expected) wrong.push(`${language}: ${text} gave ${value}, not ${expected}`);
    }
  }
  assert.deepEqual(wrong, []);
  const share = 1 - reported.length / (LOCALES.length * samples.length);
  t.diagnostic(`${(share * 100).toFixed(1)}% right`);
  assert.ok(share >= 0.95, reported.slice(0, 20).join('\n'));
}

const formats = new Map();
function formatOf(Format, language, options) {
  const key = `${Format.name} ${language} ${JSON.stringify(options)}`;
  if (!formats.has(key)) formats.set(key, new Format(language, options));
  return formats.get(key);
}

test('numbers that Intl writes in 40 locales are read back right, or reported', (t) => {
  const styles = fc.constantFrom(
    {},
    ...['EUR', 'USD', 'CHF'].map((currency) => ({ style: 'currency', currency })),
    { style: 'currency', currency: 'USD', currencySign: 'accounting' },
    { style: 'currency', currency: 'EUR', currencyDisplay: 'name' },
    { style: 'currency', currency: 'USD', notation: 'compact', maximumSignificantDigits: 6 },
    { style: 'unit', unit: 'kilogram' },
    { notation: 'compact', maximumSignificantDigits: 6 },
    { notation: 'compact', compactDisplay: 'long', maximumSignificantDigits: 6 },
  );
  const cases = fc.tuple(
    styles,
    fc.noBias(fc.integer({ min: -99_999, max: 999_999 })),
    fc.noBias(fc.integer({ min: -3, max: 7 })),
  );
  const write = (language, [style, digits, power]) => {
    const value = Number(`${digits}e${style.currency ? Math.max(power, -2) : power}`);
    return [formatOf(Intl.NumberFormat, language, style).format(value), value];
  };
  assertReadBack(t, cases, write, (text, language) => readNumber(text, { language }));
});

test('dates that Intl writes in 40 locales are read back right, or reported', (t) => {
  const styles = fc.constantFrom(
    ...['full', 'long', 'medium', 'short'].flatMap((dateStyle) => [
      { dateStyle },
      { dateStyle, timeStyle: 'short' },
      { dateStyle, timeStyle: 'medium', hourCycle: 'h12' },
    ]),
    { dateStyle: 'long', timeStyle: 'long', timeZone: 'Europe/Berlin' },
    { dateStyle: 'medium', timeStyle: 'long', timeZone: 'America/New_York' },
    { dateStyle: 'full', timeStyle: 'full', timeZone: 'Asia/Tokyo' },
    { year: 'numeric', month: 'short', day: 'numeric', weekday: 'short' },
    {
      year: 'numeric',
      month: 'long',
      day: 'numeric',
      hour: 'numeric',
      minute: '2-digit',
      dayPeriod: 'short',
      hourCycle: 'h12',
    },
  );
  const minutes = fc.noBias(fc.integer({ min: Date.UTC(2000, 0) / 60_000, max: Date.UTC(2036, 0) / 60_000 }));
  const write = (language, [style, minute]) => {
    const iso = new Date(minute * 60_000).toISOString();
    const text = formatOf(Intl.DateTimeFormat, language, { timeZone: 'UTC', ...style }).format(minute * 60_000);
    return [text, style.timeZone ? `${iso.slice(0, 19)}Z` : iso.slice(0, style.timeStyle || style.hour ? 19 : 10)];
  };
  assertReadBack(t, fc.tuple(styles, minutes), write, (text, language) => readDate(text, { language }));
});

test('relative dates that Intl writes in 40 locales are read back right, or reported', (t) => {
  const now = Date.UTC(2024, 5, 15, 12);
  const cases = fc.tuple(
    fc.constantFrom({}, { numeric: 'auto' }, { style: 'short' }),
    fc.constantFrom(['minute', 60_000], ['hour', 3_600_000], ['day', DAY], ['week', 7 * DAY]),
    fc.integer({ min: -59, max: 30 }).filter(Boolean),
  );
  const write = (language, [style, [unit, ms], count]) => {
    const iso = new Date(now + count * ms).toISOString();
    const text = formatOf(Intl.RelativeTimeFormat, language, style).format(count, unit);
    return [text, ms < DAY ? `${iso.slice(0, 19)}Z` : iso.slice(0, 10)];
  };
  assertReadBack(t, cases, write, (text, language) => readDate(text, { language, relative: { to: 'past', now } }));
});
