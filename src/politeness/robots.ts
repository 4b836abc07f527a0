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
}

interface Rule {
  /** The pattern, cut at each `*`. */
  readonly parts: readonly string[];
  readonly anchored: boolean;
  readonly length: number;
  readonly decision: RobotsDecision;
}

/** What all the groups for one agent say together. */
interface Audience {
  named: boolean;
  readonly rules: Rule[];
  delayMs?: number;
}

type Field = 'agent' | 'allow' | 'disallow' | 'delay' | 'sitemap';

// An owner who misspells a field still means it.
const FIELDS: readonly (readonly [Field, RegExp])[] = [
  ['agent', /^user[-_ ]?agents?$/i],
  ['disallow', /^(?:diss?all?ow|diasllow|disallaw)$/i],
  ['allow', /^allow$/i],
  ['delay', /^crawl[-_ ]?delay$/i],
  ['sitemap', /^site-?map$/i],
];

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

function compileRule(pattern: string, decision: RobotsDecision): Rule {
  const anchored = pattern.endsWith('$');
  const parts = (anchored ? pattern.slice(0, -1) : pattern).split('*').map(normalise);
  return { parts, anchored, length: parts.join('*').length + Number(anchored), decision };
}

/** Takes each part at its earliest place and never goes back, so no pattern can stall it. */
function matches({ parts, anchored }: Rule, path: string): boolean {
  if (!path.startsWith(parts[0]!)) return false;
  let from = parts[0]!.length;
  for (let index = 1; index < parts.length; index++) {
    const part = parts[index]!;
    if (anchored && index === parts.length - 1) return path.length - part.length >= from && path.endsWith(part);
    const at = path.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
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

function* records(text: string): Generator<{ field: Field; value: string; written: string; line: number }> {
  const limit = LIMITS.robotsSize.value;
  const lines = fromUtf16(text.slice(0, limit))
    .replace(/^\xef(?:\xbb\xbf?)?/, '')
    .split(/\r\n?|\n/);
  // Half a rule would say something else than the whole.
  if (text.length >= limit) lines.pop();
  for (const [index, line] of lines.entries()) {
    const written = trimBlanks(line.split('#', 1)[0]!);
    const cut = written.includes(':') ? written.indexOf(':') : written.search(/[ \t]/);
    const name = trimBlanks(written.slice(0, Math.max(cut, 0)));
    const field = FIELDS.find(([, spelling]) => spelling.test(name))?.[0];
    if (field) yield { field, value: trimBlanks(written.slice(cut + 1)), written, line: index + 1 };
  }
}

function delayOf(value: string): number | undefined {
  const seconds = parseFloat(value.replace(',', '.'));
  return seconds >= 0 ? Math.min(Math.round(seconds * 1000), LIMITS.hostHold.value) : undefined;
}

/** `text` holds the file's bytes as Latin-1. `token` is in lower case. */
export function parseRobots(text: string, token = 'crawld'): RobotsRules {
  const own: Audience = { named: false, rules: [] };
  const everyone: Audience = { named: false, rules: [] };
  const sitemaps = new Set<string>();
  const group = new Set<Audience>();
  // Only a rule ends a group's list of agents, but a Crawl-delay is meant for the agents right above it.
  const delayed = new Set<Audience>();
  let groupEnded = false;
  let delayEnded = false;

  for (const { field, value, written, line } of records(text)) {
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
      const rule = compileRule(value, { allowed: field === 'allow', rule: asUtf8(written), line });
      for (const audience of group) audience.rules.push(rule);
    }
  }

  const { rules, delayMs } = own.named ? own : everyone;
  rules.sort((a, b) => b.length - a.length || Number(b.decision.allowed) - Number(a.decision.allowed));
  return {
    crawlDelayMs: delayMs,
    sitemaps: [...sitemaps],
    decide(pathAndQuery) {
      if (rules.length === 0 || pathAndQuery === '/robots.txt') return NO_RULE;
      const path = normalise(pathAndQuery);
      return rules.find((rule) => matches(rule, path))?.decision ?? NO_RULE;
    },
  };
}
