// The page as a reader sees it: lines of text, and what part of the page each one is in.
import { BREAK, innerTextOf } from './inner-text.js';
import type { DocumentNode } from './tree/document.js';
import type { TreeNode } from './tree/node.js';

/** The text of one block. */
export interface Line {
  readonly text: string;
  /** Its text nodes, less the blank ones. */
  readonly nodes: readonly TreeNode[];
}

const NAMING_ATTRIBUTES =
  /^(?:class|id|itemprop|rel|role|property|slot|data-(?:test|qa|cy|component|hook|auto)[\w-]*)$/;

function namesOf({ name, attributes }: TreeNode): string {
  let names = name;
  for (let i = 0; i < attributes.length; i += 2)
    if (NAMING_ATTRIBUTES.test(attributes[i]!)) names += ` ${attributes[i + 1]!.slice(0, 300)}`;
  return names;
}

function wordsOf(names: string): string {
  // Utility classes for some state or size name no part of the page.
  const kept = /[:[]/.test(names)
    ? names.replace(/ [^ :[]*(?:\[|:(?![A-Za-z]*(?:price|Price|author|date)))[^ ]*/g, '')
    : names;
  return ` ${kept
    .match(/[A-Z]*[a-z]+|[A-Z]+/g)
    ?.join(' ')
    .toLowerCase()} `;
}

export const contains = (outer: TreeNode, inner: TreeNode): boolean =>
  outer.order <= inner.order && inner.order <= outer.end;

/** In lower case, with single spaces and no punctuation, for comparing. */
export const plain = (text: string): string =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\p{M}]+/gu, ' ')
    .trim();

/** Makes a test for any of these words in a label. */
export const labelled = (words: string): RegExp => new RegExp(` (?:${words}) `);

export class VisiblePage {
  readonly lines: Line[] = [];
  readonly #labels = new Map<TreeNode, string>();

  static of(document: DocumentNode): VisiblePage {
    return document.remember(VisiblePage, () => new VisiblePage(document));
  }

  private constructor(readonly document: DocumentNode) {
    let [text, nodes] = ['', [] as TreeNode[]];
    const endLine = (): void => {
      if (nodes.length > 0) this.lines.push({ text: text.replace(/\s{2,}|[^\S ]/g, ' ').trim(), nodes });
      [text, nodes] = ['', []];
    };
    innerTextOf(document.root, document, (node, before) => {
      if (before === BREAK && text !== '') endLine();
      if (/\S/.test(node.value)) nodes.push(node);
      if (nodes.length > 0) text += node.value;
      return '';
    });
    endLine();
  }

  /** The index of the first line that reaches this node or lies after it. */
  lineAt({ order }: TreeNode): number {
    let [low, high] = [0, this.lines.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.lines[middle]!.nodes.at(-1)!.order < order) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Whether a reader sees some text in it. */
  shows(element: TreeNode): boolean {
    return this.lines[this.lineAt(element)]?.nodes.some((node) => contains(element, node)) ?? false;
  }

  textOf(node: TreeNode): string {
    return innerTextOf(node, this.document);
  }

  /** What an element's tag and attributes call it, as lower-case words between spaces: " span post meta ". */
  label(element: TreeNode): string {
    let label = this.#labels.get(element);
    if (label === undefined) this.#labels.set(element, (label = wordsOf(namesOf(element))));
    return label;
  }

  /**
   * The nearest element round a node whose label fits. Those that also hold `anchor` don't count: a wrapper of the whole
   * page may well be called "has-sidebar".
   */
  within(node: TreeNode, words: RegExp, anchor?: TreeNode, levels = Infinity): TreeNode | undefined {
    let element = node.kind === 'element' ? node : node.parent;
    for (let level = 0; element && level < levels; level++, element = element.parent) {
      if (element.name === 'body' || (anchor && contains(element, anchor))) break;
      if (words.test(this.label(element))) return element;
    }
    return undefined;
  }
}
