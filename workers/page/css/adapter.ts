import type { Options } from 'css-select';
import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';

type Adapter = NonNullable<Options<TreeNode, TreeNode>['adapter']>;

export function isElement(node: TreeNode): boolean {
  return node.kind === 'element';
}

/** How css-select reads a page. */
export function adapterFor(document: DocumentNode): Adapter {
  const childLists = new Map<TreeNode, TreeNode[]>();
  const getChildren = (node: TreeNode): TreeNode[] => {
    let children = childLists.get(node);
    if (!children) childLists.set(node, (children = node.children()));
    return children;
  };
  return {
    isTag: (node): node is TreeNode => isElement(node),
    getName: (element) => element.name,
    getAttributeValue: (element, name) => element.attribute(name),
    hasAttrib: (element, name) => element.has(name),
    getText: (node) => (node.kind === 'comment' ? '' : document.textOf(node)),
    getParent: (node) => node.parent,
    getChildren,
    getSiblings: (node) => (node.parent ? getChildren(node.parent) : [node]),
    prevElementSibling(node) {
      let sibling = node.previous;
      while (sibling && !isElement(sibling)) sibling = sibling.previous;
      return sibling;
    },
    // Only css-select's own search calls this, and the search here is over the page's node list.
    removeSubsets: (nodes) => nodes,
  };
}
