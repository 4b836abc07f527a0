import type { Estimate } from '../../../src/model/outcome.js';
import { DAY_MS, gregorianDay } from './calendars.js';
import { type Clock, readClock, takeLooseTime, takeTime, type Time } from './clock.js';
import type { Order } from './date-words.js';
import { daysOf, findDay, type FoundDay, orderIn } from './day.js';
import { type Problem, withPlainDigits } from '../../../src/model/digits.js';
import { quoted } from '../../../src/model/quote.js';
import { knownLanguage } from './languages.js';
import { type Distance, findDistance, moved, UNIT_MS } from './relative.js';
import { offsetOf, takeOffset } from './zones.js';

export interface DateHints {
  /** The order of day, month and year where all three are numbers. */
  readonly order?: Order;
  /** The page's language, as a tag such as `en-GB`. */
  readonly language?: string;
  /** The text is from an attribute or JSON, where the order need not be that of the language. */
  readonly data?: boolean;
  /** The texts of the same field on this page. Asked for only in doubt. */
  readonly column?: () => readonly string[];
  /** Reads "3 days ago" from `now`, and "5 March" as the last such day or the next. */
  readonly relative?: { readonly to: 'past' | 'future'; readonly now: number };
}

export interface DateReading {
  readonly value: string;
  readonly time: number;
  /** Set if the value depends on when the page was read. */
  readonly estimate?: Pick<Estimate, 'span'>;
}

const LONGEST_TEXT = 300;
const COMPACT = /^((?:19|20)\d\d)(\d\d)(\d\d)(?:T(\d\d)(\d\d)(\d\d)?(Z|[+-]\d{2,4})?)?$/;
const NO_DATE = 'holds no date with a day, a month and a year';
const ASK_FOR_RELATIVE = { problem: `${NO_DATE}: set relative to past or future to count from the response's date` };

const isoDay = (time: number): string => new Date(time).toISOString().slice(0, 10);

function written(day: number, clock: Clock | undefined): DateReading {
  if (clock === undefined) return { value: isoDay(day), time: day };
  const { ms, zone } = clock;
  const time = day + ms - (zone === undefined ? 0 : offsetOf(zone, day + ms) * 60_000);
  const iso = new Date(time).toISOString().replace('.000Z', 'Z');
  return { value: zone === undefined ? iso.slice(0, -1) : iso, time };
}

/** Spells out ISO's compact form, and Unix time in seconds or milliseconds. */
function expanded(text: string): string {
  if (/^1\d{9}(?:\d{3})?$/.test(text)) return new Date(Number(text.padEnd(13, '0'))).toISOString();
  const [, year, month, day, hour, minute, second = '00', zone = ''] = COMPACT.exec(text) ?? [];
  if (year === undefined) return text;
  return `${year}-${month}-${day}${hour === undefined ? '' : ` ${hour}:${minute}:${second}${zone}`}`;
}

const columnOrders = new WeakMap<readonly string[], readonly Order[]>();

/** The orders that make a real date of each of a column's values. */
function ordersIn(column: readonly string[], language: string | undefined): readonly Order[] {
  let orders = columnOrders.get(column);
  if (orders) return orders;
  orders = ['dmy', 'mdy', 'ymd'];
  for (const text of column) {
    const fitting: Order[] = (['dmy', 'mdy', 'ymd'] as const).filter(
      (order) => 'value' in readDate(text, { order, language }),
    );
    if (fitting.length > 0) orders = orders.filter((order) => fitting.includes(order));
  }
  columnOrders.set(column, orders);
  return orders;
}

function settledDay({ readings, mark }: FoundDay, text: string, hints: DateHints): number | Problem {
  const { language } = hints;
  let candidates: { day: number; order?: Order }[] = [];
  let refusal: Problem | undefined;
  for (const reading of readings) {
    if (hints.order && reading.order && reading.order !== hints.order) continue;
    const days = daysOf(reading, mark !== undefined, text, language);
    if ('problem' in days) refusal ??= days;
    else candidates.push(...days.map((day) => ({ day, order: reading.order })));
  }
  const days = (): number[] => [...new Set(candidates.map(({ day }) => day))];
  const narrow = (orders: () => readonly (string | undefined)[]): void => {
    const left = days().length > 1 ? candidates.filter(({ order }) => order && orders().includes(order)) : [];
    if (left.length > 0) candidates = left;
  };
  const inColumn = (): readonly Order[] => ordersIn(hints.column?.() ?? [], language);
  narrow(inColumn);
  // Nobody who puts the month first writes full stops.
  narrow(() => (mark === '.' ? ['dmy', 'ymd'] : []));
  const native = mark && !hints.data ? orderIn(language, mark) : undefined;
  narrow(() => (inColumn().length > 0 ? [native] : []));

  const [day, another] = days();
  const byOrder = readings.some(({ order }) => order);
  if (another !== undefined)
    return { problem: `may be ${days().map(isoDay).join(' or ')}${byOrder ? ': set order to dmy, mdy or ymd' : ''}` };
  // A reading in a calendar that is not certain leaves the others in doubt too.
  if (refusal && (day === undefined || candidates[0]!.order !== (hints.order ?? native))) return refusal;
  return day ?? { problem: `is no real date${hints.order && byOrder ? ` in the order ${hints.order}` : ''}` };
}

/** The site's day may be one ahead of the day in UTC, or one behind. */
function nearestDay({ readings, rest }: FoundDay, { to, now }: NonNullable<DateHints['relative']>): number | Problem {
  const [{ month, day } = { month: 0, day: 0 }, another] = readings;
  if (another || typeof month !== 'number' || /\d{4}|\ue001[ ,'’]*\d\d$/.test(rest)) return { problem: NO_DATE };
  const step = to === 'past' ? -1 : 1;
  for (let years = -1; years <= 8; years++) {
    const time = gregorianDay(new Date(now).getUTCFullYear() + years * step, month, day);
    if (time !== undefined && (to === 'past' ? time <= now + 14 * UNIT_MS.hour : time > now - 36 * UNIT_MS.hour))
      return time;
  }
  return { problem: 'is no real date' };
}

function estimated(distance: Distance, clock: Clock | undefined, now: number): DateReading {
  const time = moved(now, distance);
  const unit = UNIT_MS[distance.unit];
  // Sites round either way, and a page may be a minute old.
  const slack = unit + UNIT_MS.minute;
  const estimate = { span: [Math.round(time - slack), Math.round(time + slack)] as const };
  const day = Math.floor(time / DAY_MS) * DAY_MS;
  if (unit >= DAY_MS) return { ...written(day, clock), estimate };
  return { ...written(day, { ms: Math.floor((time - day) / 60_000) * 60_000, zone: 0 }), estimate };
}

function dateIn(text: string, hints: DateHints): DateReading | Problem {
  const { language, relative } = hints;
  const whole = expanded(withPlainDigits(text).replace(/[\ue000-\uf8ff]/g, ' '));
  if (whole.length > LONGEST_TEXT) return { problem: 'is too long for a date: select less' };
  const zoned = takeOffset(whole, language);
  if ('problem' in zoned) return zoned;
  const { zone } = zoned;
  const timed = takeTime(zoned.rest, language);

  function clockIn(rest: string, time: Time | undefined): Clock | Problem | undefined {
    const read = time ? { time, rest } : takeLooseTime(rest, language);
    if ('problem' in read) return read;
    return read.time && readClock(read.time, read.rest, { whole, language, zone });
  }

  function onDay(found: FoundDay | Problem): DateReading | Problem {
    if ('problem' in found) return found;
    const hasYear = found.readings.every(({ year }) => year !== undefined);
    const day = hasYear ? settledDay(found, text, hints) : relative ? nearestDay(found, relative) : ASK_FOR_RELATIVE;
    if (typeof day !== 'number') return day;
    const clock = clockIn(found.rest, timed.time);
    if (clock && 'problem' in clock) return clock;
    return hasYear ? written(day, clock) : { ...written(day, clock), estimate: {} };
  }

  const found = findDay(timed.rest, language, false);
  if (found) return onDay(found);
  // The count of "3 giờ trước" is no time of day.
  const untimed = findDistance(whole, language);
  const hours = untimed && 'unit' in untimed && UNIT_MS[untimed.unit] < DAY_MS;
  const distance = hours || !timed.time ? untimed : findDistance(timed.rest, language);
  if (!distance) {
    // Last, as "ago" is August in Spanish.
    const foreign = language || / ago\b/.test(whole) ? undefined : findDay(timed.rest, language, true);
    return foreign ? onDay(foreign) : { problem: NO_DATE };
  }
  if (!relative) return ASK_FOR_RELATIVE;
  if ('problem' in distance) return distance;
  const clock = distance.unit === 'day' ? clockIn(distance.rest, timed.time) : undefined;
  return clock && 'problem' in clock ? clock : estimated(distance, clock, relative.now);
}

/**
 * The one date in a text. `value` is `2016-10-13`, `2016-10-13T08:30:00`, or that in UTC with a `Z` if a zone is named.
 * `time` is in epoch milliseconds, and takes a date with no zone as UTC, so that it is the same on every machine.
 */
export function readDate(text: string, hints: DateHints = {}): DateReading | Problem {
  const reading = dateIn(text, { ...hints, language: knownLanguage(hints.language ?? '') });
  return 'problem' in reading ? { problem: `${quoted(text)} ${reading.problem}` } : reading;
}
