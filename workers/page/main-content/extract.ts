// A page's main content: its text is cut into blocks, a model judges them, and the kept ones are copied with their markup.
import { LIMITS } from '../../../src/model/limits.js';
import { type Edits, Simplifier } from '../markdown/simplify.js';
import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';
import { allButFurniture, boxAround, type Choice, chooseBlocks, isMostlyLinks } from './choose.js';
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
const CELLS = new Set(['td', 'th']);
const CAPTION = maskOf('caption');
const NO_ILLUSTRATION = maskOf('byline', 'control', 'form', 'hidden', 'header');

let model: Model | undefined;

function choiceFor(survey: Survey): Choice {
  if (survey.blocks.length > LIMITS.markdownScoring.value) return allButFurniture(survey);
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
function editsFor(survey: Survey, kept: Choice, top: Box): Edits {
  const { blocks, boxes, skipped, isFurniture } = survey;
  const count = new Totals(blocks, (_, i) => kept[i]!);
  const unwanted = new Set(skipped);
  const layouts = new Set<TreeNode>();
  const isCaptioned = (box: Box): boolean => (survey.hints[box.index]! & CAPTION) !== 0;
  const isWanted = (box: Box): boolean => {
    const { node, names, first, end, images } = box;
    // Without an empty cell, the columns after it would shift.
    if (count.in(box) > 0 || (first === end && CELLS.has(node.name))) return true;
    if (node.name === 'button' || (isFurniture(box) && !isFurniture(box.parent!))) return false;
    if (node.name === 'hr') return count.before(first) > 0 && kept[end] === 1;
    const adjoins = kept[first - 1] === 1 || kept[end] === 1;
    if (first === end)
      return images === 0 ? adjoins : (adjoins || isCaptioned(box)) && !(names.hints & NO_ILLUSTRATION);
    // A picture stays, even if its caption does not.
    const isFigure = (names.hints & CAPTION) !== 0 || node.name === 'p';
    return isFigure && images > 0 && end - first <= 2 && !isMostlyLinks(blocks[first]!);
  };
  for (const box of inside(boxes, top)) {
    if (box !== top && !isWanted(box)) unwanted.add(box.node);
    if (box.node.name === 'table' && count.in(box) < box.end - box.first) layouts.add(box.node);
  }
  for (let i = top.first; i < top.end; i++) if (!kept[i]) for (const piece of blocks[i]!.pieces) unwanted.add(piece);
  return { unwanted, layouts, revealed: survey.revealed };
}

/** A simplified tree. It starts with the page's heading, unless `title` is given: then what says that is left out. */
export function mainContentOf(document: DocumentNode, baseUrl: string, title?: string | null): TreeNode {
  const survey = document.remember(surveyOf, surveyOf);
  const { blocks, boxes, main } = survey;
  if (blocks.length === 0) {
    const pictures = title === undefined ? [(main ?? boxes[0]!).node] : [];
    return new Simplifier(document, baseUrl, { unwanted: new Set(survey.skipped) }).of(pictures);
  }
  const kept = document.remember(choiceFor, () => choiceFor(survey)).slice();
  const top = topOf(survey, kept);
  const parts = [top.node];
  if (title) dropTitle(survey, kept, title);
  else if (title === undefined && survey.title !== undefined && isHeading(blocks[survey.title]!.holder.node)) {
    if (holds(top, survey.title)) kept[survey.title] = 1;
    else if (survey.title < top.first) parts.unshift(blocks[survey.title]!.holder.node);
  }
  return new Simplifier(document, baseUrl, editsFor(survey, kept, top)).of(parts);
}
