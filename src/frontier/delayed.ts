import type { Store } from '../model/backend.js';
import { pauseLeft } from '../model/clock.js';
import type { CrawlRequest } from '../model/request.js';
import type { Draft } from '../store/draft.js';
import { type CrawlKeys, fromSortable } from '../store/keys.js';
import { parseStored, scanPages } from '../store/reading.js';

const MOST_AT_ONCE = 256;

export const dueAtOf = (keys: CrawlKeys, key: string): number => fromSortable(keys.delayed.rest(key).split('/')[0]!);

/**
 * Requests that wait for a retry, on disk in the order that they fall due.
 *
 * Invariant: none is due before `nextDueAt`, so reading starts there and passes no tombstones.
 */
export class Delayed {
  count = 0;
  nextDueAt = Infinity;
  readonly #draft: Draft;
  readonly #keys: CrawlKeys;

  private constructor(draft: Draft, keys: CrawlKeys) {
    this.#draft = draft;
    this.#keys = keys;
  }

  static async load(store: Store, draft: Draft, keys: CrawlKeys): Promise<Delayed> {
    const delayed = new Delayed(draft, keys);
    for await (const entries of scanPages(store, keys.delayed.all)) {
      delayed.count += entries.length;
      delayed.nextDueAt = Math.min(delayed.nextDueAt, dueAtOf(keys, entries[0]![0]));
    }
    return delayed;
  }

  add(request: CrawlRequest, at: number): void {
    // Date.now() rounds down, and a pause must not come out short.
    const dueAt = Math.ceil(at) + 1;
    this.#draft.putJson(this.#keys.delayed.key(dueAt, request.id), request);
    this.count++;
    this.nextDueAt = Math.min(this.nextDueAt, dueAt);
  }

  remove(key: string): void {
    this.#draft.delete(key);
    if (--this.count === 0) this.nextDueAt = Infinity;
  }

  /** How long until the next one is due. */
  dueIn(now: number): number {
    return this.nextDueAt === Infinity ? Infinity : pauseLeft(this.nextDueAt, now);
  }

  async takeDue(now: number): Promise<CrawlRequest[]> {
    if (this.dueIn(now) > 0) return [];
    const { delayed } = this.#keys;
    const range = { gte: delayed.key(this.nextDueAt, ''), lt: delayed.all.lt };
    const { entries, last } = await this.#draft.scan(range, undefined, MOST_AT_ONCE);
    const due: CrawlRequest[] = [];
    this.nextDueAt = last === undefined ? Infinity : dueAtOf(this.#keys, last);
    for (const [key, stored] of entries) {
      const dueAt = dueAtOf(this.#keys, key);
      if (pauseLeft(dueAt, now) > 0) {
        this.nextDueAt = dueAt;
        break;
      }
      due.push(parseStored(stored));
      this.remove(key);
    }
    return due;
  }

  reset(): void {
    this.count = 0;
    this.nextDueAt = Infinity;
  }
}
