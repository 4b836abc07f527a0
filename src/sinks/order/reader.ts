// Reads a crawl's current items in the site's order.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Entry, Store } from '../../model/backend.js';
import { heapKeeper } from '../../model/garbage.js';
import { withKinds } from '../../model/kinds.js';
import type { CurrentItem, LedgerEntry, PageRecord } from '../../model/records.js';
import { after, type CrawlKeys } from '../../store/keys.js';
import { parseStored } from '../../store/reading.js';
import { bytesOf, Column, IdList, sortInTurns } from './columns.js';
import { SiteOrder } from './site-order.js';
import { Spool } from './spool.js';

const BATCH_BYTES = 2 ** 20;
const BATCH_ITEMS = 500;
/** So few that zlib's thread mostly compresses a batch in one go, while the next is made. */
const READ_ITEMS = 200;
/** Nothing is known yet of how large the items are, so batches start small and at most double. */
const FIRST_BATCH_ITEMS = 16;
/** The temporary folder may be small, so it takes no larger ledger entry's item. */
const LARGEST_COPIED = 2048;

export interface Ledger {
  readonly store: Store;
  readonly keys: CrawlKeys;
}

export interface Selection {
  /** Is shown each item once, in no order, and tells whether it is wanted. */
  readonly wants?: (item: CurrentItem) => boolean;
  /** Compares wanted items by their numbers, from 0 as they were shown. The site's order decides a tie. */
  readonly compare?: (a: number, b: number) => number;
}

/** Items in an order. It holds only the digests of their keys. */
export interface ItemList {
  readonly length: number;
  slotAt(place: number): string;
  /** -1 if it isn't in the list. */
  placeOf(slot: string): number;
  /** The items from place `from` on, up to `limit` or `mostBytes`. One that has been removed meanwhile is left out. */
  read(from: number, limit: number, mostBytes: number): Promise<{ items: CurrentItem[]; next: number }>;
}

/** The JSON of items, in a temporary file. They are numbered from 1, as they were scanned. */
export interface SortedItems {
  readonly order: Int32Array;
  /** In batches. */
  readonly read: (numbers: Int32Array) => AsyncIterable<string[]>;
  close(): Promise<void>;
}

export interface Spooling {
  /** Is shown each wanted item, by rising number. */
  readonly see?: (item: Pick<CurrentItem, 'kind' | 'json'>) => void;
  /**
   * A path with room for all the items, so that each is read as it was seen. Without one, a large item is read from the
   * store when it is due, and is left out if it has been removed meanwhile.
   */
  readonly file?: string;
}

interface Scanned {
  readonly slot: string;
  readonly item: CurrentItem;
  /** Of its ledger entry. */
  readonly size: number;
}

export function addKinds<Gap extends undefined = never>(
  { store, keys }: Ledger,
  entries: readonly (LedgerEntry | NoInfer<Gap>)[],
): Promise<(CurrentItem | Gap)[]> {
  return withKinds<Gap>(entries, async (ids) => {
    const records = await store.getMany(ids.map((id) => keys.pages.key(id)));
    return records.map((stored) => stored && parseStored<PageRecord>(stored));
  });
}

/** The store reads each batch while the one before it is worked on. */
async function* batchesOf({ store, keys }: Ledger): AsyncGenerator<Entry[]> {
  let limit = FIRST_BATCH_ITEMS;
  let entries = await store.range(keys.ledger.all, limit);
  while (entries.length === limit) {
    const bytes = entries.reduce((sum, [, stored]) => sum + stored.length, 0);
    limit = Math.min(Math.ceil((limit * BATCH_BYTES) / bytes), 2 * limit, BATCH_ITEMS);
    const next = store.range(after(keys.ledger.all, entries.at(-1)![0]), limit);
    // Its error is thrown below, unless the scan is given up first.
    next.catch(() => undefined);
    yield entries;
    entries = await next;
  }
  yield entries;
}

/** Scans the ledger once, hands the wanted entries to `keep`, and gives their numbers in order, counted from 1. */
async function arrange(
  ledger: Ledger,
  { wants, compare }: Selection,
  keep: (entries: Scanned[]) => Promise<void> | void,
): Promise<Int32Array> {
  const { store, keys } = ledger;
  const order = await SiteOrder.begin(store, keys);
  const keepHeap = heapKeeper();
  for await (const entries of batchesOf(ledger)) {
    await keepHeap();
    const items = await addKinds(
      ledger,
      entries.map(([, stored]) => parseStored<LedgerEntry>(stored)),
    );
    const wanted: Scanned[] = [];
    for (let i = 0; i < entries.length; i++) {
      const [key, stored] = entries[i]!;
      if (wants?.(items[i]!) === false) continue;
      const slot = keys.ledger.rest(key);
      order.add(slot, items[i]!);
      wanted.push({ slot, item: items[i]!, size: stored.length });
    }
    await keep(wanted);
  }
  const numbers = await order.sorted();
  return compare ? sortInTurns(numbers, (a, b) => compare(a - 1, b - 1)) : numbers;
}

async function entriesAt({ store, keys }: Ledger, slots: readonly string[]): Promise<(LedgerEntry | undefined)[]> {
  const found = slots.length === 0 ? [] : await store.getMany(slots.map((slot) => keys.ledger.key(slot)));
  return found.map((stored) => stored && parseStored<LedgerEntry>(stored));
}

/** For reading a few items at a time, from any place. */
export async function listItems(ledger: Ledger, selection: Selection): Promise<ItemList> {
  const [slots, sizes] = [new IdList(), new Column()];
  const numbers = await arrange(ledger, selection, (entries) => {
    for (const { slot, size } of entries) sizes.set(slots.push(bytesOf(slot)), size);
  });
  return {
    length: numbers.length,
    slotAt: (place) => slots.id(numbers[place]!),
    placeOf: (slot) => numbers.indexOf(slots.find(bytesOf(slot))),
    async read(from, limit, mostBytes) {
      const wanted: string[] = [];
      let next = from;
      for (let bytes = 0; next < numbers.length && wanted.length < limit && bytes < mostBytes; next++) {
        wanted.push(slots.id(numbers[next]!));
        bytes += sizes.get(numbers[next]!);
      }
      const entries = (await entriesAt(ledger, wanted)).filter((entry) => entry !== undefined);
      return { items: await addKinds<never>(ledger, entries), next };
    },
  };
}

/** In place of a large item the spool has its size and its slot, after this sign. No JSON begins with it. */
const REFERENCE = '@';

async function* readSpool(ledger: Ledger, spool: Spool, numbers: Int32Array): AsyncGenerator<string[]> {
  const keepHeap = heapKeeper();
  const spooled = spool.read(numbers);
  for (let at = 0; at < numbers.length; await nextTurn()) {
    await keepHeap();
    const texts: string[] = [];
    const slots: string[] = [];
    for (let bytes = 0; at < numbers.length && texts.length < READ_ITEMS && bytes < BATCH_BYTES; at++) {
      const text = spooled.next().value!;
      texts.push(text);
      if (text[0] !== REFERENCE) bytes += text.length;
      else {
        const [, size, slot] = text.split(' ');
        bytes += Number(size);
        slots.push(slot!);
      }
    }
    const large = (await entriesAt(ledger, slots)).reverse();
    yield texts.map((text) => (text[0] === REFERENCE ? large.pop()?.json : text)).filter((json) => json !== undefined);
  }
}

/** For reading all the items. Close what it gives. */
export async function sortItems(ledger: Ledger, selection: Selection, { see, file }: Spooling): Promise<SortedItems> {
  const spool = await Spool.open(file);
  function textOf({ slot, item, size }: Scanned): string {
    see?.(item);
    return file !== undefined || size <= LARGEST_COPIED ? item.json : `${REFERENCE} ${size} ${slot}`;
  }
  try {
    const order = await arrange(ledger, selection, (entries) => spool.append(entries.map(textOf)));
    return { order, read: (numbers) => readSpool(ledger, spool, numbers), close: () => spool.close() };
  } catch (error) {
    await spool.close();
    throw error;
  }
}
