// robots.txt by RFC 9309, with the Crawl-delay and Sitemap extensions.
import { LIMITS } from '../model/limits.js';

export interface RobotsDecision {
  readonly allowed: boolean;
  /** The line that decided, as it was written. Left out where no rule matches. */
  readonly rule?: string;
  readonly line?: number;
}

export interface RobotsRules {
  decide(pathAndQuery: string): RobotsDecision;
  readonly crawlDelayMs?: number;
  /** As written, so perhaps relative. */
  readonly sitemaps: string[];
  /** About how much memory they take. */
  readonly bytes: number;
}

interface Rule {
  /** Normalised, so `*` is always a wildcard and `$` always the end. */
  readonly pattern: string;
  readonly allowed: boolean;
  readonly line: number;
  /** Where that line begins in the text. */
  readonly offset: number;
}

/** What all the groups for one agent say together. */
interface Audience {
  named: boolean;
  readonly rules: Rule[];
  delayMs?: number;
}

type Field = 'agent' | 'allow' | 'disallow' | 'delay' | 'sitemap';

// An owner who misspells a field still means it.
const SPELLINGS: Readonly<Record<Field, readonly string[]>> = {
  agent: ['', '-', '_', ' '].flatMap((gap) => [`user${gap}agent`, `user${gap}agents`]),
  disallow: ['disallow', 'disalow', 'dissallow', 'dissalow', 'diasllow', 'disallaw'],
  allow: ['allow'],
  delay: ['', '-', '_', ' '].map((gap) => `crawl${gap}delay`),
  sitemap: ['sitemap', 'site-map'],
};
const FIELDS = new Map(
  Object.entries(SPELLINGS).flatMap(([field, names]) => names.map((name) => [name, field as Field] as const)),
);

/** A pattern that `normalise` would leave as it is. */
const PLAIN_PATTERN = /^[\w\-.~!&()+,/:;=?@[\]*]*\$?$/;
const [STAR, DOLLAR] = [0x2a, 0x24];
/** How many numbers `PackedRules` keeps for each rule. */
const STRIDE = 4;

const NO_RULE: RobotsDecision = { allowed: true };

const asUtf8 = (latin1: string): string => Buffer.from(latin1, 'latin1').toString();

/** One spelling for each path: needless escapes undone, and all that a URL may or may not escape escaped. */
function normalise(path: string): string {
  return path.replace(/%[\da-f]{2}|[^\w\-.~!#&()+,/:;=?@[\]%]/gi, (found) => {
    if (found.length === 1) return `%${found.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
    const character = String.fromCharCode(parseInt(found.slice(1), 16));
    return /[\w\-.~]/.test(character) ? character : found.toUpperCase();
  });
}

function normalisePattern(pattern: string): string {
  if (PLAIN_PATTERN.test(pattern)) return pattern;
  const anchor = pattern.endsWith('$') ? '$' : '';
  const parts = pattern.slice(0, pattern.length - anchor.length).split('*');
  return parts.map(normalise).join('*') + anchor;
}

/** Whether the pattern from `start` to `end` fits. It takes each part at its earliest place and never goes back, so no pattern can stall it. */
function matches(patterns: string, start: number, end: number, path: string): boolean {
  const anchored = patterns.charCodeAt(end - 1) === DOLLAR;
  if (anchored) end--;
  let at = start;
  let from = 0;
  for (; at < end && patterns.charCodeAt(at) !== STAR; at++)
    if (patterns.charCodeAt(at) !== path.charCodeAt(from++)) return false;
  while (at < end) {
    const partStart = ++at;
    while (at < end && patterns.charCodeAt(at) !== STAR) at++;
    const part = patterns.slice(partStart, at);
    if (anchored && at === end) return path.length - part.length >= from && path.endsWith(part);
    const found = path.indexOf(part, from);
    if (found < 0) return false;
    from = found + part.length;
  }
  return !anchored || from === path.length;
}

/** `String.trim` would also take byte A0, which ends many UTF-8 characters. */
function trimBlanks(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && text.charCodeAt(start) <= 0x20) start++;
  while (end > start && text.charCodeAt(end - 1) <= 0x20) end--;
  return text.slice(start, end);
}

/** The file must be UTF-8, but an owner whose editor saved it as UTF-16 still means it. */
function fromUtf16(latin1: string): string {
  if (!/^(?:\xff\xfe|\xfe\xff)/.test(latin1)) return latin1;
  const bytes = Buffer.from(latin1.slice(2, latin1.length & ~1), 'latin1');
  return Buffer.from((latin1.startsWith('\xfe') ? bytes.swap16() : bytes).toString('utf16le')).toString('latin1');
}

/** The part of the file that counts, in UTF-8. */
function usablePart(file: string): string {
  const limit = LIMITS.robotsSize.value;
  const text = fromUtf16(file.slice(0, limit)).replace(/^\xef(?:\xbb\xbf?)?/, '');
  // Half a rule would say something else than the whole.
  return file.length < limit ? text : text.slice(0, Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1);
}

const LINE_END = /\r\n?|\n|$/g;
const RECORD_END = /[#\r\n]|$/g;

/** Where the first match at or after `offset` ends. */
function endOf(mark: RegExp, text: string, offset: number): number {
  mark.lastIndex = offset;
  mark.test(text);
  return mark.lastIndex;
}

/** The line that begins there, without its comment. */
function recordAt(text: string, offset: number): string {
  const end = endOf(RECORD_END, text, offset);
  return trimBlanks(text.slice(offset, text[end - 1] === '#' ? end - 1 : end));
}

function records(text: string): { field: Field; value: string; line: number; offset: number }[] {
  const found = [];
  for (let offset = 0, line = 1; offset < text.length; offset = endOf(LINE_END, text, offset), line++) {
    const written = recordAt(text, offset);
    const colon = written.indexOf(':');
    const cut = colon >= 0 ? colon : written.search(/[ \t]/);
    const field = FIELDS.get(trimBlanks(written.slice(0, Math.max(cut, 0))).toLowerCase());
    if (field) found.push({ field, value: trimBlanks(written.slice(cut + 1)), line, offset });
  }
  return found;
}

/** A broad crawl holds the rules of thousands of hosts, so they are two strings and an array, and not an object each. */
class PackedRules implements RobotsRules {
  readonly crawlDelayMs: number | undefined;
  readonly sitemaps: string[];
  readonly #text: string;
  readonly #patterns: string;
  /** For each rule: where its pattern ends, 1 if it allows, its line, and that line's offset. */
  readonly #numbers: Int32Array;

  constructor(text: string, { rules, delayMs }: Audience, sitemaps: string[]) {
    this.crawlDelayMs = delayMs;
    this.sitemaps = sitemaps;
    this.#text = rules.length > 0 ? text : '';
    this.#patterns = rules.map(({ pattern }) => pattern).join('');
    const numbers: number[] = [];
    let end = 0;
    for (const { pattern, allowed, line, offset } of rules)
      numbers.push((end += pattern.length), Number(allowed), line, offset);
    this.#numbers = new Int32Array(numbers);
  }

  get bytes(): number {
    const inSitemaps = this.sitemaps.reduce((sum, url) => sum + url.length, 0);
    return this.#text.length + this.#patterns.length + this.#numbers.byteLength + inSitemaps;
  }

  /** The longest pattern that fits decides, and of two as long, the one that allows. */
  decide(pathAndQuery: string): RobotsDecision {
    const numbers = this.#numbers;
    if (numbers.length === 0 || pathAndQuery === '/robots.txt') return NO_RULE;
    const path = normalise(pathAndQuery);
    let best = -1;
    for (let at = 0, start = 0, bestRank = 0; at < numbers.length; start = numbers[at]!, at += STRIDE) {
      const rank = 2 * (numbers[at]! - start) + numbers[at + 1]!;
      if (rank > bestRank && matches(this.#patterns, start, numbers[at]!, path)) [best, bestRank] = [at, rank];
    }
    if (best < 0) return NO_RULE;
    const rule = asUtf8(recordAt(this.#text, numbers[best + 3]!));
    return { allowed: numbers[best + 1] === 1, rule, line: numbers[best + 2]! };
  }
}

function delayOf(value: string): number | undefined {
  const seconds = parseFloat(value.replace(',', '.'));
  return seconds >= 0 ? Math.min(Math.round(seconds * 1000), LIMITS.hostHold.value) : undefined;
}

/** `file` holds the bytes as Latin-1. `token` is in lower case. */
export function parseRobots(file: string, token = 'crawld'): RobotsRules {
  const text = usablePart(file);
  const own: Audience = { named: false, rules: [] };
  const everyone: Audience = { named: false, rules: [] };
  const sitemaps = new Set<string>();
  const group = new Set<Audience>();
  // Only a rule ends a group's list of agents, but a Crawl-delay is meant for the agents right above it.
  const delayed = new Set<Audience>();
  let groupEnded = false;
  let delayEnded = false;

  for (const { field, value, line, offset } of records(text)) {
    if (field === 'agent') {
      if (groupEnded) group.clear();
      if (groupEnded || delayEnded) delayed.clear();
      groupEnded = delayEnded = false;
      const name = /^(?:\*(?!\S)|[\w-]*)/.exec(value)![0].toLowerCase();
      const audience = name === '*' ? everyone : name === token ? own : undefined;
      if (!audience) continue;
      audience.named = true;
      group.add(audience);
      delayed.add(audience);
    } else if (field === 'sitemap') {
      if (value !== '') sitemaps.add(asUtf8(value));
    } else if (field === 'delay') {
      delayEnded = true;
      const delayMs = delayOf(value);
      if (delayMs === undefined) continue;
      for (const audience of delayed) audience.delayMs = Math.max(audience.delayMs ?? 0, delayMs);
    } else {
      groupEnded = true;
      if (value === '' || group.size === 0) continue;
      const rule = { pattern: normalisePattern(value), allowed: field === 'allow', line, offset };
      for (const audience of group) audience.rules.push(rule);
    }
  }

  return new PackedRules(text, own.named ? own : everyone, [...sitemaps]);
}
