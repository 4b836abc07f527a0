// The fingerprint set. The marks in the store are the truth; this answers for them from a fixed amount of memory.
//
// Invariant: once `complete`, each id that the round has met is in the cache or in the filter of evicted ids.
// So an id in neither is new, and only one that the filter may hold costs a read.
import type { Store } from '../model/backend.js';
import { ID_BYTES } from '../model/identity.js';
import type { CrawlKeys } from '../store/keys.js';
import { decodeMark } from '../store/marks.js';
import { scanPages } from '../store/reading.js';

export const NEW = -1;
/** Only the store can tell. */
export const UNSURE = -2;

/** A slot is the id's three words and its depth plus one. Four slots fill a cache line. 8 MB hold half a million ids. */
const SLOT_WORDS = 4;
const BUCKET_WORDS = 4 * SLOT_WORDS;
const BUCKETS = 2 ** 17;

/** A Bloom filter whose bits for one id lie in one cache line. In 32 MB it errs on 1% of new ids at 25 million. */
const BLOCK_WORDS = 16;
const BLOCKS = 2 ** 19;
const BITS_PER_ID = 6;

export class SeenSet {
  readonly #cache = new Int32Array(BUCKETS * BUCKET_WORDS);
  #evicted: Int32Array | undefined;
  readonly #scratch = Buffer.alloc(ID_BYTES);
  #complete = true;
  #abandoned = false;

  /** The depth at which the id at `offset` was met, `NEW` or `UNSURE`. */
  probe(bytes: Buffer, offset: number): number {
    const a = bytes.readInt32LE(offset);
    const b = bytes.readInt32LE(offset + 4);
    const c = bytes.readInt32LE(offset + 8);
    const cache = this.#cache;
    const bucket = (a & (BUCKETS - 1)) * BUCKET_WORDS;
    for (let slot = bucket; slot < bucket + BUCKET_WORDS; slot += SLOT_WORDS) {
      if (cache[slot] === a && cache[slot + 1] === b && cache[slot + 2] === c && cache[slot + 3] !== 0)
        return cache[slot + 3]! - 1;
    }
    return this.#complete && !(this.#evicted && visitBits(this.#evicted, a, b, c, false)) ? NEW : UNSURE;
  }

  probeId(id: string): number {
    this.#scratch.write(id, 'base64url');
    return this.probe(this.#scratch, 0);
  }

  /** Records the id, or lowers its depth. */
  add(id: string, depth: number): void {
    const bytes = this.#scratch;
    bytes.write(id, 'base64url');
    const a = bytes.readInt32LE(0);
    const b = bytes.readInt32LE(4);
    const c = bytes.readInt32LE(8);
    const cache = this.#cache;
    const bucket = (a & (BUCKETS - 1)) * BUCKET_WORDS;
    let slot = bucket;
    for (; slot < bucket + BUCKET_WORDS && cache[slot + 3] !== 0; slot += SLOT_WORDS) {
      if (cache[slot] !== a || cache[slot + 1] !== b || cache[slot + 2] !== c) continue;
      cache[slot + 3] = Math.min(cache[slot + 3]!, depth + 1);
      return;
    }
    if (slot === bucket + BUCKET_WORDS) {
      slot -= SLOT_WORDS;
      this.#evicted ??= new Int32Array(BLOCKS * BLOCK_WORDS);
      visitBits(this.#evicted, cache[bucket]!, cache[bucket + 1]!, cache[bucket + 2]!, true);
      cache.copyWithin(bucket, bucket + SLOT_WORDS, bucket + BUCKET_WORDS);
    }
    cache[slot] = a;
    cache[slot + 1] = b;
    cache[slot + 2] = c;
    cache[slot + 3] = depth + 1;
  }

  /** Learns an open round's marks while the crawl goes on. Until it has, ids that miss the cache are `UNSURE`. */
  async recall(store: Store, { marks }: CrawlKeys, round: number): Promise<void> {
    this.#complete = false;
    for await (const entries of scanPages(store, marks.all)) {
      if (this.#abandoned) return;
      for (const [key, stored] of entries) {
        const mark = decodeMark(stored);
        if (mark.round === round) this.add(marks.rest(key), mark.depth);
      }
    }
    this.#complete = true;
  }

  abandon(): void {
    this.#abandoned = true;
  }
}

/** Sets the id's bits, or tells whether all are set. The id is a hash already, so its own bits choose them. */
function visitBits(filter: Int32Array, a: number, b: number, c: number, set: boolean): boolean {
  const block = (a >>> 13) * BLOCK_WORDS;
  for (let i = 0; i < BITS_PER_ID; i++) {
    const bit = ((i < 3 ? b : c) >>> ((i % 3) * 9)) & 511;
    const word = block + (bit >> 5);
    if (set) filter[word]! |= 1 << (bit & 31);
    else if ((filter[word]! & (1 << (bit & 31))) === 0) return false;
  }
  return true;
}
