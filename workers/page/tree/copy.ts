import { DocumentNode, Draft } from './document.js';
import { TreeNode } from './node.js';

export interface TreeCopy {
  readonly document: DocumentNode;
  /** By the original. */
  readonly copies: ReadonlyMap<TreeNode, TreeNode>;
}

/** A document of `top` and what `childrenOf` puts below it. A node that is given twice is copied once. */
export function copyTree(
  source: DocumentNode,
  top: TreeNode,
  childrenOf: (node: TreeNode) => readonly TreeNode[],
): TreeCopy {
  const draft = new Draft();
  draft.quirks = source.quirks;
  const copies = new Map<TreeNode, TreeNode>();
  const add = (node: TreeNode, parent: TreeNode): void => {
    const copy = new TreeNode(node.kind, node.name, node.value, node.attributes, node.language);
    parent.insert(copy);
    copies.set(node, copy);
  };
  if (top.kind === 'root') copies.set(top, draft.root);
  else add(top, draft.root);
  // A map's iterator also visits the entries that are added meanwhile.
  for (const [node, copy] of copies) {
    for (const child of childrenOf(node)) if (!copies.has(child)) add(child, copy);
    const template = source.templates.get(node);
    if (template) draft.templates.set(copy, template);
  }
  return { document: new DocumentNode(draft, source.isXml), copies };
}

export function copyWithout(source: DocumentNode, top: TreeNode, dropped: ReadonlySet<TreeNode>): TreeCopy {
  return copyTree(source, top, (node) => node.children().filter((child) => !dropped.has(child)));
}
