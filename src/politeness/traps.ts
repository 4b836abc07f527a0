// Links that only an endless site makes, told by their URL alone.
import { LIMITS } from '../model/limits.js';
import { pathOf } from '../model/url-parts.js';
import { calendarTrap } from './calendars.js';

export interface Trap {
  readonly rule: string;
  readonly reason: string;
}

const REPEATS = LIMITS.trapRepeats.value;
const CYCLES = LIMITS.trapCycles.value;
const PARTS = LIMITS.trapParts.value;
const NESTING = LIMITS.trapNesting.value;

/** With fewer segments, no rule can apply. */
const LONG_PATH = new RegExp(`^(?:/[^/]*){${Math.min(REPEATS, 2 * (CYCLES + 1))}}`);
const ESCAPED_AGAIN = new RegExp(`%(?:25){${NESTING}}|(?:amp(?:;|%(?:25)*3B)){${NESTING + 1}}`, 'i');
const INNER_QUERY = /(?:\?|%(?:25)*3F)[\w.-]{1,64}(?:=|%(?:25)*3D)/gi;

/** `traps` is the setting. */
export function trapRuleOn(rule: string, traps: readonly string[]): boolean {
  return traps.includes('true') || traps.includes(rule);
}

function overused(parts: readonly string[]): string | undefined {
  if (parts.length <= REPEATS) return undefined;
  const counts = new Map<string, number>();
  return parts.find((part) => counts.set(part, (counts.get(part) ?? 0) + 1).get(part)! > REPEATS);
}

/** A group such as `a/b` in `a/b/a/b/a/b/a/b`. A run of one segment is left to `overused`. */
function cyclingGroup(segments: readonly string[]): string | undefined {
  for (let size = 2; size * (CYCLES + 1) <= segments.length; size++) {
    for (let run = 0, at = size; at < segments.length; at++) {
      run = segments[at] === segments[at - size] ? run + 1 : 0;
      if (run < size * CYCLES) continue;
      const group = segments.slice(at + 1 - size, at + 1);
      if (new Set(group).size > 1) return group.join('/');
    }
  }
  return undefined;
}

function pathTrap(path: string): string | undefined {
  if (!LONG_PATH.test(path)) return undefined;
  const segments = path.slice(1).split('/');
  if (segments.length > PARTS) return `the path has more than ${PARTS} segments`;
  const segment = overused(segments);
  if (segment !== undefined) return `the path has the segment "${segment}" more than ${REPEATS} times`;
  const group = cyclingGroup(segments);
  if (group !== undefined) return `the path repeats "${group}" more than ${CYCLES} times in a row`;
  // Several relative links on one endless page mix their segments in every order. Dates and ids repeat digits honestly.
  const words = segments.filter((part) => !/^\d*$/.test(part));
  if (words.length - new Set(words).size >= REPEATS) return `the path repeats its segments ${REPEATS} times or more`;
  return undefined;
}

function queryTrap(query: string): string | undefined {
  if (ESCAPED_AGAIN.test(query)) return `the query is escaped more than ${NESTING} times over`;
  if ((query.match(INNER_QUERY)?.length ?? 0) > NESTING) return `the query nests more than ${NESTING} other queries`;
  const pairs = query.split('&');
  if (pairs.length > PARTS) return `the query has more than ${PARTS} pairs`;
  const pair = overused(pairs.filter((part) => part !== ''));
  return pair === undefined ? undefined : `the query has "${pair}" more than ${REPEATS} times`;
}

const trap = (rule: string, cause: string | undefined): Trap | undefined =>
  cause === undefined ? undefined : { rule, reason: `${cause} (trap rule "${rule}")` };

/** `url` is as the URL standard writes it. `traps` is the setting. */
export function findTrap(url: string, traps: readonly string[]): Trap | undefined {
  // This is a limit, so it can't be turned off.
  if (url.length > LIMITS.urlLength.value) {
    return {
      rule: 'length',
      reason: `the URL has more than ${LIMITS.urlLength.value} characters (limit urlLength)`,
    };
  }
  if (url.length > LIMITS.trapUrlLength.value && trapRuleOn('length', traps)) {
    return trap('length', `the URL has more than ${LIMITS.trapUrlLength.value} characters`);
  }
  const target = pathOf(url);
  const dated = trapRuleOn('calendar', traps) ? trap('calendar', calendarTrap(target)) : undefined;
  if (dated) return dated;
  const mark = target.indexOf('?');
  const path = mark < 0 ? target : target.slice(0, mark);
  const inPath = trapRuleOn('segments', traps) ? trap('segments', pathTrap(path)) : undefined;
  if (inPath || mark < 0 || !trapRuleOn('query', traps)) return inPath;
  return trap('query', queryTrap(target.slice(mark + 1)));
}
