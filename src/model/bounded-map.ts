/**
 * A map that finds its oldest entry at once. A new iterator would step over the gap of each entry that has been
 * deleted from the front, which in a large map are thousands.
 */
export class QueueMap<Key, Value> extends Map<Key, Value> {
  /** It has given `first`, and all that it gave before has been deleted. */
  #cursor?: { readonly keys: Iterator<Key, undefined>; first?: IteratorResult<Key, undefined>; deletionsLeft: number };

  get oldestKey(): Key | undefined {
    if (this.size === 0) return undefined;
    const cursor = (this.#cursor ??= { keys: this.keys(), first: undefined, deletionsLeft: this.size });
    return (cursor.first ??= cursor.keys.next()).value;
  }

  override delete(key: Key): boolean {
    if (!super.delete(key)) return false;
    const cursor = this.#cursor;
    if (cursor?.first && cursor.first.value === key) cursor.first = undefined;
    // An iterator that stands still keeps every table that the map has outgrown since.
    if (cursor && --cursor.deletionsLeft === 0) this.#cursor = undefined;
    return true;
  }

  override clear(): void {
    this.#cursor = undefined;
    super.clear();
  }
}

/** A map of bounded size that forgets the entry set longest ago. */
export class BoundedMap<Key, Value> extends QueueMap<Key, Value> {
  readonly #capacity: number;

  constructor(capacity: number) {
    super();
    this.#capacity = capacity;
  }

  override set(key: Key, value: Value): this {
    this.delete(key);
    if (this.size >= this.#capacity) this.delete(this.oldestKey as Key);
    return super.set(key, value);
  }
}
