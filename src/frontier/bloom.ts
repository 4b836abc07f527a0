// Bloom filters for ids. An id is a hash already, so its own three words choose its bits, which lie in one cache line.
import { ID_BYTES } from '../model/identity.js';

const BLOCK_WORDS = 16;
const BITS_PER_ID = 6;
/** 32 MB, which errs on 1% of new ids at 25 million. */
const MOST_BLOCKS = 2 ** 19;

class BloomFilter {
  readonly #words: Int32Array;

  /** `blocks` is a power of two. */
  constructor(readonly blocks: number) {
    this.#words = new Int32Array(blocks * BLOCK_WORDS);
  }

  add(a: number, b: number, c: number): void {
    const block = this.#blockOf(a);
    for (let i = 0; i < BITS_PER_ID; i++) {
      const bit = bitOf(b, c, i);
      this.#words[block + (bit >> 5)]! |= 1 << (bit & 31);
    }
  }

  mayHave(a: number, b: number, c: number): boolean {
    const block = this.#blockOf(a);
    for (let i = 0; i < BITS_PER_ID; i++) {
      const bit = bitOf(b, c, i);
      if ((this.#words[block + (bit >> 5)]! & (1 << (bit & 31))) === 0) return false;
    }
    return true;
  }

  #blockOf(a: number): number {
    return ((a >>> 13) & (this.blocks - 1)) * BLOCK_WORDS;
  }
}

const bitOf = (b: number, c: number, i: number): number => ((i < 3 ? b : c) >>> ((i % 3) * 9)) & 511;

const BLOCK_BYTES = BLOCK_WORDS * Int32Array.BYTES_PER_ELEMENT;
const GROWTH = 8;
/** So full, a filter errs on about one new id in a thousand. */
const IDS_PER_BLOCK = 32;

/** For a number of ids that is not known beforehand. A full filter is followed by a larger one, up to the largest. */
export class GrowingBloomFilter {
  readonly #filters: BloomFilter[];
  #inLast = 0;

  /** `firstBytes` is a power of two. */
  constructor(firstBytes: number) {
    this.#filters = [new BloomFilter(firstBytes / BLOCK_BYTES)];
  }

  add(a: number, b: number, c: number): void {
    const { blocks } = this.#filters.at(-1)!;
    if (++this.#inLast > blocks * IDS_PER_BLOCK && blocks < MOST_BLOCKS) {
      this.#filters.push(new BloomFilter(Math.min(blocks * GROWTH, MOST_BLOCKS)));
      this.#inLast = 1;
    }
    this.#filters.at(-1)!.add(a, b, c);
  }

  mayHave(a: number, b: number, c: number): boolean {
    for (const filter of this.#filters) if (filter.mayHave(a, b, c)) return true;
    return false;
  }
}

const scratch = Buffer.alloc(ID_BYTES);

export function wordsOf(id: string): [number, number, number] {
  scratch.write(id, 'base64url');
  return [scratch.readInt32LE(0), scratch.readInt32LE(4), scratch.readInt32LE(8)];
}
