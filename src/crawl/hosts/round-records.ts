import { BoundedMap } from '../../model/bounded-map.js';
import type { Draft } from '../../store/draft.js';
import type { Table } from '../../store/keys.js';

const MOST_HOSTS_IN_MEMORY = 10_000;

/** A stored record for each host, which begins anew in each round. Those that were used last are in memory. */
export class RoundRecords<Value extends { readonly round: number }> {
  readonly #draft: Draft;
  readonly #table: Table<[string]>;
  readonly #begin: (round: number, earlier: Value | undefined) => Value;
  readonly #cached = new BoundedMap<string, Value>(MOST_HOSTS_IN_MEMORY);

  /** `begin` makes a host's record for a round, from that of an earlier one if there is any. */
  constructor(draft: Draft, table: Table<[string]>, begin: (round: number, earlier: Value | undefined) => Value) {
    this.#draft = draft;
    this.#table = table;
    this.#begin = begin;
  }

  async get(host: string, round: number): Promise<Value> {
    const known = this.#cached.get(host) ?? (await this.#draft.getJson<Value>(this.#table.key(host)));
    const record = known?.round === round ? known : this.#begin(round, known);
    this.#cached.set(host, record);
    return record;
  }

  /** Call this after changing what `get` gave. */
  save(host: string, record: Value): void {
    this.#draft.putJson(this.#table.key(host), record);
  }

  /** Call this after the table has been cleared. */
  clear(): void {
    this.#cached.clear();
  }
}
