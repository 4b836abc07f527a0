// Ways round the elements of a page.
import type { DocumentNode } from '../page/tree/document.js';
import type { TreeNode } from '../page/tree/node.js';

export const isElement = ({ kind }: TreeNode): boolean => kind === 'element';

export const elementsIn = (parent: TreeNode): TreeNode[] => parent.children().filter(isElement);

export const elementsBelow = (top: TreeNode, { nodes }: DocumentNode): TreeNode[] =>
  nodes.slice(top.order + 1, top.end + 1).filter(isElement);

/** Whether `node` is `top` or lies below it. */
export const holds = (top: TreeNode, node: TreeNode): boolean => node.order >= top.order && node.order <= top.end;

export function elementBeside(node: TreeNode, side: 'previous' | 'next'): TreeNode | null {
  let sibling = node[side];
  while (sibling && !isElement(sibling)) sibling = sibling[side];
  return sibling;
}

/** From the parent upwards, and short of `top`. */
export function ancestorsOf(node: TreeNode, top?: TreeNode): TreeNode[] {
  const ancestors: TreeNode[] = [];
  for (let at = node.parent; at && at !== top && isElement(at); at = at.parent) ancestors.push(at);
  return ancestors;
}
