// What is worked out once about a whole page: how its text is spread, its furniture and its title.
import type { DocumentNode } from '../tree/document.js';
import { COMMENTS, FURNITURE } from './hints.js';
import { type Block, type Box, isHeading, type Outline, outlineOf } from './outline.js';
import { share, Totals } from './sums.js';
import { Vocabulary } from './vocabulary.js';

/** Characters outside links that make a block prose. */
const SENTENCE = 60;
/** So much of a block's text is compared with other text. */
const COMPARED = 120;
/** A box with more than this share of the page wraps it, whatever it is called. */
const WRAPPER = 0.7;
/** So much prose is a post. */
export const POST = 300;
const LEAST_LIKENESS = 3;
const DATA_READ = 20_000;

export interface Survey extends Outline {
  readonly size: Totals;
  readonly prose: Totals;
  /** The start of each block's text, in lower case. */
  readonly starts: readonly string[];
  readonly summary: Summary;
  /** The index of the block that is most like a title. */
  readonly title: number | undefined;
  /** What the page marks as its main part. */
  readonly main: Box | undefined;
  /** The length of a block's text, if the page's title has that text. */
  readonly inTitle: (index: number) => number;
  readonly shareOf: (box: Box) => number;
  readonly vocabulary: Vocabulary;
  /** For each box, its hints and those of the boxes around it, but for the page's wrappers. */
  readonly hints: Int32Array;
  /** It is, or lies in, something named as a side bar, a footer, comments or the like. */
  readonly isFurniture: (box: Box) => boolean;
}

/** What a page says of itself. */
interface Summary {
  title: string;
  description: string;
  type: string;
  /** The start of its JSON-LD, as text. */
  data: string;
}

export const proseIn = ({ size, linked }: Block): number => (size - linked >= SENTENCE ? size - linked : 0);
const startOf = (text: string): string =>
  text
    .trim()
    .slice(0, COMPARED)
    .replace(/\s{2,}|[^\S ]/g, ' ')
    .toLowerCase();

const unescaped = (json: string): string =>
  json.replace(/\\u([\da-f]{4})/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));

function summaryOf(document: DocumentNode): Summary {
  const summary = { title: '', description: '', type: '', data: '' };
  let shared = '';
  for (const node of document.nodes) {
    if (node.name === 'script' && summary.data.length < DATA_READ && node.attribute('type') === 'application/ld+json')
      summary.data += unescaped(document.textOf(node).slice(0, DATA_READ - summary.data.length));
    if (node.name === 'title' && node.language === 'html') summary.title ||= startOf(document.textOf(node));
    if (node.name !== 'meta') continue;
    const key = node.attribute('property') ?? node.attribute('name');
    const content = startOf(node.attribute('content') ?? '');
    if (key === 'og:title') shared = content;
    else if (key === 'og:type') summary.type = content;
    else if (key === 'description' || key === 'og:description') summary.description = content;
  }
  return { ...summary, title: `${summary.title} ${shared}` };
}

export function surveyOf(document: DocumentNode): Survey {
  const { blocks, boxes, skipped, revealed } = outlineOf(document);
  const size = new Totals(blocks, (block) => block.size);
  const prose = new Totals(blocks, proseIn);
  const shareOf = (box: Box): number => (share(prose.in(box), prose.all) + share(size.in(box), size.all)) / 2;
  const starts = blocks.map(({ text }) => startOf(text));
  const summary = summaryOf(document);
  const inTitle = (i: number): number => (summary.title.includes(starts[i]!) ? starts[i]!.length : 0);
  const likeness = blocks.map(({ holder: { node } }, i) =>
    node.name === 'h1' ? 30 + 2 * inTitle(i) : inTitle(i) / (isHeading(node) ? 1 : 2),
  );
  const likest = likeness.reduce((best, score, i) => (score > likeness[best]! ? i : best), 0);
  const title = likeness[likest]! >= LEAST_LIKENESS ? likest : undefined;
  const main = boxes.find(
    ({ node, first, end }) => end > first && (node.name === 'main' || node.attribute('role') === 'main'),
  );

  // Comments may outweigh their post, but they don't hold its title.
  const wraps = (box: Box): boolean =>
    shareOf(box) > WRAPPER &&
    !(box.names.hints & COMMENTS && box.first > (title ?? 0) && prose.before(box.first) > POST);
  const hints = new Int32Array(boxes.length);
  for (const box of boxes) if (box.parent && !wraps(box)) hints[box.index] = hints[box.parent.index]! | box.names.hints;
  const isFurniture = (box: Box): boolean => (hints[box.index]! & FURNITURE) !== 0;
  const vocabulary = new Vocabulary(blocks);
  return {
    hints,
    vocabulary,
    blocks,
    boxes,
    skipped,
    revealed,
    size,
    prose,
    starts,
    summary,
    title,
    main,
    inTitle,
    shareOf,
    isFurniture,
  };
}
