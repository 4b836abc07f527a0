// LevelDB from one open to its close. After a failed write it must be closed: LevelDB would append to a torn log record,
// where no later open finds the commit, and after a failed compaction it refuses every write.
import { randomFillSync } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Level } from 'level';
import type { Write } from '../../model/backend.js';
import { OperationError } from '../../model/errors.js';
import { checkManifestAndLogs, checkTables, isUnused } from './check.js';
import { isDamage, isLocked } from './errors.js';
import { logsAmong, LogTracker, readLogEnd, type LogEnd } from './log-end.js';
import type { Manifest } from './manifest.js';
import { Scrubber } from './scrubber.js';
import { fileName } from './table.js';
import { encodeValue } from './values.js';

const MB = 2 ** 20;

const OPTIONS = {
  keyEncoding: 'utf8',
  valueEncoding: 'buffer',
  writeBufferSize: 16 * MB,
  cacheSize: 8 * MB,
  // LevelDB maps each open table into memory, so the product of these two bounds what they add to resident memory.
  // Both are the least that it takes.
  maxOpenFiles: 74,
  maxFileSize: MB,
  // Each block is compressed alone. At the default 4 KB one holds so few records that their common text stays.
  blockSize: 16 * 1024,
};

/** What an open writes besides the table that it makes of the logs, with room to spare. */
const OPENING_BYTES = MB / 4;
const ROOM_PROBE = 'ROOM';

/** Throws if another process holds the store. With these options LevelDB takes its lock, and then always gives up. */
async function refuseLocked(folder: string): Promise<void> {
  await new Level(folder, { createIfMissing: false, errorIfExists: true }).open().catch((error: unknown) => {
    if (isLocked(error)) throw error;
  });
}

/** `undefined` for a store that is still to be made. */
async function check(folder: string, withTables: boolean): Promise<Manifest | undefined> {
  await refuseLocked(folder);
  if (await isUnused(folder)) return undefined;
  try {
    const manifest = await checkManifestAndLogs(folder);
    if (withTables) await checkTables(folder, manifest.tables);
    return manifest;
  } catch (error) {
    // A process that has opened the store meanwhile changes its files.
    await refuseLocked(folder);
    throw error;
  }
}

async function openLevel(folder: string, withTables: boolean): Promise<Level<string, Buffer>> {
  const manifest = await check(folder, withTables);
  await fs.rm(path.join(folder, ROOM_PROBE), { force: true });
  const open = async (): Promise<Level<string, Buffer>> => {
    const level = new Level<string, Buffer>(folder, { ...OPTIONS, createIfMissing: !manifest });
    return level.open().then(() => level);
  };
  try {
    return await open();
  } catch (error) {
    // LevelDB refuses a manifest that a power cut has torn, though the check has shown that nothing is missing.
    if (!isDamage(error) || manifest?.isTorn === false) throw error;
    if (manifest) await fs.truncate(path.join(folder, manifest.name), manifest.wholeBytes);
    else await fs.rm(path.join(folder, 'CURRENT'));
    return open();
  }
}

export class Database {
  readonly scrubber: Scrubber;
  readonly #folder: string;
  readonly #tracker: LogTracker;
  /** The size of the write that failed, until it is rolled back. */
  #failedBytes = 0;

  private constructor(
    readonly level: Level<string, Buffer>,
    folder: string,
    saved: LogEnd | undefined,
  ) {
    this.#folder = folder;
    this.#tracker = new LogTracker(folder, saved);
    this.scrubber = new Scrubber(level, folder);
  }

  static async open(folder: string, withTables = true): Promise<Database> {
    const level = await openLevel(folder, withTables);
    try {
      return new Database(level, folder, await readLogEnd(folder));
    } catch (error) {
      await level.close();
      throw error;
    }
  }

  get isOpen(): boolean {
    return this.level.status === 'open';
  }

  /** One at a time. */
  async write(writes: readonly Write[], sync: boolean): Promise<void> {
    const batch = this.level.batch();
    for (const { key, value } of writes) {
      if (value === undefined) batch.del(key);
      else batch.put(key, encodeValue(key, value));
    }
    try {
      await batch.write({ sync });
      this.#tracker.committed();
    } catch (error) {
      this.#failedBytes = writes.reduce((sum, { key, value = '' }) => sum + key.length + value.length, 1);
      throw error;
    }
  }

  /** Throws unless the disk would take an open and the write that failed. */
  async checkRoom(): Promise<void> {
    const logs = await this.#logs();
    const needed = logs.reduce((sum, { size }) => sum + size, OPENING_BYTES + this.#failedBytes);
    const { bfree, bsize, blocks } = await fs.statfs(this.#folder);
    if (blocks > 0 && bfree * bsize < needed) throw new Error('no space left');
    // Only a write shows quotas and reserved blocks.
    const probe = path.join(this.#folder, ROOM_PROBE);
    const chunk = randomFillSync(Buffer.allocUnsafe(OPENING_BYTES));
    const chunks = Array.from({ length: Math.ceil(needed / chunk.length) }, () => chunk);
    await fs.writeFile(probe, chunks, { flush: true }).finally(() => fs.rm(probe, { force: true }));
  }

  async close(): Promise<void> {
    if (!this.isOpen) return;
    await this.level.close();
    this.#tracker.close();
  }

  /** If it fails, it can be called again. The tables are not checked, as the scrubber has been at them. */
  async reopen(): Promise<Database> {
    await this.close();
    await this.rollBack();
    await this.#refuseIfTaken();
    return Database.open(this.#folder, false);
  }

  /** After the close: cuts a failed write off the log. It may lie there whole, and its caller was told that it failed. */
  async rollBack(): Promise<void> {
    if (this.#failedBytes === 0) return;
    await this.#refuseIfTaken();
    const { end } = this.#tracker;
    for (const { log, file, size } of await this.#logs()) {
      const kept = log === end.log ? end.bytes : 0;
      if (log >= end.log && size > kept) await fs.truncate(file, kept);
    }
    this.#failedBytes = 0;
  }

  /** A closed store is not locked. What this process knows of it is wrong once another has written to it. */
  async #refuseIfTaken(): Promise<void> {
    await refuseLocked(this.#folder);
    const found = await readLogEnd(this.#folder);
    if (!found || isDeepStrictEqual(found, this.#tracker.saved)) return;
    throw new OperationError(`Another process has changed the state in ${this.#folder}. Restart crawld.`);
  }

  async #logs(): Promise<{ log: number; file: string; size: number }[]> {
    return Promise.all(
      logsAmong(await fs.readdir(this.#folder)).map(async (log) => {
        const file = path.join(this.#folder, fileName(log, 'log'));
        return { log, file, size: (await fs.stat(file)).size };
      }),
    );
  }
}
