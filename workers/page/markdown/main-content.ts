import { LIMITS } from '../../../src/model/limits.js';
import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';
import { isBoilerplate, mayBeBoilerplate, proseCore, visibleLength } from './boilerplate.js';
import { readableIn } from './readability.js';
import { element, Simplifier, textOf } from './simplify.js';

/** So many characters read, or siblings passed, cost Readability about as much as a node. */
const STEPS_PER_NODE = 200;
/** Readability's choice stands if it has at least this share of the prose. */
const LEAST_KEPT = 0.8;

/**
 * A page that marks its main content is believed. On the rest Readability chooses. It is made for articles, and often
 * keeps one section of a manual, so its choice is checked against the page's prose.
 */
export function mainContentOf(document: DocumentNode, baseUrl: string): TreeNode {
  const marked = markedContent(document);
  if (marked) return new Simplifier(document, baseUrl, isBoilerplate).of([marked]);

  const { core, characters } = proseCore(document);
  // If no prose is left, the hints misled: something like `class="with sidebar"` wraps the whole page.
  const copy = new Simplifier(document, baseUrl, characters > 0 ? mayBeBoilerplate : isBoilerplate);
  const scored = isWorthScoring(document) ? readableIn(copy.of([document.root])) : undefined;
  const isWhole = scored && visibleLength(textOf(scored)) >= LEAST_KEPT * characters;
  const content = isWhole ? scored : copy.of([core]);
  restoreTitle(content, document);
  return content;
}

function markedContent(document: DocumentNode): TreeNode | undefined {
  const shown = document.nodes.filter((node) => node.kind === 'element' && !node.has('hidden'));
  const main = shown.find((node) => node.name === 'main' || node.attribute('role') === 'main');
  const region = main ?? shown.find(({ name }) => name === 'body');
  if (!region) return undefined;
  const lengthOf = (node: TreeNode): number => visibleLength(document.textOf(node));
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

/** The page's h1 may lie outside its content, and Readability turns every h1 into an h2. */
function restoreTitle(content: TreeNode, document: DocumentNode): void {
  const original = document.nodes.find(({ name }) => name === 'h1');
  if (!original || find(content, ({ name }) => name === 'h1')) return;
  const title = document.textOf(original).replace(/\s+/g, ' ').trim();
  const demoted = find(content, (node) => node.name === 'h2' && textOf(node).trim() === title);
  (demoted?.parent ?? content).insert(element('h1', undefined, title), demoted ?? content.firstChild);
  demoted?.detach();
}

function find(node: TreeNode, fits: (node: TreeNode) => boolean): TreeNode | undefined {
  let found = fits(node) ? node : undefined;
  for (let child = node.firstChild; child && !found; child = child.next) found = find(child, fits);
  return found;
}
