import { type Clock, takeClock } from './clock.js';
import { quoted, withPlainDigits } from './digits.js';
import { monthNamed } from './months.js';

export interface DateHints {
  /** The order of day, month and year where all three are numbers. */
  readonly order?: 'dmy' | 'mdy' | 'ymd';
}

type Day = readonly [year: number, month: number, day: number];

const LONGEST_TEXT = 300;
const YEAR_FIRST = /(?<!\d)(\d{4}) ?(?:[年년]|[-/.]) ?(\d{1,2}) ?(?:[月월]|[-/.]) ?(\d{1,2})(?!\d)/g;
const COMPACT = /^((?:19|20)\d\d)(\d\d)(\d\d)(?:T(\d\d)(\d\d)(\d\d)?(Z|[+-]\d{2,4})?)?$/;
const NUMERIC = /(?<![\d.])(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)/g;
const WORD = String.raw`(?<month>\p{L}[\p{L}\p{M}]{2,})`;
const DAY = String.raw`(?<!\d)(?<day>\d{1,2})(?!\d)(?:st|nd|rd|th|er|[º°])?`;
const YEAR = String.raw`(?<year>\d{4}|\d{2}(?!:))(?!\d)`;
const WITH_MONTH_NAME = [
  String.raw`${DAY}[-/., ]*(?:of |de |d['’])?${WORD}[-/., ]*(?:del? |')?${YEAR}`,
  String.raw`(?<!\p{L})${WORD}[-/., ]*${DAY}[-/., ]+'?${YEAR}`,
  String.raw`(?<!\d)(?<year>\d{4})[-/., ]+${WORD}[-/., ]+${DAY}`,
].map((pattern) => new RegExp(pattern, 'giu'));

/** Two digits are read as POSIX reads them: 69 to 99 are in the last century. */
const fullYear = (digits: string): number =>
  Number(digits) + (digits.length > 2 ? 0 : Number(digits) < 69 ? 2000 : 1900);

const midnight = ([year, month, day]: Day): number => new Date(0).setUTCFullYear(year, month - 1, day);

function isReal(day: Day): boolean {
  const date = new Date(midnight(day));
  return date.getUTCMonth() === day[1] - 1 && date.getUTCDate() === day[2];
}

function numericReadings([, first = '', mark, second = '', last = '']: string[], order: DateHints['order']): Day[] {
  const byOrder: Record<string, Day> = {
    dmy: [fullYear(last), Number(second), Number(first)],
    mdy: [fullYear(last), Number(first), Number(second)],
    ymd: [fullYear(first), Number(second), Number(last)],
  };
  if (order) return [byOrder[order]!];
  if (last.length === 2 && first.length === 2) return Object.values(byOrder);
  // Nobody who puts the month first writes full stops.
  return mark === '.' && Number(second) <= 12 ? [byOrder.dmy!] : [byOrder.dmy!, byOrder.mdy!];
}

/** Each date in the text, as the days that it may mean. */
function datesIn(text: string, order: DateHints['order']): Day[][] {
  const dates = [...text.matchAll(YEAR_FIRST)].map(([, year, month, day]): Day[] => [[+year!, +month!, +day!]]);
  const rest = text.replace(YEAR_FIRST, ';');
  dates.push(...[...rest.matchAll(NUMERIC)].map((match) => numericReadings(match, order)));
  for (const pattern of WITH_MONTH_NAME) {
    const named = [...rest.matchAll(pattern)].flatMap(({ groups }): Day[][] => {
      const month = monthNamed(groups!.month!);
      return month ? [[[fullYear(groups!.year!), month, Number(groups!.day)]]] : [];
    });
    if (named.length > 0) return [...dates, ...named];
  }
  return dates;
}

function written(day: Day, clock: Clock | undefined): { value: string; time: number } {
  const time = midnight(day) + (clock?.ms ?? 0) - (clock?.offsetMinutes ?? 0) * 60_000;
  const iso = new Date(time).toISOString().replace('.000Z', 'Z');
  if (clock === undefined) return { value: iso.slice(0, 10), time };
  return { value: clock.offsetMinutes === undefined ? iso.slice(0, -1) : iso, time };
}

/** Spells out ISO's compact form, and Unix time in seconds or milliseconds. */
function expanded(text: string): string {
  if (/^1\d{9}(?:\d{3})?$/.test(text)) return new Date(Number(text.padEnd(13, '0'))).toISOString();
  const [, year, month, day, hour, minute, second = '00', zone = ''] = COMPACT.exec(text) ?? [];
  if (year === undefined) return text;
  return `${year}-${month}-${day}${hour === undefined ? '' : ` ${hour}:${minute}:${second}${zone}`}`;
}

/**
 * The one date in a text. `value` is `2016-10-13`, `2016-10-13T08:30:00`, or that in UTC with a `Z` if a zone is named.
 * `time` is in epoch milliseconds, and takes a date with no zone as UTC, so that it is the same on every machine.
 */
export function readDate(text: string, hints: DateHints = {}): { value: string; time: number } | { problem: string } {
  const problem = (cause: string): { problem: string } => ({ problem: `${quoted(text)} ${cause}` });
  const plain = withPlainDigits(text);
  if (plain.length > LONGEST_TEXT) return problem('is too long for a date: select less');
  const timed = takeClock(expanded(plain));
  if ('problem' in timed) return problem(timed.problem);

  const [readings, another] = datesIn(timed.rest, hints.order);
  if (!readings) return problem('holds no date with a day, a month and a year');
  if (another) return problem('holds more than one date');
  const days = new Map(readings.filter(isReal).map((day) => [written(day, undefined).value, day]));
  if (days.size > 1) return problem(`may be ${[...days.keys()].join(' or ')}: set order to dmy, mdy or ymd`);
  const [day] = days.values();
  return day
    ? written(day, timed.clock)
    : problem(`is no real date${hints.order ? ` in the order ${hints.order}` : ''}`);
}
