import { quoted, withPlainDigits } from './digits.js';

export interface NumberHints {
  /** The decimal mark that the site uses. */
  readonly decimal?: '.' | ',';
}

/** Digits and the marks between them. A space or an apostrophe only ever sets off three digits. */
const NUMERAL = /(?:\d+|(?<![\p{L}.,])[.,]\d+)(?:[.,]\d+|[ '’]\d{3}(?!\d))*(?:e[+-]?\d+(?!\p{L}))?/giu;
const GROUPED = /^[1-9]\d{0,2}(?:_\d{3})+$|^[1-9]\d?(?:_\d{2})+_\d{3}$/;
const CURRENCY = String.raw`(?:(?:\p{Lu}{0,3}\p{Sc}|\p{Lu}{3}) ?)?`;
/** A dash after a word, or between spaces, only joins or parts. */
const MINUS_BEFORE = new RegExp(String.raw`(?:(?<![\p{L}\d])[-–]|^[-–] |− ?)${CURRENCY}$|(?:CHF|EUR|USD|GBP)-$`, 'u');
/** Currencies whose sites set off thousands with that mark: before the amount, or after it. */
const THOUSANDS_MARK = { ',': /(?<!R)[$£¥￥₹₩] ?#|# ?[円元원]/, '.': /(?:R\$|Rp\.?) ?#/ };

/** Each with its power of ten. A small `m` is left out, as it also means metres and minutes. */
const MAGNITUDES: readonly (readonly [RegExp, number])[] = [
  [/^ ?(?:万亿|萬億)/, 12],
  [/^ ?(?:千万|千萬)/, 7],
  [/^ ?(?:百万|百萬)/, 6],
  [/^ ?[亿億억]/, 8],
  [/^ ?[万萬만](?!원?\p{sc=Hangul})|^ ?만 ?원/u, 4],
  [/^(?:[kK]| ?thousand| ?тыс)(?!\p{L})|^ ?[千천](?![克米瓦卡])/u, 3],
  [/^(?:M| ?(?:[Mm]illions?|Millionen|Mio|mn|млн))(?!\p{L})/u, 6],
  [/^ ?(?:[Bb]illion|bn|Mrd|млрд)(?!\p{L})/u, 9],
  [/^ ?[Tt]rillion(?!\p{L})/u, 12],
];

/** The numeral as JavaScript writes it, if `decimal` as its decimal mark makes sense of it. */
function readWith(numeral: string, decimal: string): string | undefined {
  const [whole = '', fraction = '', extra] = numeral.split(decimal);
  if (extra !== undefined || /[.,'’]/.test(fraction)) return undefined;
  const groupMarks = new Set(whole.match(/\D/g));
  if (groupMarks.size > 1 || (groupMarks.size === 1 && !GROUPED.test(whole.replace(/\D/g, '_')))) return undefined;
  return `${whole.replace(/\D/g, '') || '0'}.${fraction.replaceAll(' ', '')}`;
}

/** `setting` is the text round the numeral, with `#` in its place. */
function readings(numeral: string, setting: string, hint: string | undefined): string[] {
  const found = (hint ? [hint] : ['.', ',']).flatMap((decimal) => readWith(numeral, decimal) ?? []);
  if (new Set(found.map(Number)).size < 2) return found.slice(0, 1);
  // What is left is one mark before three digits. In `$1,299` it sets off thousands.
  const mark = numeral.includes(',') ? ',' : '.';
  return THOUSANDS_MARK[mark].test(setting) ? [`${numeral.replace(mark, '')}.`] : found;
}

function isNegative(before: string, after: string): boolean {
  const inBrackets = /^\([^\p{L}(]*$/u.test(before) && /^[^\p{L})]*\)$/u.test(after);
  // Only money is negative in brackets: `(12)` after a heading counts its entries.
  return MINUS_BEFORE.test(before) || after === '-' || (inBrackets && /\p{Sc}/u.test(before + after));
}

/** The one number in a text such as `$1,299.00`, `1.299,00 €` or `1.2k views`. */
export function readNumber(text: string, hints: NumberHints = {}): { value: number } | { problem: string } {
  const plain = withPlainDigits(text).replaceAll('٫', '.').replaceAll('٬', "'");
  const [match, another] = plain.matchAll(NUMERAL);
  if (!match) return { problem: `${quoted(text)} holds no number` };
  if (another || /[¼-¾⅐-⅞]/.test(plain)) return { problem: `${quoted(text)} holds more than one number` };

  const before = plain.slice(Math.max(match.index - 20, 0), match.index);
  const after = plain.slice(match.index + match[0].length);
  const [numeral = '', exponent = '0'] = match[0].split(/e/i);
  const [digits, otherDigits] = readings(numeral, `${before}#${after}`, hints.decimal);
  if (digits === undefined) {
    return {
      problem: `${quoted(text)} is no number${hints.decimal ? ` with the decimal mark "${hints.decimal}"` : ''}`,
    };
  }
  if (otherDigits !== undefined) {
    return { problem: `${quoted(text)} may be ${Number(digits)} or ${Number(otherDigits)}: set decimal to "." or ","` };
  }
  const power = Number(exponent) + (MAGNITUDES.find(([word]) => word.test(after))?.[1] ?? 0);
  const value = Number(`${digits}e${power}`);
  if (!Number.isFinite(value) || (power === 0 && value > Number.MAX_SAFE_INTEGER)) {
    return { problem: `${quoted(text)} is too large to keep exactly: read it as text` };
  }
  return { value: isNegative(before, after) && value !== 0 ? -value : value };
}
