import { type Problem, withPlainDigits } from '../../../src/model/digits.js';
import { quoted } from '../../../src/model/quote.js';
import { knownLanguage, perLanguage, speaks } from './languages.js';
import { endsInCurrency, readScale, startsWithCurrency } from './scale.js';

export type DecimalMark = '.' | ',';

export interface NumberHints {
  /** The decimal mark that the site uses. */
  readonly decimal?: DecimalMark;
  /** The page's language, as a tag such as `de-CH`. */
  readonly language?: string;
  /** The text is from an attribute or JSON, where the marks need not be those of the language. */
  readonly data?: boolean;
  /** The texts of the same field on this page. Asked for only in doubt. */
  readonly column?: () => readonly string[];
}

/** The text round a numeral, without its scale words. */
interface Setting {
  readonly before: string;
  readonly after: string;
  readonly scaled: boolean;
}

/** Digits and the marks between them. A space or an apostrophe only ever sets off three digits. */
const NUMERAL = /(?:\d+|(?<![\p{L}.,])[.,]\d+)(?:[.,]\d+|[ '’]\d{3}(?!\d))*(?:e[+-]?\d+(?!\p{L}))?/giu;
const GROUPED = /^[1-9]\d{0,2}(?:_\d{3})+$|^[1-9]\d?(?:_\d{2})+_\d{3}$/;
const RAISED = '[⁰¹²³⁴-⁹]';
/** "24⁹⁵", "24,⁹⁵", "24€⁹⁵" and "24€95". */
const CENTS = new RegExp(
  String.raw`(?<=\d)(?: ?[.,]? ?(\p{Sc}?) ?(${RAISED}{2})(?!${RAISED})|([€$£])(\d\d)(?![\d.,]))`,
  'u',
);
const POWER_OF_TEN = new RegExp(String.raw`^10(⁻${RAISED}{1,2}|[³⁴-⁹])(?!${RAISED})`);
/** Fractions, and raised digits that are no part of a unit such as m². */
const FURTHER_NUMBER = new RegExp(String.raw`[¼-¾⅐-⅞]|\d[ .,]?⁻?${RAISED}`);
/** A dash after a word, or between spaces, only joins or parts. */
const MINUS_BEFORE =
  /(?:(?<![\p{L}\d])-|^- |− ?|\b[Mm]inus )(?:(?:\p{Lu}{0,3}\p{Sc}\p{Lu}{0,2}|\p{Lu}{3}) ?)?$|^-[\p{L}\p{M}./]{1,5} ?$/u;
/** Currencies whose sites set off thousands with that mark: before the amount, or after it. */
const THOUSANDS_MARK = { ',': /(?<!R)[$£¥￥₹₩] ?#|# ?[円元원]/, '.': /(?:R\$|Rp\.?) ?#/ };

const plainText = (text: string): string =>
  withPlainDigits(text)
    .replace(/(?<=\d)[٫·](?=\d)/g, '.')
    .replace(/(?<=[\p{Lo}\p{M}])(?=[A-Z])/gu, ' ')
    .replaceAll('٬', "'")
    .replace(/[‐-—﹣]/g, '-');

const styleOf = perLanguage((language) => {
  const parts = new Intl.NumberFormat(language).formatToParts(1234567.5);
  const [group, decimal] = ['group', 'decimal'].map((name) => parts.find(({ type }) => type === name)?.value);
  const money = new Intl.NumberFormat(language, { style: 'currency', currency: 'EUR' }).format(1);
  return { group, decimal: decimal === '٫' ? '.' : decimal, currencyFirst: !/^\p{Cf}*\p{Nd}/u.test(money) };
});

/** The numeral as JavaScript writes it, if `decimal` as its decimal mark makes sense of it. */
function readWith(numeral: string, decimal: string): string | undefined {
  const [whole = '', fraction = '', extra] = numeral.split(decimal);
  if (extra !== undefined || !/^(?:\d*|\d{3}(?: \d{3})+)$/.test(fraction)) return undefined;
  const groupMarks = new Set(whole.match(/\D/g));
  if (groupMarks.size > 1 || (groupMarks.size === 1 && !GROUPED.test(whole.replace(/\D/g, '_')))) return undefined;
  return `${whole.replace(/\D/g, '') || '0'}.${fraction.replaceAll(' ', '')}`;
}

const columnMarks = new WeakMap<readonly string[], ReadonlySet<string>>();

/** The decimal marks that a column's values leave no doubt of. */
function marksIn(column: readonly string[]): ReadonlySet<string> {
  let marks = columnMarks.get(column);
  if (marks) return marks;
  const fitting = column.flatMap((text) => {
    const [numeral = '', another] = plainText(text).match(NUMERAL) ?? [];
    const fit = ['.', ','].filter((mark) => readWith(numeral, mark) !== undefined);
    return fit.length === 1 && another === undefined ? fit : [];
  });
  columnMarks.set(column, (marks = new Set(fitting)));
  return marks;
}

/** Whether the one mark before three digits, as in "551,695", is the decimal mark. Nothing if that stays in doubt. */
function isDecimal(mark: DecimalMark, { before, after, scaled }: Setting, hints: NumberHints): boolean | undefined {
  const marks = marksIn(hints.column?.() ?? []);
  if (marks.size === 1) return marks.has(mark);
  const byCurrency = THOUSANDS_MARK[mark].test(`${before}#${after}`);
  if (byCurrency && !scaled) return false;
  const language = hints.data || marks.size > 1 ? undefined : knownLanguage(hints.language ?? '');
  if (language === undefined) return byCurrency ? false : undefined;
  const { group, decimal, currencyFirst } = styleOf(language);
  // "1.299 €" is not English, whatever the page says of itself. Spanish has both styles, by country.
  const foreign = currencyFirst ? startsWithCurrency(after) : endsInCurrency(before);
  if (mark === group) return foreign && mark === ',' ? undefined : false;
  // Few prices have three decimals, and templates say `en` wherever the site is.
  if (speaks(language, 'en') && !scaled && endsInCurrency(before)) return undefined;
  return mark === decimal && !foreign && language !== 'es' ? true : undefined;
}

function digitsOf(numeral: string, setting: Setting, hints: NumberHints): string | Problem {
  const { decimal } = hints;
  const [one, other] = (decimal ? [decimal] : ['.', ',']).flatMap((mark) => readWith(numeral, mark) ?? []);
  if (one === undefined) return { problem: `is no number${decimal ? ` with the decimal mark "${decimal}"` : ''}` };
  if (other === undefined || Number(one) === Number(other)) return one;
  const mark = numeral.includes(',') ? ',' : '.';
  const settled = isDecimal(mark, setting, hints);
  if (settled === undefined) return { problem: `may be ${Number(one)} or ${Number(other)}: set decimal to "." or ","` };
  return numeral.replace(mark, settled ? '.' : '');
}

function withCents(numeral: string, cents: string): string | Problem {
  const whole = ['.', ','].map((mark) => readWith(numeral, mark)).find((digits) => digits?.endsWith('.'));
  return whole === undefined ? { problem: 'holds more than one number' } : whole + cents.normalize('NFKC');
}

function signOf(digits: string, { before, after }: Setting, language: string | undefined): 1 | -1 | Problem {
  if (MINUS_BEFORE.test(before) || /^[-−](?: ?\p{Sc})?$/u.test(after)) return -1;
  if (before.endsWith('-') && endsInCurrency(before)) return -1;
  const arrow = (language?.startsWith('ja') ? /[▼▽▾↓⬇▲△]/ : /[▼▽▾↓⬇]/).exec(before.slice(-4) + after.slice(0, 3));
  if (arrow) return { problem: `has "${arrow[0]}", which may be a minus: take the number alone with regex` };
  const [, opening] = /^\((\S{0,5} ?)$/.exec(before) ?? [];
  const [, closing] = /^( ?[^\s)]{0,5}(?: [A-Z]{2})?)\)(?: ?\p{Sc})?$/u.exec(after) ?? [];
  if (opening === undefined || closing === undefined) return 1;
  // Only money is negative in brackets: `(12)` after a heading counts its entries.
  if (endsInCurrency(opening) || startsWithCurrency(after.replace(')', ''))) return -1;
  return /\.\d\d$/.test(digits) && !/^ ?[a-z%]{1,4}$/.test(closing)
    ? { problem: 'is in brackets, which may be a minus: take the number alone with regex' }
    : 1;
}

/** Shops write a price twice, first for screen readers, as in "$24.95 $24⁹⁵". */
function writtenOnce(text: string): string {
  const level = text.replace(new RegExp(`[.,]?(${RAISED}{2})`, 'g'), (all: string, cents: string) =>
    (all === cents ? `.${cents}` : all).normalize('NFKC'),
  );
  const [, once] = /^(?=.*\p{Sc})(.{2,30}?) ?\1$/u.exec(level) ?? [];
  return once ?? text;
}

function numberIn(text: string, hints: NumberHints): number | Problem {
  let plain = writtenOnce(plainText(text));
  if (!/\d/.test(plain))
    plain = plain.replace(new RegExp(String.raw`(?<!\p{L})${RAISED}+`, 'u'), (raised) => raised.normalize('NFKC'));
  plain = plain.replace(POWER_OF_TEN, (_, power: string) => `1e${power.normalize('NFKC').replace('−', '-')}`);
  const small = /^(?:10|2) ?[⁰¹²³⁴-⁹]+$/.test(plain) ? null : CENTS.exec(plain);
  const cents = small?.[2] ?? small?.[4];
  if (small) plain = plain.replace(CENTS, '$1$3');

  const [match, another] = plain.matchAll(NUMERAL);
  if (!match) return { problem: 'holds no number' };
  if (another || FURTHER_NUMBER.test(plain)) return { problem: 'holds more than one number' };
  const before = plain.slice(Math.max(match.index - 20, 0), match.index);
  const after = plain.slice(match.index + match[0].length).slice(0, 60);
  const language = knownLanguage(hints.language ?? '');
  const scale = readScale(after, { language, before });
  if ('problem' in scale) return scale;
  if (scale.power < 0 && (cents || endsInCurrency(before)))
    return { problem: 'has "¢", which may be for a part of it: read it as text' };
  const [numeral = '', exponent = '0'] = match[0].split(/e/i);
  const setting = { before, after: scale.rest, scaled: scale.power > 0 };
  const digits = cents ? withCents(numeral, cents) : digitsOf(numeral, setting, hints);
  if (typeof digits !== 'string') return digits;
  // A colour temperature, not millions.
  if (/^K\b/.test(after) && /^\d{4}$/.test(numeral) && !endsInCurrency(before))
    return { problem: 'has "K", which may be a unit: take the number alone with regex' };
  const sign = signOf(digits, setting, language);
  if (typeof sign !== 'number') return sign;

  const power = Number(exponent) + scale.power;
  const value = Number(`${digits}e${power}`);
  if (!Number.isFinite(value) || (power === 0 && value > Number.MAX_SAFE_INTEGER))
    return { problem: 'is too large to keep exactly: read it as text' };
  return value && sign * value;
}

/** The one number in a text such as `$1,299.00`, `1.299,00 €` or `1.2k views`. */
export function readNumber(text: string, hints: NumberHints = {}): { value: number } | Problem {
  const value = numberIn(text, hints);
  return typeof value === 'number' ? { value } : { problem: `${quoted(text)} ${value.problem}` };
}
