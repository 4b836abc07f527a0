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
/** Texts are read so many at a time. */
const WINDOW_TEXTS = 2 ** 15;
const WINDOW_BYTES = 4 * 2 ** 20;
const FEW_TEXTS = 1000;
/** A pass through a larger file would hold the event loop too long. */
const LARGEST_PASS = 2 ** 28;
const BLOCK_BYTES = 2 ** 17;
/** Copying so much from the system's cache takes as long as a further call. */
const BYTES_FOR_A_READ = 2 ** 14;

export class Spool {
  readonly #file: FileHandle;
  readonly #refuse: (error: unknown) => never;
  readonly #ends = new Column();
  readonly #groupStarts: number[] = [];
  readonly #block = Buffer.allocUnsafe(BLOCK_BYTES);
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

  /** Texts are numbered from 1. */
  async append(texts: readonly string[]): Promise<void> {
    for (const text of texts) {
      if (this.#count % GROUP_SIZE === 0) this.#groupStarts.push(this.#size);
      this.#ends.set(++this.#count, (this.#size += Buffer.byteLength(text)) - this.#groupStarts.at(-1)!);
    }
    await this.#file.appendFile(texts.join('')).catch(this.#refuse);
  }

  /** The texts with these numbers. It waits for the file, which has just been written and so is mostly still in memory. */
  *read(numbers: Int32Array): Generator<string, undefined> {
    const ends = new Int32Array(Math.min(numbers.length, WINDOW_TEXTS) + 1);
    let window = Buffer.alloc(0);
    for (let from = 0; from < numbers.length;) {
      // A reader may want only the first few.
      const most = Math.min(from === 0 || this.#size > LARGEST_PASS ? FEW_TEXTS : WINDOW_TEXTS, numbers.length - from);
      let count = 0;
      for (; count < most && ends[count]! < WINDOW_BYTES; count++)
        ends[count + 1] = ends[count]! + this.#lengthOf(numbers[from + count]!);
      if (ends[count]! > window.length) window = Buffer.allocUnsafe(ends[count]! + BLOCK_BYTES);
      this.#gather(numbers.subarray(from, (from += count)), ends, window);
      for (let i = 0; i < count; i++) yield window.toString('utf8', ends[i], ends[i + 1]);
    }
  }

  #startInGroup(number: number): number {
    return (number - 1) % GROUP_SIZE === 0 ? 0 : this.#ends.get(number - 1);
  }

  #lengthOf(number: number): number {
    return this.#ends.get(number) - this.#startInGroup(number);
  }

  /** Goes through the file once. Where the texts lie close, one read serves many. */
  #gather(numbers: Int32Array, ends: Int32Array, window: Buffer): void {
    const [block, { fd }] = [this.#block, this.#file];
    const areClose = this.#size / numbers.length < BYTES_FOR_A_READ;
    let [blockStart, blockEnd] = [0, 0];
    for (const key of Float64Array.from(numbers, (number, i) => number * WINDOW_TEXTS + i).sort()) {
      const [number, i] = [Math.floor(key / WINDOW_TEXTS), key % WINDOW_TEXTS];
      const start = this.#groupStarts[Math.floor((number - 1) / GROUP_SIZE)]! + this.#startInGroup(number);
      const length = ends[i + 1]! - ends[i]!;
      if (!areClose || length > BLOCK_BYTES) readSync(fd, window, ends[i]!, length, start);
      else {
        if (start + length > blockEnd)
          [blockStart, blockEnd] = [start, start + readSync(fd, block, 0, BLOCK_BYTES, start)];
        block.copy(window, ends[i], start - blockStart, start - blockStart + length);
      }
    }
  }

  close(): Promise<void> {
    return this.#file.close();
  }
}
