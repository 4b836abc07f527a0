import type { Selector } from 'css-what';
import { DocumentNode, Draft } from '../tree/document.js';
import { type TreeNode, unionOf } from '../tree/node.js';
import { isElement } from './adapter.js';
import { cssWhat, matcherFor } from './matcher.js';
import type { Matches } from './siblings.js';

/** The elements that a selector matches from one node, in document order. */
export type CssQuery = (scope: TreeNode, document: DocumentNode) => readonly TreeNode[];

export function compileCss(text: string): CssQuery {
  const { SelectorType, isTraversal } = cssWhat();
  const scopeToken: Selector = { type: SelectorType.Pseudo, name: 'scope', data: null };
  const selectors = parse(text).map((tokens) => (isTraversal(tokens[0]!) ? [scopeToken, ...tokens] : tokens));
  // css-select finds an unknown pseudo-class only when it compiles.
  matcherFor(selectors, new DocumentNode(new Draft(), false));

  if (!JSON.stringify(selectors).includes(JSON.stringify(scopeToken))) {
    const forPage = (document: DocumentNode): Matches => matcherFor(selectors, document);
    return (scope, document) => search(document, scope, scope.end, document.remember(forPage, forPage));
  }
  return (scope, document) => {
    const found = selectors.map((tokens) =>
      search(document, scope, lastReachable(tokens, scope), matcherFor([tokens], document, scope)),
    );
    return unionOf(found);
  };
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
