// css-select scans an element's siblings for each element, which is quadratic in a long list. These scan once a parent.
import { lazyLibrary } from '../tree/library.js';
import type { TreeNode } from '../tree/node.js';
import { isElement } from './adapter.js';

export type Matches = (element: TreeNode) => boolean;

const nthCheck = lazyLibrary<typeof import('nth-check')>('nth-check');

/** `:nth-child()` and its kin. With `among`, only the siblings that match it count. */
export function nthMatcher(name: string, formula: string, among: Matches = () => true): Matches {
  const fits = nthCheck().default(formula);
  const byType = name.endsWith('type');
  const verdicts = new Map<TreeNode, boolean>();
  return (element) => {
    if (!verdicts.has(element)) {
      const siblings = element.parent!.children().filter(isElement);
      const counts = new Map<string, number>();
      for (const sibling of name.includes('last') ? siblings.reverse() : siblings) {
        const group = byType ? sibling.name : '';
        const before = counts.get(group) ?? 0;
        const counted = among(sibling);
        if (counted) counts.set(group, before + 1);
        verdicts.set(sibling, counted && fits(before));
      }
    }
    return verdicts.get(element)!;
  };
}

/** The `~` combinator: whether an earlier sibling matches. */
export function laterSiblingMatcher(earlier: Matches): Matches {
  const firstOrders = new Map<TreeNode, number>();
  return ({ parent, order }) => {
    let first = firstOrders.get(parent!);
    if (first === undefined) {
      first = parent!.children().find(earlier)?.order ?? Infinity;
      firstOrders.set(parent!, first);
    }
    return first < order;
  };
}
