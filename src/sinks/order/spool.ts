// A temporary file of texts that are written in one order and read in another. Reading a million items by key takes
// several times longer than scanning them into this and reading them back.
import { randomUUID } from 'node:crypto';
import { readSync } from 'node:fs';
import fs, { type FileHandle } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { writeFailure } from '../../model/errors.js';
import { Column } from './columns.js';

/** A text's end is counted from the start of its group, so even with the largest items it fits in 31 bits. */
const GROUP_SIZE = 64;

export class Spool {
  readonly #file: FileHandle;
  readonly #refuse: (error: unknown) => never;
  readonly #ends = new Column();
  readonly #groupStarts: number[] = [];
  #buffer = Buffer.alloc(0);
  #count = 0;
  #size = 0;

  private constructor(file: FileHandle, refuse: (error: unknown) => never) {
    this.#file = file;
    this.#refuse = refuse;
  }

  /** The file has no name once it is open, so no kill leaves it behind. Whoever gives it one explains its errors. */
  static async open(given?: string): Promise<Spool> {
    const name = given ?? path.join(os.tmpdir(), `crawld-items-${randomUUID()}`);
    function refuse(error: unknown): never {
      throw given ? error : writeFailure(`a temporary file in ${os.tmpdir()} (TMPDIR names another folder)`, error);
    }
    const file = await fs.open(name, 'wx+', 0o600).catch(refuse);
    await fs.rm(name, { force: true }).catch((error: unknown) => file.close().then(() => refuse(error)));
    return new Spool(file, refuse);
  }

  /** Texts are numbered from 0. */
  async append(texts: readonly string[]): Promise<void> {
    for (const text of texts) {
      if (this.#count % GROUP_SIZE === 0) this.#groupStarts.push(this.#size);
      this.#ends.set(this.#count++, (this.#size += Buffer.byteLength(text)) - this.#groupStarts.at(-1)!);
    }
    await this.#file.appendFile(texts.join('')).catch(this.#refuse);
  }

  /** It waits for the file, which has just been written and so is mostly still in memory. */
  read(number: number): string {
    const start = number % GROUP_SIZE === 0 ? 0 : this.#ends.get(number - 1);
    const length = this.#ends.get(number) - start;
    if (length > this.#buffer.length) this.#buffer = Buffer.allocUnsafe(2 * length);
    const position = this.#groupStarts[Math.floor(number / GROUP_SIZE)]! + start;
    return this.#buffer.toString('utf8', 0, readSync(this.#file.fd, this.#buffer, 0, length, position));
  }

  close(): Promise<void> {
    return this.#file.close();
  }
}
