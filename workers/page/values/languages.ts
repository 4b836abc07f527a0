// Tables of words come from `Intl`. Each is built when a value first needs it, and kept.
import { BoundedMap } from '../../../src/model/bounded-map.js';

/** Pages name their own language, so the caches need a bound. */
const MOST_LANGUAGES = 200;

/** Where a word is looked up that the page's language doesn't have. Regions are those with words of their own. */
export const COMMON_LANGUAGES = (
  'en en-IN de de-AT fr es pt pt-PT it nl sv da nb fi et lv lt pl cs sk sl hr hu ro tr ru uk bg sr el ca ' +
  'id ms vi th zh zh-TW ja ko hi bn ta ur ar ar-SY ar-DZ ar-MA he fa fa-AF'
).split(' ');

export function perLanguage<Table>(build: (language: string) => Table): (language: string) => Table {
  const tables = new BoundedMap<string, Table>(MOST_LANGUAGES);
  return (language) => {
    if (!tables.has(language)) tables.set(language, build(language));
    return tables.get(language) as Table;
  };
}

/** The tag as `Intl` spells it. Nothing for one that it has no data for: it would use this machine's language. */
export const knownLanguage = perLanguage((tag): string | undefined => {
  try {
    return Intl.NumberFormat.supportedLocalesOf(new Intl.Locale(tag.trim().replaceAll('_', '-')).baseName)[0];
  } catch {
    return undefined;
  }
});

export const speaks = (language: string | undefined, ...names: string[]): boolean =>
  names.includes(language?.split('-', 1)[0] ?? '');

/** Scripts with no spaces between words are taken one character at a time. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const TOKEN = new RegExp(String.raw`\d+|[${UNSPACED}]|(?:(?![${UNSPACED}])[\p{L}\p{M}])+|[^ .'’॰׳-]`, 'gu');

/** Without case, and without the accents and vowel signs that writers leave out. */
export const folded = (word: string): string =>
  /[^ -~]/.test(word)
    ? word
        .normalize('NFD')
        .replace(/[\u0300-\u036f\u064b-\u0655\u093c]/g, '')
        .toLowerCase()
        .replace(/[ıيك]/g, (letter) => 'iیک'['ıيك'.indexOf(letter)]!)
    : word.toLowerCase();

const tokensOf = (text: string): { key: string; start: number; end: number }[] =>
  [...text.matchAll(TOKEN)].map(({ 0: token, index }) => ({
    key: folded(token).replace(/^0+(?=\d)/, ''),
    start: index,
    end: index + token.length,
  }));

export interface Found<Meaning> {
  readonly start: number;
  readonly end: number;
  /** More than one where languages, or the uses of one word, differ. */
  readonly meanings: readonly Meaning[];
}

/** Phrases and what they mean. Case, accents, full stops and hyphens make no difference. */
export class Vocabulary<Meaning> {
  /** The beginnings of phrases are here too, with no meaning. */
  readonly #meanings = new Map<string, Meaning[]>();

  add(phrase: string, meaning: Meaning): void {
    const keys = tokensOf(phrase).map(({ key }) => key);
    for (let length = 1; length <= keys.length; length++) {
      const start = keys.slice(0, length).join(' ');
      if (!this.#meanings.has(start)) this.#meanings.set(start, []);
    }
    // "p. m." is also written "pm".
    for (const key of keys.length === 0 ? [] : [keys.join(' '), keys.join('')]) {
      const meanings = this.#meanings.get(key) ?? [];
      if (!meanings.includes(meaning)) this.#meanings.set(key, [...meanings, meaning]);
    }
  }

  /** The phrases in a text, from the left, and the longest where several begin at one place. */
  find(text: string): Found<Meaning>[] {
    const tokens = tokensOf(text);
    const found: Found<Meaning>[] = [];
    for (let first = 0; first < tokens.length; first++) {
      const { start } = tokens[first]!;
      let longest: Found<Meaning> | undefined;
      for (let last = first, key = ''; last < tokens.length; last++) {
        key += (key && ' ') + tokens[last]!.key;
        const meanings = this.#meanings.get(key);
        if (!meanings) break;
        if (meanings.length === 0) continue;
        longest = { start, end: tokens[last]!.end, meanings };
        first = last;
      }
      if (longest) found.push(longest);
    }
    return found;
  }

  replace(text: string, by: (found: Found<Meaning>) => string): string {
    let [result, at] = ['', 0];
    for (const found of this.find(text)) {
      result += text.slice(at, found.start) + by(found);
      at = found.end;
    }
    return result + text.slice(at);
  }
}

export interface Vocabularies<Meaning> {
  /** The page's language and English. */
  own(language: string | undefined): Vocabulary<Meaning>;
  /** All the common languages. It takes far longer to build, so it is asked last. */
  common(): Vocabulary<Meaning>;
}

export function vocabularies<Meaning>(
  phrasesOf: (language: string) => Iterable<readonly [string, Meaning]>,
): Vocabularies<Meaning> {
  const gathered = perLanguage((language) => [...phrasesOf(language)]);
  function build(languages: readonly string[]): Vocabulary<Meaning> {
    const vocabulary = new Vocabulary<Meaning>();
    for (const language of new Set(languages))
      for (const [phrase, meaning] of gathered(language)) vocabulary.add(phrase, meaning);
    return vocabulary;
  }
  const own = perLanguage((language) => build([language, 'en']));
  let common: Vocabulary<Meaning> | undefined;
  return { own: (language) => own(language ?? 'en'), common: () => (common ??= build(COMMON_LANGUAGES)) };
}
