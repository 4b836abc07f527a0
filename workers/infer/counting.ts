// Evidence is counted over many records, so these are everywhere.

export const shareOf = <Item>(list: readonly Item[], test: (item: Item) => unknown): number =>
  list.length === 0 ? 0 : list.filter(test).length / list.length;

export const sumOf = <Item>(list: readonly Item[], count: (item: Item) => number): number =>
  list.reduce((total, item) => total + count(item), 0);

export const meanOf = <Item>(list: readonly Item[], count: (item: Item) => number): number =>
  list.length === 0 ? 0 : sumOf(list, count) / list.length;

/** 1 if all differ, and near 0 if all are the same. */
export const varietyOf = (list: readonly unknown[]): number =>
  list.length === 0 ? 0 : new Set(list).size / list.length;

export function groupBy<Item, Key>(list: readonly Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of list) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** Of equals, the first. */
export function bestOf<Item>(list: Iterable<Item>, score: (item: Item) => number): Item | undefined {
  let [best, most]: [Item | undefined, number] = [undefined, -Infinity];
  for (const item of list) {
    const value = score(item);
    if (value > most) [best, most] = [item, value];
  }
  return best;
}

export const commonestOf = <Item>(list: readonly Item[]): Item | undefined =>
  bestOf(groupBy(list, (item) => item).values(), ({ length }) => length)?.[0];

/** The share of their members that two sets have in common. Two empty sets give `ifEmpty`. */
export function overlapOf<Item>(a: ReadonlySet<Item>, b: ReadonlySet<Item>, ifEmpty = 1): number {
  let shared = 0;
  for (const item of a) if (b.has(item)) shared++;
  return a.size + b.size === 0 ? ifEmpty : shared / (a.size + b.size - shared);
}

/** Up to `most` of the list, evenly spread, with the first and the last. */
export function sampleOf<Item>(list: readonly Item[], most: number): readonly Item[] {
  if (list.length <= most) return list;
  return Array.from({ length: most }, (_, i) => list[Math.round((i * (list.length - 1)) / Math.max(1, most - 1))]!);
}
