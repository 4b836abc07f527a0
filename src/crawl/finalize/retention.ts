// A page that a round didn't reach may be gone from the site, or only out of sight. This tells which.
import { BoundedMap } from '../../model/bounded-map.js';
import type { PageRecord } from '../../model/records.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import type { CrawlConfig } from '../config.js';
import type { ListingRecord } from '../pipeline/listings.js';
import type { Round } from '../state.js';

const MOST_REMEMBERED = 100_000;

/** The page whose answer in this round is why an item goes: its own, or the nearest above it that the round reached. */
export interface Evidence {
  readonly id: string;
  /** Left out if the round reached none. */
  readonly record?: PageRecord;
}

export class Retention {
  readonly #draft: Draft;
  readonly #keys: CrawlKeys;
  readonly #round: () => Round;
  readonly #config: () => CrawlConfig;
  readonly #below = new BoundedMap<string, boolean>(MOST_REMEMBERED);
  #orphans: Set<string> | undefined;

  constructor(draft: Draft, keys: CrawlKeys, round: () => Round, config: () => CrawlConfig) {
    this.#config = config;
    this.#draft = draft;
    this.#keys = keys;
    this.#round = round;
  }

  /** Drops its earlier answers. */
  forget(): void {
    this.#below.clear();
    this.#orphans = undefined;
  }

  /** Whether an item that this page gave in an earlier round, and not in this one, is kept. */
  async keepsItemsOf(id: string, record: PageRecord | undefined): Promise<boolean> {
    if (record?.round !== this.#round().number) return this.keepsPage(record);
    // The page itself was read, so unless it is one of a listing, the item has gone.
    if (record.verdict === 'fetched' && !record.hookFailed) return this.#listingCut(record);
    return this.keepsBelow(id);
  }

  /** Whether a page that this round didn't reach is kept: the nearest page above it that it did reach failed or was cut short. */
  async keepsPage(record: PageRecord | undefined): Promise<boolean> {
    if (!record) return false;
    if (this.#wasAction(record)) return true;
    // A replay reaches no URL that was queued by hand.
    return record.parent === undefined ? this.#round().replay : this.keepsBelow(record.parent);
  }

  /** For an item that is not kept. */
  async evidenceFor(page: string, own: PageRecord | undefined): Promise<Evidence> {
    const chain = new Set<string>();
    for (let [id, record] = [page, own]; record && !chain.has(id);) {
      if (record.round === this.#round().number) return { id, record };
      if (record.parent === undefined) break;
      chain.add(id);
      id = record.parent;
      record = await this.#draft.getJson<PageRecord>(this.#keys.pages.key(id));
    }
    return { id: page };
  }

  /** The pages that are about to be forgotten, as far as memory allows. */
  async orphans(): Promise<Set<string>> {
    if (this.#orphans) return this.#orphans;
    const { entries } = await this.#draft.scan(this.#keys.orphans.all, undefined, MOST_REMEMBERED);
    return (this.#orphans = new Set(entries.map(([key]) => this.#keys.orphans.rest(key))));
  }

  /** Whether the pages that this one links, and that the round didn't reach, were only out of sight. */
  async keepsBelow(start: string): Promise<boolean> {
    const chain = new Set<string>();
    let kept: boolean | undefined;
    for (let id = start; kept === undefined;) {
      kept = chain.has(id) ? false : this.#below.get(id);
      if (kept !== undefined) break;
      chain.add(id);
      const record = await this.#draft.getJson<PageRecord>(this.#keys.pages.key(id));
      if (record?.round === this.#round().number) kept = await this.#hidesBelow(record);
      else if (record && this.#wasAction(record)) kept = true;
      else if (record?.listing && (await this.#listingCut(record))) kept = true;
      else if (record?.parent === undefined) kept = record !== undefined && this.#round().replay;
      else id = record.parent;
    }
    for (const id of chain) this.#below.set(id, kept);
    return kept;
  }

  /** It was read once, and would be skipped now. Its link's token changes, so no skip has the same URL. */
  #wasAction({ url, options, anchor, parent, content }: PageRecord): boolean {
    if (!content || parent === undefined || !url.includes('?')) return false;
    return this.#config().scope.judgeAction(url, options, anchor) !== undefined;
  }

  async #hidesBelow(record: PageRecord): Promise<boolean> {
    const { verdict, cut } = record;
    return (
      verdict === 'failed' || verdict === 'depth' || verdict === 'trap' || cut !== undefined || this.#listingCut(record)
    );
  }

  /** Entries move from page to page of a listing, so it counts as one page. */
  async #listingCut({ listing }: PageRecord): Promise<boolean> {
    if (!listing) return false;
    const memo = `listing ${listing.id}`;
    let cut = this.#below.get(memo);
    if (cut !== undefined) return cut;
    const pass = (await this.#draft.getJson<ListingRecord>(this.#keys.listings.key(listing.id)))?.pass;
    cut = pass?.round === this.#round().number && (pass.cut ?? pass.broken) === true;
    this.#below.set(memo, cut);
    return cut;
  }
}
