// What `crawlctl repair` hands to a worker, and what it learns. Plain data.
import type { JsonObject } from './json.js';
import type { LinkOptions, ListingPosition } from './request.js';

/** A request that the crawl has made or turned down. */
export interface KnownLink extends Pick<LinkOptions, 'step' | 'role' | 'label' | 'data'> {
  readonly url: string;
  /** The id of the first page that found it. */
  readonly parent?: string;
  /** The last round that met it. */
  readonly round: number;
  /** The first item of its page. The held round may have overwritten `data`, and this still shows what that was. */
  readonly item?: JsonObject;
}

/** A page as it is now, and what it gave before the hold. */
export interface SampledPage {
  readonly id: string;
  readonly url: string;
  readonly requestUrl: string;
  readonly options: LinkOptions;
  readonly depth: number;
  /** The response, as a gzipped WARC record. */
  readonly archived: Uint8Array;
  readonly items: readonly JsonObject[];
  readonly listing?: ListingPosition;
}

export interface RepairEvidence {
  /** The one that is held. */
  readonly round: number;
  readonly pages: readonly SampledPage[];
  /** By step: the items of other pages, as a list's entries move from page to page. */
  readonly items: Readonly<Record<string, readonly JsonObject[]>>;
  readonly links: readonly KnownLink[];
}

/** How a rule's present values compare with the earlier ones. The four after `known` add up to it. */
export interface Agreement {
  readonly known: number;
  readonly same: number;
  /** The same value written in another way, such as a date that has lost its time. */
  readonly reformatted: number;
  readonly changed: number;
  readonly missing: number;
  /** Values or links where there were none before. */
  readonly added: number;
}

/** `changed`: it still matches, but gives other values. `unknown`: the sample has no earlier value for it. */
export const RULE_STATUSES = ['works', 'repaired', 'broken', 'changed', 'unknown'] as const;

export interface RuleReport {
  readonly step: string;
  /** Its place in the step, such as `fields.price` or `follow[0]`. */
  readonly rule: string;
  readonly status: (typeof RULE_STATUSES)[number];
  /** The rule's new selector, with the options that go with it, as a YAML spider writes them. */
  readonly selector: JsonObject | null;
  readonly agreement: Agreement;
  /** Why it is still broken, or what to look at. */
  readonly note: string | null;
}

export interface PageProblem {
  readonly url: string;
  readonly error: string;
}

export interface Repair {
  /** The spider written anew, if it has no code and some rule was repaired. */
  readonly text: string | null;
  readonly rules: readonly RuleReport[];
  /** Pages that can't be parsed, and those on which the new spider fails. */
  readonly problems: readonly PageProblem[];
  /** Set where the pages are not the site's own at all. It says what they look like. */
  readonly standIn: string | null;
}
