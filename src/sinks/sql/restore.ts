// Tells when a table is ahead of the state, as it is after a restore from a backup, and brings it back in line.
// It does the same for a table that has missed rounds.
// That waits for a round's end, so that a row which the site still has is never deleted or put back in between.
import { randomUUID } from 'node:crypto';
import type { OutboxEvent } from '../../model/outbox.js';
import type { SinkContext } from '../sink.js';
import type { Changes, ItemTable, Owner } from './database.js';
import { changesIn } from './rows.js';

/** What the state knows of its table. The table's own cursor says how far it has got. */
interface Position {
  readonly next: 0;
  /** After a restore: the state's lineage, a round and a random word. So any other copy of the state can tell. */
  readonly lineage?: string;
  /** Where the state was when it was loaded and could not reach the table. It may have overtaken the table since. */
  readonly unreachedAt?: { readonly end: number; readonly round: number };
  /** The table is to be reconciled. Rows that the state lacks go if they are from this round on; with `null` none do. */
  readonly reconcileFrom?: number | null;
  /** The table keeps no rounds, and was empty when this state first wrote it. So all its rows are the state's. */
  readonly startedEmpty?: boolean;
}

interface Progress {
  readonly phase: 'deleting' | 'upserting';
  readonly last?: string;
  /** The rows of no current item that had to stay. */
  readonly left: number;
}

const START: Progress = { phase: 'deleting', left: 0 };
const KEYS_AT_ONCE = 5000;

export class Restore {
  readonly #context: SinkContext;
  #position: Position = { next: 0 };
  /** How far the reconciling has come. After a kill it starts over. */
  #progress = START;

  constructor(context: SinkContext) {
    this.#context = context;
  }

  get lineage(): string {
    return this.#position.lineage ?? this.#context.span.lineage;
  }

  get pending(): boolean {
    return this.#position.reconcileFrom !== undefined || this.#context.missed.pending;
  }

  /** Call this when the table can't be reached, and has not been since the crawl was loaded. */
  async noteUnreached(): Promise<void> {
    const { cursor, span, round } = this.#context;
    const saved = await cursor.load<Position>();
    if (saved && !saved.unreachedAt) await this.#save({ ...saved, unreachedAt: { end: span.end, round } });
  }

  /** Gives the cursor that the table must have: `found` itself, if that fits the state. `hasRows` is for a table with no rounds. */
  async cursorFor(found: Owner | undefined, hasRows?: boolean): Promise<Owner> {
    const { cursor, crawl, span, name, log } = this.#context;
    const saved = await cursor.load<Position>();
    const { unreachedAt, ...position } = (this.#position = saved ?? { next: 0 });
    const { end, round } = unreachedAt ?? { end: span.end, round: this.#context.round };
    if (found?.lineage === this.lineage && found.next <= end) {
      if (unreachedAt) await this.#save(position);
      return found;
    }

    this.#progress = START;
    // Each way saves, which only the leader can: no other process may start the table over.
    const [lineage, restoredFrom] = found?.lineage.split(' ') ?? [];
    if (lineage !== span.lineage) {
      // The table is new, or was last written by another state, whose rows stay as they do after --fresh.
      const next = { ...position, startedEmpty: hasRows === false || undefined };
      await this.#save(found && saved ? { reconcileFrom: null, ...next } : next);
      return { crawl, lineage: this.lineage, next: 0 };
    }
    const byOtherCopy = found?.lineage !== this.lineage && restoredFrom !== undefined;
    const from = Math.min(round, position.reconcileFrom ?? round, byOtherCopy ? Number(restoredFrom) : round);
    const { startedEmpty } = position;
    const mayDelete = !hasRows || startedEmpty;
    await this.#save({
      next: 0,
      lineage: `${lineage} ${from} ${randomUUID()}`,
      reconcileFrom: mayDelete ? from : null,
      startedEmpty,
    });
    const outcome = mayDelete
      ? 'They will agree when the round ends.'
      : "It had rows before this state wrote it, so rows that the state doesn't know will stay. Empty it between rounds to be rid of those.";
    log.warn({ sink: name }, `${name} is ahead of the state, as after a restore. ${outcome}`);
    return { crawl, lineage: this.lineage, next: end };
  }

  /** Does one step of the reconciling: first for a restore, then for missed rounds. True if it was the last. */
  async reconcile(database: ItemTable, apply: (changes: Changes) => Promise<void>): Promise<boolean> {
    const { items, round, kinds, missed } = this.#context;
    const { reconcileFrom } = this.#position;
    const { phase, last, left } = this.#progress;
    // Deleting comes first: a key that SQL can't hold is not found as the table has it, and its row is put back.
    if (phase === 'deleting') {
      const keys = reconcileFrom === null ? [] : await database.keysSince(reconcileFrom ?? 0, last, KEYS_AT_ONCE);
      const known = await items.has(keys);
      const unknown = keys.filter((_, i) => !known[i]);
      const removed = reconcileFrom === undefined ? await missed.givenBefore(unknown, kinds) : unknown;
      if (removed.length > 0) await apply({ round, rows: [], removed });
      const next = keys.length < KEYS_AT_ONCE ? ({ phase: 'upserting' } as const) : { phase, last: keys.at(-1) };
      this.#progress = { ...next, left: left + unknown.length - removed.length };
      return false;
    }
    const entries = await items.page(last);
    for (const lastGiven of new Set(entries.map((entry) => entry.round))) {
      const events = entries.flatMap(({ key, kind, url, json, round }): OutboxEvent[] =>
        round === lastGiven ? [{ type: 'item', key, kind, url, json }] : [],
      );
      await apply(changesIn({ round: lastGiven, events }));
    }
    this.#progress = { phase, last: entries.at(-1)?.key, left };
    return entries.length === 0;
  }

  /** Call this after the last step, outside the table's session, which would blame the server if the store failed. */
  async finish(round: number): Promise<void> {
    const { reconcileFrom, ...position } = this.#position;
    if (reconcileFrom === undefined) await this.#context.missed.noteRepaired(round, this.#progress.left);
    else await this.#save(position);
    this.#progress = START;
  }

  async #save(position: Position): Promise<void> {
    await this.#context.cursor.save(position);
    this.#position = position;
  }
}
