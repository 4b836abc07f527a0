// Copies the part of a page that a reader sees into a tree of the few elements that Markdown knows.
import { LIMITS } from '../../../src/model/limits.js';
import { shownImage } from '../image-sources.js';
import type { DocumentNode } from '../tree/document.js';
import { TreeNode } from '../tree/node.js';
import { SPECIAL, tagNamed } from '../tree/tags.js';
import { isUnseen } from './unseen.js';
import { codeIn, isGutterBesideCode } from './code.js';
import { formulaIn } from './math.js';

/** The attribute of an element whose text is Markdown already. */
export const VERBATIM = 'data-verbatim';

const INLINE_MARKUP = new Set(['a', 'b', 'strong', 'i', 'em', 'code', 'del', 'sup', 'sub']);
const KEPT_WHEN_EMPTY = new Set(['br', 'hr', 'img', 'td', 'th']);
const KEPT_ATTRIBUTES = ['alt', 'colspan', 'rowspan'];
const RAISED = /vertical-align\s*:\s*(super|sub)\b/i;

export function element(name: string, attributes?: string[], text?: string): TreeNode {
  const made = new TreeNode('element', name, '', attributes);
  if (text) made.insertText(text);
  return made;
}

/** For a tree that belongs to no document. */
export const textOf = (node: TreeNode): string =>
  node.kind === 'text' ? node.value : node.children().map(textOf).join('');

export class Simplifier {
  /** Items may be left out of a list, so each carries its number. */
  private readonly numbers = new Map<TreeNode, number>();

  constructor(
    private readonly document: DocumentNode,
    private readonly baseUrl: string,
    private readonly unwanted: ReadonlySet<TreeNode>,
    /** Tables that are known to lay the page out. */
    private readonly layouts?: ReadonlySet<TreeNode>,
  ) {}

  /** An element that holds copies of the nodes. */
  of(nodes: readonly TreeNode[]): TreeNode {
    const holder = element('div');
    for (const node of nodes) {
      const wrapper = element('div');
      holder.insert(wrapper);
      if (node.kind !== 'element' && node.kind !== 'root') addText(wrapper, node.value);
      else this.copy(node, wrapper, 0);
    }
    return holder;
  }

  private copy(node: TreeNode, parent: TreeNode, depth: number): void {
    if (depth > 0 && this.unwanted.has(node)) return leaveGap(node, parent);
    if (node.kind === 'text') return addText(parent, node.value);
    if (node.kind === 'root') return this.copyChildren(node, parent, depth);
    if (node.kind !== 'element') return;
    const mark = taskMark(node);
    if (mark) parent.insert(element('span', [VERBATIM, ''], mark));
    if (depth > 0 && node.name !== 'script' && isUnseen(node)) return;
    const formula = formulaIn(node, this.document);
    if (formula) return addFormula(parent, formula.tex, formula.isBlock);
    if (depth > 0 && (node.name === 'script' || isGutterBesideCode(node, this.document))) return;
    const code = codeIn(node, this.document);
    if (code) return parent.insert(element('pre', ['lang', code.language], code.text));

    const isTooDeep = depth > LIMITS.markdownNesting.value && node.name !== 'a' && node.name !== 'img';
    if (isTooDeep) {
      if (tagNamed(node.name).traits & SPECIAL && node.firstChild?.kind === 'text') parent.insert(element('br'));
      return this.copyChildren(node, parent, depth);
    }
    const copy = this.elementFor(node);
    this.copyChildren(node, copy, depth);
    if (copy.firstChild || KEPT_WHEN_EMPTY.has(node.name)) (itemBefore(copy, parent) ?? parent).insert(copy);
  }

  private copyChildren(node: TreeNode, parent: TreeNode, depth: number): void {
    if (node.name === 'ol') this.numberItems(node);
    for (let child = node.firstChild; child; child = child.next) this.copy(child, parent, depth + 1);
  }

  private numberItems(list: TreeNode): void {
    const stated = (node: TreeNode, name: string, otherwise: number): number => {
      const number = Number.parseInt(node.attribute(name) ?? '');
      return Number.isNaN(number) ? otherwise : number;
    };
    const items = list.children().filter(({ name }) => name === 'li');
    const step = list.has('reversed') ? -1 : 1;
    let number = stated(list, 'start', step < 0 ? items.length : 1) - step;
    for (const item of items) this.numbers.set(item, (number = stated(item, 'value', number + step)));
  }

  private elementFor(node: TreeNode): TreeNode {
    const attributes: string[] = [];
    const set = (name: string, value: string | number | undefined): void => {
      if (value !== undefined) attributes.push(name, String(value).replace(/\s+/g, ' '));
    };
    for (const name of KEPT_ATTRIBUTES) set(name, node.attribute(name));
    if (node.name === 'a') set('href', this.absolute(node.attribute('href')));
    if (node.name === 'img') set('src', this.absolute(shownImage((name) => node.attribute(name))));
    set('value', this.numbers.get(node));
    return element(this.layouts?.has(node) ? 'div' : plainName(node), attributes.length > 0 ? attributes : undefined);
  }

  private absolute(href: string | undefined): string | undefined {
    const url = href === undefined ? null : URL.parse(href, this.baseUrl);
    return url && /^(https?|ftp|mailto|tel):$/.test(url.protocol) ? url.href : undefined;
  }
}

function addText(parent: TreeNode, text: string): void {
  parent.insert(new TreeNode('text', '', /[^\S ]| {2}/.test(text) ? text.replace(/\s+/g, ' ') : text));
}

/** The words on either side of a block stay apart without it. */
function leaveGap({ name }: TreeNode, parent: TreeNode): void {
  if (tagNamed(name).traits & SPECIAL) addText(parent, ' ');
}

function addFormula(parent: TreeNode, source: string, isBlock: boolean): void {
  // TeX ignores the added spaces. They keep a reader that knows no formulas from seeing a tag or a link.
  const tex = source
    .replace(/(?<!\\)%.*\n/g, ' ')
    .replace(/\s+/g, ' ')
    .replace(/<(?=[a-z/!?])|\](?=\()/gi, '$& ')
    .trim();
  if (tex) parent.insert(element(isBlock ? 'p' : 'span', [VERBATIM, ''], isBlock ? `$$${tex}$$` : `$${tex}$`));
}

/** Of a check box in a list or a table. */
function taskMark(node: TreeNode): string | undefined {
  const isInput = node.name === 'input' && node.attribute('type')?.toLowerCase() === 'checkbox';
  const isBox = isInput || node.attribute('role') === 'checkbox';
  if (!isBox || node.has('hidden') || !(node.closest('li') ?? node.closest('td'))) return undefined;
  return (isInput ? node.has('checked') : node.attribute('aria-checked') === 'true') ? '[x] ' : '[ ] ';
}

const isList = ({ name }: TreeNode): boolean => name === 'ul' || name === 'ol';

/** A list directly in a list is shown as part of the item before it. */
function itemBefore(list: TreeNode, parent: TreeNode): TreeNode | undefined {
  if (!isList(list) || !isList(parent)) return undefined;
  let item = parent.lastChild;
  while (item?.kind === 'text' && item.value === ' ') item = item.previous;
  return item?.name === 'li' ? item : undefined;
}

function plainName(node: TreeNode): string {
  const { name } = node;
  if (name === 'tt' || name === 'kbd' || name === 'samp') return 'code';
  if (name === 's' || name === 'strike') return 'del';
  if (name === 'menu' || name === 'dir') return 'ul';
  if (['html', 'body', 'noframes', 'form', 'details', 'summary'].includes(name)) return 'div';
  if (INLINE_MARKUP.has(name) || (tagNamed(name).traits & SPECIAL && name !== 'noscript')) return name;
  const raised = RAISED.exec(node.attribute('style') ?? '')?.[1]!.toLowerCase();
  return raised?.slice(0, 3) ?? 'span';
}
