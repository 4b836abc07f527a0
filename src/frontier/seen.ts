// The fingerprint set. The marks in the store are the truth; this answers for them from a fixed amount of memory.
//
// Invariant: once `complete`, each id that the round has met is in the cache or in the filter of evicted ids.
// So an id in neither is new, and only one that the filter may hold costs a read.
import type { Store } from '../model/backend.js';
import { ID_BYTES } from '../model/identity.js';
import type { CrawlKeys } from '../store/keys.js';
import { decodeMark } from '../store/marks.js';
import { scanPages } from '../store/reading.js';
import { GrowingBloomFilter } from './bloom.js';

export const NEW = -1;
/** Only the store can tell. */
export const UNSURE = -2;

/** A slot is the id's three words and its depth plus one. */
const SLOT_WORDS = 4;
/** With fewer slots, some buckets overflow while the cache is still mostly empty. */
const BUCKET_WORDS = 8 * SLOT_WORDS;
/** The cache starts at 2 KB, so that small and idle crawls cost nothing, and grows to 8 MB: half a million ids. */
const FIRST_BUCKETS = 2 ** 4;
const MOST_BUCKETS = 2 ** 16;
const GROWTH = 8;
/** For the first two million ids that it evicts. */
const FIRST_FILTER_BYTES = 4 * 2 ** 20;

export class SeenSet {
  #cache = new Int32Array(FIRST_BUCKETS * BUCKET_WORDS);
  #evicted: GrowingBloomFilter | undefined;
  readonly #scratch = Buffer.alloc(ID_BYTES);
  #complete = true;
  #abandoned = false;

  /** The depth at which the id at `offset` was met, `NEW` or `UNSURE`. A cached depth is lowered to `lowerTo`, in memory only. */
  probe(bytes: Buffer, offset: number, lowerTo = Infinity): number {
    const a = bytes.readInt32LE(offset);
    const b = bytes.readInt32LE(offset + 4);
    const c = bytes.readInt32LE(offset + 8);
    const cache = this.#cache;
    const bucket = bucketOf(cache, a);
    for (let slot = bucket; slot < bucket + BUCKET_WORDS && cache[slot + 3] !== 0; slot += SLOT_WORDS) {
      if (cache[slot] !== a || cache[slot + 1] !== b || cache[slot + 2] !== c) continue;
      const depth = cache[slot + 3]! - 1;
      if (lowerTo < depth) cache[slot + 3] = lowerTo + 1;
      return depth;
    }
    return this.#complete && !this.#evicted?.mayHave(a, b, c) ? NEW : UNSURE;
  }

  probeId(id: string): number {
    this.#scratch.write(id, 'base64url');
    return this.probe(this.#scratch, 0);
  }

  /** Records the id, or lowers its depth. */
  add(id: string, depth: number): void {
    const bytes = this.#scratch;
    bytes.write(id, 'base64url');
    this.#insert(bytes.readInt32LE(0), bytes.readInt32LE(4), bytes.readInt32LE(8), depth + 1);
  }

  /** Learns an open round's marks while the crawl goes on. Until it has, ids that miss the cache are `UNSURE`. */
  async load(store: Store, { marks }: CrawlKeys, round: number): Promise<void> {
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

  #insert(a: number, b: number, c: number, value: number): void {
    const cache = this.#cache;
    const bucket = bucketOf(cache, a);
    let slot = bucket;
    for (; slot < bucket + BUCKET_WORDS && cache[slot + 3] !== 0; slot += SLOT_WORDS) {
      if (cache[slot] !== a || cache[slot + 1] !== b || cache[slot + 2] !== c) continue;
      cache[slot + 3] = Math.min(cache[slot + 3]!, value);
      return;
    }
    if (slot === bucket + BUCKET_WORDS) {
      if (cache.length < MOST_BUCKETS * BUCKET_WORDS) {
        this.#grow();
        return this.#insert(a, b, c, value);
      }
      this.#evicted ??= new GrowingBloomFilter(FIRST_FILTER_BYTES);
      this.#evicted.add(cache[bucket]!, cache[bucket + 1]!, cache[bucket + 2]!);
      slot -= SLOT_WORDS;
      for (let word = bucket; word < slot; word++) cache[word] = cache[word + SLOT_WORDS]!;
    }
    cache[slot] = a;
    cache[slot + 1] = b;
    cache[slot + 2] = c;
    cache[slot + 3] = value;
  }

  #grow(): void {
    const old = this.#cache;
    this.#cache = new Int32Array(old.length * GROWTH);
    for (let slot = 0; slot < old.length; slot += SLOT_WORDS) {
      if (old[slot + 3] !== 0) this.#insert(old[slot]!, old[slot + 1]!, old[slot + 2]!, old[slot + 3]!);
    }
  }
}

const bucketOf = (cache: Int32Array, word: number): number => Math.imul(word, BUCKET_WORDS) & (cache.length - 1);
