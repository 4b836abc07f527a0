// In a first round nearly every item is new, and asking the store about each costs more as the store grows: LevelDB looks
// into a table of each level, and compacts the tables that it has looked into in vain. So memory says which items are new.
//
// Invariant: once the ledger has been read to its end, the filter holds each of its slots.
import { GrowingBloomFilter, wordsOf } from '../../frontier/bloom.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';

/** Few, as items may be large. */
const ENTRIES_A_TURN = 250;
const FIRST_FILTER_BYTES = 8 * 1024;

export class LedgerFilter {
  readonly #filter = new GrowingBloomFilter(FIRST_FILTER_BYTES);
  /** After a restart the ledger is read a little in each turn, and the store answers meanwhile. */
  #unread: { readonly after?: string } | undefined = {};

  constructor(
    private readonly draft: Draft,
    private readonly ledger: CrawlKeys['ledger'],
  ) {}

  add(slot: string): void {
    this.#filter.add(...wordsOf(slot));
  }

  /** Those of the slots that the ledger may have. */
  async candidates(slots: readonly string[]): Promise<readonly string[]> {
    if (this.#unread && slots.length > 0) {
      const { entries, last } = await this.draft.scan(this.ledger.all, this.#unread.after, ENTRIES_A_TURN);
      for (const [key] of entries) this.add(this.ledger.rest(key));
      this.#unread = last === undefined ? undefined : { after: last };
    }
    return this.#unread ? slots : slots.filter((slot) => this.#filter.mayHave(...wordsOf(slot)));
  }
}
