// Checks the tables of an open store again and again. A value's checksum can't tell of a key that damage has hidden.
import type { Level } from 'level';
import { Damage } from './errors.js';
import { checkTable, fileName, rotated, type TableFile } from './table.js';

const BYTES_A_MS = 1000;
/** The most that one commit waits for, after a time with none. */
const MOST_BYTES = 32 * 2 ** 20;
const SHORTEST_PAUSE_MS = 500;

export class Scrubber {
  #waiting: TableFile[] = [];
  /** The bytes checked so far have used up the time until then. */
  #paidUntil = performance.now();

  constructor(
    private readonly db: Level<string, Buffer>,
    private readonly folder: string,
  ) {}

  /** Checks as many tables as the time since the last call allows, and none twice. */
  async step(): Promise<void> {
    const now = performance.now();
    if (this.#paidUntil > now) return;
    this.#paidUntil = Math.max(this.#paidUntil, now - MOST_BYTES / BYTES_A_MS);
    const live = this.#liveTables();
    for (let left = live.length; left > 0 && this.#paidUntil <= now; left--) {
      if (this.#waiting.length === 0) this.#waiting = rotated(live);
      const table = this.#waiting.pop()!;
      await this.#check(table).catch((error: unknown) => {
        // A lack of descriptors, say, is no reason to fail a commit.
        if (error instanceof Damage) throw error;
      });
      this.#paidUntil += table.size / BYTES_A_MS;
    }
    this.#paidUntil = Math.max(this.#paidUntil, now + SHORTEST_PAUSE_MS);
  }

  async checkAll(): Promise<void> {
    for (const table of this.#liveTables()) await this.#check(table);
  }

  async #check(table: TableFile): Promise<void> {
    try {
      await checkTable(this.folder, table);
    } catch (error) {
      // Otherwise a compaction has replaced it.
      if (this.#liveTables().some(({ name }) => name === table.name)) throw error;
    }
  }

  #liveTables(): TableFile[] {
    const listing = (this.db as unknown as { getProperty(name: string): string }).getProperty('leveldb.sstables');
    return [...listing.matchAll(/^ (\d+):(\d+)\[/gm)].map(([, number, size]) => ({
      name: fileName(Number(number), 'ldb'),
      size: Number(size),
    }));
  }
}
