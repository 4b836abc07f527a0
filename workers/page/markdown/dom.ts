// Readability and Turndown work on a real DOM, so the part of the page that a reader sees is copied into one.
import { LIMITS } from '../../../src/model/limits.js';
import { shownImage } from '../images.js';
import type { DocumentNode } from '../tree/document.js';
import { lazyLibrary } from '../tree/library.js';
import type { TreeNode } from '../tree/node.js';
import { SPECIAL, tagNamed } from '../tree/tags.js';

/** The little of the DOM that is used here. */
export interface DomElement {
  readonly nodeName: string;
  readonly textContent: string;
  readonly parentNode: DomElement;
  readonly nextSibling: unknown;
  readonly firstChild: DomElement | null;
  appendChild(child: DomElement): DomElement;
  insertBefore(child: DomElement, before: DomElement | null): void;
  replaceChild(child: DomElement, replaced: DomElement): void;
  getAttribute(name: string): string | null;
  setAttribute(name: string, value: string): void;
  getElementsByTagName(name: string): ArrayLike<DomElement>;
}

/** How Turndown writes some elements. */
export interface Rule {
  readonly filter: string | string[];
  readonly replacement: (content: string, element: DomElement) => string;
}

export interface DomDocument {
  readonly body: DomElement;
  createElement(name: string): DomElement;
  createTextNode(text: string): DomElement;
}

const domino = lazyLibrary<{ createDocument(html: string, force: boolean): DomDocument }>('@mixmark-io/domino');

const UNSEEN = new Set(
  'head script style template svg canvas iframe object embed noembed input select textarea datalist'.split(' '),
);
const INLINE_MARKUP = new Set(['a', 'b', 'strong', 'i', 'em', 'code', 'del']);
const KEPT_WHEN_EMPTY = new Set(['br', 'hr', 'img', 'td', 'th']);
const KEPT_ATTRIBUTES = ['class', 'id', 'role', 'alt', 'colspan', 'rowspan'];
const CODE_LANGUAGE = /(?:^|\s)(?:language|lang|highlight-source|highlight)-([\w+#-]+)/;

export class DomCopy {
  readonly dom = emptyDom();
  /** Turndown finds an item's number by searching its list, which is slow for a long one. */
  private readonly numbers = new Map<TreeNode, number>();

  constructor(
    private readonly document: DocumentNode,
    private readonly baseUrl: string,
    private readonly isUnwanted: (element: TreeNode) => boolean = () => false,
  ) {}

  /** A detached element that holds copies of the nodes. */
  of(nodes: readonly TreeNode[]): DomElement {
    const holder = this.dom.createElement('div');
    for (const node of nodes) {
      const isText = node.kind !== 'element' && node.kind !== 'root';
      const wrapper = holder.appendChild(this.dom.createElement('div'));
      if (isText) this.addText(wrapper, node.value);
      else this.copy(node, wrapper, 0);
    }
    return holder;
  }

  private copy(node: TreeNode, parent: DomElement, depth: number): void {
    if (node.kind === 'text') return this.addText(parent, node.value);
    if (node.kind === 'root') return this.copyChildren(node, parent, depth);
    if (node.kind !== 'element' || (depth > 0 && (isUnseen(node) || this.isUnwanted(node)))) return;
    if (node.name === 'pre') return this.copyCode(node, parent);

    const isTooDeep = depth > LIMITS.markdownNesting.value && node.name !== 'a' && node.name !== 'img';
    if (isTooDeep) {
      if (tagNamed(node.name).traits & SPECIAL && node.firstChild?.kind === 'text') {
        parent.appendChild(this.dom.createElement('br'));
      }
      return this.copyChildren(node, parent, depth);
    }
    const element = this.elementFor(node);
    this.copyChildren(node, element, depth);
    if (element.firstChild || KEPT_WHEN_EMPTY.has(node.name)) parent.appendChild(element);
  }

  private copyChildren(node: TreeNode, parent: DomElement, depth: number): void {
    let items = Number.parseInt(node.attribute('start') ?? '') || 1;
    for (let child = node.firstChild; child; child = child.next) {
      if (node.name === 'ol' && child.name === 'li') this.numbers.set(child, items++);
      this.copy(child, parent, depth + 1);
    }
  }

  private elementFor(node: TreeNode): DomElement {
    const element = this.dom.createElement(plainName(node.name));
    const set = (name: string, value: string | number | undefined): void => {
      if (value !== undefined) element.setAttribute(name, String(value).replace(/\s+/g, ' '));
    };
    for (const name of KEPT_ATTRIBUTES) set(name, node.attribute(name));
    if (node.name === 'a') set('href', this.absolute(node.attribute('href')));
    if (node.name === 'img') set('src', this.absolute(shownImage(node)));
    set('value', this.numbers.get(node));
    return element;
  }

  private copyCode(pre: TreeNode, parent: DomElement): void {
    const inside = this.document.nodes.slice(pre.order + 1, pre.end + 1);
    const code = inside.map(({ kind, name, value }) => (kind === 'text' ? value : name === 'br' ? '\n' : '')).join('');
    const classes = [pre.firstChild, pre, pre.parent, pre.parent?.parent].map((node) => node?.attribute('class') ?? '');
    const element = parent.appendChild(this.dom.createElement('pre'));
    element.setAttribute('lang', CODE_LANGUAGE.exec(classes.join(' '))?.[1] ?? '');
    element.appendChild(this.dom.createTextNode(code.trimEnd()));
  }

  private addText(parent: DomElement, text: string): void {
    parent.appendChild(this.dom.createTextNode(text.replace(/\s+/g, ' ')));
  }

  private absolute(href: string | undefined): string | undefined {
    const url = href === undefined ? null : URL.parse(href, this.baseUrl);
    return url && /^(https?|ftp|mailto|tel):$/.test(url.protocol) ? url.href : undefined;
  }
}

/** Readability takes an inline element that it doesn't know for a block, and breaks the sentence there. */
function plainName(name: string): string {
  if (name === 'tt' || name === 'kbd' || name === 'samp') return 'code';
  if (name === 's' || name === 'strike') return 'del';
  if (['html', 'body', 'noframes', 'form', 'details', 'summary'].includes(name)) return 'div';
  return INLINE_MARKUP.has(name) || (tagNamed(name).traits & SPECIAL && name !== 'noscript') ? name : 'span';
}

function emptyDom(): DomDocument {
  const dom = domino().createDocument('', true);
  // Readability iterates over element collections, which in domino are only array-like.
  const collections = Object.getPrototypeOf(dom.body.getElementsByTagName('p')) as Partial<Iterable<unknown>>;
  collections[Symbol.iterator] ??= Array.prototype.values;
  // It also reads these, which domino lacks. The links of a copy are absolute already.
  return Object.defineProperties(dom, { baseURI: { value: 'about:blank' }, documentURI: { value: '' } });
}

export function isUnseen(element: TreeNode): boolean {
  if (UNSEEN.has(element.name) || element.has('hidden')) return true;
  return /display\s*:\s*none/i.test(element.attribute('style') ?? '');
}
