// Which blocks are kept. The model judges them one by one, and these rules keep whole what belongs together.
import { COMMENTS, FURNITURE, maskOf } from './hints.js';
import { type Block, type Box, commonBox, inside, isHeading } from './outline.js';
import { holds, Totals } from './sums.js';
import { POST, proseIn, type Survey } from './survey.js';

/** For each block, 1 if it is kept. */
export type Choice = Uint8Array;

/** The chance that a block needs where the model is sure of the whole page. */
const THRESHOLD = 0.62;
/** The chance that a block needs between kept ones. */
const IN_A_GAP = 0.25;
/** A page's `main` is believed if it has this share of the likely content. */
const LEAST_IN_MAIN = 0.3;
/** In characters. So little gives the model nothing to go by. */
const SHORT = 300;

/** The parts of a news site, a forum or a shop. */
const SITE_PARTS =
  maskOf('comments', 'related', 'share', 'signup', 'advert', 'popup', 'tags', 'byline') |
  maskOf('card', 'carousel', 'product', 'review', 'widget', 'thread', 'hero');
const [SIDEBAR, MANUAL, BODY] = [maskOf('sidebar'), maskOf('manual'), maskOf('body')];
const POST_BODY = /(?:^|\s)(?:entry-content|post-content|post-body|article-(?:body|content))(?:\s|$)/;
const COMMENT_LIST = /(?:^|\s)(?:comments|comments?[-_]?(?:list|area|section|container|wrapper))(?:\s|$)/i;
const LISTS = new Set(['ul', 'ol', 'dl']);
const ITEMS = new Set(['li', 'dt', 'dd']);

export const isMostlyLinks = ({ linked, size }: Block): boolean => linked >= size / 2;
const isText = ({ isFurniture }: Survey, { holder, box }: Block): boolean =>
  holder.node.name !== 'button' && !isFurniture(box);
const sizesOf = (blocks: readonly Block[], weights: ArrayLike<number>): Totals =>
  new Totals(blocks, (block, i) => block.size * weights[i]!);

export function boxAround(blocks: readonly Block[], kept: Choice): Box {
  return commonBox(blocks[kept.indexOf(1)]!.holder, blocks[kept.lastIndexOf(1)]!.holder);
}

/** All of the page's `main`, or of the page, but for the furniture. If that leaves nothing, the names misled. */
export function allButFurniture(survey: Survey): Choice {
  const region = survey.main ?? survey.boxes[0]!;
  const kept = Uint8Array.from(survey.blocks, (block, i) => +(holds(region, i) && isText(survey, block)));
  return kept.includes(1) ? kept : kept.fill(1, region.first, region.end);
}

/** What a blog marks as the text of its post, if the page has just one, below its heading. */
function postBodyOf({ blocks, boxes, title, isFurniture }: Survey): Box | undefined {
  const [body, ...others] = boxes.filter(
    (box) => box.names.hints & BODY && !isFurniture(box) && POST_BODY.test(box.node.attribute('class') ?? ''),
  );
  const isHeaded = title !== undefined && isHeading(blocks[title]!.holder.node);
  return body && others.length === 0 && isHeaded && body.first > title ? body : undefined;
}

/** No chance is left for the comments below a post, which the model may take for a forum, or for what lies outside `main`. */
function heedMarkup({ blocks, boxes, prose, main, title = 0 }: Survey, judged: Float32Array, body?: Box): Float32Array {
  const chances = judged.slice();
  for (const { node, names, first, end } of boxes) {
    if (!(names.hints & COMMENTS) || end - first <= 2) continue;
    const isBelowPost = prose.between(title, first) >= POST || (body !== undefined && body.end <= first);
    if (isBelowPost && COMMENT_LIST.test(`${node.attribute('id')} ${node.attribute('class')}`))
      chances.fill(0, first, end);
  }
  const likely = sizesOf(blocks, chances);
  if (main && likely.in(main) > LEAST_IN_MAIN * likely.all) chances.fill(0, 0, main.first).fill(0, main.end);
  return chances;
}

/** The lower the best F1 that the chances promise, the more doubtful blocks are worth keeping. The likeliest always is. */
function thresholdFor(blocks: readonly Block[], chances: Float32Array): number {
  const likely = sizesOf(blocks, chances).all;
  let [hits, taken, best] = [0, 0, 0];
  for (const i of [...chances.keys()].sort((a, b) => chances[b]! - chances[a]!)) {
    hits += chances[i]! * blocks[i]!.size;
    taken += blocks[i]!.size;
    best = Math.max(best, (2 * hits) / (taken + likely));
  }
  return THRESHOLD * best ** 2;
}

function isManual(boxes: readonly Box[], region: Box): boolean {
  for (let box: Box | undefined = region; box; box = box.parent) if (box.names.hints & MANUAL) return true;
  return inside(boxes, region).some(({ node }) => node.name === 'pre' || node.name === 'code');
}

/** The widest box around the content that is all its author's: on a manual's page, or on one with no site around it. */
function plainDocumentIn({ blocks, boxes, main, title }: Survey, kept: Choice): Box | undefined {
  const keptSize = sizesOf(blocks, kept);
  const last = kept.lastIndexOf(1);
  const isSitePart = (box: Box): boolean => {
    // Amid the text, a "comment" is the author's.
    const parts = box.end <= last ? SITE_PARTS & ~COMMENTS : SITE_PARTS;
    return (
      box.node.name === 'form' || ((box.names.hints & parts) !== 0 && box.end > box.first && keptSize.in(box) === 0)
    );
  };
  const isBare = !boxes.some(isSitePart);
  const content = boxAround(blocks, kept);
  return [
    main && commonBox(main, content) === main ? main : undefined,
    title === undefined ? undefined : commonBox(content, blocks[title]!.holder),
    content,
  ].find((box) => box && (isBare || (!inside(boxes, box).some(isSitePart) && isManual(boxes, box))));
}

function keepAllOf(region: Box, survey: Survey, kept: Choice): void {
  const { blocks, main, title, hints, isFurniture } = survey;
  const isTitled = region !== main && title !== undefined && holds(region, title);
  const first = isTitled ? Math.min(title, kept.indexOf(1)) : region.first;
  const withText = new Set(blocks.filter((_, i) => kept[i]).map(({ holder }) => holder.parent));
  const last = kept.lastIndexOf(1);
  // A side bar or a comment among the paragraphs is a note.
  const isNote = (block: Block): boolean => {
    let { box } = block;
    const names = hints[box.index]! & FURNITURE;
    if (names !== SIDEBAR || block.linked === block.size) return names === COMMENTS && box.end <= last;
    while (isFurniture(box)) box = box.parent!;
    return withText.has(box);
  };
  for (let i = first; i < region.end; i++) if (isText(survey, blocks[i]!) || isNote(blocks[i]!)) kept[i] = 1;
}

/** Inside the content, code and tables are always kept, and so is a paragraph between two like it. */
function fillGaps(survey: Survey, chances: Float32Array, kept: Choice): void {
  const { blocks } = survey;
  const content = boxAround(blocks, kept);
  const [first, last] = [kept.indexOf(1), kept.lastIndexOf(1)];
  for (let i = content.first; i < content.end; i++) {
    const block = blocks[i]!;
    if (kept[i] || !isText(survey, block)) continue;
    const { node, path } = block.holder;
    const isLikeKept = (other: number): boolean => kept[other] === 1 && blocks[other]!.holder.path === path;
    const belongs =
      node.name === 'table' || (node.name === 'p' && isLikeKept(i - 1) && isLikeKept(i + 1) && block.punctuation > 0);
    if (node.name === 'pre' || (belongs && !isMostlyLinks(block)) || (i > first && i < last && chances[i]! > IN_A_GAP))
      kept[i] = 1;
  }
}

/** A list loses no item if most of it is kept, or a sentence that leads into it. */
function completeLists(survey: Survey, kept: Choice): void {
  const { blocks, boxes, size } = survey;
  const keptSize = sizesOf(blocks, kept);
  for (const list of boxes) {
    if (!LISTS.has(list.node.name)) continue;
    const lead = kept[list.first - 1] ? blocks[list.first - 1]! : undefined;
    const isAnnounced = lead !== undefined && proseIn(lead) > 0 && /[:：]\s*$/.test(lead.text);
    if (!isAnnounced && keptSize.in(list) <= size.in(list) / 2) continue;
    for (let i = list.first; i < list.end; i++) {
      const { holder } = blocks[i]!;
      if ((ITEMS.has(holder.node.name) || holder.parent?.parent === list) && isText(survey, blocks[i]!)) kept[i] = 1;
    }
  }
}

/** A heading goes with what follows it. */
function keepHeadings(survey: Survey, kept: Choice): void {
  const { blocks } = survey;
  for (let i = blocks.length - 2, first = kept.indexOf(1); i > first; i--)
    if (kept[i + 1] && isHeading(blocks[i]!.holder.node) && isText(survey, blocks[i]!)) kept[i] = 1;
}

/** At least one block is kept. */
export function chooseBlocks(survey: Survey, judged: Float32Array): Choice {
  const { blocks, boxes, main, size } = survey;
  const body = postBodyOf(survey);
  const chances = heedMarkup(survey, judged, body);
  const threshold = thresholdFor(blocks, chances);
  const kept = Uint8Array.from(chances, (chance) => +(chance >= threshold));
  const keptText = new Totals(blocks, (block, i) => (isText(survey, block) ? block.size * kept[i]! : 0));
  if (body && body.end > body.first && size.in(body) < SHORT && keptText.all - keptText.in(body) < SHORT / 2) {
    const post = Uint8Array.from(blocks, (block, i) => +(holds(body, i) && isText(survey, block)));
    if (post.includes(1)) return post;
  }
  if (size.in(main ?? boxes[0]!) < SHORT && keptText.all < SHORT) return allButFurniture(survey);
  const plain = plainDocumentIn(survey, kept);
  if (plain) keepAllOf(plain, survey, kept);
  fillGaps(survey, chances, kept);
  completeLists(survey, kept);
  keepHeadings(survey, kept);
  return kept;
}
