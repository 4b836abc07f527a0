// The store of a single machine.
import fs from 'node:fs/promises';
import { Level } from 'level';
import type { Entry, KeyRange, Store, Write } from '../model/backend.js';
import { codeOf, messageOf, OperationError } from '../model/errors.js';
import { claimFormat } from './format.js';

export interface ClosableStore extends Store {
  close(): Promise<void>;
}

/** Another process holds the state. */
export class StateLockedError extends OperationError {}

const MB = 2 ** 20;

const TUNING = {
  writeBufferSize: 16 * MB,
  cacheSize: 8 * MB,
  // LevelDB maps each open table into memory, so the product of these two bounds what they add to resident memory.
  maxOpenFiles: 74,
  maxFileSize: 2 * MB,
};

function explain(error: unknown, folder: string): OperationError {
  const cause = (error as Error).cause ?? error;
  const detail = messageOf(cause);
  if (codeOf(cause) === 'LEVEL_LOCKED') {
    return new StateLockedError(
      `The state in ${folder} is in use by another crawld. Stop that one, or choose another folder with --state.`,
    );
  }
  if (/no space left|quota exceeded|file too large/i.test(detail)) {
    return new OperationError(
      `The disk that holds ${folder} is full. Free some space and start again: nothing is lost.`,
    );
  }
  if (codeOf(cause) === 'LEVEL_CORRUPTION' || detail.startsWith('Corruption')) {
    return new OperationError(
      `The state in ${folder} is damaged (${detail}). Restore a backup, or move the folder away to start afresh.`,
    );
  }
  return new OperationError(
    `The state in ${folder} can't be used (${detail}). Check the folder, or choose another with --state.`,
  );
}

class LevelStore implements ClosableStore {
  constructor(
    private readonly db: Level<string, Buffer>,
    private readonly folder: string,
    private readonly durable: boolean,
  ) {}

  async batch(writes: readonly Write[]): Promise<void> {
    if (this.db.status !== 'open') this.#fail(new Error('it is closed'));
    const batch = this.db.batch();
    for (const { key, value } of writes) {
      if (value === undefined) batch.del(key);
      else batch.put(key, value as Buffer);
    }
    await batch.write({ sync: this.durable }).catch(this.#fail);
  }

  getMany(keys: readonly string[]): Promise<(Buffer | undefined)[]> {
    return this.db.getMany(keys as string[]).catch(this.#fail);
  }

  async range({ gte, lt }: KeyRange, limit: number): Promise<Entry[]> {
    const options = { gte, lt, limit, highWaterMarkBytes: 4 * MB };
    try {
      return await this.db.iterator(options).all();
    } catch (error) {
      return this.#fail(error);
    }
  }

  /** Everything, as it is when the first page is asked for. */
  async *snapshot(): AsyncGenerator<Entry[]> {
    const iterator = this.db.iterator({ fillCache: false, highWaterMarkBytes: 4 * MB } as object);
    try {
      for (let page; (page = await iterator.nextv(10_000).catch(this.#fail)).length > 0;) yield page;
    } finally {
      await iterator.close();
    }
  }

  close(): Promise<void> {
    return this.db.close();
  }

  readonly #fail = (error: unknown): never => {
    throw explain(error, this.folder);
  };
}

/** LevelDB would take a folder that has lost its `CURRENT` file for an empty one, and delete the tables in it. */
async function refuseHeadless(folder: string): Promise<void> {
  const files = await fs.readdir(folder);
  if (!files.includes('CURRENT') && files.some((file) => /\.(ldb|log)$/.test(file) && /^\d+\./.test(file))) {
    throw new Error('Corruption: the file CURRENT is missing');
  }
}

async function open(folder: string, durable: boolean): Promise<LevelStore> {
  try {
    // The state holds cookies and passwords.
    await fs.mkdir(folder, { recursive: true, mode: 0o700 });
    if ((await fs.stat(folder)).mode & 0o077) await fs.chmod(folder, 0o700);
    await refuseHeadless(folder);
    const db = new Level<string, Buffer>(folder, { keyEncoding: 'utf8', valueEncoding: 'buffer', ...TUNING });
    await db.open();
    return new LevelStore(db, folder, durable);
  } catch (error) {
    throw explain(error, folder);
  }
}

export async function openLevelStore(folder: string): Promise<LevelStore> {
  const store = await open(folder, true);
  try {
    await claimFormat(store, folder);
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}

/** An empty store for data that needn't outlive the process, so its writes don't wait for the disk. */
export const openScratchStore = (folder: string): Promise<ClosableStore> => open(folder, false);
