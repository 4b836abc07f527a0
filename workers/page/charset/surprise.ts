// How surprising a text is in a language, in bits. Bytes read in the wrong encoding give rare letters in odd orders.
import { decodeLegacy } from './encodings.js';
import type { Language } from './languages.js';

const BITS = { ascii: 4.5, punctuation: 8, symbol: 14, foreignLetter: 15, broken: 30, oddNeighbour: 9 };
const HAN_BITS = { kana: 7, frequent: 9, everyday: 14, rare: 20 };

const PUNCTUATION = /[\u00a0’‘“”„–—…«»€£©®™°·•§¿¡×№،؟、。，：；！？（）「」『』《》【】・\u3000]/;
const INSIDE_WORDS = /[’–—·\u00a0\u00ad…]/;
const BROKEN = /[\ufffd\x80-\x9f\p{Co}]/u;
const VOWELS = /[аеиоуыэюяёіїєαεηιουωάέήίόύώ]/;
const WORD_ENDINGS = /[ςםןךףץة]/;
const NEVER_FIRST = /[ыьъςםןךףץةßğńąę\p{M}]/u;

const isAsciiLetter = (character: string): boolean => /[a-z]/i.test(character);
const isLetter = (character: string): boolean => /[\p{L}\p{M}]/u.test(character);
const isUpper = (character: string): boolean => character !== character.toLowerCase();
const isLower = (character: string): boolean => /\p{Ll}/u.test(character);

const everydaySets = new Map<Language, ReadonlySet<string>>();

function everydayCharacters(language: Language): ReadonlySet<string> {
  let characters = everydaySets.get(language);
  if (characters) return characters;
  const [encoding, first, last] = language.everyday!;
  const bytes: number[] = [];
  for (let lead = first; lead <= last; lead++) {
    for (let trail = encoding === 'big5' ? 0x40 : 0xa1; trail <= 0xfe; trail++) bytes.push(lead, trail);
  }
  everydaySets.set(language, (characters = new Set(decodeLegacy(Uint8Array.from(bytes), encoding))));
  return characters;
}

function cjkBits(character: string, before: string, after: string, language: Language): number {
  const beside = isAsciiLetter(before) || isAsciiLetter(after) ? 4 : 0;
  if (language.letters.includes(character)) return HAN_BITS.frequent + beside;
  if (language.tags[0] === 'ja' && /[ぁ-んァ-ヶー]/.test(character)) return HAN_BITS.kana + beside;
  // Half-width kana take one byte.
  if (/[ｦ-ﾟ]/.test(character)) return 11 + beside;
  return (everydayCharacters(language).has(character) ? HAN_BITS.everyday : HAN_BITS.rare) + beside;
}

function letterBits(character: string, before: string, after: string, { script, letters }: Language): number {
  const lower = character === 'İ' ? character : character.toLowerCase();
  const rank = letters.indexOf(lower);
  let bits =
    rank < 0 ? BITS.foreignLetter : script === 'latin' ? 5.5 + rank * 0.3 : 3.2 + rank * (5.5 / letters.length);
  if (isUpper(character)) bits += isLower(before) || (isUpper(before) && isLower(after)) ? BITS.oddNeighbour : 2;
  else if (isUpper(before) && isUpper(after)) bits += BITS.oddNeighbour;
  if (isLetter(before) ? WORD_ENDINGS.test(before) : NEVER_FIRST.test(lower)) bits += BITS.oddNeighbour;

  const follows = before > '\x7f' && isLetter(before);
  if (script === 'latin') return bits + (follows ? (isAsciiLetter(after) ? 1.5 : 4) : 0);
  if (isAsciiLetter(before) || isAsciiLetter(after)) return bits + BITS.oddNeighbour;
  if (!follows) return bits + (isLetter(after) ? 0 : 4);
  // Vowels and consonants tend to take turns.
  return VOWELS.test(letters) ? bits + (VOWELS.test(lower) === VOWELS.test(before.toLowerCase()) ? 1 : -0.5) : bits;
}

function characterBits(character: string, before: string, after: string, language: Language): number {
  if (character <= '\x7f') return character === ' ' ? 0 : isAsciiLetter(character) ? BITS.ascii : BITS.punctuation;
  if (BROKEN.test(character)) return BITS.broken;
  const common = PUNCTUATION.test(character);
  if (language.script === 'cjk') return common ? BITS.punctuation : cjkBits(character, before, after, language);
  if (isLetter(character)) return letterBits(character, before, after, language);
  const splitsWord = isLetter(before) && isLetter(after) && !INSIDE_WORDS.test(character);
  return (common ? BITS.punctuation : BITS.symbol) + (splitsWord ? BITS.oddNeighbour : 0);
}

/** Stops counting once it has passed `enough`. */
export function surprise(text: string, language: Language, enough: number): number {
  let bits = 0;
  for (let at = 0; at < text.length && bits <= enough; at++) {
    bits += characterBits(text[at]!, text[at - 1] ?? ' ', text[at + 1] ?? ' ', language);
  }
  return bits;
}
