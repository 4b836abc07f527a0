// Marks the links of a page that may be the only way to other pages, so that no pattern's verdict skips them.
import type { CrawlRequest } from '../../model/request.js';
import { originOf, withoutQuery } from '../../model/url-parts.js';
import type { ReadResult } from '../result.js';
import { digestOf, type Listing, SHORTEST_LIST } from './listing.js';
import type { Memory } from './memory.js';
import { partsAdded, type Site } from './site.js';

/** A list with this share of the most entries that its kind has had may have been cut short. */
const FULL = 0.9;

export interface LinkingPage {
  readonly site: Site;
  readonly result: ReadResult;
  readonly listing: Listing;
  readonly isCopy: boolean;
}

/** A list has little text of its own, so it passes for a copy. The way to it tells that it is no variant of another. */
function isPlainList(memory: Memory, { url, referrer, deferred }: CrawlRequest, noindex: boolean): boolean {
  if (memory.has('pager', url)) return true;
  if (!url.includes('?')) return !deferred && !memory.has('copy', referrer?.url);
  return !noindex && memory.has('listed', url) && !memory.has('option', url) && !memory.has('filter', url);
}

function markOptions(memory: Memory, { site, result, listing }: LinkingPage, newEntries: number): void {
  const { url } = result.content;
  const added = new Set<string>();
  for (const link of listing.narrowing) {
    memory.add(newEntries >= SHORTEST_LIST ? 'filter' : 'option', link.url);
    for (const { parameter } of partsAdded(site.meet(link.url), url)) added.add(parameter);
  }
  for (const key of added) {
    site.parameter(key).pages++;
    site.parameter(key).entries += newEntries;
  }
  if (added.size > 0 && newEntries > 1) memory.keep(originOf(url));
}

/** A list with no pager may be cut short, so that only its filters and sort orders lead to the rest. */
function markWaysPastTheEnd(memory: Memory, { site, result, listing, isCopy }: LinkingPage): void {
  const { entries, narrowing } = listing;
  const longest = site.longestAt(result.content.url);
  if (isCopy) longest.variant = Math.max(longest.variant, entries.length);
  if (entries.length >= longest.variant * FULL) for (const link of narrowing) memory.add('narrows', link.url);
  if (isCopy || entries.length <= longest.page) return;
  // Shorter lists, which were whole, say nothing of what another order shows of this one.
  longest.page = entries.length;
  for (const link of narrowing) if (!/\d$/.test(link.url)) memory.add('wanted', link.url);
}

/** Tells whether the page is the first to link some entry. */
export function markLinks(memory: Memory, page: LinkingPage): boolean {
  const { request, content, output } = page.result;
  const { entries, untried, pager, narrowing, listed } = page.listing;
  const { nofollow, noindex = false } = output.evidence!;
  const countNew = (some: readonly number[]): number => some.filter((entry) => memory.addEntry('linked', entry)).length;
  const newEntries = countNew(entries);
  for (const link of nofollow) memory.add('nofollow', link);
  if (!page.isCopy) for (const entry of entries) memory.addEntry('direct', entry);
  const isOriginal = !page.isCopy || isPlainList(memory, request, noindex);
  const isLaterPage = memory.has('pager', request.url);

  // A pager that has run out of entries may go on for ever.
  const series = `${content.url.replace(/\d+/g, '')} ${digestOf(new Float64Array(entries))}`;
  const movesOn = memory.add('entries', series) || !isLaterPage;
  if ((isOriginal && movesOn) || newEntries > 0) for (const link of pager) memory.add('pager', link.url);
  for (const { url } of isOriginal ? listed : []) {
    if (nofollow.includes(url)) continue;
    memory.add('listed', url);
    // At another path it is no view of this list, however alike the two look.
    if (withoutQuery(url) !== withoutQuery(content.url)) memory.add('wanted', url);
  }
  if (isOriginal && !isLaterPage) markOptions(memory, page, newEntries + countNew(untried));
  if (narrowing.length > 0 && pager.length === 0 && !memory.has('dead end', content.url))
    markWaysPastTheEnd(memory, page);
  return newEntries > 0;
}
