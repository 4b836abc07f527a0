// What the first pass knows about each block. A change here needs new weights: see bench/main-content/train.js.
import { HINTS, maskOf } from './hints.js';
import { type Block, type Box, commonBox, isHeading } from './outline.js';
import { proseIn, type Survey } from './survey.js';
import { groupOf, holds, keysOf, share, sumsBy, Totals, widerThan } from './sums.js';

/** The numbers in a block's row. `addContext` writes those from `OWN_FEATURES` on. */
export const FEATURES = 169;
export const OWN_FEATURES = 134;

/** Ordered from the least like running text to the most. Any other element counts as a `div`. */
const KINDS = new Map(
  'button h1 h6 h5 h4 h3 h2 summary dt figcaption div td dd li blockquote p table pre'
    .split(' ')
    .map((name, i) => [name, i]),
);
const kindOf = ({ holder }: Block): number => KINDS.get(holder.node.name) ?? KINDS.get('div')!;

const SENTENCE_END = /[.!?。！？؟।]["'”’»」)]?$/;
const CUT_SHORT = /(?:\.\.\.|…)\]?$/;
const PRICE = /[$€£¥₹₽₩]\s?\d|\d\s?[€₽円元]/;
/** By the types in the structured data. */
const KINDS_OF_PAGE = [
  /"(?:CollectionPage|ItemList)"/,
  /"Product(?:Group)?"/,
  /"(?:DiscussionForumPosting|QAPage)"/,
  /"(?:Article|BlogPosting)"/,
  /NewsArticle"/,
];
const DATE = /\b(?:19|20)\d\d\b|\d:\d\d/;

/** The box with the most prose directly in it, as the body of an article has. */
function densest({ blocks, boxes, isFurniture }: Survey): { box: Box; scores: Float64Array } {
  const scores = new Float64Array(boxes.length);
  for (const block of blocks) {
    const prose = proseIn(block) * (isFurniture(block.box) ? 0.2 : 1);
    if (prose === 0) continue;
    const group = groupOf(block);
    scores[group.index]! += prose;
    scores[widerThan(group).index]! += prose / 2;
  }
  return { box: boxes.reduce((best, box) => (scores[box.index]! > scores[best.index]! ? box : best)), scores };
}

/** For each box and hint, how much of the page the nearest box around it with that hint has. -1 if there is none. */
function reachOfHints(boxes: readonly Box[], shareOf: (box: Box) => number): number[][] {
  const reaches: number[][] = [];
  for (const box of boxes) {
    let reach = box.parent ? reaches[box.parent.index]! : HINTS.map(() => -1.5);
    const { hints } = box.names;
    if (hints !== 0 && box.end > box.first) {
      reach = reach.slice();
      for (let hint = 0; hint < HINTS.length; hint++) if (hints & (1 << hint)) reach[hint] = shareOf(box);
    }
    reaches.push(reach);
  }
  return reaches;
}

/** For each box, the nearest one around it that has lookalikes, such as a card or a post, and how many there are. */
function recordsOf(boxes: readonly Box[]): { records: (Box | undefined)[]; counts: Map<number, number> } {
  const counts = new Map<number, number>();
  const isCompound = (box: Box): boolean => box.end - box.first > 1;
  for (const box of boxes) if (isCompound(box)) counts.set(box.path, (counts.get(box.path) ?? 0) + 1);
  const records: (Box | undefined)[] = [];
  for (const box of boxes)
    records.push(isCompound(box) && counts.get(box.path)! > 2 ? box : box.parent && records[box.parent.index]);
  return { records, counts };
}

/** For each box, the nearest `article` around it. */
function articlesOf(boxes: readonly Box[]): (Box | undefined)[] {
  const articles: (Box | undefined)[] = [];
  for (const box of boxes) articles.push(box.node.name === 'article' ? box : box.parent && articles[box.parent.index]);
  return articles;
}

/** A row of `FEATURES` numbers for each block. */
export function featuresOf(survey: Survey): Float32Array {
  const { blocks, boxes, size, prose, starts, summary, title = 0, shareOf, isFurniture, inTitle } = survey;
  const linked = new Totals(blocks, (block) => block.linked);
  const headings = new Totals(blocks, ({ holder }) => +isHeading(holder.node));
  const prices = new Totals(blocks, (_, i) => +PRICE.test(starts[i]!));
  const reaches = reachOfHints(boxes, shareOf);
  const plain = new Totals(blocks, (block) => (isFurniture(block.box) ? 0 : proseIn(block)));
  const { box: top, scores } = densest(survey);
  const { records, counts } = recordsOf(boxes);

  const texts = keysOf(starts);
  const repeats = sumsBy(texts, () => 1);
  const paths = keysOf(blocks.map(({ holder }) => holder.path));
  const alike = sumsBy(paths, () => 1);
  const alikeSize = sumsBy(paths, (i) => blocks[i]!.size);
  const alikeLinked = sumsBy(paths, (i) => blocks[i]!.linked);
  const inMain = maskOf('main', 'article', 'body');
  const { vocabulary, hints } = survey;
  const ofTitle = vocabulary.sharedWith(`${summary.title} ${blocks[title]?.text ?? ''}`);
  const ofDescription = vocabulary.sharedWith(summary.description);
  const ofData = vocabulary.sharedWith(summary.data);
  const [titleWords, dataWords] = [ofTitle, ofData].map(
    (shares) => new Totals(blocks, (block, i) => block.size * Math.max(shares[i]!, 0)),
  ) as [Totals, Totals];
  const articles = articlesOf(boxes);
  const named = (mask: number): number =>
    blocks.reduce((sum, block) => sum + (hints[block.box.index]! & mask ? block.size : 0), 0) / size.all;
  const page = [
    KINDS_OF_PAGE.findLastIndex((kind) => kind.test(summary.data)),
    linked.all / size.all,
    named(maskOf('comments')),
    named(maskOf('thread')),
    named(maskOf('product')),
    named(maskOf('card')),
    prose.all,
    share(plain.all, prose.all),
    share(plain.all, size.all),
    share(prose.in(top), prose.all),
    share(scores[top.index]!, plain.all),
    scores[top.index]!,
    share(prices.all, blocks.length),
    summary.type.includes('article') ? 1 : summary.type.includes('product') ? -1 : 0,
    boxes.reduce((most, box) => (box.names.hints & inMain ? Math.max(most, shareOf(box)) : most), 0),
  ];

  const rows = new Float32Array(blocks.length * FEATURES);
  let at = 0;
  const put = (value: number | boolean): void => void (rows[at++] = +value);

  function describeText(block: Block, i: number): void {
    const start = starts[i]!;
    const end = block.text.trimEnd().slice(-4);
    put(kindOf(block));
    put(block.size);
    put(block.size - block.linked);
    put(block.linked / block.size);
    put(block.anchored / block.size);
    put(block.links);
    put(block.bold / block.size);
    put(block.italic / block.size);
    put(block.digits / block.size);
    put(block.capitals / block.size);
    put(block.punctuation);
    put(block.punctuation / block.size);
    put(CUT_SHORT.test(end) ? -1 : SENTENCE_END.test(end) ? 2 : end.endsWith(':') || end.endsWith('：'));
    put(prices.between(i, i + 1));
    put(DATE.test(start));
    put(start.includes('©') ? 2 : start.includes('@'));
    put(block.imagesBefore);
    put(block.box.depth - block.holder.depth);
    put(block.holder.names.words.length);
    put(repeats[i]!);
    put(texts[i] !== i);
    put(inTitle(i));
    put(start.length > 30 && summary.description.includes(start.slice(0, 30)));
    put(isFurniture(block.box));
    put(ofTitle[i]!);
    put(ofDescription[i]!);
    put(ofData[i]!);
  }

  function describePlace(block: Block, i: number): void {
    put(size.before(i) / size.all);
    put(share(plain.before(i), plain.all));
    put(plain.all - plain.before(i + 1));
    put(i - title);
    put(plain.before(i) - plain.before(title));
    put(shareOf(commonBox(block.holder, blocks[title]!.holder)));
    put(i < top.first ? i - top.first : i >= top.end ? i + 1 - top.end : 0);
    put(commonBox(block.holder, top).depth - top.depth);
    put(block.holder.depth - top.depth);
    put(scores[groupOf(block).index]! / (scores[top.index]! + 1));
    put(alike[i]!);
    put(alikeSize[i]! / size.all);
    put(alikeSize[i]! / alike[i]!);
    put(alikeLinked[i]! / alikeSize[i]!);
    const article = articles[block.holder.index];
    put(article ? (holds(article, title) ? 2 : holds(article, top.first) ? 1 : -1) : 0);
    put(article ? shareOf(article) : -1);
    put(survey.main ? (i < survey.main.first ? -1 : i < survey.main.end ? 1 : -2) : 0);
    const group = groupOf(block);
    put(titleWords.in(group) / size.in(group));
    put(dataWords.in(group) / size.in(group));
    put((i - group.first) / (group.end - group.first));
    const record = records[block.holder.index];
    put(record ? counts.get(record.path)! : 0);
    put(record ? size.in(record) : 0);
    put(record ? linked.in(record) / size.in(record) : -1);
    for (let side = -1; side <= 1; side += 2) {
      const other = blocks[i + side];
      put(other ? other.size : 0);
      put(other ? other.linked / other.size : -1);
      put(other ? kindOf(other) : -1);
      put(other ? block.holder.depth - commonBox(block.holder, other.holder).depth : -1);
      put(side < 0 ? prose.between(i - 4, i) : prose.between(i + 1, i + 5));
    }
  }

  function describeBox(box: Box): void {
    const count = box.end - box.first;
    put(shareOf(box));
    put(size.in(box) / count);
    put(linked.in(box) / size.in(box));
    put(count);
    put(box.images / count);
    put(headings.in(box) / count);
    put(box.fields);
    put(holds(box, title));
    put(prices.in(box) / count);
  }

  blocks.forEach((block, i) => {
    at = i * FEATURES;
    describeText(block, i);
    describePlace(block, i);
    for (let level = 0, box = groupOf(block); level < 3; level++, box = widerThan(box)) describeBox(box);
    for (const reach of reaches[block.box.index]!) put(reach);
    for (const value of page) put(value);
    put(groupOf(block).node.name === 'blockquote');
  });
  return rows;
}
