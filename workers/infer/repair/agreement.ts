// Whether a value is the one that a page gave before, and whether a rule's agreement is more than chance.
import type { JsonValue } from '../../../src/model/json.js';
import type { Agreement } from '../../../src/model/repair.js';
import { textOf } from '../../../src/spider/declared/template.js';
import { readDate } from '../../page/values.js';
import { commonestOf, overlapOf, shareOf, varietyOf } from '../counting.js';

export type Likeness = 'same' | 'reformatted' | 'changed' | 'missing' | 'added' | 'empty';

export interface Pair {
  readonly earlier: JsonValue;
  readonly now: JsonValue;
}

/** A text of this length may have gained or lost a few words, such as a line of buttons, and still be the same. */
export const LONG_TEXT = 200;
export const ISO_DATE = /^\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-][\d:]+)?)?$/;
const HOUR_MS = 3_600_000;

export const NO_AGREEMENT: Agreement = { known: 0, same: 0, reformatted: 0, changed: 0, missing: 0, added: 0 };

export const isEmpty = (value: JsonValue): boolean =>
  value === null || value === '' || (Array.isArray(value) && value.every(isEmpty));

export const isFigure = (value: JsonValue): boolean =>
  typeof value === 'number' || (typeof value === 'string' && /^\D{0,4}\d[\d\s.,]*\D{0,4}$/.test(value));

export const isFound = (likeness: Likeness): boolean => likeness === 'same' || likeness === 'reformatted';
export const foundOf = ({ same, reformatted }: Agreement): number => same + reformatted;

/** Less what a theme changes: case, spaces, and the shapes of quotes and dashes. */
export const folded = (text: string): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[‘’′]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐-―]/g, '-')
    .replace(/\s+/g, '');

export const withoutMarkup = (text: string): string => text.replace(/<\/?[a-z][^<>]*>|\]\([^()\s]*\)/gi, ' ');

function wordPairsOf(text: string): Set<string> {
  const words = withoutMarkup(text).match(/\p{Ideographic}|[\p{L}\p{N}]+/gu) ?? [];
  return new Set(words.map((word, i) => `${words[i - 1]} ${word}`));
}

/** A date without its time is in the site's zone, which is not known. */
function isSameMoment(a: string, b: string): boolean {
  const [day, moment] = [a, b].sort((one, other) => one.length - other.length) as [string, string];
  const apart = Date.parse(moment) - Date.parse(day);
  if (day.includes('T') || !moment.includes('T')) return Math.abs(apart) < 60_000;
  return apart >= -14 * HOUR_MS && apart < 36 * HOUR_MS;
}

function dateIn(text: string): string | undefined {
  if (ISO_DATE.test(text)) return text;
  const reading = text.length <= 32 && /\b\d{4}\b/.test(text) ? readDate(text) : undefined;
  return reading && 'value' in reading ? reading.value : undefined;
}

function isReformatted(earlier: JsonValue, now: JsonValue): boolean {
  if (Array.isArray(earlier) && Array.isArray(now)) {
    const covers = (list: JsonValue[], others: JsonValue[]): boolean =>
      others.every((other) => list.some((member) => isFound(likenessOf(member, other))));
    return covers(earlier, now) && covers(now, earlier);
  }
  if (typeof earlier !== 'string' || typeof now !== 'string') return false;
  if (folded(withoutMarkup(earlier)) === folded(withoutMarkup(now))) return /[^\s]/.test(withoutMarkup(now));
  if (earlier.length >= LONG_TEXT && /\s/.test(earlier))
    return overlapOf(wordPairsOf(earlier), wordPairsOf(now), 0) >= 0.9;
  const before = dateIn(earlier);
  const after = before && dateIn(now);
  return after !== undefined && isSameMoment(before!, after);
}

export function likenessOf(earlier: JsonValue, now: JsonValue): Likeness {
  if (isEmpty(earlier)) return isEmpty(now) ? 'empty' : 'added';
  if (isEmpty(now)) return 'missing';
  if (textOf(earlier) === textOf(now)) return 'same';
  return isReformatted(earlier, now) ? 'reformatted' : 'changed';
}

export function agreementOf(pairs: readonly Pair[]): Agreement {
  const counts = { ...NO_AGREEMENT };
  for (const { earlier, now } of pairs) {
    const likeness = likenessOf(earlier, now);
    if (likeness !== 'empty') counts[likeness]++;
    if (!isEmpty(earlier)) counts.known++;
  }
  return counts;
}

/**
 * Why the pairs don't show that a rule reads the field. Few matches will do for values such as prices, which don't
 * coincide. But a fixed "In stock" would agree with most pages, so a rule must find the rarer values too.
 */
export function whyUnproven(pairs: readonly Pair[]): string | undefined {
  const known = pairs.filter(({ earlier }) => !isEmpty(earlier));
  const agrees = ({ earlier, now }: Pair): boolean => isFound(likenessOf(earlier, now));
  const texts = known.map(({ earlier }) => textOf(earlier));
  const found = known.filter(agrees);
  const variety = varietyOf(texts);
  const areTelling =
    variety >= 0.8 && new Set(found.map(({ now }) => textOf(now)).filter((text) => text.length >= 3)).size >= 3;
  const areFigures = texts.every((text) => text.length <= 24 && /\d/.test(text));
  const needed = areTelling && areFigures ? 0.25 : variety >= 0.5 ? 0.5 : 0.7;
  if (found.length === 0 || found.length < needed * known.length)
    return `the best selector finds only ${found.length} of ${known.length} earlier values`;
  const usual = commonestOf(texts);
  const rare = known.filter(({ earlier }) => textOf(earlier) !== usual);
  if (rare.length > 0 && shareOf(rare, agrees) < Math.min(needed, 0.5))
    return 'only the commonest earlier value is found, which may be a fixed text';
  return undefined;
}
