// What one page lacks of what its step usually gives.
import type { JsonObject } from '../../model/json.js';
import type { LedgerEntry, PageContent } from '../../model/records.js';
import type { Settings } from '../../model/settings.js';
import { lacks, type Yield } from './yields.js';

export const ITEMS = '(items)';
export const LINKS = '(links)';
/** A page that gives this share of its earlier items or links, or less, has collapsed. */
const COLLAPSE = 0.2;

export interface Sample {
  readonly items: readonly JsonObject[];
  /** The ledger's entries for those items. */
  readonly before: readonly (LedgerEntry | undefined)[];
  /** Left out for a `done`. */
  readonly content?: PageContent;
  readonly earlier?: PageContent;
  /** What the page lacked in a round that was held or given up, and so never accepted. */
  readonly unsettled: readonly string[];
  /** The spider is not the one from which the usual was learnt. */
  readonly edited: boolean;
}

export interface Shortfall {
  /** By field, `ITEMS` or `LINKS`: how many items or links the page has lost. */
  readonly missing: ReadonlyMap<string, number>;
  /** The places of the items that have lost a field. */
  readonly withheld: ReadonlySet<number>;
}

function placesThatLost(field: string, { items, before, edited, unsettled }: Sample): number[] {
  // An edited spider that no longer names a field has dropped it on purpose.
  const mayDrop = edited && !unsettled.includes(field);
  return items.flatMap((item, place) => {
    if (!lacks(item, field) || (mayDrop && !Object.hasOwn(item, field))) return [];
    return before[place] && lacks(JSON.parse(before[place].json) as JsonObject, field) ? [] : place;
  });
}

export function findShortfall(sample: Sample, usual: Yield, settings: Settings): Shortfall {
  const { alarmPages, alarmFilled, alarmEmpty } = settings;
  const { items, content, earlier, unsettled } = sample;
  const missing = new Map<string, number>();
  const withheld = new Set<number>();
  for (const [field, filled] of usual.items >= alarmPages ? usual.filled : []) {
    if (filled < alarmFilled * usual.items) continue;
    const lost = placesThatLost(field, sample);
    for (const place of lost) withheld.add(place);
    if (lost.length > items.length * alarmEmpty) missing.set(field, lost.length);
  }

  const collapsed = (name: string, now: number, then: number | undefined, pagesWith: number): boolean => {
    if (then === undefined) return now === 0 && pagesWith >= Math.max(alarmPages, alarmFilled * usual.pages);
    return unsettled.includes(name) ? now <= then : then > 0 && now <= then * COLLAPSE;
  };
  const compare = (name: string, now: number, then: number | undefined, pagesWith: number): void => {
    if (!collapsed(name, now, then, pagesWith)) return;
    // What an unsettled page gave before its collapse is no longer known, so it counts as much.
    missing.set(name, unsettled.includes(name) ? Number.MAX_SAFE_INTEGER : (then ?? now) - now);
  };
  if (content) {
    compare(ITEMS, content.items.length, earlier?.items.length, usual.withItems);
    compare(LINKS, content.linkCount, earlier?.linkCount, usual.withLinks);
  }
  return { missing, withheld };
}
