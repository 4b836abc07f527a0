// A crawl's archive: a folder of WARC files. Reading it changes nothing, so it is safe beside a running crawl.
import { existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { ageOf, isFromTheFuture } from '../model/clock.js';
import { OperationError, unlessMissing, writeFailure } from '../model/errors.js';
import { LIMITS } from '../model/limits.js';
import { Mutex } from '../model/mutex.js';
import type { ArchiveRef } from '../model/records.js';
import { isWhole, membersOf, readAt } from './member.js';
import { peekRecord } from './record.js';
import { readOpenMark, repairFile, OPEN_MARK, stampOf, WARC_NAME, WarcFile } from './warc-file.js';

export interface Retention {
  readonly maxAgeMs?: number | null;
  readonly maxBytes?: number | null;
}

interface ArchiveFile {
  readonly name: string;
  readonly size: number;
  readonly writtenAt: number;
}

/** Whole files are deleted, so one holds at most this share of what is kept. */
const FILE_SHARE = 1 / 8;

export class Archive {
  readonly #folder: string;
  /** The files that are still open. Only the `#current` one takes records. */
  readonly #open = new Map<string, WarcFile>();
  readonly #exists = new Map<string, boolean>();
  #current?: WarcFile;
  #retention: Retention = {};
  #repaired = false;
  readonly #mutex = new Mutex();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** The record can be read at once, and is on disk after the next `flush`. */
  append(record: Uint8Array): ArchiveRef {
    if (!this.#current || this.#isFull(this.#current)) {
      this.#current = new WarcFile(this.#folder);
      this.#open.set(this.#current.name, this.#current);
    }
    return this.#current.add(record);
  }

  flush(): Promise<void> {
    return this.#exclusively(async () => {
      if (await this.#writeOut()) await this.#deleteOld();
    });
  }

  /** False once the record's file is deleted. */
  has({ file }: ArchiveRef): boolean {
    if (this.#open.has(file)) return true;
    if (!this.#exists.has(file)) this.#exists.set(file, existsSync(path.join(this.#folder, file)));
    return this.#exists.get(file)!;
  }

  /** `undefined` once the record's file is deleted. */
  async read({ file, offset, length }: ArchiveRef): Promise<Uint8Array | undefined> {
    const unwritten = this.#open.get(file)?.unwrittenAt(offset);
    if (unwritten || !WARC_NAME.test(file)) return unwritten;
    const handle = await unlessMissing(fs.open(path.join(this.#folder, file)));
    if (!handle) this.#exists.set(file, false);
    return handle && readAt(handle, offset, length).finally(() => handle.close());
  }

  /** Deletes the files that are too old or too many. The limits stay in force: they apply again as each file fills. */
  prune(retention: Retention): Promise<void> {
    this.#retention = retention;
    return this.#exclusively(async () => {
      if (this.#current && this.#isFull(this.#current)) this.#current = undefined;
      await this.#writeOut();
      await this.#deleteOld();
    });
  }

  /** The records of these types on disk, oldest first, still gzipped. The bounds are epoch milliseconds, both included. */
  async *records(
    { since, until }: { since?: number; until?: number } = {},
    types = ['response'],
  ): AsyncGenerator<Uint8Array> {
    for (const name of await this.#names()) {
      if (!WARC_NAME.test(name)) continue;
      const file = path.join(this.#folder, name);
      const marked = await readOpenMark(file);
      const handle = await unlessMissing(fs.open(file));
      if (!handle) continue;
      try {
        const wholeBytes = marked ?? (await handle.stat()).size;
        let offset = 0;
        for await (const record of membersOf(handle)) {
          const { type, date } = peekRecord(record);
          const wanted = types.includes(type ?? '') && !Number.isNaN(date);
          if (!wanted && !isWhole(record)) break;
          if (wanted && date >= (since ?? date) && date <= (until ?? date)) yield record;
          offset += record.length;
        }
        if (offset < wholeBytes) {
          throw new OperationError(`${file} is damaged at byte ${offset}. Restore it from a backup, or delete it.`);
        }
      } finally {
        await handle.close();
      }
    }
  }

  close(): Promise<void> {
    this.#current = undefined;
    return this.#exclusively(async () => {
      // No commit refers to a record that was not flushed, so failing to write it loses nothing.
      if (this.#open.size > 0) await this.#writeOut().catch(() => undefined);
      // A mark that is left only makes the next start look at the file.
      await Promise.allSettled([...this.#open.values()].map((file) => file.close()));
      this.#open.clear();
    });
  }

  #isFull({ size, begunAt }: WarcFile): boolean {
    const { maxAgeMs, maxBytes } = this.#retention;
    const largest = Math.min(LIMITS.archiveFile.value, (maxBytes ?? Infinity) * FILE_SHARE);
    return size >= largest || ageOf(begunAt, Date.now()) >= (maxAgeMs ?? Infinity) * FILE_SHARE;
  }

  #exclusively(work: () => Promise<void>): Promise<void> {
    return this.#mutex.run(work).catch((error: unknown) => {
      throw writeFailure(`the archive in ${this.#folder}`, error);
    });
  }

  async #names(): Promise<string[]> {
    return ((await unlessMissing(fs.readdir(this.#folder))) ?? []).sort();
  }

  /** Tells whether a file was finished. */
  async #writeOut(): Promise<boolean> {
    if (!this.#repaired) {
      const marked = (await this.#names()).filter((name) => name.endsWith(OPEN_MARK));
      for (const name of marked.map((mark) => mark.slice(0, -OPEN_MARK.length))) {
        if (WARC_NAME.test(name)) await repairFile(path.join(this.#folder, name));
      }
      this.#repaired = true;
    }
    let finished = false;
    for (const file of [...this.#open.values()]) {
      const isFinished = file !== this.#current;
      await file.flush();
      if (!isFinished) continue;
      await file.close();
      this.#open.delete(file.name);
      finished = true;
    }
    return finished;
  }

  async #deleteOld(): Promise<void> {
    const maxAgeMs = this.#retention.maxAgeMs ?? Infinity;
    const maxBytes = this.#retention.maxBytes ?? Infinity;
    if (maxAgeMs === Infinity && maxBytes === Infinity) return;
    let total = 0;
    for (const { name, size, writtenAt } of await this.#newestFirst()) {
      total += size;
      const isOver = total > maxBytes || Date.now() - writtenAt > maxAgeMs;
      if (isOver && !this.#open.has(name)) await fs.rm(path.join(this.#folder, name), { force: true });
    }
    this.#exists.clear();
  }

  /** A file that was written while the clock was ahead is dated now, so that it ages from here on. */
  async #newestFirst(): Promise<ArchiveFile[]> {
    const files: ArchiveFile[] = [];
    const now = new Date();
    for (const name of (await this.#names()).reverse()) {
      const file = path.join(this.#folder, name);
      const stats = WARC_NAME.test(name) && (await unlessMissing(fs.stat(file)));
      if (!stats) continue;
      const isAhead = isFromTheFuture(stats.mtimeMs, now.getTime());
      if (isAhead) await unlessMissing(fs.utimes(file, now, now));
      files.push({ name, size: stats.size, writtenAt: isAhead ? now.getTime() : stats.mtimeMs });
    }
    // Its name is from the future too.
    const rank = ({ name, writtenAt }: ArchiveFile): string => [name, stampOf(writtenAt)].sort()[0]!;
    return files.sort((a, b) => rank(b).localeCompare(rank(a)));
  }
}
