// Cuts the text that a reader sees into blocks: paragraphs, headings, list items, whole tables and whole code blocks.
import { formulaIn } from '../markdown/math.js';
import { isUnseen } from '../markdown/unseen.js';
import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';
import { holdsLandmark, isNeverContent, NameReader, type Names } from './hints.js';

const BREAKING = new Set(
  (
    'address article aside blockquote body caption center dd details dir div dl dt fieldset figcaption figure ' +
    'footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p pre section summary table td th tr ul'
  ).split(' '),
);
/** A character of Chinese, Japanese or Korean says as much as about three letters. */
const DENSE_SCRIPT = 3;
/** A cell with so much, and much of its table, is a column of the page. */
const COLUMN = { nodes: 30, characters: 1000 };

/** An element that a reader sees. */
export class Box {
  /** Its blocks are those from `first` up to, and without, `end`. */
  first = 0;
  end = 0;
  images = 0;
  fields = 0;
  readonly depth: number;
  /** Equal for boxes that are reached through the same tags and classes. */
  readonly path: number;

  constructor(
    readonly index: number,
    readonly node: TreeNode,
    readonly parent: Box | undefined,
    readonly names: Names,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
    this.path = (Math.imul(parent?.path ?? 0, 8191) + names.hash) & 0x3fffffff;
  }
}

export class Block {
  /** The nodes that its text comes from. */
  readonly pieces: TreeNode[] = [];
  text = '';
  // These count characters without white space.
  size = 0;
  linked = 0;
  bold = 0;
  italic = 0;
  digits = 0;
  capitals = 0;
  punctuation = 0;
  links = 0;
  /** Characters in links to the same page. */
  anchored = 0;

  constructor(
    /** The paragraph, heading or the like that it stands in. */
    readonly holder: Box,
    /** The innermost element that has all its text. */
    public box: Box,
    readonly imagesBefore: number,
  ) {}
}

export interface Outline {
  /** In document order. The first is the root's. */
  readonly boxes: readonly Box[];
  readonly blocks: readonly Block[];
  /** Menus and the like, which have no box. */
  readonly skipped: readonly TreeNode[];
  /** Hidden elements that have a box. */
  readonly revealed: ReadonlySet<TreeNode>;
}

export const isHeading = ({ name }: TreeNode): boolean => name.length === 2 && name >= 'h1' && name <= 'h6';

export function commonBox(a: Box, b: Box): Box {
  while (a !== b) {
    if (a.depth > b.depth) a = a.parent!;
    else b = b.parent!;
  }
  return a;
}

/** The box and all those in it. */
export function inside(boxes: readonly Box[], box: Box): Box[] {
  let end = box.index + 1;
  while (end < boxes.length && boxes[end]!.depth > box.depth) end++;
  return boxes.slice(box.index, end);
}

/** A table that holds data, and doesn't lay out the page. */
function isDataTable(table: TreeNode, { nodes }: DocumentNode): boolean {
  let [cells, largest, longest, length, inCell] = [0, 0, 0, 0, 0];
  let hasHeader = false;
  for (let at = table.order + 1; at <= table.end; at++) {
    const node = nodes[at]!;
    const { name } = node;
    if (name === 'table' || name === 'form' || (isHeading(node) && !hasHeader)) return false;
    if (node.kind === 'text') {
      length += node.value.length;
      longest = Math.max(longest, (inCell += node.value.length));
    } else if (name === 'td' || name === 'th') {
      hasHeader ||= name === 'th';
      largest = Math.max(largest, node.end - node.order);
      inCell = 0;
      cells++;
    }
  }
  const hasColumn =
    largest >= Math.max(COLUMN.nodes, (table.end - table.order) / 3) ||
    longest >= Math.max(COLUMN.characters, length / 2);
  return cells > 1 && (hasHeader || !hasColumn);
}

/** As in "press <button>OK</button> to go on". */
const isInSentence = ({ previous, next }: TreeNode): boolean =>
  [previous, next].every((node) => node?.kind === 'text' && node.value.trim() !== '');

// Bits for what surrounds a piece of text.
const [LINK, ANCHOR, BOLD, ITALIC, UNBROKEN] = [1, 2, 4, 8, 16];

const PUNCTUATION = new Set([...'，。、！？；،؛؟।॥։።…'].map((mark) => mark.charCodeAt(0)));

class Outliner {
  readonly boxes: Box[] = [];
  readonly blocks: Block[] = [];
  readonly skipped: TreeNode[] = [];
  readonly revealed = new Set<TreeNode>();
  private readonly names = new NameReader();
  private open: Block | undefined;
  private pieces = 0;
  private images = 0;
  private imagesAtLastBlock = 0;
  private fields = 0;
  private lastLink: Box | undefined;
  private link: Box | undefined;

  constructor(readonly document: DocumentNode) {}

  visit(node: TreeNode, parent: Box | undefined, holder: Box | undefined, within: number): void {
    const { name } = node;
    if (name === 'input' || name === 'select' || name === 'textarea') this.fields++;
    if (name !== 'script' && isUnseen(node) && !this.isAwaitingScript(node)) return;
    const formula = formulaIn(node, this.document);
    if (formula) return this.add(node, formula.tex, parent!, holder!, within);
    if (name === 'script') return;
    if (name === 'br') return this.add(node, ' ', parent!, holder!, within);
    if (isNeverContent(node, this.document)) return void this.skipped.push(node);

    const box = new Box(this.boxes.length, node, parent, this.names.of(node));
    this.boxes.push(box);
    const isBreaking = name === 'button' ? !isInSentence(node) : BREAKING.has(name);
    const breaks = !holder || (isBreaking && !(within & UNBROKEN));
    if (breaks) this.open = undefined;
    else if (isBreaking && this.open) this.open.text += ' ';
    const { pieces, images, fields } = this;
    const first = this.blocks.length - (this.open ? 1 : 0);
    if (name === 'img') this.images++;
    const inside = within | this.effectOf(box);
    for (let child = node.firstChild; child; child = child.next) {
      if (child.kind === 'text') this.add(child, child.value, box, breaks ? box : holder, inside);
      else if (child.kind === 'element') this.visit(child, box, breaks ? box : holder, inside);
    }
    if (breaks) this.open = undefined;
    box.end = this.blocks.length;
    box.first = this.pieces > pieces ? first : box.end;
    box.images = this.images - images;
    box.fields = this.fields - fields;
  }

  /** Some pages hide all of themselves until a script has run. */
  private isAwaitingScript(element: TreeNode): boolean {
    const { name, order, end } = element;
    const isMost = (name === 'div' || name === 'main') && end - order > this.document.nodes.length / 2;
    const isAwaiting = name === 'html' || name === 'body' || (isMost && holdsLandmark(element, this.document));
    if (isAwaiting) this.revealed.add(element);
    return isAwaiting;
  }

  private effectOf(box: Box): number {
    const { node } = box;
    const { name } = node;
    if (name === 'a') {
      const href = node.attribute('href');
      if (href === undefined) return 0;
      this.link = box;
      return href.startsWith('#') ? LINK | ANCHOR : LINK;
    }
    if (name === 'b' || name === 'strong') return BOLD;
    if (name === 'i' || name === 'em') return ITALIC;
    const isUnbroken =
      name === 'pre' || name === 'code' || isHeading(node) || (name === 'table' && isDataTable(node, this.document));
    return isUnbroken ? UNBROKEN : 0;
  }

  private add(piece: TreeNode, text: string, box: Box, holder: Box, within: number): void {
    let [size, digits, capitals, punctuation] = [0, 0, 0, 0];
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code <= 32 || code === 0xa0) continue;
      size++;
      if (code < 97) {
        if (code >= 65) capitals++;
        else if (code >= 48 && code <= 57) digits++;
        else if (code === 44 || code === 46 || code === 33 || code === 63 || code === 59) punctuation++;
      } else if ((code >= 0x391 && code <= 0x3a9) || (code >= 0x400 && code <= 0x42f)) capitals++;
      else if (code > 0x580) {
        if (PUNCTUATION.has(code)) punctuation++;
        else if (code >= 0x3040 && code < 0xd7b0) size += DENSE_SCRIPT - 1;
        else if ((code >= 0x2000 && code <= 0x200f) || code === 0x3000 || code === 0xfeff) size--;
      }
    }
    if (size === 0) {
      if (this.open) this.open.text += ' ';
      return;
    }
    if (!this.open) {
      this.blocks.push((this.open = new Block(holder, box, this.images - this.imagesAtLastBlock)));
      this.imagesAtLastBlock = this.images;
    }
    const block = this.open;
    this.pieces++;
    block.pieces.push(piece);
    block.box = commonBox(block.box, box);
    block.text += text;
    block.size += size;
    block.digits += digits;
    block.capitals += capitals;
    block.punctuation += punctuation;
    if (within & BOLD) block.bold += size;
    if (within & ITALIC) block.italic += size;
    if (within & ANCHOR) block.anchored += size;
    if (within & LINK) {
      block.linked += size;
      if (this.link !== this.lastLink) block.links++;
      this.lastLink = this.link;
    }
  }
}

export function outlineOf(document: DocumentNode): Outline {
  const outliner = new Outliner(document);
  outliner.visit(document.root, undefined, undefined, 0);
  return outliner;
}
