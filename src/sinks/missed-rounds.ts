// The outbox holds only the latest round, so a sink that a round ran without never gets that round's changes.
// This notices the gap and stores it before the sink moves past it. A table repairs itself; other sinks warn.
import type { Store } from '../model/backend.js';
import { digest } from '../model/identity.js';
import { admits, type Kinds } from '../model/kinds.js';
import type { HistoryState, StoredChange } from '../model/records.js';
import type { CrawlKeys } from '../store/keys.js';
import { getJson, scanJson } from '../store/reading.js';
import { counted } from '../telemetry/counting.js';
import { Cursor } from './cursor.js';

interface State {
  readonly next: 0;
  /** When the sink was left out: the first round that it didn't get whole, and the number of the history's next change. */
  readonly leftOut?: { readonly round: number; readonly change: number };
  /** A table has a gap, and is still to be repaired. */
  readonly pending?: boolean;
  readonly warning?: { readonly round: number; readonly text: string };
}

interface Place {
  readonly store: Store;
  readonly keys: CrawlKeys;
  /** The sink's. */
  readonly id: string;
}

const MISSED = 'The crawl has run without this output';
const NOT_REPAIRED = `${MISSED}, which has missed the changes and removals of that time. Compare it with "crawlctl export".`;

const rowsLeft = (rows: number): string =>
  `${MISSED}, which is in step again but for ${counted(rows, 'row')} of no current item. ` +
  `crawld can't tell that it wrote such rows, so they stay. Compare the table with "crawlctl export".`;

export class MissedRounds {
  readonly #place: Place;
  readonly #cursor: Cursor;
  #state: State;

  private constructor(place: Place, cursor: Cursor, state: State) {
    this.#place = place;
    this.#cursor = cursor;
    this.#state = state;
  }

  static async load(place: Place): Promise<MissedRounds> {
    const cursor = new Cursor(place.store, place.keys, `${place.id}.missed`);
    return new MissedRounds(place, cursor, (await cursor.load<State>()) ?? { next: 0 });
  }

  get pending(): boolean {
    return this.#state.pending === true;
  }

  get warnings(): string[] {
    if (this.pending) return [`${MISSED}, which will be brought in step when the round ends.`];
    return this.#state.warning ? [this.#state.warning.text] : [];
  }

  /** The crawl is about to go on without the sink. An earlier absence counts for as long as it is not made up for. */
  async noteLeftOut({ round, roundOpen }: { round: number; roundOpen: boolean }): Promise<void> {
    const change = (await this.#history())?.next ?? 0;
    await this.#update({ leftOut: this.#state.leftOut ?? { round: roundOpen ? round : round + 1, change } });
  }

  /** Call this before the sink, which wants the chunk `wanted`, is given a batch. */
  async noteBatch(wanted: number, { round, from }: { round: number; from: number }, isTable: boolean): Promise<void> {
    const { leftOut, warning } = this.#state;
    // A table's cursor hides the gap if a restore or another state has set it meanwhile.
    const hasGap = (wanted > 0 && wanted < from) || (isTable && leftOut !== undefined && leftOut.round < round);
    const pending = this.pending || (isTable && hasGap);
    await this.#update({
      // A table that starts over may have been another's, so the history says nothing of its rows.
      leftOut: pending && wanted > 0 ? leftOut : undefined,
      pending: pending || undefined,
      warning: hasGap && !isTable ? { round, text: NOT_REPAIRED } : warning?.round === round ? warning : undefined,
    });
  }

  /** Of keys that no current item has, those that the sink had been given when it was left out, as far as the history proves it. */
  async givenBefore(candidates: readonly string[], kinds: Kinds): Promise<string[]> {
    const { store, keys } = this.#place;
    const { leftOut } = this.#state;
    if (!leftOut || ((await this.#history())?.firstRound ?? Infinity) > leftOut.round) return [];
    const given: string[] = [];
    for (const key of candidates) {
      const changes = keys.itemChanges(digest(key));
      for await (const [at, { round, before, kind = '' }] of scanJson<StoredChange>(store, changes.all)) {
        if (round < leftOut.round || (before === undefined && at < changes.key(leftOut.change))) continue;
        // The first change that it missed. If that is an addition, the item came and went without it.
        if (before !== undefined && admits(kinds, kind)) given.push(key);
        break;
      }
    }
    return given;
  }

  /** The table agrees with the ledger at the end of `round`, but for `rows` that had to stay. */
  noteRepaired(round: number, rows: number): Promise<void> {
    const warning = rows > 0 ? { round, text: rowsLeft(rows) } : undefined;
    return this.#update({ leftOut: undefined, pending: undefined, warning });
  }

  #history(): Promise<HistoryState | undefined> {
    return getJson<HistoryState>(this.#place.store, this.#place.keys.history);
  }

  async #update(changes: Partial<State>): Promise<void> {
    const state = { ...this.#state, ...changes };
    if (JSON.stringify(state) !== JSON.stringify(this.#state)) await this.#cursor.save(state);
    this.#state = state;
  }
}
