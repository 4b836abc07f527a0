// Tells a page's content from its furniture.
import { LIMITS } from '../../../src/model/limits.js';
import type { DocumentNode } from '../tree/document.js';
import { lazyLibrary } from '../tree/library.js';
import type { TreeNode } from '../tree/node.js';
import { DomCopy, type DomDocument, type DomElement } from './dom.js';

interface ReadabilityLibrary {
  Readability: new (
    dom: DomDocument,
    options: { serializer: (element: DomElement) => DomElement },
  ) => { parse(): { content: DomElement } | null; _getAllNodesWithTag: typeof elementsNamed };
}

const readability = lazyLibrary<ReadabilityLibrary>('@mozilla/readability');

/** So many characters read, or siblings passed, cost Readability about as much as a node. */
const STEPS_PER_NODE = 200;
const FURNITURE_ROLES = new Set(['navigation', 'banner', 'contentinfo', 'complementary', 'search', 'dialog']);
const FURNITURE_NAMES =
  /(^|\s)(breadcrumbs?|cookie-?(banner|notice|consent|bar)|headerlink|share-buttons|ads?|advert(isement)?)(\s|$)/i;

/** A page that marks its main content is believed. Readability, which guesses and may drop too much, is for the rest. */
export function mainContentOf(document: DocumentNode, baseUrl: string): DomElement {
  const tidyCopy = (node: TreeNode): DomElement => new DomCopy(document, baseUrl, isFurniture).of([node]);
  const marked = markedContent(document);
  if (marked) return tidyCopy(marked);
  const scored = isWorthScoring(document) ? scoredContent(document, baseUrl) : undefined;
  return scored ?? tidyCopy(document.root);
}

function markedContent(document: DocumentNode): TreeNode | undefined {
  const shown = document.nodes.filter((node) => node.kind === 'element' && !node.has('hidden'));
  const main = shown.find((node) => node.name === 'main' || node.attribute('role') === 'main');
  const region = main ?? shown.find(({ name }) => name === 'body');
  if (!region) return undefined;
  const lengthOf = (node: TreeNode): number => document.textOf(node).replace(/\s+/g, '').length;
  const articles = shown.filter(({ name, order }) => name === 'article' && order > region.order && order <= region.end);
  const [article] = articles;
  // An article is the content only if it is alone and the title is not outside it.
  const title = shown.find(({ name, order }) => name === 'h1' && order > region.order);
  const holdsTitle = article && (!title || (title.order > article.order && title.order <= article.end));
  if (holdsTitle && articles.length === 1 && lengthOf(article) > lengthOf(region) / 2) return article;
  return main && lengthOf(main) > 0 ? main : undefined;
}

/** Readability reads text once for each ancestor and moves children one by one, each move costing all their siblings. */
function isWorthScoring(document: DocumentNode): boolean {
  const { nodes, root } = document;
  if (nodes.length > LIMITS.markdownScoring.value) return false;
  const moves = nodes.reduce((sum, node) => sum + node.children().length ** 2, 0);
  return (document.textOf(root).length + moves) / STEPS_PER_NODE <= LIMITS.markdownScoring.value;
}

function scoredContent(document: DocumentNode, baseUrl: string): DomElement | undefined {
  const copy = new DomCopy(document, baseUrl, isFurniture);
  const page = copy.dom.body.appendChild(copy.of([document.root]));
  const title = elementsNamed(page, ['h1'])[0]?.textContent.trim();
  const reader = new (readability().Readability)(copy.dom, { serializer: (element) => element });
  reader._getAllNodesWithTag = elementsNamed;
  const content = reader.parse()?.content;
  if (!content || !title) return content;

  // Readability turns every h1 into an h2, or leaves it out with the page's header.
  const demoted = elementsNamed(content, ['h2']).find((h2) => h2.textContent.trim() === title);
  const heading = copy.dom.createElement('h1');
  heading.appendChild(copy.dom.createTextNode(title));
  if (demoted) demoted.parentNode.replaceChild(heading, demoted);
  else content.insertBefore(heading, content.firstChild);
  return content;
}

/** Readability needs a snapshot. Domino's `querySelectorAll` gives a live list for one name, and is quadratic for more. */
function elementsNamed(within: DomElement, names: string[]): DomElement[] {
  return names.flatMap((name) => Array.from(within.getElementsByTagName(name)));
}

function isFurniture(element: TreeNode): boolean {
  const { name } = element;
  if (name === 'nav' || name === 'dialog' || name === 'button') return true;
  if (FURNITURE_ROLES.has(element.attribute('role') ?? '') || FURNITURE_NAMES.test(element.attribute('class') ?? ''))
    return true;
  // Within a section or an article these hold its title, notes and footnotes.
  const isInside = (names: string[]): boolean => names.some((ancestor) => element.closest(ancestor));
  if (name === 'aside') return !isInside(['section']);
  if (name === 'footer') return !isInside(['blockquote', 'figure']);
  return (
    name === 'header' && element.parent?.name === 'body' && !element.children().some((child) => child.name === 'h1')
  );
}
