// `?kind=A,B` after a sink. The sink is handed only the events of those kinds, and needs to know nothing of the filter.
import { admits, type Kinds } from '../model/kinds.js';
import type { OutboxEvent } from '../model/outbox.js';
import type { Cursor } from './cursor.js';
import type { ReadBatch } from './outbox-reader.js';
import type { Batch, Sink, SinkContext } from './sink.js';

interface FilterState {
  readonly next: 0;
  readonly kinds?: Kinds;
  /** The kinds that an item has had so far. */
  readonly matched?: readonly string[];
  /** The sink still holds what these filters let through, where `null` is none. `since` is the first whole round without them. */
  readonly earlier?: { readonly filters: readonly (readonly string[] | null)[]; readonly since: number };
}

/** An item whose kind changes leaves the sinks of the old kind, and is new to those of the new one. */
export function filtered(
  event: OutboxEvent,
  kinds: Kinds,
  mayHold = (kind: string): boolean => admits(kinds, kind),
): OutboxEvent[] {
  if (event.type === 'round') return [event];
  if (event.type === 'removed') return event.kind === '' || mayHold(event.kind) ? [event] : [];
  const { key, url, json, kind, formerKind, before = json } = event;
  if (!admits(kinds, kind))
    return formerKind !== undefined && mayHold(formerKind) ? [{ type: 'removed', key, kind: formerKind, before }] : [];
  return admits(kinds, formerKind ?? kind) ? [event] : [{ type: 'item', key, url, json, kind, change: 'added' }];
}

export class KindFilter {
  readonly #context: SinkContext;
  readonly #cursor: Cursor;
  #state: FilterState;
  #hasEnded = false;

  private constructor(context: SinkContext, cursor: Cursor, state: FilterState) {
    this.#context = context;
    this.#cursor = cursor;
    this.#state = state;
  }

  /** `cursor` is the filter's own. A sink that `keepsItems` from round to round is brought in line with a changed filter. */
  static async load(context: SinkContext, cursor: Cursor, keepsItems: boolean): Promise<KindFilter> {
    const { kinds, round } = context;
    const stored = (await cursor.load<FilterState>()) ?? { next: 0 };
    const hasChanged = keepsItems && String(stored.kinds) !== String(kinds) && (await context.cursor.load());
    const filters = [...(stored.earlier?.filters ?? []), stored.kinds ?? null];
    const earlier = hasChanged ? { filters, since: round + 1 } : stored.earlier;
    return new KindFilter(context, cursor, { ...stored, kinds, earlier });
  }

  /** Call this before the sink takes anything. */
  async save(): Promise<void> {
    const stored = (await this.#cursor.load<FilterState>()) ?? { next: 0 };
    if (JSON.stringify(stored) !== JSON.stringify(this.#state)) await this.#cursor.save(this.#state);
  }

  /** A round has decided everything, so a kind that no item has had may be a typo. */
  roundEnded(): void {
    this.#hasEnded = true;
  }

  get warnings(): string[] {
    const unmatched = this.#hasEnded ? this.#unmatched : [];
    return unmatched.map((kind) => `No item has had the kind ${JSON.stringify(kind)}. Check its name.`);
  }

  reading(read: ReadBatch): ReadBatch {
    const { kinds } = this.#state;
    if (!kinds) return read;
    const mayHold = (kind: string): boolean => this.#filters.some((filter) => admits(filter, kind));
    return async (...range) => {
      const batch = await read(...range);
      if (!batch) return undefined;
      await this.#noteMatches(batch.events);
      return { ...batch, events: batch.events.flatMap((event) => filtered(event, kinds, mayHold)) };
    };
  }

  /** After a change of the filter, the sink is out of step until a round's end has added and removed what differs. */
  around(sink: Sink): Sink {
    if (!this.#state.earlier) return sink;
    const isPending = (): boolean => this.#state.earlier !== undefined;
    let next = 0;
    let last: string | undefined;
    return {
      check: sink.check?.bind(sink),
      open: async () => (next = await sink.open()),
      write: async (batch) => (next = await sink.write(batch)),
      close: () => sink.close(),
      repairsGaps: sink.repairsGaps,
      get warnings() {
        return sink.warnings;
      },
      get outOfStep() {
        return sink.outOfStep === true || isPending();
      },
      reconcile: async (round) => {
        // The filter comes first, or the sink would report the rows that it is about to remove.
        if (!isPending()) return (next = await sink.reconcile!(round));
        const at = next;
        const step = await this.#differencesAfter(last, round);
        for (const batch of step.batches)
          if ((next = await sink.write({ ...batch, from: at, to: at })) !== at) return next;
        last = step.last;
        if (last === undefined) await this.#update({ earlier: undefined });
        return next;
      },
    };
  }

  get #filters(): Kinds[] {
    const { kinds, earlier } = this.#state;
    return [kinds, ...(earlier?.filters ?? []).map((filter) => filter ?? undefined)];
  }

  get #unmatched(): string[] {
    const { kinds = [], matched = [] } = this.#state;
    return kinds.filter((kind) => !matched.includes(kind));
  }

  async #noteMatches(events: readonly OutboxEvent[]): Promise<void> {
    const found = this.#unmatched.filter((kind) =>
      events.some((event) => event.type === 'item' && event.kind === kind),
    );
    if (found.length > 0) await this.#update({ matched: [...(this.#state.matched ?? []), ...found] });
  }

  async #differencesAfter(
    last: string | undefined,
    endingRound: number,
  ): Promise<{ batches: Pick<Batch, 'round' | 'events'>[]; last?: string }> {
    const { kinds, earlier } = this.#state;
    const entries = await this.#context.items.ofAllKinds.page(last);
    const byRound = new Map<number, OutboxEvent[]>();
    const add = (round: number, event: OutboxEvent): void =>
      void byRound.set(round, [...(byRound.get(round) ?? []), event]);
    for (const { key, url, json, kind, round } of entries) {
      const isWanted = admits(kinds, kind);
      if (this.#filters.every((filter) => admits(filter, kind) === isWanted)) continue;
      if (!isWanted) add(endingRound, { type: 'removed', key, kind, before: json });
      else if (round < earlier!.since) add(round, { type: 'item', key, url, json, kind });
    }
    await this.#noteMatches([...byRound.values()].flat());
    return { batches: [...byRound].map(([round, events]) => ({ round, events })), last: entries.at(-1)?.key };
  }

  async #update(changes: Partial<FilterState>): Promise<void> {
    const state = { ...this.#state, ...changes };
    await this.#cursor.save(state);
    this.#state = state;
  }
}
