// Hashes of a page's text, run by run, for `variants: skip`. It is read as bytes, and strings are those bytes as Latin-1.
import { unescape } from 'node:querystring';
import type { PageEvidence } from '../../src/model/outcome.js';
import { pairsOf, segmentsOf } from '../../src/model/url-parts.js';
import { TagCursor } from './scan/tags.js';

/** The rest of a longer page counts as one run. */
const MOST_RUNS = 2000;
/** A longer run is no label that repeats the URL. */
const LONGEST_LABEL = 200;

/** The time of day, or how long the page took to make. */
const CLOCK = /\b\d\d:\d\d:\d\d\b|\b\d{1,6}\.\d{1,12} ?(?:ms|s|secs?|seconds)\b/g;
const SHOWS_SOURCE = new Set(['img', 'iframe', 'frame', 'video', 'audio', 'source', 'embed']);
const [AMPERSAND, NUMBER_SIGN, DOT, COLON, SEMICOLON] = [0x26, 0x23, 0x2e, 0x3a, 0x3b];

const byByte = (value: (character: string) => number | boolean): Uint8Array =>
  Uint8Array.from({ length: 256 }, (_, byte) => Number(value(String.fromCharCode(byte))));
const IS_SPACE = byByte((character) => character.trim() === '');
const IS_DIGIT = byByte((character) => /\d/.test(character));
const IN_REFERENCE = byByte((character) => /\w/.test(character));
/** In lower case, and 0 for a byte that is no part of a word. */
const LETTERS = byByte((character) => /[A-Za-z\x80-\xff]/.test(character) && character.toLowerCase().charCodeAt(0));

// FNV-1a.
const NO_TEXT = 0x811c9dc5 | 0;
const mix = (hash: number, code: number): number => Math.imul(hash ^ code, 0x01000193);

/** With no white space. */
export function hashOf(text: string): number {
  let hash = NO_TEXT;
  for (let at = 0; at < text.length; at++) if (text.charCodeAt(at) > 32) hash = mix(hash, text.charCodeAt(at));
  return hash >>> 0;
}

/** Just past the character reference at `start`, or past the ampersand if it is none. */
function referenceEnd(bytes: Buffer, start: number, end: number): number {
  const name = start + 1 < end && bytes[start + 1] === NUMBER_SIGN ? start + 2 : start + 1;
  let at = name;
  while (at < end && IN_REFERENCE[bytes[at]!]) at++;
  return at > name && at < end && bytes[at] === SEMICOLON ? at + 1 : start + 1;
}

class Runs {
  /** The sum of all hashes. */
  text = 0;
  /** A link's text is about another page. */
  inLink = false;
  readonly #list: number[] = [];
  #rest = 0;
  #restLength = 0;
  readonly #ownWords: readonly string[];
  /** A bit for each length of those, modulo 32. */
  #ownLengths = 0;

  constructor(url: string) {
    const inUrl = [...segmentsOf(url), ...pairsOf(url).flat()].map((part) => unescape(part)).join(' ');
    const plain = Buffer.from(inUrl.replace(/&#?\w+;/g, ' ')).toString('latin1');
    this.#ownWords = [...new Set(plain.toLowerCase().match(/[a-z\x80-\xff]+/g))];
    for (const { length } of this.#ownWords) this.#ownLengths |= 1 << length;
  }

  add(bytes: Buffer, from: number, to: number, isAddress: boolean): void {
    let start = from;
    let end = to;
    while (start < end && IS_SPACE[bytes[start]!]) start++;
    if (start === end) return;
    while (IS_SPACE[bytes[end - 1]!]) end--;
    let hash = NO_TEXT;
    let mayShowClock = false;
    for (let at = start; at < end; at++) {
      const byte = bytes[at]!;
      if (byte > 32) hash = mix(hash, byte);
      if ((byte === DOT || byte === COLON) && at > start && at + 1 < end)
        mayShowClock ||= IS_DIGIT[bytes[at - 1]!] === 1 && IS_DIGIT[bytes[at + 1]!] === 1;
    }
    const rest = mayShowClock ? bytes.toString('latin1', start, end).replace(CLOCK, '') : undefined;
    if (rest === undefined || rest.length === end - start) this.#keep(hash, bytes, start, end, isAddress);
    else if (rest !== '') this.#keep(hashOf(rest) | 0, Buffer.from(rest, 'latin1'), 0, rest.length, isAddress);
  }

  finish(): number[] {
    if (this.#restLength > 0) this.#list.push(this.#rest >>> 0, this.#rest >>> 0, this.#restLength);
    return this.#list;
  }

  #keep(hash: number, bytes: Buffer, start: number, end: number, isAddress: boolean): void {
    this.text = (this.text + hash) | 0;
    if (this.inLink) return;
    const length = end - start;
    if (this.#list.length === 3 * MOST_RUNS) {
      this.#rest = (this.#rest + hash) | 0;
      this.#restLength += length;
      return;
    }
    const wording = isAddress || length > LONGEST_LABEL ? hash : this.#wording(bytes, start, end);
    this.#list.push(hash >>> 0, wording >>> 0, length);
  }

  /** The hash of the words that the URL does not have. */
  #wording(bytes: Buffer, from: number, end: number): number {
    let hash = NO_TEXT;
    for (let at = from; at < end;) {
      const start = at;
      let withWord = hash;
      for (; at < end && LETTERS[bytes[at]!] !== 0; at++) withWord = mix(withWord, LETTERS[bytes[at]!]!);
      if (at === start) at = bytes[at] === AMPERSAND ? referenceEnd(bytes, at, end) : at + 1;
      else if (!(this.#ownLengths & (1 << (at - start))) || !this.#isOwn(bytes, start, at - start)) hash = withWord;
    }
    return hash;
  }

  #isOwn(bytes: Buffer, start: number, length: number): boolean {
    for (const word of this.#ownWords) {
      if (word.length !== length) continue;
      let same = 0;
      while (same < length && word.charCodeAt(same) === LETTERS[bytes[start + same]!]) same++;
      if (same === length) return true;
    }
    return false;
  }
}

/** A tracking pixel's address changes with each visit. */
const shownSource = (tag: TagCursor): string | undefined =>
  tag.attribute('data-src') ?? (/^[012]$/.test(tag.attribute('width') ?? '') ? undefined : tag.attribute('src'));

export function readText(bytes: Buffer, url: string): Pick<PageEvidence, 'text' | 'runs'> {
  const runs = new Runs(url);
  const tag = new TagCursor(bytes);
  tag.onText = (start, end) => runs.add(bytes, start, end, false);
  while (tag.next()) {
    const { name, closing } = tag;
    if (name === 'a') runs.inLink = !closing && tag.has('href');
    if (closing) continue;
    const source = (tag.has('src') || tag.has('data-src')) && SHOWS_SOURCE.has(tag.anyName()) && shownSource(tag);
    if (source) runs.add(Buffer.from(source, 'latin1'), 0, source.length, true);
    // An app's pages may differ only in the data that they hand to their scripts.
    const isCode = name === 'style' || (name === 'script' && !/json/i.test(tag.attribute('type') ?? ''));
    const rawStart = tag.selfClosing ? undefined : tag.passRawText();
    if (rawStart !== undefined && !isCode) runs.add(bytes, rawStart, tag.position, false);
  }
  return { text: runs.text >>> 0, runs: runs.finish() };
}
