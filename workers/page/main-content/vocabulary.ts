// Which words a block shares with the title, the structured data and other blocks. Words are hashed, so none is stored.
import type { Block } from './outline.js';

const BUCKETS = 1 << 15;
/** So much of a block's text is read. */
const LONGEST = 240;
/** Shorter words are mostly grammar. */
const LEAST_LETTERS = 4;

/** Adds a number for each word. In scripts with no spaces, each two characters are a word. */
function hashWords(text: string, length: number, hashes: number[]): void {
  let [hash, letters] = [0, 0];
  for (let i = 0, end = Math.min(text.length, length); i <= end; i++) {
    const code = i < end ? text.charCodeAt(i) : 32;
    const lower = code | 32;
    if ((lower >= 97 && lower <= 122) || (code >= 0xc0 && code < 0xe00)) {
      hash = (Math.imul(hash, 131) + lower) | 0;
      letters++;
      continue;
    }
    if (letters >= LEAST_LETTERS) hashes.push(Math.imul(hash, 0x9e3779b1) >>> 17);
    if (code >= 0x3040 || (code >= 0xe00 && code < 0x2000))
      hashes.push(Math.imul(code * 131 + (text.charCodeAt(i + 1) || 0), 0x9e3779b1) >>> 17);
    hash = letters = 0;
  }
}

export class Vocabulary {
  private readonly hashes: number[] = [];
  /** Where each block's words start, and where the last one's end. */
  private readonly starts = [0];

  constructor(blocks: readonly Block[]) {
    for (const { text } of blocks) {
      hashWords(text.trimStart(), LONGEST, this.hashes);
      this.starts.push(this.hashes.length);
    }
  }

  /** For each block, the mean of a value over its words, or -1 if it has none. */
  private means(valueOf: (hash: number, block: number) => number): Float32Array {
    const { hashes, starts } = this;
    return new Float32Array(starts.length - 1).map((_, block) => {
      const [first, end] = [starts[block]!, starts[block + 1]!];
      let sum = 0;
      for (let at = first; at < end; at++) sum += valueOf(hashes[at]!, block);
      return end > first ? sum / (end - first) : -1;
    });
  }

  /** For each block, the share of its words that `text` has. */
  sharedWith(text: string): Float32Array {
    const hashes: number[] = [];
    hashWords(text, text.length, hashes);
    const has = new Uint8Array(BUCKETS);
    for (const hash of hashes) has[hash] = 1;
    return this.means((hash) => has[hash]!);
  }

  /** For each block, how much the other blocks use its words, each block counted by its weight. From 0 to 1. */
  echoes(weights: Float32Array): Float32Array {
    const { hashes, starts } = this;
    const uses = new Float32Array(BUCKETS);
    weights.forEach((weight, block) => {
      for (let at = starts[block]!; at < starts[block + 1]!; at++) uses[hashes[at]!]! += weight;
    });
    return this.means((hash, block) => Math.min(1, uses[hash]! - weights[block]!));
  }
}
