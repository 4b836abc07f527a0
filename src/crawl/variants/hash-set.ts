// A bounded set of hashes that survives a kill. The store holds it as a log, so a turn writes only the log's last chunk.
// It has two generations. When the newer is full the older is dropped, and a hash that is added again moves to the newer.
import type { Store } from '../../model/backend.js';
import type { Draft } from '../../store/draft.js';
import { fromSortable, type Table } from '../../store/keys.js';
import { scanJson } from '../../store/reading.js';

const CHUNK = 128;

/** Open addressing takes a third of the memory of a `Set`. A slot holds its hash plus one. */
class Generation {
  #slots = new Float64Array(64);
  #size = 0;

  has(hash: number): boolean {
    return this.#slots[this.#slotOf(hash)] !== 0;
  }

  add(hash: number): void {
    this.#slots[this.#slotOf(hash)] = hash + 1;
    if (++this.#size * 2 <= this.#slots.length) return;
    const old = this.#slots;
    this.#slots = new Float64Array(old.length * 2);
    for (const held of old) if (held !== 0) this.#slots[this.#slotOf(held - 1)] = held;
  }

  #slotOf(hash: number): number {
    const slots = this.#slots;
    const mask = slots.length - 1;
    // The high bits count too, as many sites share a text.
    let slot = (hash ^ Math.imul(hash / 2 ** 32, 0x9e3779b1)) & mask;
    while (slots[slot] !== 0 && slots[slot] !== hash + 1) slot = (slot + 1) & mask;
    return slot;
  }
}

export class HashSet {
  readonly #draft: Draft;
  readonly #table: Table<[number]>;
  readonly #chunksAGeneration: number;
  #newer = new Generation();
  #older = new Generation();
  #chunk: number[] = [];
  #number = 0;
  #changed = false;

  constructor(draft: Draft, table: Table<[number]>, capacity: number) {
    this.#draft = draft;
    this.#table = table;
    this.#chunksAGeneration = Math.ceil(capacity / 2 / CHUNK);
  }

  get isEmpty(): boolean {
    return this.#number === 0 && this.#chunk.length === 0;
  }

  async load(store: Store): Promise<void> {
    for await (const [key, chunk] of scanJson<number[]>(store, this.#table.all)) {
      this.#begin(fromSortable(this.#table.rest(key)), chunk);
      for (const hash of chunk) this.#newer.add(hash);
    }
  }

  has(hash: number): boolean {
    return this.#newer.has(hash) || this.#older.has(hash);
  }

  /** `hash` is a whole number below 2^52. Tells whether it is new. */
  add(hash: number): boolean {
    if (this.#newer.has(hash)) return false;
    const isNew = !this.#older.has(hash);
    if (this.#chunk.length === CHUNK) {
      this.save();
      if (this.#begin(this.#number + 1, [])) this.#deleteOldest();
    }
    this.#newer.add(hash);
    this.#chunk.push(hash);
    this.#changed = true;
    return isNew;
  }

  save(): void {
    if (this.#changed) this.#draft.putJson(this.#table.key(this.#number), this.#chunk);
    this.#changed = false;
  }

  /** Tells whether the chunk begins a generation. */
  #begin(number: number, chunk: number[]): boolean {
    [this.#number, this.#chunk] = [number, chunk];
    const isFirst = number % this.#chunksAGeneration === 0;
    if (isFirst) [this.#older, this.#newer] = [this.#newer, new Generation()];
    return isFirst;
  }

  #deleteOldest(): void {
    const end = this.#number - this.#chunksAGeneration;
    for (let number = Math.max(0, end - this.#chunksAGeneration); number < end; number++)
      this.#draft.delete(this.#table.key(number));
  }
}
