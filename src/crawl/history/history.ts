// The changes of earlier rounds, kept for `keepChanges`. Each has a number, and lies under its item's key. The change
// log lists them in the order of the feed.
//
// A first round adds every item, so an addition is not stored while the ledger has the item as it was added: the
// ledger entry says where it belongs, and it is written when the item changes or goes.
import type { Store } from '../../model/backend.js';
import { digest } from '../../model/identity.js';
import type { Progress, RoundRecord } from '../../model/progress.js';
import type { HistoryState, LedgerEntry, StoredChange } from '../../model/records.js';
import type { Draft, Scanned } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import { getJson, parseStored } from '../../store/reading.js';
import type { CrawlConfig } from '../config.js';
import type { Task } from '../finalize/task.js';
import type { Round } from '../state.js';

/** It bounds what one batch of pruning deletes. */
const CHANGES_A_CHUNK = 32;

/** Changes with consecutive numbers, all of one round. */
export interface LogChunk {
  readonly round: number;
  readonly at: number;
  readonly first: number;
  readonly slots: string[];
  /** Their entries in `removals`. */
  readonly removals: [page: string, number: number][];
}

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly round: () => Round;
  readonly now: () => number;
}

export class History {
  readonly #deps: Dependencies;
  readonly #began: number;
  #firstRound: number;
  #next: number;
  #chunk: LogChunk | undefined;
  #saved: HistoryState | undefined;

  static async read(store: Store, keys: CrawlKeys, { round }: Pick<Progress, 'round'>): Promise<HistoryState> {
    return (await getJson<HistoryState>(store, keys.history)) ?? { began: round + 1, firstRound: 1, next: 0 };
  }

  constructor(stored: HistoryState, deps: Dependencies) {
    this.#began = stored.began;
    this.#firstRound = stored.firstRound;
    this.#next = stored.next;
    this.#deps = deps;
  }

  /** Gives the `addition` of the item's ledger entry. */
  added(slot: string): LedgerEntry['addition'] {
    return [this.#deps.round().number, this.#log(slot)];
  }

  /** Gives the `addition` of the item's ledger entry. */
  changed(slot: string, { kind, json }: LedgerEntry, before: LedgerEntry): LedgerEntry['addition'] {
    this.#replace(slot, before, { kind, json });
    return null;
  }

  removed(slot: string, before: LedgerEntry, evidence: string): void {
    const { draft, keys } = this.#deps;
    const number = this.#replace(slot, before, { evidence });
    // Its page is about to be forgotten, and may be asked about by the URL before or after its redirects.
    for (const page of [before.page, digest(before.url)]) {
      draft.put(keys.removals(page).key(number), slot);
      this.#chunk!.removals.push([page, number]);
    }
  }

  save(): void {
    const { draft, keys, round } = this.#deps;
    this.#cutChunk();
    if (round().number === 0 || (this.#saved?.next === this.#next && this.#saved.firstRound === this.#firstRound))
      return;
    draft.putJson(keys.history, (this.#saved = { began: this.#began, firstRound: this.#firstRound, next: this.#next }));
  }

  /** Deletes the rounds that are older than `keepChanges`, oldest first and each whole. The latest round stays. */
  readonly pruning: Task = {
    range: async () => {
      const { draft, keys, round } = this.#deps;
      const earlier = { gte: keys.changeLog.all.gte, lt: keys.changeLog.key(round().number, 0) };
      const { entries, last } = await draft.scan(earlier, undefined, 1);
      // With no entry but more to come, this turn has deleted the first.
      return (
        (entries[0] ? await this.#hasExpired(parseStored<LogChunk>(entries[0][1])) : last !== undefined) && earlier
      );
    },
    handle: (entries) => this.#prune(entries),
  };

  async #prune(entries: Scanned['entries']): Promise<void> {
    const { draft, keys } = this.#deps;
    for (const [key, stored] of entries) {
      const chunk = parseStored<LogChunk>(stored);
      if (!(await this.#hasExpired(chunk))) return;
      this.#firstRound = Math.max(this.#firstRound, chunk.round + 1);
      chunk.slots.forEach((slot, i) => draft.delete(keys.itemChanges(slot).key(chunk.first + i)));
      for (const [page, number] of chunk.removals) draft.delete(keys.removals(page).key(number));
      draft.delete(key);
    }
  }

  async #hasExpired(chunk: LogChunk): Promise<boolean> {
    const { draft, keys, config, now } = this.#deps;
    if (chunk.round < this.#firstRound) return true;
    const { keepChanges } = config().settings;
    if (keepChanges === null) return false;
    const endedAt = (await draft.getJson<RoundRecord>(keys.rounds.key(chunk.round)))?.endedAt ?? Infinity;
    const at = endedAt <= now() ? endedAt : chunk.at;
    // A clock that was ahead must not hold up the pruning until that date.
    if (at > now()) draft.putJson<LogChunk>(keys.changeLog.key(chunk.round, chunk.first), { ...chunk, at: now() });
    return now() - at >= keepChanges;
  }

  #replace(slot: string, before: LedgerEntry, change: Partial<StoredChange>): number {
    const { draft, keys, round } = this.#deps;
    const { key, kind, json, addition, changedAt } = before;
    const changes = keys.itemChanges(slot);
    if (addition && addition[0] >= this.#firstRound)
      draft.putJson<StoredChange>(changes.key(addition[1]), { key, kind, round: addition[0], json });
    const number = this.#log(slot);
    const beforeAt = addition === undefined ? changedAt : undefined;
    draft.putJson<StoredChange>(changes.key(number), {
      key,
      kind,
      round: round().number,
      before: json,
      beforeAt,
      ...change,
    });
    return number;
  }

  #log(slot: string): number {
    const { round, now } = this.#deps;
    if (this.#chunk?.slots.length === CHANGES_A_CHUNK || this.#chunk?.round !== round().number) this.#cutChunk();
    this.#chunk ??= { round: round().number, at: now(), first: this.#next, slots: [], removals: [] };
    this.#chunk.slots.push(slot);
    return this.#next++;
  }

  #cutChunk(): void {
    const { draft, keys } = this.#deps;
    if (this.#chunk) draft.putJson(keys.changeLog.key(this.#chunk.round, this.#chunk.first), this.#chunk);
    this.#chunk = undefined;
  }
}
