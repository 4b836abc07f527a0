import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';
import { isElement } from './adapter.js';
import type { Matches } from './siblings.js';

/** One step of `:has()`: whether the combinator leads from an element to one that matches. */
export function leadsTo(combinator: string, matches: Matches, { nodes }: DocumentNode): Matches {
  switch (combinator) {
    case 'child':
      return (element) => element.children().some(matches);
    case 'adjacent':
      return ({ next }) => {
        while (next && !isElement(next)) next = next.next;
        return next !== null && matches(next);
      };
    case 'sibling': {
      const lastOrders = new Map<TreeNode, number>();
      return ({ parent, order }) => {
        if (!lastOrders.has(parent!)) lastOrders.set(parent!, parent!.children().findLast(matches)?.order ?? 0);
        return lastOrders.get(parent!)! > order;
      };
    }
    case 'descendant':
      return ({ order, end }) => {
        for (let i = order + 1; i <= end; i++) if (matches(nodes[i]!)) return true;
        return false;
      };
    default:
      throw new Error(`:has() takes no ${combinator} combinator`);
  }
}

/** Every descendant asks again about an ancestor, in `div:has(h1) a`. */
export function askedOnce(matches: Matches): Matches {
  const verdicts = new Map<TreeNode, boolean>();
  return (element) => {
    let verdict = verdicts.get(element);
    if (verdict === undefined) verdicts.set(element, (verdict = matches(element)));
    return verdict;
  };
}
