// The item ledger: each key's current item. It decides what is new, changed or a repeat, and only it writes the outbox.
//
// Invariant: a key is in this round's outbox exactly when its ledger entry has this round's number.
import type { OutboxEvent, StoredChunk } from '../model/outbox.js';
import type { LedgerEntry } from '../model/records.js';
import type { Alarm } from './alarm.js';
import { type KeyedItem, keyItems } from './item-keys.js';
import { finalUrlOf, type Passage } from './result.js';
import type { Workspace } from './workspace.js';

/** A chunk is cut at about this many characters, so that a sink never has to read much at once. */
const CHUNK_SIZE = 2 ** 20;
const CHUNKS_TRIMMED_AT_ONCE = 2000;

export class Ledger {
  readonly #workspace: Workspace;
  #events: OutboxEvent[] = [];
  #size = 0;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  beginRound(): void {
    const { progress } = this.#workspace;
    progress.outbox = { ...progress.outbox, first: progress.outbox.end };
    this.#send({ type: 'round' }, 0);
  }

  async enter(passages: readonly Passage[], alarm: Alarm): Promise<void> {
    const { draft, keys, plan, progress } = this.#workspace;
    const pages = passages.map((passage) => ({ passage, items: keyItems(passage.result, plan.secrets) }));
    const slots = pages.flatMap(({ items }) => items.map(({ slot }) => slot));
    const read = async (table: typeof keys.ledger): Promise<Map<string, LedgerEntry | undefined>> => {
      const entries = await draft.getManyJson<LedgerEntry>(slots.map((slot) => table.key(slot)));
      return new Map(slots.map((slot, i) => [slot, entries[i]]));
    };
    const current = await read(keys.ledger);
    const withheld = alarm.withholds ? await read(keys.withheld) : new Map<string, LedgerEntry>();

    for (const { passage, items } of pages) {
      alarm.watch(
        passage,
        items.map(({ slot }) => current.get(slot)),
      );
      items.forEach((item, place) => {
        const before = current.get(item.slot);
        const entry = this.#entryFor(item, passage, before);
        const first = before?.round === progress.round ? before : withheld.get(item.slot);
        if (first) {
          // Two requests that end at one URL are no conflict, even if they say it a little differently.
          if (first.json !== entry.json && (first.url !== entry.url || first.page === entry.page))
            progress.counts.conflicts++;
        } else if (passage.withheld?.has(place)) {
          withheld.set(item.slot, entry);
          draft.putJson(keys.withheld.key(item.slot), entry);
        } else {
          current.set(item.slot, entry);
          this.#deliver(item.slot, entry, before);
        }
      });
    }
  }

  /** Delivers items that the alarm had kept back. */
  async release(withheld: readonly (readonly [slot: string, entry: LedgerEntry])[]): Promise<void> {
    const { draft, keys } = this.#workspace;
    const current = await draft.getManyJson<LedgerEntry>(withheld.map(([slot]) => keys.ledger.key(slot)));
    withheld.forEach(([slot, entry], i) => {
      draft.delete(keys.withheld.key(slot));
      if (current[i]?.round !== entry.round) this.#deliver(slot, entry, current[i]);
    });
  }

  remove(slot: string, { key, json }: LedgerEntry): void {
    const { draft, keys, progress } = this.#workspace;
    draft.delete(keys.ledger.key(slot));
    progress.ledgerSize--;
    progress.counts.removed++;
    this.#send({ type: 'removed', key, before: json }, json.length);
  }

  /** Writes what this turn has decided, and tells whether earlier rounds' chunks are still to be deleted. */
  save(): boolean {
    const { draft, keys, progress } = this.#workspace;
    this.#cutChunk();
    const end = Math.min(progress.outbox.first, progress.outboxTrimmed + CHUNKS_TRIMMED_AT_ONCE);
    while (progress.outboxTrimmed < end) draft.delete(keys.outbox.key(progress.outboxTrimmed++));
    return end < progress.outbox.first;
  }

  /** There are events that no commit has carried yet. */
  get unsaved(): boolean {
    return this.#events.length > 0;
  }

  #entryFor({ key, json }: KeyedItem, { result }: Passage, before: LedgerEntry | undefined): LedgerEntry {
    const changedAt = before?.json === json ? before.changedAt : Date.now();
    return {
      key,
      json,
      url: finalUrlOf(result),
      page: result.request.id,
      round: this.#workspace.progress.round,
      changedAt,
    };
  }

  #deliver(slot: string, entry: LedgerEntry, before: LedgerEntry | undefined): void {
    const { draft, keys, progress, observer } = this.#workspace;
    const { key, url, json } = entry;
    draft.putJson(keys.ledger.key(slot), entry);
    progress.counts.items++;
    observer.items(1);
    if (!before) {
      progress.ledgerSize++;
      progress.counts.added++;
      this.#send({ type: 'item', key, url, json, change: 'added' }, json.length);
    } else if (before.json !== json) {
      progress.counts.changed++;
      this.#send(
        { type: 'item', key, url, json, change: 'changed', before: before.json },
        json.length + before.json.length,
      );
    } else this.#send({ type: 'item', key, url, json }, json.length);
  }

  #send(event: OutboxEvent, size: number): void {
    this.#events.push(event);
    this.#size += size + (event.type === 'round' ? 1 : event.key.length);
    if (this.#size >= CHUNK_SIZE) this.#cutChunk();
  }

  #cutChunk(): void {
    if (this.#events.length === 0) return;
    const { draft, keys, progress } = this.#workspace;
    const { end, size } = progress.outbox;
    const sizeAfter = size + this.#size;
    draft.putJson<StoredChunk>(keys.outbox.key(end), { round: progress.round, events: this.#events, sizeAfter });
    progress.outbox = { ...progress.outbox, end: end + 1, size: sizeAfter };
    this.#events = [];
    this.#size = 0;
  }
}
