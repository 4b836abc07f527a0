// JSON as pages hold it: behind a guard, in a call or an assignment, or written as a JavaScript literal. The value is cut
// out of what surrounds it, and JSON5 reads what JSON.parse refuses. Nothing is run, and no missing part is guessed.
import { messageOf } from '../../src/model/errors.js';
import { type JsonObject, type JsonValue, largeIntegerOf, parseExact, stringEnd } from '../../src/model/json.js';
import type { Selection } from '../../src/spider/selection.js';
import { openSelection } from './selection.js';
import { entities, lazyLibrary } from './tree/library.js';

export interface JsonReading {
  /** In order. A script may hold several. */
  readonly values: JsonValue[];
  /** Those that a script assigns, by the last part of the name: `STATE` for `window.STATE`. */
  readonly named?: JsonObject;
  /** What is wrong with the first part that could not be read. */
  readonly problem?: string;
  /** Some part starts as JSON does, so the problem is not just that the text is something else. */
  readonly broken?: boolean;
}

const json5 = lazyLibrary<{ parse(text: string): JsonValue }>('json5');

const COMMENT = String.raw`//.*|/\*[^]*?(?:\*/|$)`;
/** Prefixes that keep another site from running the answer as a script. */
const GUARD = String.raw`[)\]}]{2,}'?|(?:while\s*\(\s*(?:1|true)\s*\)|for\s*\(\s*;\s*;\s*\))\s*;?(?:</x>)?|\{\}\s*&&|&&&START&&&|throw 1; <[^>]*>`;
/** One piece of what may stand before, between and after values. */
const PADDING = new RegExp(String.raw`[\s;,]+|<!--|-->|<!\[CDATA\[|\]\]>|${COMMENT}|${GUARD}|\}\s*$`, 'y');

/** How code starts, as markup and the words of an error message don't. */
const CODE =
  /(?:var|let|const|typeof|try|if|function|export)\b|[(!]|(["'])use strict\1|[\p{L}_$][\p{L}\d_$.]*(?:\s*[=(&]|\[)/uy;
const STRING_ON_ONE_LINE = String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|'[^'\\\n]*(?:\\.[^'\\\n]*)*'?`;
const PARSE_CALL = String.raw`JSON\.parse\(\s*(?=["'])`;
/** Passes over strings and comments, and captures what leads to an assigned value or to a call's argument. */
const IN_CODE = new RegExp(
  String.raw`${COMMENT}|${STRING_ON_ONE_LINE}|(${PARSE_CALL})|((?:(?<![=!<>])=|\(|\|\||export default)\s*(?=[{[]))`,
  'g',
);
/** Ends with the first character of what `IN_CODE` has captured. */
const ASSIGNED_NAME = /([\p{L}\d_$]+)(?:["']\])?\s*=(?:\s*J)?$/u;
/** Otherwise the literal is only the start of an expression, as in `[1, 2].map(…)`. */
const EXPRESSION_END = /[ \t]*(?:[;,)}]|\/[/*]|-->|\]\]>|$|[\r\n](?!\s*[.?+]))/y;

const IN_LITERAL = new RegExp(String.raw`${COMMENT}|["'{}[\]]|void 0|[!+-]?[\w$.]+(?:(?<=\d[eE])[+-]\d+)?`, 'g');
/** What minifiers and Python write, though JSON has no such words. */
const WORDS = new Map([
  ['!0', 'true'],
  ['!1', 'false'],
  ...['undefined', 'void 0', 'NaN', 'Infinity', '-Infinity'].map((word) => [word, 'null'] as const),
]);

const ANGULAR_ESCAPES: Readonly<Record<string, string>> = { a: '&', q: '"', s: "'", l: '<', g: '>' };
/** Templates escape a whole block: as HTML, as Angular does, as a JavaScript string or as a URL. Its first quote tells. */
const ESCAPINGS: readonly (readonly [sign: RegExp, undo: (text: string) => string])[] = [
  [/[[{\s]+&(?:quot|#0*34|#x22);/y, (text) => entities().decodeHTMLStrict(text)],
  [/[[{\s]+&q;/y, (text) => text.replace(/&([aqslg]);/g, (_, letter: string) => ANGULAR_ESCAPES[letter]!)],
  [/[[{\s]+\\u0022/y, (text) => json5().parse(`"${escaped(text)}"`) as string],
  [/(?:%[57]B)+%22/iy, decodeURIComponent],
];

function attempt(undo: (text: string) => string, text: string): string | undefined {
  try {
    return undo(text);
  } catch {
    return undefined;
  }
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

function skipPadding(text: string, start: number): number {
  let at = start;
  while (matchAt(PADDING, text, at)) at = PADDING.lastIndex;
  return at;
}

/** Escapes raw line breaks and their like, and keeps a backslash that escapes nothing, as in `C:\docs`. */
const escaped = (string: string): string =>
  // eslint-disable-next-line no-control-regex -- these are what JSON refuses
  string.replace(/\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|\r\n|[^])|[\x00-\x1f\u2028\u2029]/g, (found) => {
    if (found.length === 1) return `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`;
    return /^\\[^\Wbfnrtv0]$/.test(found) ? `\\${found}` : found;
  });

/** The object or list that opens at `start`, as JSON5. With no `end`, it is never closed. */
function cutLiteral(text: string, start: number): { source: string; large: string[]; end?: number } {
  const large: string[] = [];
  let source = '';
  let at = start;
  let depth = 0;
  for (let found; (found = matchAt(IN_LITERAL, text, at));) {
    const { 0: token, index } = found;
    source += text.slice(at, index);
    at = index + token.length;
    if (token === '"' || token === "'") {
      if ((at = stringEnd(text, index)) < 0) break;
      source += escaped(text.slice(index, at));
    } else if (matchAt(/\s*:/y, text, at)) source += /^\d+$/.test(token) ? `"${token}"` : token;
    else {
      const digits = largeIntegerOf(token);
      if (digits !== undefined) large.push(digits);
      source += digits === undefined ? (WORDS.get(token) ?? token) : `"${digits}"`;
    }
    if (token === '{' || token === '[') depth++;
    else if ((token === '}' || token === ']') && --depth === 0) return { source, large, end: at };
  }
  return { source, large };
}

class Reader {
  readonly values: JsonValue[] = [];
  readonly named = new Map<string, JsonValue>();
  problem?: string;
  #quotedDigits?: Set<string>;

  constructor(
    private readonly text: string,
    private readonly integers: Set<string> | undefined,
  ) {}

  /** Values with nothing but padding between them. A stray bracket may have closed one early, so all or none count. */
  readData(start: number): void {
    const { text } = this;
    for (let at = start; at < text.length; at = skipPadding(text, at)) {
      if (text[at] === '{' || text[at] === '[') at = this.#readLiteral(at, false);
      else this.problem = `${JSON.stringify(text.slice(at, at + 20))} follows the value`;
      if (this.problem !== undefined) return void (this.values.length = 0);
    }
  }

  readCode(start: number): void {
    const { text } = this;
    for (let at = start, found; (found = matchAt(IN_CODE, text, at));) {
      at = IN_CODE.lastIndex;
      const count = this.values.length;
      if (found[1] !== undefined) at = this.#readParseCall(at);
      else if (found[2] !== undefined) at = this.#readLiteral(at, true);
      if (this.values.length === count) continue;
      const name = ASSIGNED_NAME.exec(text.slice(Math.max(found.index - 200, 0), found.index + 1))?.[1];
      if (name !== undefined) this.named.set(name, this.values.at(-1)!);
    }
  }

  #readLiteral(start: number, inCode: boolean): number {
    const { text } = this;
    const { source, large, end } = cutLiteral(text, start);
    if (end === undefined) this.problem ??= 'a bracket or a quote is never closed';
    else if (!inCode || matchAt(EXPRESSION_END, text, end)) this.#add(() => this.#parse(source, large));
    return end ?? text.length;
  }

  #parse(source: string, large: readonly string[]): JsonValue {
    let value: JsonValue;
    try {
      value = JSON.parse(source) as JsonValue;
    } catch {
      value = json5().parse(source);
    }
    if (large.length === 0) return value;
    const strings = (this.#quotedDigits ??= new Set(this.text.match(/(?<=["'])-?\d{16,}(?=["'])/g)));
    for (const digits of large) if (!strings.has(digits)) this.integers?.add(digits);
    return value;
  }

  #readParseCall(start: number): number {
    const { text } = this;
    const end = stringEnd(text, start);
    if (end < 0) return text.length;
    this.#add(() => parseExact(json5().parse(escaped(text.slice(start, end))) as string, this.integers));
    return end;
  }

  #add(read: () => JsonValue): void {
    try {
      this.values.push(read());
    } catch (error) {
      this.problem ??= messageOf(error).replace(/^JSON5: /, '');
    }
  }
}

/** The first match's text. `text()` collapses white space, which would change the strings inside JSON. */
export function rawTextOf(selection: Selection): string | undefined {
  const { document, matches } = openSelection(selection);
  const [match] = matches;
  return typeof match === 'object' ? document.textOf(match) : match;
}

const isEmpty = (value: JsonValue): boolean => typeof value === 'object' && Object.keys(value ?? {}).length === 0;

/** Large integers become text, and `integers` learns them, as with `parseExact`. */
export function readJson(text: string, integers?: Set<string>): JsonReading {
  let refusal: string;
  try {
    return { values: [parseExact(text, integers)] };
  } catch (error) {
    refusal = messageOf(error);
  }
  const start = skipPadding(text, 0);
  const undo = text.includes('"') ? undefined : ESCAPINGS.find(([sign]) => matchAt(sign, text, start))?.[1];
  const plain = undo && attempt(undo, text.trim());
  if (plain?.includes('"')) return readJson(plain, integers);

  const reader = new Reader(text, integers);
  if (text[start] === '{' || text[start] === '[') reader.readData(start);
  else if (matchAt(CODE, text, start)) reader.readCode(start);
  const { values, problem } = reader;
  // Code often makes an empty object or list first, as in `window.shop = window.shop || {}`.
  const filled = values.filter((value) => !isEmpty(value));
  const kept = filled.length > 0 || problem !== undefined ? filled : values.slice(0, 1);
  const named = Object.fromEntries(reader.named);
  if (problem !== undefined) return { values: kept, named, problem, broken: true };
  return kept.length > 0 ? { values: kept, named } : { values: [], problem: refusal };
}

/** The text's one value, or the one that it assigns to `name`. Throws an error that says why there is none. */
export function readOneJson(text: string, integers?: Set<string>, name?: string): JsonValue {
  const { values, named = {}, problem } = readJson(text, integers);
  if (name !== undefined && Object.hasOwn(named, name)) return named[name]!;
  if (problem !== undefined) throw new Error(problem);
  const names = Object.keys(named).slice(0, 10).join(', ');
  if (name !== undefined) throw new Error(`it assigns none to ${name}${names && `, only to ${names}`}`);
  if (values.length > 1) throw new Error(`it holds ${values.length} values${names && `. Name one of ${names}`}`);
  return values[0]!;
}
