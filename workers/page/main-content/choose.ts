// Which blocks are kept. The model judges them one by one, and these rules keep whole what belongs together.
import { COMMENTS, FURNITURE, maskOf } from './hints.js';
import { type Block, type Box, commonBox, inside, isHeading } from './outline.js';
import { holds, Totals } from './sums.js';
import { type Survey } from './survey.js';

export const T = {
  k: 0.58,
  pw: 2,
  hh: 0,
  sure: 0.7,
  post: 300,
  com: 1,
  inner: 0.25,
  list: 0.5,
  short: 300,
  plain: 1,
  head: 1,
  tail: 1,
  code: 1,
  sib: 0.05,
  signs: maskOf(
    'comments',
    'related',
    'share',
    'signup',
    'advert',
    'popup',
    'tags',
    'byline',
    'card',
    'carousel',
    'product',
    'review',
    'widget',
    'thread',
    'hero',
  ),
};

const SIDEBAR = maskOf('sidebar');
const MANUAL = maskOf('manual');
const COMMENT_LIST = /(?:^|\s)(?:comments|comments?[-_]?(?:list|area|section|container|wrapper))(?:\s|$)/i;
const LISTS = new Set(['ul', 'ol', 'dl']);

/** For each block, 1 if it is kept. */
export type Choice = Uint8Array;

export function boxAround(blocks: readonly Block[], kept: Choice): Box {
  return commonBox(blocks[kept.indexOf(1)]!.holder, blocks[kept.lastIndexOf(1)]!.holder);
}

/** The least chance at which a block is likelier to raise the page's F1 than to lower it. It is lower where the model is unsure. */
function thresholdFor(blocks: readonly Block[], chances: Float32Array): number {
  const expected = chances.reduce((sum, chance, i) => sum + chance * blocks[i]!.size, 0);
  let [hits, taken, best] = [0, 0, 0];
  for (const i of [...chances.keys()].sort((a, b) => chances[b]! - chances[a]!)) {
    hits += chances[i]! * blocks[i]!.size;
    taken += blocks[i]!.size;
    best = Math.max(best, (2 * hits) / (taken + expected));
  }
  return T.k * best ** T.pw;
}

const isButton = ({ holder }: Block): boolean => holder.node.name === 'button';

/** All of a box, but for its furniture. If that leaves nothing, the names misled. */
export function allIn({ blocks, isFurniture }: Survey, box: Box): Choice {
  const kept = Uint8Array.from(blocks, (block, i) => +(holds(box, i) && !isButton(block) && !isFurniture(block.box)));
  return kept.includes(1) ? kept : kept.fill(1, box.first, box.end);
}

/** It has none of the parts of a news site or a shop, so all in it is the author's, as in a manual. */
function isPlain({ boxes }: Survey, box: Box, keptSize: Totals): boolean {
  const isSign = (inner: Box): boolean =>
    (inner.names.hints & T.signs) !== 0 && inner.end > inner.first && keptSize.in(inner) === 0;
  return box.fields === 0 && !inside(boxes, box).some(isSign);
}

function isManual({ boxes }: Survey, region: Box): boolean {
  for (let box: Box | undefined = region; box; box = box.parent) if (box.names.hints & MANUAL) return true;
  return inside(boxes, region).some(({ node }) => node.name === 'pre' || node.name === 'code');
}

function keepPlainDocument(survey: Survey, kept: Choice): void {
  const { blocks, main, title, hints, isFurniture } = survey;
  const content = boxAround(blocks, kept);
  const titled = title === undefined ? content : commonBox(content, blocks[title]!.holder);
  const keptSize = new Totals(blocks, (block, i) => block.size * kept[i]!);
  const isBare = isPlain(survey, survey.boxes[0]!, keptSize);
  const regions = [main && commonBox(main, content) === main ? main : undefined, titled, content];
  const region = regions.find(
    (box) => box && (isManual(survey, box) || T.plain === 2 || isBare) && isPlain(survey, box, keptSize),
  );
  if (!region) return;
  const first =
    region !== main && title !== undefined && holds(region, title) ? Math.min(title, kept.indexOf(1)) : region.first;
  const withText = new Set(blocks.filter((_, i) => kept[i]).map(({ holder }) => holder.parent));
  // A side bar among the paragraphs is a note.
  const isNote = (box: Box): boolean => {
    if ((hints[box.index]! & FURNITURE) !== SIDEBAR) return false;
    while (isFurniture(box)) box = box.parent!;
    return withText.has(box);
  };
  for (let i = first; i < region.end; i++) {
    const block = blocks[i]!;
    if (!isButton(block) && (!isFurniture(block.box) || (block.linked < block.size && isNote(block.box)))) kept[i] = 1;
  }
}

/** The model takes a long discussion for a forum's. One that is marked as blogs do it, below a post, is not. */
function withoutComments({ boxes, prose, title = 0 }: Survey, judged: Float32Array): Float32Array {
  const chances = judged.slice();
  for (const { node, names, first, end } of boxes) {
    if (!(names.hints & COMMENTS) || prose.between(title, first) < T.post) continue;
    if (COMMENT_LIST.test(`${node.attribute('id')} ${node.attribute('class')}`) && (T.hh || end - first > 2))
      chances.fill(0, first, end);
  }
  return chances;
}

/** Between kept blocks less is enough, and code and tables need nothing more. */
function fillGaps({ blocks, isFurniture }: Survey, chances: Float32Array, kept: Choice): void {
  const content = boxAround(blocks, kept);
  const [first, last] = [kept.indexOf(1), kept.lastIndexOf(1)];
  for (let i = content.first; i < content.end; i++) {
    const block = blocks[i]!;
    if (kept[i] || isFurniture(block.box) || isButton(block)) continue;
    const { name } = block.holder.node;
    const isData = T.code && (name === 'pre' || (name === 'table' && block.linked < block.size / 2));
    const isBetween = i > first && i < last;
    const isPeer =
      isBetween && kept[i - 1] && blocks[i - 1]!.holder.path === block.holder.path && block.linked < block.size / 2;
    if (isData || (isBetween && chances[i]! > (isPeer ? T.sib : T.inner))) kept[i] = 1;
  }
}

/** A list or a table that is mostly kept loses no item. */
function completeLists({ blocks, boxes, size, isFurniture }: Survey, kept: Choice): void {
  const keptSize = new Totals(blocks, (block, i) => block.size * kept[i]!);
  for (const box of boxes) {
    if (!LISTS.has(box.node.name) || keptSize.in(box) <= T.list * size.in(box)) continue;
    for (let i = box.first; i < box.end; i++) {
      const block = blocks[i]!;
      const isItem = /^(?:li|dt|dd)$/.test(block.holder.node.name) || block.holder.parent?.parent === box;
      if (isItem && !isFurniture(block.box) && !isButton(block)) kept[i] = 1;
    }
  }
}

/** A heading goes with what follows it. */
function matchHeadings({ blocks, isFurniture }: Survey, kept: Choice): void {
  const first = kept.indexOf(1);
  for (let i = blocks.length - 2; i > first; i--)
    if (kept[i + 1] && isHeading(blocks[i]!.holder.node) && !isFurniture(blocks[i]!.box)) kept[i] = 1;
}

/** At least one block is kept. */
export function chooseBlocks(survey: Survey, judged: Float32Array): Choice {
  const chances = withoutComments(survey, judged);
  const { blocks, boxes, main, size } = survey;
  const region = main ?? boxes[0]!;
  const threshold = thresholdFor(blocks, chances);
  const kept = Uint8Array.from(chances, (chance) => +(chance >= threshold));
  const keptSize = new Totals(blocks, (block, i) => block.size * kept[i]!);
  if (size.in(region) < T.short && keptSize.all < T.short) return allIn(survey, region);
  if (T.plain) keepPlainDocument(survey, kept);
  fillGaps(survey, chances, kept);
  completeLists(survey, kept);
  if (T.head) matchHeadings(survey, kept);
  return kept;
}
