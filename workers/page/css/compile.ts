import type { Selector } from 'css-what';
import { DocumentNode, Draft } from '../tree/document.js';
import { type TreeNode, unionOf } from '../tree/node.js';
import { isElement } from './adapter.js';
import { cssWhat, matcherFor } from './matcher.js';
import type { Matches } from './siblings.js';

/** The elements that a selector matches from any of the scopes. Both are in document order. */
export type CssQuery = (scopes: readonly TreeNode[], document: DocumentNode) => readonly TreeNode[];

export function compileCss(text: string): CssQuery {
  const { SelectorType, isTraversal } = cssWhat();
  const scopeToken: Selector = { type: SelectorType.Pseudo, name: 'scope', data: null };
  const selectors = parse(text).map((tokens) => (isTraversal(tokens[0]!) ? [scopeToken, ...tokens] : tokens));
  // css-select finds an unknown pseudo-class only when it compiles.
  matcherFor(selectors, new DocumentNode(new Draft(), false));

  if (scopesIn(selectors) === 0) {
    const forPage = (document: DocumentNode): Matches => matcherFor(selectors, document);
    return (scopes, document) =>
      unionOf(scopes.map((scope) => search(document, scope, scope.end, document.remember(forPage, forPage))));
  }
  const queries = selectors.map(compileScoped);
  return (scopes, document) => unionOf(queries.map((query) => query(scopes, document)));
}

function scopesIn(tokens: Selector[] | Selector[][]): number {
  return JSON.stringify(tokens).split('"type":"pseudo","name":"scope"').length - 1;
}

function compileScoped(tokens: Selector[]): CssQuery {
  const { SelectorType } = cssWhat();
  const from = (scope: TreeNode, document: DocumentNode): TreeNode[] =>
    search(document, scope, lastReachable(tokens, scope), matcherFor([tokens], document, scope));
  const [first, combinator, ...rest] = tokens;
  const startsAtScope = first?.type === SelectorType.Pseudo && first.name === 'scope';
  if (!startsAtScope || combinator?.type !== SelectorType.Sibling || scopesIn(rest) > 0)
    return (scopes, document) => unionOf(scopes.map((scope) => from(scope, document)));

  const staysInside = rest.every(({ type }) => type !== SelectorType.Sibling && type !== SelectorType.Adjacent);
  const byParent = (): Map<TreeNode, TreeNode[]> => new Map();
  /** For `~ dd` from each row in turn: the list is searched once, and each row takes what comes after it. */
  function after(scope: TreeNode, document: DocumentNode): TreeNode[] {
    const { parent } = scope;
    if (!staysInside || !parent) return from(scope, document);
    const lists = document.remember(byParent, byParent);
    if (!lists.has(parent)) lists.set(parent, from(parent.children().find(isElement)!, document));
    const list = lists.get(parent)!;
    return list.slice(countUpTo(list, scope.end));
  }
  return (scopes, document) => unionOf(firstOfEachParent(scopes).map((scope) => after(scope, document)));
}

/** `~` reaches nothing from a later sibling that it doesn't reach from the first. */
function firstOfEachParent(scopes: readonly TreeNode[]): TreeNode[] {
  const parents = new Set<TreeNode | null>();
  return scopes.filter(({ parent }) => !parents.has(parent) && parents.add(parent));
}

function countUpTo(nodes: readonly TreeNode[], order: number): number {
  let [low, high] = [0, nodes.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (nodes[middle]!.order <= order) low = middle + 1;
    else high = middle;
  }
  return low;
}

function parse(text: string): Selector[][] {
  if (/^\s*(\(|\.?\/)/.test(text)) throw new Error('it looks like XPath; use xpath for that');
  if (/::(text|attr)\b/.test(text)) throw new Error('select the element, then read its text or attr');
  const selectors = cssWhat().parse(text);
  if (selectors.length === 0) throw new Error('it is empty');
  if (selectors.some((tokens) => cssWhat().isTraversal(tokens.at(-1)!))) throw new Error('it ends in a combinator');
  return selectors;
}

/** The order of the last node that could match. `+ dd` and `~ dd` reach past the scope's own descendants. */
function lastReachable([first, ...tokens]: Selector[], scope: TreeNode): number {
  const { SelectorType, isTraversal } = cssWhat();
  if (first?.type !== SelectorType.Pseudo || first.name !== 'scope' || !scope.parent) return scope.end;
  let last = scope;
  for (const { type } of tokens.filter(isTraversal)) {
    if (type === SelectorType.Sibling) return scope.parent.end;
    if (type !== SelectorType.Adjacent) break;
    do last = last.next ?? last;
    while (last.next && !isElement(last));
  }
  return last.end;
}

function search({ nodes }: DocumentNode, scope: TreeNode, last: number, matches: Matches): TreeNode[] {
  const found: TreeNode[] = [];
  for (let i = scope.order + 1; i <= last; i++) if (matches(nodes[i]!)) found.push(nodes[i]!);
  return found;
}
