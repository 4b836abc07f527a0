// A WARC file that is being written. Only the process that made it ever adds to it.
// Beside it lies NAME.open, which tells how much of it is surely whole. A kill leaves that behind, so it is repaired.
import { randomBytes } from 'node:crypto';
import fs, { type FileHandle } from 'node:fs/promises';
import path from 'node:path';
import { isFromTheFuture } from '../model/clock.js';
import { unlessMissing } from '../model/errors.js';
import type { ArchiveRef } from '../model/records.js';
import { isWhole, membersOf } from './member.js';
import { encodeWarcinfo } from './record.js';

export const WARC_NAME = /^\d{17}-[0-9a-f]{12}\.warc\.gz$/;
export const OPEN_MARK = '.open';
/** The most that a repair has to inflate. */
const MARK_EVERY_BYTES = 4 * 2 ** 20;

let lastStamp = 0;

export const stampOf = (time: number): string => new Date(time).toISOString().replace(/\D/g, '');

/** Names sort by age, and the random part keeps those of different machines apart. */
function newName(): string {
  const now = Date.now();
  lastStamp = isFromTheFuture(lastStamp, now) ? now : Math.max(now, lastStamp + 1);
  return `${stampOf(lastStamp)}-${randomBytes(6).toString('hex')}.warc.gz`;
}

export class WarcFile {
  readonly name = newName();
  readonly begunAt = Date.now();
  /** With the records that are not on disk yet. */
  size = 0;
  readonly #path: string;
  /** By offset. */
  readonly #unwritten = new Map<number, Uint8Array>();
  #handle?: FileHandle;
  #marked = 0;

  constructor(folder: string) {
    this.#path = path.join(folder, this.name);
    this.add(encodeWarcinfo(this.name));
  }

  add(record: Uint8Array): ArchiveRef {
    const offset = this.size;
    this.#unwritten.set(offset, record);
    this.size += record.length;
    return { file: this.name, offset, length: record.length };
  }

  unwrittenAt(offset: number): Uint8Array | undefined {
    return this.#unwritten.get(offset);
  }

  async flush(): Promise<void> {
    const offsets = [...this.#unwritten.keys()];
    if (offsets.length === 0) return;
    const bytes = Buffer.concat([...this.#unwritten.values()]);
    const start = offsets[0]!;
    const handle = (this.#handle ??= await this.#create());
    try {
      for (let done = 0; done < bytes.length;) {
        done += (await handle.write(bytes, done, bytes.length - done, start + done)).bytesWritten;
      }
      await handle.datasync();
    } catch (error) {
      // If this fails too, the same bytes are written there again, or the repair cuts them off.
      await handle.truncate(start).catch(() => undefined);
      throw error;
    }
    for (const offset of offsets) this.#unwritten.delete(offset);
    if (start - this.#marked < MARK_EVERY_BYTES) return;
    this.#marked = start;
    await fs.writeFile(this.#path + OPEN_MARK, String(start));
  }

  async close(): Promise<void> {
    await this.#handle?.close();
    if (this.#unwritten.size === 0) await fs.rm(this.#path + OPEN_MARK, { force: true });
  }

  async #create(): Promise<FileHandle> {
    const folderPath = path.dirname(this.#path);
    await fs.mkdir(folderPath, { recursive: true });
    await fs.writeFile(this.#path + OPEN_MARK, '0');
    // An earlier try may have made the file, and failed to sync its name.
    const handle = await fs.open(this.#path, 'w');
    try {
      const folder = await fs.open(folderPath);
      await folder.sync().finally(() => folder.close());
      return handle;
    } catch (error) {
      await handle.close();
      throw error;
    }
  }
}

/** How much of an open file is surely whole. `undefined` once it is finished. */
export async function readOpenMark(file: string): Promise<number | undefined> {
  const mark = await unlessMissing(fs.readFile(file + OPEN_MARK, 'utf8'));
  return mark === undefined ? undefined : Number(mark) || 0;
}

export async function endOfWholeRecords(handle: FileHandle, offset: number): Promise<number> {
  for await (const member of membersOf(handle, offset)) {
    if (!isWhole(member)) break;
    offset += member.length;
  }
  return offset;
}

/** Cuts a torn record off the end of a file whose writer was killed. No commit can refer to such a record. */
export async function repairFile(file: string): Promise<void> {
  const handle = await unlessMissing(fs.open(file, 'r+'));
  if (handle) {
    try {
      const { size } = await handle.stat();
      const whole = await endOfWholeRecords(handle, (await readOpenMark(file)) ?? 0);
      const writerLives = (await handle.stat()).size !== size;
      if (writerLives) return;
      if (whole === 0) await fs.rm(file, { force: true });
      else if (whole < size) await handle.truncate(whole).then(() => handle.datasync());
    } finally {
      await handle.close();
    }
  }
  await fs.rm(file + OPEN_MARK, { force: true });
}
