// Days in the Gregorian calendar and in others, which `Intl` converts.
import { BoundedMap } from '../../../src/model/bounded-map.js';
import { perLanguage, Vocabulary } from './languages.js';

export const DAY_MS = 86_400_000;

/** Those with months of their own, and the languages that use them. The Islamic one is that of Saudi Arabia. */
export const CALENDARS = {
  persian: ['fa', 'ps'],
  'islamic-umalqura': ['ar'],
  hebrew: ['he'],
  ethiopic: ['am'],
} as const;
export type Calendar = keyof typeof CALENDARS;

/** The start of a day in UTC, if there is such a day. */
export function gregorianDay(year: number, month: number, day: number): number | undefined {
  const date = new Date(new Date(0).setUTCFullYear(year, month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() : undefined;
}

export const partOf = (parts: readonly Intl.DateTimeFormatPart[], name: string): string =>
  parts.find(({ type }) => type === name)?.value ?? '';

const englishFormat = perLanguage(
  (calendar) =>
    new Intl.DateTimeFormat('en', { calendar, year: 'numeric', month: 'long', day: 'numeric', timeZone: 'UTC' }),
);

/** A month's English name tells it apart, as its number may differ in a leap year. */
export const monthAt = (calendar: Calendar, time: number): string =>
  partOf(englishFormat(calendar).formatToParts(time), 'month');

const years = new BoundedMap<string, ReadonlyMap<string, readonly number[]>>(200);

/** The days of each month. A year outside 1800 to 2200 has none. */
function monthsOf(calendar: Calendar, year: number): ReadonlyMap<string, readonly number[]> {
  const known = years.get(`${calendar} ${year}`);
  if (known) return known;
  const yearAt = (day: number): number => Number(partOf(englishFormat(calendar).formatToParts(day * DAY_MS), 'year'));
  let [first, last] = [Date.UTC(1800, 0) / DAY_MS, Date.UTC(2200, 0) / DAY_MS];
  while (first < last) {
    const middle = Math.floor((first + last) / 2);
    if (yearAt(middle) < year) first = middle + 1;
    else last = middle;
  }
  const months = new Map<string, number[]>();
  for (let day = first; yearAt(day) === year && yearAt(first - 1) < year; day++) {
    const month = monthAt(calendar, day * DAY_MS);
    months.set(month, [...(months.get(month) ?? []), day * DAY_MS]);
  }
  years.set(`${calendar} ${year}`, months);
  return months;
}

export function dayIn(calendar: Calendar, year: number, month: number | string, day: number): number | undefined {
  const months = monthsOf(calendar, year);
  return (typeof month === 'string' ? months.get(month) : [...months.values()][month - 1])?.[day - 1];
}

let eras: Vocabulary<number> | undefined;

/** Each era of Japan and Taiwan, with the year before its first. */
function buildEras(): Vocabulary<number> {
  const vocabulary = new Vocabulary<number>();
  for (const locale of ['ja-u-ca-japanese', 'en-u-ca-japanese', 'zh-TW-u-ca-roc', 'zh-u-ca-roc']) {
    for (const era of ['long', 'narrow'] as const) {
      const format = new Intl.DateTimeFormat(locale, { era, year: 'numeric', timeZone: 'UTC' });
      for (const year of [1915, 1950, 2000, 2022]) {
        const parts = format.formatToParts(Date.UTC(year, 6));
        vocabulary.add(partOf(parts, 'era'), year - Number(partOf(parts, 'year')));
      }
    }
  }
  return vocabulary;
}

const ERA_YEAR = /(\p{sc=Han}{2}|(?<![\p{L}\d])[HRS](?=\d\d?[./]\d\d?[./]\d)) ?(\d{1,3}|元)(?= ?[年./-])/gu;

/** "令和5年" as "2023年". */
export const withoutEras = (text: string): string =>
  text.replace(ERA_YEAR, (whole, name: string, year: string) => {
    const [era] = (eras ??= buildEras()).find(name);
    return era?.end === name.length ? ` ${era.meanings[0]! + (year === '元' ? 1 : Number(year))}` : whole;
  });
