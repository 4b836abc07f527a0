import type { KeyRange, Store, Write } from '../model/backend.js';
import { after } from './keys.js';
import { parseStored } from './reading.js';

export type Stored = Buffer | string;

export interface Scanned {
  readonly entries: readonly (readonly [key: string, value: Stored])[];
  /** The key to go on after, or `undefined` at the range's end. */
  readonly last: string | undefined;
}

/** The writes of one turn, over the store. Reads see them, so each stage reads its own and earlier stages' writes. */
export class Draft {
  readonly #store: Store;
  readonly #pending = new Map<string, Stored | undefined>();

  constructor(store: Store) {
    this.#store = store;
  }

  put(key: string, value: Stored): void {
    this.#pending.set(key, value);
  }

  putJson<Value>(key: string, value: Value): void {
    this.#pending.set(key, JSON.stringify(value));
  }

  delete(key: string): void {
    this.#pending.set(key, undefined);
  }

  hasWritten(key: string): boolean {
    return this.#pending.has(key);
  }

  async getMany(keys: readonly string[]): Promise<(Stored | undefined)[]> {
    const unwritten = keys.filter((key) => !this.#pending.has(key));
    const stored = unwritten.length > 0 ? await this.#store.getMany(unwritten) : [];
    if (unwritten.length === keys.length) return stored;
    let next = 0;
    return keys.map((key) => (key === unwritten[next] ? stored[next++] : this.#pending.get(key)));
  }

  async getManyJson<Value>(keys: readonly string[]): Promise<(Value | undefined)[]> {
    return (await this.getMany(keys)).map((stored) => (stored === undefined ? undefined : parseStored<Value>(stored)));
  }

  async getJson<Value>(key: string): Promise<Value | undefined> {
    return (await this.getManyJson<Value>([key]))[0];
  }

  /** About `limit` entries of the range, from its start or after the key `from`. */
  async scan(whole: KeyRange, from: string | null | undefined, limit: number): Promise<Scanned> {
    const range = from ? after(whole, from) : whole;
    const stored = await this.#store.range(range, limit);
    const last = stored.length < limit ? undefined : stored.at(-1)![0];
    const merged = new Map<string, Stored>(stored);
    for (const [key, value] of this.#pending) {
      if (key < range.gte || key >= range.lt || (last !== undefined && key > last)) continue;
      if (value === undefined) merged.delete(key);
      else merged.set(key, value);
    }
    return { entries: [...merged].sort(([a], [b]) => (a < b ? -1 : 1)), last };
  }

  /** Hands the writes over for the commit. Nothing may be read until that has ended. */
  take(): Write[] {
    const writes: Write[] = [];
    for (const [key, value] of this.#pending) writes.push({ key, value });
    this.#pending.clear();
    return writes;
  }
}
