import { LIMITS } from '../../../src/model/limits.js';
import { TreeNode } from './node.js';

/** Text is remembered for nodes with more descendants than this. */
const LARGE_SUBTREE = 256;

/** What a parser fills in. */
export class Draft {
  readonly root = new TreeNode('root');
  /** A `template` keeps its content out of the tree. */
  readonly templates = new Map<TreeNode, TreeNode>();
  /** The form that was open when a control was read. In sloppy markup it is not the control's ancestor. */
  readonly formOwners = new Map<TreeNode, TreeNode>();
  readonly noscripts: TreeNode[] = [];
  quirks = false;
  private elements = 0;

  countElement(): void {
    const { value } = LIMITS.pageElements;
    if (++this.elements > value) throw new Error(`The page has more than ${value} elements (limit pageElements).`);
  }
}

/** A parsed page. It never changes, so anything worked out from it can be kept. */
export class DocumentNode {
  readonly root: TreeNode;
  /** In document order: a node's descendants are those from its `order + 1` to its `end`. */
  readonly nodes: readonly TreeNode[];
  readonly templates: ReadonlyMap<TreeNode, TreeNode>;
  readonly formOwners: ReadonlyMap<TreeNode, TreeNode>;
  readonly quirks: boolean;
  private readonly memory = new Map<object, unknown>();

  constructor(
    draft: Draft,
    readonly isXml: boolean,
  ) {
    this.root = draft.root;
    this.nodes = numberNodes(draft.root);
    this.templates = draft.templates;
    this.formOwners = draft.formOwners;
    this.quirks = draft.quirks;
  }

  /** Works a value out once for each key. */
  remember<Value>(key: object, compute: (document: DocumentNode) => Value): Value {
    let value = this.memory.get(key) as Value | undefined;
    if (value === undefined) this.memory.set(key, (value = compute(this)));
    return value;
  }

  /** All the text in a node, as written. */
  textOf(node: TreeNode): string {
    if (node.kind !== 'element' && node.kind !== 'root') return node.value;
    return node.end - node.order > LARGE_SUBTREE ? this.remember(node, () => this.joinText(node)) : this.joinText(node);
  }

  elementById(id: string): TreeNode | undefined {
    return this.remember(indexIds, indexIds).get(id);
  }

  /** How this page spells a name that a selector wrote. XML may use two spellings for two things, so an exact one wins. */
  spelling(name: string): string {
    if (!this.isXml) return name.toLowerCase();
    const spellings = this.remember(indexSpellings, indexSpellings);
    return spellings.get(name) ?? spellings.get(name.toLowerCase()) ?? name;
  }

  private joinText({ order, end }: TreeNode): string {
    let text = '';
    for (let i = order + 1; i <= end; i++) {
      const node = this.nodes[i]!;
      if (node.kind === 'text') text += node.value;
    }
    return text;
  }
}

function numberNodes(root: TreeNode): TreeNode[] {
  const nodes: TreeNode[] = [];
  const deepest = LIMITS.nesting.value;
  let depth = 0;
  for (let node = root; ;) {
    node.order = nodes.length;
    nodes.push(node);
    if (depth === deepest) hoistChildren(node);
    if (node.firstChild) {
      node = node.firstChild;
      depth++;
      continue;
    }
    node.end = node.order;
    while (!node.next) {
      if (!node.parent) return nodes;
      node = node.parent;
      node.end = nodes.length - 1;
      depth--;
    }
    node = node.next;
  }
}

/** At the nesting limit an element keeps only its leading text. The rest follows it, in the same order. */
function hoistChildren(node: TreeNode): void {
  const parent = node.parent!;
  const before = node.next;
  let child = node.firstChild;
  while (child && child.kind !== 'element') child = child.next;
  while (child) {
    const { next } = child;
    child.detach();
    if (!next && child.kind === 'text' && before?.kind === 'text') before.value = child.value + before.value;
    else parent.insert(child, before);
    child = next;
  }
}

function indexIds({ nodes }: DocumentNode): Map<string, TreeNode> {
  const ids = new Map<string, TreeNode>();
  for (const node of nodes) {
    const id = node.attribute('id');
    if (id && !ids.has(id)) ids.set(id, node);
  }
  return ids;
}

function indexSpellings({ nodes }: DocumentNode): Map<string, string> {
  const names = new Set<string>();
  for (const { name, attributes } of nodes) {
    names.add(name);
    for (let i = 0; i < attributes.length; i += 2) names.add(attributes[i]!);
  }
  const spellings = new Map<string, string>();
  for (const name of names) spellings.set(name.toLowerCase(), name);
  for (const name of names) spellings.set(name, name);
  return spellings;
}
