// A file that is written at offsets and never cut. Writing the same bytes again, after a kill or as a leader that
// was replaced, does no harm, and other bytes are never written over.
import { constants } from 'node:fs';
import fs, { type FileHandle } from 'node:fs/promises';
import path from 'node:path';
import { unlessMissing } from '../../model/errors.js';
import { makeFolder } from '../../model/folder.js';
import { digest } from '../../model/identity.js';
import { syncFolder } from './paths.js';

/** How far a file is written. It is known by its content, as inodes change with a copy or another machine. */
export interface Extent {
  readonly size: number;
  /** The digest of the last bytes before `size`. */
  readonly tail: string;
}

const TAIL_BYTES = 1024;

export const EMPTY: Extent = { size: 0, tail: digest('') };

async function readAt(handle: FileHandle, offset: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, offset);
  return buffer.subarray(0, bytesRead);
}

const tailOf = (handle: FileHandle, size: number): Promise<Buffer> =>
  readAt(handle, Math.max(0, size - TAIL_BYTES), Math.min(size, TAIL_BYTES));

/** Whether the file begins with what was written. `undefined` if there is no such file. */
export async function inspect(file: string, written: Extent): Promise<{ size: number; intact: boolean } | undefined> {
  const stats = await unlessMissing(fs.stat(file));
  if (!stats?.isFile()) return stats && { size: stats.size, intact: false };
  const handle = await fs.open(file);
  const tail = await tailOf(handle, written.size).finally(() => handle.close());
  return { size: stats.size, intact: stats.size >= written.size && digest(tail) === written.tail };
}

export class GrowingFile {
  readonly #path: string;
  readonly #handle: FileHandle;
  readonly #inode: bigint;

  private constructor(file: string, handle: FileHandle, inode: bigint) {
    this.#path = file;
    this.#handle = handle;
    this.#inode = inode;
  }

  /** Makes the file if it is missing. */
  static async open(file: string): Promise<GrowingFile> {
    await makeFolder(path.dirname(file));
    const handle = await fs.open(file, constants.O_RDWR | constants.O_CREAT);
    try {
      await syncFolder(path.dirname(file));
      return new GrowingFile(file, handle, (await handle.stat({ bigint: true })).ino);
    } catch (error) {
      await handle.close();
      throw error;
    }
  }

  /** All that the file holds now, and whether that ends in the middle of a line. */
  async measure(): Promise<{ extent: Extent; midLine: boolean }> {
    const { size } = await this.#handle.stat();
    const tail = await tailOf(this.#handle, size);
    return { extent: { size, tail: digest(tail) }, midLine: size > 0 && tail.at(-1) !== 0x0a };
  }

  /** Puts `text` after `written`, durably. Gives `undefined`, and writes nothing, if something else changed the file. */
  async extend(written: Extent, text: string): Promise<Extent | undefined> {
    const named = await unlessMissing(fs.stat(this.#path, { bigint: true }));
    if (named?.ino !== this.#inode || named.size < written.size) return undefined;
    const bytes = Buffer.from(text);
    const before = Math.min(written.size, TAIL_BYTES);
    const ahead = Math.min(Number(named.size) - written.size, bytes.length);
    const found = await readAt(this.#handle, written.size - before, before + ahead);
    const tail = found.subarray(0, before);
    // After a power cut, bytes that were not synced may read as zeros.
    const agrees = found.subarray(before).every((byte, i) => byte === bytes[i] || byte === 0);
    if (digest(tail) !== written.tail || !agrees) return undefined;
    if (bytes.length === 0) return written;

    for (let done = 0; done < bytes.length;) {
      done += (await this.#handle.write(bytes, done, bytes.length - done, written.size + done)).bytesWritten;
    }
    await this.#handle.datasync();
    const newTail = Buffer.concat([tail, bytes.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
    return { size: written.size + bytes.length, tail: digest(newTail) };
  }

  close(): Promise<void> {
    return this.#handle.close();
  }
}
