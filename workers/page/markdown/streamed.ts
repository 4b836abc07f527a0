// A server may send a part of a page late, or in a template, and leave it to the browser to put that in its place.
import { copyTree, type TreeCopy } from '../tree/copy.js';
import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';

/** React's calls. `$RS` names the content first, and the others its place. */
const REACT_CALL = /\$R([CRS])\(\s*["']([^"']+)["']\s*,\s*["']([^"']+)["']/g;
const SOLID_CALL = /\$df\(\s*["']([^"']+)["']/g;

/** Pairs of ids: of a place, and of the element that holds its content. */
function movesIn(node: TreeNode, document: DocumentNode): [place: string, holder: string][] {
  if (node.name === 'template') {
    const place = node.attribute('data-bid') ?? node.attribute('data-pid');
    const holder = node.attribute('data-sid');
    return place && holder ? [[place, holder]] : [];
  }
  if (node.name !== 'script') return [];
  const code = document.textOf(node);
  return [
    ...[...code.matchAll(REACT_CALL)].map(([, call, a, b]): [string, string] => (call === 'S' ? [b!, a!] : [a!, b!])),
    ...[...code.matchAll(SOLID_CALL)].map(([, id]): [string, string] => [`pl-${id}`, id!]),
  ];
}

/** What is shown until the content has come. It reaches to a closing comment. */
function fallbackAfter(place: TreeNode): TreeNode[] {
  const isReact = place.previous?.kind === 'comment' && place.previous.value === '$?';
  const id = place.attribute('id')!;
  if (!isReact && !id.startsWith('pl-')) return [];
  const fallback: TreeNode[] = [];
  for (let node = place.next, open = 0; node; node = node.next) {
    if (node.kind === 'comment') {
      if (isReact ? node.value === '/$' && open-- === 0 : node.value === id) break;
      if (/^\$[?!~]?$/.test(node.value)) open++;
    }
    fallback.push(node);
  }
  return fallback;
}

const isShadowRoot = (node: TreeNode): boolean => node.name === 'template' && node.has('shadowrootmode');

/** The page with each such part in its place, or `null` if it has none. */
export function withStreamedParts(document: DocumentNode): TreeCopy | null {
  const contentOf = (holder: TreeNode): TreeNode[] => (document.templates.get(holder) ?? holder).children();
  const replaced = new Map<TreeNode, TreeNode[]>();
  for (const node of document.nodes) {
    for (const ids of movesIn(node, document)) {
      const [place, holder] = ids.map((id) => document.elementById(id));
      if (!place || !holder || replaced.has(place) || replaced.has(holder)) continue;
      for (const gone of [holder, ...fallbackAfter(place)]) replaced.set(gone, []);
      replaced.set(place, contentOf(holder));
    }
  }
  if (replaced.size === 0 && ![...document.templates.keys()].some(isShadowRoot)) return null;

  function fillSlots(shadow: TreeNode[], light: TreeNode[]): void {
    const byName = new Map<string, TreeNode[]>();
    for (const child of light) {
      const name = child.attribute('slot') ?? '';
      if (!byName.get(name)?.push(child)) byName.set(name, [child]);
    }
    const inside = [...shadow];
    for (const node of inside) {
      const assigned = node.name === 'slot' && byName.get(node.attribute('name') ?? '');
      if (assigned) replaced.set(node, assigned);
      for (const child of node.children()) inside.push(child);
    }
  }

  return copyTree(document, document.root, (node) => {
    let children = node.children();
    const template = children.find(isShadowRoot);
    if (template) {
      const light = children.filter((child) => child !== template);
      fillSlots((children = contentOf(template)), light);
    }
    const shown: TreeNode[] = [];
    for (const pending = children.reverse(); pending.length > 0;) {
      const child = pending.pop()!;
      const others = replaced.get(child);
      if (!others) shown.push(child);
      else for (const other of others.splice(0).reverse()) pending.push(other);
    }
    return shown;
  });
}
