// Listings: how far `next` goes, and the watermark that lets a later round stop early.
import { LinkReader } from '../model/links.js';
import type { ListingFacts } from '../model/outcome.js';
import type { ListingPlace } from '../model/request.js';
import { contentOf, type PageResult, type Passage } from './result.js';
import type { Workspace } from './workspace.js';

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
}

export interface ListingRecord {
  /** What the last clean pass saw, and under which spider. */
  readonly watermark?: { readonly newest: number; readonly input: string; readonly fullAt: number };
  readonly pass: Pass;
}

/** A later date is a mistake or an announcement. As a watermark it would hide real news. Time zones need the slack. */
const FUTURE_SLACK_MS = 2 * 86_400_000;

const day = (time: number): string => new Date(time).toISOString().replace('T00:00:00.000Z', '');

export function listingPlaceOf(result: PageResult): ListingPlace | undefined {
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
  { progress }: Workspace,
): Pass {
  const { watermark, pass } = stored ?? {};
  const overdue = watermark && facts?.fullEvery !== undefined && Date.now() - watermark.fullAt >= facts.fullEvery;
  const full = progress.replay || watermark?.input !== input || overdue === true;
  // The archived pages of a listing that was cut short are of different days, so there may be gaps between them.
  const gaps = progress.replay && (pass?.cut ?? pass?.broken);
  return { round: progress.round, input, full, ...(gaps && { cut: true }) };
}

export async function followListings(workspace: Workspace, passages: readonly Passage[]): Promise<void> {
  const { draft, keys, plan, progress } = workspace;
  for (const passage of passages) {
    const { result } = passage;
    const place = result.kind === 'hook' ? undefined : listingPlaceOf(result);
    if (!place) continue;
    const { options } = result.request;
    const facts = contentOf(result)?.listing;
    const key = keys.listings.key(place.id);
    const stored = await draft.getJson<ListingRecord>(key);
    const pass =
      stored?.pass.round === progress.round ? stored.pass : beginPass(stored, facts, plan.inputOf(options), workspace);

    if (result.kind === 'failed' || (result.kind === 'skipped' && result.unvisited)) pass.broken = true;
    if (facts?.newest !== undefined && facts.newest < Date.now() + FUTURE_SLACK_MS) {
      pass.newest = Math.max(pass.newest ?? -Infinity, facts.newest);
    }
    if (facts && passage.links) {
      const next = [...new LinkReader(passage.links)].filter((link) => link.options.role === 'next');
      const stop = decideStop(facts, pass.full ? undefined : stored?.watermark?.newest);
      const most = plan.step(options.step)?.listingPages ?? Infinity;
      const allowed = stop === undefined ? next.slice(0, Math.max(0, most - place.page)) : [];
      passage.nextPages = new Map(allowed.map(({ id }, i) => [id, place.page + i + 1]));
      if (allowed.length < next.length) {
        passage.cut = `the listing stops here: ${stop ?? `listingPages is ${most}`}`;
        pass.cut = true;
      }
    }
    draft.putJson<ListingRecord>(key, { watermark: stored?.watermark, pass });
  }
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
