// Ways to read and clear a store that are built on its three methods.
import type { Entry, KeyRange, Store } from '../model/backend.js';
import { after } from './keys.js';

const PAGE_SIZE = 1000;

export const parseStored = <Value>(stored: Buffer | string): Value => JSON.parse(stored.toString()) as Value;

export async function getJson<Value>(store: Pick<Store, 'getMany'>, key: string): Promise<Value | undefined> {
  const [stored] = await store.getMany([key]);
  return stored && parseStored<Value>(stored);
}

/** The whole range, a page at a time, so that memory stays flat. */
export async function* scanPages(
  store: Pick<Store, 'range'>,
  range: KeyRange,
  pageSize = PAGE_SIZE,
): AsyncGenerator<Entry[]> {
  for (let rest = range; ;) {
    const entries = await store.range(rest, pageSize);
    if (entries.length > 0) yield entries;
    if (entries.length < pageSize) return;
    rest = after(range, entries.at(-1)![0]);
  }
}

export async function* scanJson<Value>(
  store: Pick<Store, 'range'>,
  range: KeyRange,
  pageSize?: number,
): AsyncGenerator<[key: string, value: Value]> {
  for await (const entries of scanPages(store, range, pageSize)) {
    for (const [key, stored] of entries) yield [key, parseStored<Value>(stored)];
  }
}

/** Not atomic: a large range goes in many batches. */
export async function clearRange(store: Store, range: KeyRange): Promise<void> {
  for await (const entries of scanPages(store, range)) await store.batch(entries.map(([key]) => ({ key })));
}
