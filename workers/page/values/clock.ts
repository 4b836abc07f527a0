// The time of day and the zone that may come with a date.
import { DAY_PERIODS, FILLERS } from './date-words.js';
import type { Problem } from '../../../src/model/digits.js';
import { type Found, speaks } from './languages.js';
import { isAbbreviation, namedZone, offsetZone, type Zone } from './zones.js';

export interface Clock {
  /** Since midnight. */
  readonly ms: number;
  readonly zone?: Zone;
}

/** A time as it is written, before the words round it are read. */
export type Time = Readonly<Partial<Record<string, string>>>;

/** They stand in the text for what has been taken out of it. */
export const TIME_MARK = '\ue000';
export const DATE_MARK = '\ue001';

const SECONDS = String.raw`(?<second>\d\d)(?:[.,](?<fraction>\d+))?`;
const OFFSET = String.raw`(?: ?(?<sign>[+−-])(?<zoneHour>\d\d)(?:(?<colon>:)?(?<zoneMinute>\d\d))?(?![\d/-]|\.\d))?`;
const CLEAR_TIMES = [
  String.raw`(?<iso>(?<=\d)T)?(?<!\d)(?<hour>\d\d?):(?<minute>\d\d?)(?::${SECONDS})?(?!\d)${OFFSET}`,
  String.raw`(?<!\d)(?<hour>\d\d?) ?(?:h(?= ?\d\d(?![\d/.]))|(?<=\d)u(?=\d\d(?!\d))|[时時点點시]|giờ|นาฬิกา)(?![间間간])(?: ?(?:(?<half>[半반])|(?<minute>\d\d?)(?![\d/]| ?(?:[月월]|th[áa]ng))(?: ?(?:[分분]|min\b|phút|นาที)(?: ?${SECONDS.replace('\\d\\d', '\\d\\d?')} ?(?:[秒초]|s\b|giây|วินาที))?)?))?`,
].map((pattern) => new RegExp(pattern, 'u'));
const DOTTED_TIME = new RegExp(
  String.raw`(?<!\d[.,]?)(?<hour>\d\d?)[.,](?<minute>\d\d)(?:\.${SECONDS})?(?!\d)${OFFSET}`,
);
/** "1642 hrs" and "1642Z". */
const UNDIVIDED_TIME = /(?<![\d.,:/-])([01]\d|2[0-3])([0-5]\d)(?: ?(?:hrs|hours|Uhr)\b\.?|(?= ?(?:Z|UTC|GMT)\b))/;
/** Midnight may be the day's start or its end, and Thai counts the hours of each quarter of the day from one. */
const HOUR_IN_WORDS = /(?<!\d ?)\bmidnight\b|\d ?(?:ทุ่ม|โมง)|ตี ?\d/iu;
const DOTTED_SECONDS = /(?<=\d\d[\p{L} ,.]{0,12} )\d\d?\.[0-5]\d\.[0-5]\d(?!\d|\.\d)/u;
const LONE_HOUR =
  /(?<!\d[.,:]?)(?<hour>\d\d?)(?![\d.,:]?\d)(?<unit> ?(?:h|Uhr|uur|o['’]clock)\b(?: (?<minute>[0-5]\d)(?!\d| [A-Z][a-z]))?)?/g;
const MINUTES_IN_WORDS =
  /\ue000 ?(?:[一三]刻|[零一二三四五十]+分|et (?:quart|demie)|moins |y (?:cuarto|media)|e mezz[ao])/;

interface Timed {
  readonly time?: Time;
  readonly rest: string;
}

const marked = (text: string, match: RegExpExecArray): Timed => ({
  time: match.groups,
  rest: `${text.slice(0, match.index)}${TIME_MARK}${text.slice(match.index + match[0].length)}`,
});

/** A time that can't be a part of a date, such as "8:30", "14h05" or "15时5分". */
export function takeTime(written: string, language?: string): Timed {
  // "14.01.00" is a time where the date before it has a longer year, or where times are written that way.
  const text = written
    .replace(/(?<=:\d\d)[ap]\b(?!\.? ?m\b)/i, (letter) => `${letter.toLowerCase()}m`)
    .replace(DOTTED_SECONDS, (dotted, at: number) =>
      /\d{4}/.test(written.slice(0, at)) || speaks(language, 'da', 'fi', 'id') ? dotted.replaceAll('.', ':') : dotted,
    );
  for (const pattern of CLEAR_TIMES) {
    const match = pattern.exec(text);
    if (match) return marked(text, match);
  }
  return { rest: text };
}

/** The words on each side of the time, as far as the date or another number. */
function wordsRound(rest: string): [before: string, after: string] {
  const [before = '', after = ''] = rest.split(TIME_MARK);
  return [/[^\d\ue001]*$/.exec(before)![0], /^[^\d\ue001]*/.exec(after)![0]];
}

/** The letters that are left without the fillers and day periods. */
function unknownIn(words: string, language: string | undefined): string {
  let left = words;
  for (const vocabulary of [
    () => DAY_PERIODS.own(language),
    () => FILLERS.own(language),
    () => DAY_PERIODS.common(),
    () => FILLERS.common(),
  ]) {
    if (/\p{L}/u.test(left)) left = vocabulary().replace(left, () => ' ');
  }
  return left.replace(/[^\p{L}\p{Sc}]/gu, '');
}

/** A time that is only clear once the date is out of the text: "09.15", "16,42", "7 Uhr" or "3pm". */
export function takeLooseTime(text: string, language: string | undefined): Timed | Problem {
  const spelt = text.replace(UNDIVIDED_TIME, '$1:$2').replace(/(?<!\d ?)\bnoon\b/i, '12:00');
  if (spelt !== text) return takeTime(spelt);
  if (HOUR_IN_WORDS.test(text)) return { problem: 'has a time of day in words: select the day alone' };
  const dotted = DOTTED_TIME.exec(text);
  if (dotted) {
    const timed = marked(text, dotted);
    const [before, after] = wordsRound(timed.rest);
    const between = timed.rest.indexOf(DATE_MARK) < dotted.index ? before : after.replace(/\p{Lu}{3,4}/u, '');
    if (unknownIn(between, language) === '' && !/^ ?[\p{Sc}%]/u.test(after)) return timed;
    if (/\p{Sc} ?$/u.test(before) || /^ ?[\p{Sc}%]/u.test(after)) return { rest: text };
    return { problem: `has ${dotted[0]}, which may be a time of day: select less` };
  }
  for (const match of text.matchAll(LONE_HOUR)) {
    const timed = marked(text, match);
    const [before, after] = wordsRound(timed.rest);
    const { unit } = match.groups!;
    if (unit === ' h' && !/\p{L}/u.test(before) && speaks(language ?? 'en', 'en'))
      return { problem: `has ${match[0]}, which may be a length of time: select less` };
    if (unit) return timed;
    const periods = /[^ -~]/.test(before + after) && !language ? DAY_PERIODS.common() : DAY_PERIODS.own(language);
    const touches =
      periods.find(after).some(({ start }) => /^ ?(?:[\p{L}\p{M}.]+ )?$/u.test(after.slice(0, start))) ||
      periods.find(before).some(({ end }) => before.slice(end).trim() === '');
    if (touches) return timed;
  }
  return { rest: text };
}

/** The hour of the day for 1 to 12 o'clock, in a period that is used for `hours`. Nothing if it may be either. */
function hourIn(hour: number, hours: readonly number[], word: string): number | undefined {
  const [early, late] = [hour % 12, (hour % 12) + 12];
  const [first, last] = [Math.min(...hours), Math.max(...hours)];
  if (last < 12) return hour < 12 || first === 0 || /\p{sc=Han}|\p{sc=Hangul}/u.test(word) ? early : undefined;
  if (first >= 12 && first < 17 && last > 14) return late;
  // Twelve in the evening may be the start of the day or its end.
  if (first >= 17) return hour === 12 ? undefined : hour < 4 ? early : late;
  const distance = (from: number): number =>
    Math.min(...hours.map((to) => Math.min(Math.abs(from - to), 24 - Math.abs(from - to))));
  return distance(early) === distance(late) ? undefined : distance(early) < distance(late) ? early : late;
}

/** Reads the day period, and gives the words after the time without it. */
function readHour(
  hour: number,
  rest: string,
  whole: string,
  language: string | undefined,
): { hour: number; after: string } | Problem {
  const [before, after] = wordsRound(rest);
  const words = `${before}${TIME_MARK}${after}`;
  const wordOf = ({ start, end }: Found<number>): string => words.slice(start, end);
  const touches = ({ start }: Found<number>): boolean => words.slice(0, start).trimEnd().endsWith(TIME_MARK);
  // Arabic's "م" after a year is an era, and German's "am" before a day is "on".
  const counts = (found: Found<number>): boolean =>
    wordOf(found) === 'am'
      ? !/\bam \d\d?\./.test(whole) && found.start > before.length
      : touches(found) || !/^[\p{sc=Arabic}\p{sc=Latin}]$/u.test(wordOf(found));
  const lettered = words.replace(/\p{Lu}+/gu, (word) => (isAbbreviation(word) ? '' : word));
  let periods = /\p{L}/u.test(lettered) ? DAY_PERIODS.own(language).find(words).filter(counts) : [];
  const ambiguous = hour >= 1 && hour <= 12;
  if (
    periods.length === 0 &&
    ambiguous &&
    /\p{L}/u.test(lettered) &&
    /\p{L}/u.test(FILLERS.own(language).replace(lettered, () => ''))
  ) {
    // Another language's short word, such as "du" or "em", is a day period only if it is written like one.
    periods = DAY_PERIODS.common()
      .find(words)
      .filter(counts)
      .filter(
        (found) =>
          !/^\p{Lu}?[a-z]{1,3}$/u.test(wordOf(found)) ||
          words[found.end] === '.' ||
          (touches(found) && rest.endsWith(wordOf(found))),
      );
  }
  // "Saturday night 11:30 pm" is settled by the word next to the time.
  const next = periods.find(touches);
  const hours = new Set((next ? [next] : periods).map((found) => hourIn(hour, found.meanings, wordOf(found))));
  const [settled = hour] = hours;
  if (ambiguous && (hours.size > 1 || hours.has(undefined)))
    return { problem: `has "${wordOf(periods[0]!)}", which leaves the time of day in doubt` };
  const left = next ? words.slice(next.end).replace(/^\./, '') : after;
  return { hour: ambiguous ? settled : hour === 0 && periods[0]?.meanings.includes(12) ? 12 : hour, after: left };
}

/** `rest` is the text with marks for the time and the date, and `zone` one that it named by its offset. */
export function readClock(
  time: Time,
  rest: string,
  { whole, language, zone }: { whole: string; language: string | undefined; zone: Zone | undefined },
): Clock | Problem {
  const { hour, half, minute = half ? 30 : 0, second, fraction = 0, sign, zoneHour, zoneMinute, iso, colon } = time;
  // "10:00-12:00" is a span, not a zone.
  const span = sign === '-' && colon && !iso && second === undefined;
  // In "7:30 pm +02:00" the offset only looks like a second time.
  const withoutOffset = rest.replace(/(\ue000[^\d\ue001]*)[+−]\d\d:\d\d(?!\d)/, '$1');
  if (
    span ||
    takeTime(withoutOffset).time ||
    /\ue000 ?[-–~] ?\d\d?(?:\.\d\d)?(?![\d/.-])|(?<!\d)\d\d? ?[-–~] ?\ue000/.test(rest)
  )
    return { problem: 'holds more than one time of day' };
  if (MINUTES_IN_WORDS.test(rest)) return { problem: 'has its minutes in words' };
  const read = readHour(Number(hour), rest, whole, language);
  if ('problem' in read) return read;
  const seconds = (read.hour * 60 + Number(minute)) * 60 + Number(second ?? 0);
  const ms = seconds * 1000 + Math.floor(Number(`0.${fraction}`) * 1000 + 1e-6);
  if (ms > 86_400_000 || Number(minute) > 59 || Number(second) > 60) return { problem: 'has no real time of day' };

  const [, lateSign, lateHour, lateMinute] = /\ue000[^\d\ue001]*([+−]| -)(\d\d):?(\d\d)(?!\d)/.exec(rest) ?? [];
  const offsetSign = sign ?? lateSign?.trim();
  const offset = offsetSign ? offsetZone(offsetSign, zoneHour ?? lateHour!, zoneMinute ?? lateMinute) : zone;
  if (offset !== undefined) return typeof offset === 'object' ? offset : { ms, zone: offset };
  if (!/\p{L}/u.test(rest)) return { ms };
  if (/\p{L} ?\+ ?\d/u.test(rest)) return { problem: 'has an offset from a time zone that is not known' };
  const tail = read.after.replace(/^ ?(?:Uhr|uur|h|น\.|ч\.)(?!\p{L})/u, '');
  const lastWords = /\ue000.*\ue001([^\d]*)$/.exec(rest)?.[1] ?? '';
  const zoned = namedZone(/\p{L}/u.test(tail) ? tail : lastWords, wordsRound(rest)[0], whole, language);
  return typeof zoned === 'object' ? zoned : { ms, zone: zoned };
}
