// A page that a round didn't reach may be gone from the site, or only out of sight. This tells which.
import type { PageRecord } from '../model/records.js';
import type { ListingRecord } from './listings.js';
import type { Workspace } from './workspace.js';

const MOST_REMEMBERED = 100_000;

export class Shelter {
  readonly #workspace: Workspace;
  readonly #below = new Map<string, boolean>();
  #orphans: Set<string> | undefined;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** Whether an item that this page gave in an earlier round, and not in this one, is kept. */
  async keepsItemsOf(id: string, record: PageRecord | undefined): Promise<boolean> {
    if (record?.round !== this.#workspace.progress.round) return this.keepsPage(record);
    // The page itself was read, so unless it is one of a listing, it has had its say.
    if (record.verdict === 'fetched' && !record.hookFailed) return this.#listingCut(record);
    return this.keepsBelow(id);
  }

  /** Whether a page that this round didn't reach is kept: the nearest page above it that it did reach failed or was cut short. */
  async keepsPage(record: PageRecord | undefined): Promise<boolean> {
    if (!record) return false;
    // A replay reaches no URL that was queued by hand.
    return record.parent === undefined ? this.#workspace.progress.replay : this.keepsBelow(record.parent);
  }

  /** The pages that are about to be forgotten, as far as memory allows. */
  async orphans(): Promise<Set<string>> {
    if (this.#orphans) return this.#orphans;
    const { draft, keys } = this.#workspace;
    const { entries } = await draft.scan(keys.orphans.all, undefined, MOST_REMEMBERED);
    return (this.#orphans = new Set(entries.map(([key]) => keys.orphans.rest(key))));
  }

  /** Whether the pages that this one links, and that the round didn't reach, were only out of sight. */
  async keepsBelow(start: string): Promise<boolean> {
    const { draft, keys, progress } = this.#workspace;
    const chain = new Set<string>();
    let kept: boolean | undefined;
    for (let id = start; kept === undefined;) {
      kept = chain.has(id) ? false : this.#below.get(id);
      if (kept !== undefined) break;
      chain.add(id);
      const record = await draft.getJson<PageRecord>(keys.pages.key(id));
      if (record?.round === progress.round) kept = await this.#hidesBelow(record);
      else if (record?.listing && (await this.#listingCut(record))) kept = true;
      else if (record?.parent === undefined) kept = record !== undefined && progress.replay;
      else id = record.parent;
    }
    if (this.#below.size > MOST_REMEMBERED) this.#below.clear();
    for (const id of chain) this.#below.set(id, kept);
    return kept;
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
    const { draft, keys, progress } = this.#workspace;
    const memo = `listing ${listing.id}`;
    let cut = this.#below.get(memo);
    if (cut !== undefined) return cut;
    const pass = (await draft.getJson<ListingRecord>(keys.listings.key(listing.id)))?.pass;
    cut = pass?.round === progress.round && (pass.cut ?? pass.broken) === true;
    this.#below.set(memo, cut);
    return cut;
  }
}
