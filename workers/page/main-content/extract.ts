// A page's main content: its text is cut into blocks, a model judges them, and the kept ones are copied with their markup.
import { LIMITS } from '../../../src/model/limits.js';
import { Simplifier } from '../markdown/simplify.js';
import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';
import { allIn, boxAround, type Choice, chooseBlocks } from './choose.js';
import { maskOf } from './hints.js';
import { Model } from './model.js';
import { type Box, inside, isHeading } from './outline.js';
import { holds, Totals } from './sums.js';
import { type Survey, surveyOf } from './survey.js';
import { WEIGHTS } from './weights.js';

/** The title is looked for among so many of the first kept blocks. */
const TITLE_WITHIN = 10;
/** These can't stand without what is around them. */
const PARTS = new Set(['li', 'td', 'th', 'tr', 'tbody', 'thead', 'tfoot', 'a']);
const CAPTION = maskOf('caption');
const NO_ILLUSTRATION = maskOf('byline', 'control', 'form', 'hidden');

let model: Model | undefined;

function choiceFor(survey: Survey): Choice {
  const { blocks, boxes, main } = survey;
  if (blocks.length > LIMITS.markdownScoring.value) return allIn(survey, main ?? boxes[0]!);
  return chooseBlocks(survey, (model ??= new Model(WEIGHTS)).chancesIn(survey));
}

const lettersOf = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '');

function dropTitle({ blocks }: Survey, kept: Choice, title: string): void {
  const letters = lettersOf(title);
  for (let i = 0, seen = 0; i < blocks.length && seen < TITLE_WITHIN; i++) {
    if (!kept[i]) continue;
    const { holder, text } = blocks[i]!;
    const mayBeTitle = seen++ === 0 ? holder.node.name !== 'pre' : isHeading(holder.node);
    if (mayBeTitle && lettersOf(text) === letters) kept[i] = 0;
  }
}

/** The content's box, or the page's marked one if the two differ only by pictures. */
function topOf({ blocks, main }: Survey, kept: Choice): Box {
  let top = boxAround(blocks, kept);
  if (main && main.first === top.first && main.end === top.end) return main;
  while (top.parent && top.end - top.first === 1 && top.parent.end - top.parent.first === 1) top = top.parent;
  while (top.parent && PARTS.has(top.node.name)) top = top.parent;
  return top;
}

/** The nodes to leave out below `top`, and the tables that are no tables without them. */
function prune(survey: Survey, kept: Choice, top: Box): { unwanted: Set<TreeNode>; layouts: Set<TreeNode> } {
  const { blocks, boxes, skipped, isFurniture } = survey;
  const count = new Totals(blocks, (_, i) => kept[i]!);
  const unwanted = new Set(skipped);
  const layouts = new Set<TreeNode>();
  const isWanted = (box: Box): boolean => {
    const { hints } = box.names;
    if (box.node.name === 'button')
      return count.in(box) > 0 && box.parent !== undefined && blocks[box.first]!.holder.node.name !== 'table';
    if (count.in(box) > 0) return true;
    if (isFurniture(box) && !isFurniture(box.parent!)) return box.node.name === 'td';
    if (box.end === box.first) return !(hints & NO_ILLUSTRATION) || box.images === 0;
    // A picture stays, even if its caption does not.
    const isFigure = (hints & CAPTION) !== 0 || box.node.name === 'p';
    return (
      isFigure && box.images > 0 && box.end - box.first <= 2 && blocks[box.first]!.linked < blocks[box.first]!.size / 2
    );
  };
  for (const box of inside(boxes, top)) {
    if (box !== top && !isWanted(box)) unwanted.add(box.node);
    if (box.node.name === 'table' && count.in(box) < box.end - box.first) layouts.add(box.node);
  }
  for (let i = top.first; i < top.end; i++) if (!kept[i]) for (const piece of blocks[i]!.pieces) unwanted.add(piece);
  return { unwanted, layouts };
}

/** A simplified tree. It starts with the page's heading, unless `title` is given: then what says that is left out. */
export function mainContentOf(document: DocumentNode, baseUrl: string, title?: string | null): TreeNode {
  const survey = document.remember(surveyOf, surveyOf);
  const { blocks, boxes, main } = survey;
  if (blocks.length === 0) {
    const pictures = title === undefined ? [(main ?? boxes[0]!).node] : [];
    return new Simplifier(document, baseUrl, new Set(survey.skipped)).of(pictures);
  }
  const kept = document.remember(choiceFor, () => choiceFor(survey)).slice();
  const top = topOf(survey, kept);
  const parts = [top.node];
  if (title) dropTitle(survey, kept, title);
  else if (title === undefined && survey.title !== undefined && isHeading(blocks[survey.title]!.holder.node)) {
    if (holds(top, survey.title)) kept[survey.title] = 1;
    else if (survey.title < top.first) parts.unshift(blocks[survey.title]!.holder.node);
  }
  const { unwanted, layouts } = prune(survey, kept, top);
  return new Simplifier(document, baseUrl, unwanted, layouts).of(parts);
}
