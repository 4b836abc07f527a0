// The ledger, for a sink that has to be brought back in line with it after a restore.
import type { Store } from '../model/backend.js';
import { digest } from '../model/identity.js';
import type { LedgerEntry } from '../model/records.js';
import { after, type CrawlKeys } from '../store/keys.js';
import { parseStored } from '../store/reading.js';

const PAGE_ENTRIES = 250;
const PAGE_BYTES = 2 ** 20;

export class CurrentItems {
  readonly #store: Store;
  readonly #ledger: CrawlKeys['ledger'];

  constructor(store: Store, { ledger }: CrawlKeys) {
    this.#store = store;
    this.#ledger = ledger;
  }

  async getMany(keys: readonly string[]): Promise<(LedgerEntry | undefined)[]> {
    return (await this.#read(keys)).map((stored) => stored && parseStored<LedgerEntry>(stored));
  }

  /** A few are read at a time, as items may be large. */
  async has(keys: readonly string[]): Promise<boolean[]> {
    const found: boolean[] = [];
    while (found.length < keys.length)
      found.push(...(await this.#read(keys.slice(found.length, found.length + PAGE_ENTRIES))).map(Boolean));
    return found;
  }

  /** Some items, from the first or after the one with the key `last`. None at the end. */
  async page(last: string | undefined): Promise<LedgerEntry[]> {
    const { all } = this.#ledger;
    const range = last === undefined ? all : after(all, this.#ledger.key(digest(last)));
    const entries: LedgerEntry[] = [];
    let bytes = 0;
    for (const [, stored] of await this.#store.range(range, PAGE_ENTRIES)) {
      entries.push(parseStored<LedgerEntry>(stored));
      if ((bytes += stored.length) >= PAGE_BYTES) break;
    }
    return entries;
  }

  #read(keys: readonly string[]): Promise<(Buffer | undefined)[]> {
    return this.#store.getMany(keys.map((key) => this.#ledger.key(digest(key))));
  }
}
