// A crawl's URLs, grouped into the patterns that `variants: skip` goes by.
import { readProgress } from '../crawl/progress.js';
import { Site } from '../crawl/variants/site.js';
import { waitingRequests } from '../frontier/listing.js';
import { fitsUrl } from '../model/glob.js';
import { LIMITS } from '../model/limits.js';
import type { PageRecord } from '../model/records.js';
import { originOf, pairsOf, pathOf, withoutQuery } from '../model/url-parts.js';
import type { Shape } from '../protocol/routes.js';
import { scanJson } from '../store/reading.js';
import { sliced } from './slice.js';
import { SCAN_STRIDE, type Subject } from './subject.js';

type Pattern = { -readonly [Field in keyof Shape<'Pattern'>]: Shape<'Pattern'>[Field] };

const OTHER = '(other)';
/** A summary looks no further, so that a stop stays quick. */
const QUEUE_SAMPLE = 20_000;

interface Sighting {
  readonly url: string;
  readonly count: 'fetched' | 'queued' | 'skipped';
  /** The setting under which it would not have been skipped. */
  readonly undo?: string;
}

function undoOf({ verdict, rule }: PageRecord): string | undefined {
  if (verdict === 'trap') return rule === 'variants' ? 'variants=follow' : `traps without ${rule}`;
  return verdict === 'depth' ? 'maxDepth=none' : undefined;
}

async function* waiting({ store, definition }: Subject): AsyncGenerator<Sighting> {
  for await (const { request } of waitingRequests(store, definition.name)) yield { url: request.url, count: 'queued' };
}

async function* ofLatestRound(subject: Subject): AsyncGenerator<Sighting> {
  const { store, keys, definition } = subject;
  const { round } = await readProgress(store, definition.name);
  for await (const [, record] of scanJson<PageRecord>(store, keys.pages.all, SCAN_STRIDE)) {
    if (record.round !== round || record.reopened) continue;
    const wasAsked = record.verdict === 'fetched' || record.verdict === 'gone' || record.verdict === 'failed';
    yield { url: record.url, count: wasAsked ? 'fetched' : 'skipped', undo: undoOf(record) };
  }
  yield* waiting(subject);
}

/** Nothing where the glob would take in other kinds of page, as `/*` does. */
function excluding(pattern: string): string | null {
  const path = withoutQuery(pathOf(pattern));
  const pairs = pairsOf(pattern).map(([name, value]) => (name ? `${name}=${value}` : value));
  const pair = pairs.find((one) => !/[*=]$/.test(one)) ?? (pairs.length === 1 ? pairs[0] : undefined);
  if (pair === undefined && (pairs.length > 0 || !/[^*/].*\*/.test(path))) return null;
  const glob = pair === undefined ? path : `${path}?*${pair}*`.replace(/\*+/g, '*');
  return glob.includes(',') ? null : `exclude=${glob}`;
}

/** It reads the URLs twice: which values are one of many is known only after all have been seen. */
async function group(sightings: () => AsyncIterable<Sighting>, match?: string): Promise<Pattern[]> {
  const most = LIMITS.listedPatterns.value;
  const site = new Site(undefined, most);
  for await (const { url } of sightings()) site.meet(url);
  const groups = new Map<string, Pattern>();
  for await (const { url, count, undo } of sightings()) {
    if (!fitsUrl(match, url)) continue;
    const own = originOf(url) + site.patternOf(url);
    const pattern = groups.has(own) || groups.size < most ? own : OTHER;
    const row = groups.get(pattern) ?? { pattern, fetched: 0, queued: 0, skipped: 0, example: url, setting: null };
    groups.set(pattern, row);
    row[count]++;
    if (undo && !row.setting && pattern !== OTHER) [row.setting, row.example] = [undo, url];
  }
  const sizeOf = ({ fetched, queued, skipped }: Pattern): number => fetched + queued + skipped;
  for (const row of groups.values())
    if (row.pattern !== OTHER && row.skipped < sizeOf(row) && (row.queued > row.skipped || !row.setting))
      row.setting = excluding(row.pattern);
  return [...groups.values()].sort((a, b) => sizeOf(b) - sizeOf(a) || (a.pattern < b.pattern ? -1 : 1));
}

/** Of the latest round, the most frequent first. */
export async function* listPatterns(subject: Subject, match?: string): AsyncGenerator<Pattern> {
  yield* await group(() => ofLatestRound(subject), match);
}

export const patternsInQueue = (subject: Subject): Promise<Pattern[]> =>
  group(() => sliced(waiting(subject), { limit: QUEUE_SAMPLE }));
