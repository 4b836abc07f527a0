// The ledger, as a sink reads it: the current items of its kinds.
import type { Store } from '../model/backend.js';
import { digest } from '../model/identity.js';
import { admits, type Kinds } from '../model/kinds.js';
import type { CurrentItem, LedgerEntry } from '../model/records.js';
import { after, type CrawlKeys } from '../store/keys.js';
import { parseStored } from '../store/reading.js';
import {
  addKinds,
  type ItemList,
  type Ledger,
  listItems,
  type Selection,
  type SortedItems,
  sortItems,
  type Spooling,
} from './order/reader.js';

const PAGE_ENTRIES = 250;
const PAGE_BYTES = 2 ** 20;

export class CurrentItems {
  readonly #ledger: Ledger;
  readonly #kinds: Kinds;

  constructor(store: Store, keys: CrawlKeys, kinds?: Kinds) {
    this.#ledger = { store, keys };
    this.#kinds = kinds;
  }

  /** The same ledger, without the filter. */
  get ofAllKinds(): CurrentItems {
    return new CurrentItems(this.#ledger.store, this.#ledger.keys);
  }

  async getMany(keys: readonly string[]): Promise<(CurrentItem | undefined)[]> {
    const entries = (await this.#read(keys)).map((stored) => stored && parseStored<LedgerEntry>(stored));
    const items = await addKinds<undefined>(this.#ledger, entries);
    return items.map((item) => (item && admits(this.#kinds, item.kind) ? item : undefined));
  }

  /** A few are read at a time, as items may be large. */
  async has(keys: readonly string[]): Promise<boolean[]> {
    const found: boolean[] = [];
    while (found.length < keys.length) {
      const some = keys.slice(found.length, found.length + PAGE_ENTRIES);
      found.push(...(await (this.#kinds ? this.getMany(some) : this.#read(some))).map(Boolean));
    }
    return found;
  }

  /** Some items, in an order that has no meaning: from the first, or after the one with the key `last`. None at the end. */
  async page(last: string | undefined): Promise<CurrentItem[]> {
    const { ledger } = this.#ledger.keys;
    for (;;) {
      const range = last === undefined ? ledger.all : after(ledger.all, ledger.key(digest(last)));
      const entries: LedgerEntry[] = [];
      let bytes = 0;
      for (const [, stored] of await this.#ledger.store.range(range, PAGE_ENTRIES)) {
        entries.push(parseStored<LedgerEntry>(stored));
        if ((bytes += stored.length) >= PAGE_BYTES) break;
      }
      const items = (await addKinds(this.#ledger, entries)).filter(({ kind }) => admits(this.#kinds, kind));
      if (items.length > 0 || entries.length === 0) return items;
      last = entries.at(-1)!.key;
    }
  }

  /** All the items in the site's order. */
  sort(selection: Selection, spooling: Spooling = {}): Promise<SortedItems> {
    return sortItems(this.#ledger, this.#narrowed(selection), spooling);
  }

  /** The same as JSON, in batches. */
  async *inOrder(selection: Selection = {}): AsyncGenerator<string[]> {
    const sorted = await this.sort(selection);
    try {
      yield* sorted.read(sorted.order);
    } finally {
      await sorted.close();
    }
  }

  /** The same, to be read a few at a time. */
  list(selection: Selection = {}): Promise<ItemList> {
    return listItems(this.#ledger, this.#narrowed(selection));
  }

  #narrowed({ wants, compare }: Selection): Selection {
    return { wants: (item) => admits(this.#kinds, item.kind) && wants?.(item) !== false, compare };
  }

  #read(keys: readonly string[]): Promise<(Buffer | undefined)[]> {
    return this.#ledger.store.getMany(keys.map((key) => this.#ledger.keys.ledger.key(digest(key))));
  }
}
