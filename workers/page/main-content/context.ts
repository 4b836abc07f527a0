// What the second pass knows besides: the first pass's verdicts on the blocks around each one.
import { FEATURES, OWN_FEATURES } from './features.js';
import { chanceOf } from './forest.js';
import { type Box, commonBox, isHeading } from './outline.js';
import type { Survey } from './survey.js';
import { groupOf, holds, keysOf, share, sumsBy, Totals, widerThan } from './sums.js';
import type { WordScores } from './words.js';

/** For each block, the nearest one on a side for which `fits` holds, or -1. */
function nearest(count: number, side: -1 | 1, fits: (index: number) => boolean): Int32Array {
  const found = new Int32Array(count);
  for (let i = side < 0 ? 0 : count - 1, last = -1; i >= 0 && i < count; i -= side) {
    found[i] = last;
    if (fits(i)) last = i;
  }
  return found;
}

/** Fills the rest of each row, given the first pass's scores. */
export function addContext(
  { blocks, boxes, vocabulary }: Survey,
  rows: Float32Array,
  scores: Float32Array,
  words: WordScores,
): void {
  const chances = scores.map((score, i) => chanceOf(score + words.names[i]! + words.text[i]!));
  const size = new Totals(blocks, (block) => block.size);
  const content = new Totals(blocks, (block, i) => block.size * chances[i]!);
  const gainOf = (box: Box): number => 2 * content.in(box) - size.in(box);
  const best = boxes.reduce((best, box) => (gainOf(box) >= gainOf(best) && box.end > box.first ? box : best));
  const paths = keysOf(blocks.map(({ holder }) => holder.path));
  const alikeSize = sumsBy(paths, (i) => blocks[i]!.size);
  const alikeContent = sumsBy(paths, (i) => blocks[i]!.size * chances[i]!);
  const echoes = vocabulary.echoes(chances);
  const echoed = new Totals(blocks, (block, i) => block.size * Math.max(echoes[i]!, 0));
  const meanEcho = share(
    chances.reduce((sum, chance, i) => sum + chance * blocks[i]!.size * Math.max(echoes[i]!, 0), 0),
    content.all,
  );
  const certainty = share(
    chances.reduce((sum, chance, i) => sum + chance * chance * blocks[i]!.size, 0),
    content.all,
  );
  const sides = [-1, 1] as const;
  const likely = sides.map((side) => nearest(blocks.length, side, (i) => chances[i]! > 0.6 && blocks[i]!.size > 40));
  const headings = sides.map((side) => nearest(blocks.length, side, (i) => isHeading(blocks[i]!.holder.node)));
  const meanOf = (first: number, end: number): number => share(content.between(first, end), size.between(first, end));

  let at = 0;
  const put = (value: number | boolean): void => void (rows[at++] = +value);
  blocks.forEach((block, i) => {
    at = i * FEATURES + OWN_FEATURES;
    const own = block.size * chances[i]!;
    put(chances[i]!);
    put(words.names[i]!);
    put(words.text[i]!);
    put(content.all);
    put(certainty);
    put(chances[i]! / certainty);
    put(echoes[i]! - meanEcho);
    put(echoed.in(groupOf(block)) / size.in(groupOf(block)) - meanEcho);
    put(share(content.before(i), content.all));
    put(share(content.all - content.before(i + 1), content.all));
    put(holds(best, i));
    put(share(gainOf(best), content.all));
    put(commonBox(block.holder, best).depth - best.depth);
    put(alikeContent[i]! / alikeSize[i]!);
    put(share(alikeContent[i]!, content.all));
    put(chances[headings[0]![i]!] ?? -1);
    put(
      meanOf(
        isHeading(block.holder.node) ? i : headings[0]![i]!,
        headings[1]![i]! < 0 ? blocks.length : headings[1]![i]!,
      ),
    );
    for (let s = 0; s < 2; s++) {
      const side = sides[s]!;
      const other = likely[s]![i]!;
      put(chances[i + side] ?? -1);
      put(chances[i + 2 * side] ?? -1);
      put(side < 0 ? meanOf(i - 5, i) : meanOf(i + 1, i + 6));
      put(other < 0 ? 1000 : Math.abs(other - i));
      put(other < 0 ? 100 : block.holder.depth - commonBox(block.holder, blocks[other]!.holder).depth);
    }
    for (let level = 0, box = groupOf(block); level < 4; level++, box = widerThan(box)) {
      put(share(content.in(box) - own, size.in(box) - block.size));
      put(share(content.in(box), content.all));
    }
  });
}
