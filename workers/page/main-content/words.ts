// What single words say against, or for, a block: those in the names of the elements around it, and its own first ones.
import type { Names } from './hints.js';
import type { Block, Box, Outline } from './outline.js';
import { Totals } from './sums.js';

/** In log-odds, for each block. */
export interface WordScores {
  readonly names: Float32Array;
  readonly text: Float32Array;
}

/** The names of a box with more than this share of the page's text tell no block from another. */
const WIDE = 0.8;
const OPENING = 48;

export function isNarrowIn({ blocks }: Outline): (box: Box) => boolean {
  const size = new Totals(blocks, (block) => block.size);
  return (box) => box.end > box.first && size.in(box) <= WIDE * size.all;
}

export function openingWords({ text }: Block): string[] {
  return (
    text
      .trimStart()
      .slice(0, OPENING)
      .toLowerCase()
      .match(/[a-z\u00e0-\u052f]{2,}/g) ?? []
  );
}

export interface WordWeights {
  readonly names: ReadonlyMap<string, number>;
  /** None is above 0, so that text in a language that was not trained on is at no disadvantage. */
  readonly text: ReadonlyMap<string, number>;
}

export function scoreWords(outline: Outline, weights: WordWeights): WordScores {
  const sum = (words: readonly string[], of: ReadonlyMap<string, number>): number =>
    words.reduce((total, word) => total + (of.get(word) ?? 0), 0);
  const isNarrow = isNarrowIn(outline);
  const known = new Map<Names, number>();
  const byBox = new Float32Array(outline.boxes.length);
  for (const box of outline.boxes) {
    if (!isNarrow(box)) continue;
    let own = known.get(box.names);
    if (own === undefined) known.set(box.names, (own = sum(box.names.words, weights.names)));
    byBox[box.index] = byBox[box.parent!.index]! + own;
  }
  return {
    names: new Float32Array(outline.blocks.map(({ box }) => byBox[box.index]!)),
    text: new Float32Array(outline.blocks.map((block) => sum(openingWords(block), weights.text))),
  };
}
