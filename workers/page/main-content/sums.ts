// Sums over blocks: over a run of them, a box's, or all that are alike.
import type { Block, Box } from './outline.js';

export const share = (part: number, whole: number): number => (whole > 0 ? part / whole : 0);

/** Running totals of a value, so that any run of blocks is summed in one step. */
export class Totals {
  private readonly totals: Float64Array;
  readonly all: number;

  constructor(blocks: readonly Block[], valueOf: (block: Block, index: number) => number) {
    this.totals = new Float64Array(blocks.length + 1);
    for (let i = 0; i < blocks.length; i++) this.totals[i + 1] = this.totals[i]! + valueOf(blocks[i]!, i);
    this.all = this.totals[blocks.length]!;
  }

  before(index: number): number {
    return this.totals[Math.max(0, Math.min(index, this.totals.length - 1))]!;
  }

  between(first: number, end: number): number {
    return this.before(end) - this.before(first);
  }

  in({ first, end }: Box): number {
    return this.totals[end]! - this.totals[first]!;
  }
}

/** The nearest box around this one that has further blocks. The root is its own. */
export function widerThan(box: Box): Box {
  let wider = box;
  while (wider.parent && wider.end - wider.first === box.end - box.first) wider = wider.parent;
  return wider;
}

/** The innermost box that has this block and others. */
export const groupOf = ({ holder }: Block): Box => (holder.end - holder.first > 1 ? holder : widerThan(holder));

export const holds = (box: Box, index: number): boolean => index >= box.first && index < box.end;

/** For each block, the sum of a value over all the blocks with the same key. */
export function sumsBy(keys: Int32Array, valueOf: (index: number) => number): Float64Array {
  const sums = new Float64Array(keys.length);
  for (let i = 0; i < keys.length; i++) sums[keys[i]!]! += valueOf(i);
  for (let i = 0; i < keys.length; i++) sums[i] = sums[keys[i]!]!;
  return sums;
}

/** For each block, the index of the first that has the same key. */
export function keysOf(values: readonly (string | number)[]): Int32Array {
  const firsts = new Map<string | number, number>();
  const keys = new Int32Array(values.length);
  for (let i = 0; i < values.length; i++) {
    const key = values[i]!;
    const first = firsts.get(key);
    if (first === undefined) firsts.set(key, i);
    keys[i] = first ?? i;
  }
  return keys;
}
