// Mozilla's Readability works on a real DOM, so a tree is copied into one, and its choice is copied back.
import { lazyLibrary } from '../tree/library.js';
import { TreeNode } from '../tree/node.js';
import { element } from './simplify.js';

/** The little of the DOM that is used here. */
interface DomNode {
  readonly nodeName: string;
  readonly textContent: string;
  readonly firstChild: DomNode | null;
  readonly nextSibling: DomNode | null;
  readonly attributes: ArrayLike<{ readonly name: string; readonly value: string }>;
  appendChild(child: DomNode): DomNode;
  setAttribute(name: string, value: string): void;
  getElementsByTagName(name: string): ArrayLike<DomNode>;
}

interface DomDocument {
  readonly body: DomNode;
  createElement(name: string): DomNode;
  createTextNode(text: string): DomNode;
}

interface ReadabilityLibrary {
  Readability: new (
    dom: DomDocument,
    options: { serializer: (element: DomNode) => DomNode },
  ) => { parse(): { content: DomNode } | null; _getAllNodesWithTag: typeof elementsNamed };
}

const domino = lazyLibrary<{ createDocument(html: string, force: boolean): DomDocument }>('@mixmark-io/domino');
const readability = lazyLibrary<ReadabilityLibrary>('@mozilla/readability');

export function readableIn(tree: TreeNode): TreeNode | undefined {
  const dom = emptyDom();
  dom.body.appendChild(toDom(tree, dom));
  const reader = new (readability().Readability)(dom, { serializer: (content) => content });
  reader._getAllNodesWithTag = elementsNamed;
  const content = reader.parse()?.content;
  return content && fromDom(content);
}

function toDom(node: TreeNode, dom: DomDocument): DomNode {
  if (node.kind === 'text') return dom.createTextNode(node.value);
  const copy = dom.createElement(node.name);
  for (let i = 0; i < node.attributes.length; i += 2) copy.setAttribute(node.attributes[i]!, node.attributes[i + 1]!);
  for (let child = node.firstChild; child; child = child.next) copy.appendChild(toDom(child, dom));
  return copy;
}

function fromDom(node: DomNode): TreeNode {
  if (node.nodeName === '#text') return new TreeNode('text', '', node.textContent);
  const attributes = Array.from(node.attributes).flatMap(({ name, value }) => [name, value]);
  const copy = element(node.nodeName.toLowerCase(), attributes);
  for (let child = node.firstChild; child; child = child.nextSibling) copy.insert(fromDom(child));
  return copy;
}

function emptyDom(): DomDocument {
  const dom = domino().createDocument('', true);
  // Readability iterates over element collections, which in domino are only array-like.
  const collections = Object.getPrototypeOf(dom.body.getElementsByTagName('p')) as Partial<Iterable<unknown>>;
  collections[Symbol.iterator] ??= Array.prototype.values;
  // It also reads these, which domino lacks. The links of a copy are absolute already.
  return Object.defineProperties(dom, { baseURI: { value: 'about:blank' }, documentURI: { value: '' } });
}

/** Readability needs a snapshot. Domino's `querySelectorAll` gives a live list for one name, and is quadratic for more. */
function elementsNamed(within: DomNode, names: string[]): DomNode[] {
  return names.flatMap((name) => Array.from(within.getElementsByTagName(name)));
}
