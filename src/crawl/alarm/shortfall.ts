// What one page lacks of what its step usually gives.
import type { JsonObject } from '../../model/json.js';
import { hasCollapsed } from '../../model/outcome.js';
import type { PageContent } from '../../model/records.js';
import type { Settings } from '../../model/settings.js';
import { type Compared, shown } from './alike.js';
import { lacks, watchedFields, type Yield } from './yields.js';

export const ITEMS = '(items)';
export const LINKS = '(links)';
/** Stored with what a page lacks, if the entries that it has lost still stand in it. */
export const OVERLOOKED = '(overlooked)';

export interface Sample {
  readonly compared: readonly Compared[];
  /** Left out for a `done`. */
  readonly content?: PageContent;
  readonly earlier?: PageContent;
  /** What the page lacked in a round that was held or given up, and so never accepted. */
  readonly unsettled: readonly string[];
  /** The spider is not the one from which the usual was learnt. */
  readonly edited: boolean;
}

interface Lack {
  /** How many items or links the page has lost. */
  readonly amount: number;
  /** They still stand in the page, so it is the step that misses them. */
  readonly overlooked?: boolean;
  readonly before?: string;
  readonly now?: string;
}

export interface Shortfall {
  /** By field, `ITEMS` or `LINKS`. */
  readonly missing: ReadonlyMap<string, Lack>;
  /** The places of the items that have lost a field. */
  readonly withheld: ReadonlySet<number>;
}

const valueBefore = ({ before }: Compared, field: string): JsonObject[string] | undefined =>
  before === undefined ? undefined : (JSON.parse(before) as JsonObject)[field];

/** `newOnesCount`: enough items are known to say what a new one should have. */
function placesThatLost(field: string, { compared, edited, unsettled }: Sample, newOnesCount: boolean): number[] {
  // An edited spider that no longer names a field has dropped it on purpose.
  const mayDrop = edited && !unsettled.includes(field);
  return compared.flatMap(({ item, before }, place) => {
    if (!lacks(item, field) || (mayDrop && !Object.hasOwn(item, field))) return [];
    return (before === undefined ? newOnesCount : !lacks(JSON.parse(before) as JsonObject, field)) ? place : [];
  });
}

export function findShortfall(sample: Sample, usual: Yield, settings: Settings): Shortfall {
  const { alarmPages, alarmFilled, alarmEmpty } = settings;
  const { compared, content, earlier, unsettled } = sample;
  const missing = new Map<string, Lack>();
  const withheld = new Set<number>();
  for (const field of watchedFields(usual, settings)) {
    const lost = placesThatLost(field, sample, usual.items >= alarmPages);
    for (const place of lost) withheld.add(place);
    if (lost.length <= compared.length * alarmEmpty) continue;
    const old = valueBefore(compared[lost[0]!]!, field);
    missing.set(field, { amount: lost.length, ...(old !== undefined && { before: shown(old), now: shown(null) }) });
  }

  function compare(name: string, now: number, then: number | undefined, pagesWith: number, overlooked: boolean): void {
    const counted = (count: number): string => `${count} ${name.slice(1, count === 1 ? -2 : -1)}`;
    if (then === undefined) {
      if (now === 0 && pagesWith >= Math.max(alarmPages, alarmFilled * usual.pages)) missing.set(name, { amount: 0 });
    } else if (unsettled.includes(name)) {
      // What an unsettled page gave before its collapse is no longer known, so it counts as much.
      if (now <= then)
        missing.set(name, { amount: Number.MAX_SAFE_INTEGER, overlooked: earlier?.missing?.includes(OVERLOOKED) });
    } else if (hasCollapsed(now, then))
      missing.set(name, { amount: then - now, overlooked, before: counted(then), now: counted(now) });
  }
  if (content) {
    const { items, linkCount, look } = content;
    const linksStand =
      look !== undefined &&
      look.links >= (earlier?.look?.links ?? Infinity) - ((earlier?.linkCount ?? 0) - linkCount) / 2;
    compare(ITEMS, items.length, earlier?.items.length, usual.withItems, look?.showsOldItems === true);
    compare(LINKS, linkCount, earlier?.linkCount, usual.withLinks, linksStand);
  }
  return { missing, withheld };
}
