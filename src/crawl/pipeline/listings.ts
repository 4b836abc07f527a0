// Listings: how far `next` goes, and the watermark that lets a later round stop early.
import { ageOf } from '../../model/clock.js';
import { LinkReader } from '../../model/links.js';
import type { ListingFacts } from '../../model/outcome.js';
import type { ListingPosition } from '../../model/request.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import type { CrawlConfig } from '../config.js';
import { contentOf, type PageResult } from '../result.js';
import type { Round } from '../state.js';
import type { Stage } from './entry.js';

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly round: () => Round;
  readonly now: () => number;
}

/** One round's way through a listing. */
interface Pass {
  readonly round: number;
  readonly input: string;
  /** It ignores the watermark. */
  readonly full: boolean;
  newest?: number;
  /** It stopped before the listing's end, on purpose. */
  cut?: true;
  /** One of its pages failed. */
  broken?: true;
  /** Those pages' ids, so that a retry can make it whole again. Left out where there are too many. */
  failed?: string[];
}

export interface ListingRecord {
  /** What the last clean pass saw, and under which spider. */
  readonly watermark?: { readonly newest: number; readonly input: string; readonly fullAt: number };
  readonly pass: Pass;
}

/** A later date is a mistake or an announcement. As a watermark it would hide real news. Time zones need the slack. */
const FUTURE_SLACK_MS = 2 * 86_400_000;

const MOST_FAILED_PAGES = 1000;

const day = (time: number): string => new Date(time).toISOString().replace('T00:00:00.000Z', '');

export function listingPositionOf(result: PageResult): ListingPosition | undefined {
  return result.request.listing ?? (contentOf(result)?.listing && { id: result.request.id, page: 1 });
}

/** Why the listing goes no further than a page with these dates. */
export function decideStop(
  { oldest, overlap = 0, earliest }: ListingFacts,
  watermark: number | undefined,
): string | undefined {
  if (oldest === undefined) return undefined;
  if (earliest !== undefined && oldest < earliest)
    return `its oldest date, ${day(oldest)}, is before the earliest one, ${day(earliest)}`;
  if (watermark === undefined || oldest >= watermark - overlap) return undefined;
  return `its oldest date, ${day(oldest)}, is before the watermark, ${day(watermark)}`;
}

function beginPass(
  stored: ListingRecord | undefined,
  facts: ListingFacts | undefined,
  input: string,
  round: Round,
  now: number,
): Pass {
  const { watermark, pass } = stored ?? {};
  const overdue = watermark && facts?.fullEvery !== undefined && ageOf(watermark.fullAt, now) >= facts.fullEvery;
  const setByWrongClock = watermark !== undefined && watermark.newest >= now + FUTURE_SLACK_MS;
  const full = round.replay || watermark?.input !== input || overdue === true || setByWrongClock;
  // The archived pages of a listing that was cut short are of different days, so there may be gaps between them.
  const gaps = round.replay && (pass?.cut ?? pass?.broken);
  return { round: round.number, input, full, ...(gaps && { cut: true }) };
}

function notePage(pass: Pass, result: PageResult): void {
  const { id } = result.request;
  const isMissed = result.kind === 'failed' || (result.kind === 'skipped' && result.unvisited);
  if (pass.broken && !pass.failed) return;
  const failed = [...(pass.failed ?? []).filter((other) => other !== id), ...(isMissed ? [id] : [])];
  pass.broken = failed.length > 0 || undefined;
  pass.failed = failed.length > 0 && failed.length <= MOST_FAILED_PAGES ? failed : undefined;
}

export function listingStage({ draft, keys, config, round, now }: Dependencies): Stage {
  return async (entries) => {
    for (const entry of entries) {
      const { result } = entry;
      const position = result.kind === 'hook' ? undefined : listingPositionOf(result);
      if (!position) continue;
      const { options } = result.request;
      const facts = contentOf(result)?.listing;
      const key = keys.listings.key(position.id);
      const stored = await draft.getJson<ListingRecord>(key);
      const pass =
        stored?.pass.round === round().number
          ? stored.pass
          : beginPass(stored, facts, config().inputOf(options), round(), now());

      notePage(pass, result);
      if (facts?.newest !== undefined && facts.newest < now() + FUTURE_SLACK_MS) {
        pass.newest = Math.max(pass.newest ?? -Infinity, facts.newest);
      }
      if (facts && entry.links) {
        const next = [...new LinkReader(entry.links)].filter((link) => link.options.role === 'next');
        const stop = decideStop(facts, pass.full ? undefined : stored?.watermark?.newest);
        const most = config().step(options.step)?.listingPages ?? Infinity;
        const allowed = stop === undefined ? next.slice(0, Math.max(0, most - position.page)) : [];
        entry.nextPages = new Map(allowed.map(({ id }, i) => [id, position.page + i + 1]));
        if (allowed.length < next.length) {
          entry.cut = `the listing stops here: ${stop ?? `listingPages is ${most}`}`;
          pass.cut = true;
        }
      }
      draft.putJson<ListingRecord>(key, { watermark: stored?.watermark, pass });
    }
  };
}

/** The record with its watermark advanced, if this round's pass ended cleanly. */
export function advanceWatermark(
  { watermark, pass }: ListingRecord,
  round: number,
  startedAt: number,
): ListingRecord | undefined {
  if (pass.round !== round || pass.broken || pass.newest === undefined) return undefined;
  const fullAt = pass.full || !watermark ? startedAt : watermark.fullAt;
  return { pass, watermark: { newest: pass.newest, input: pass.input, fullAt } };
}
