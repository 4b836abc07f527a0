// What surrounds a page's content: navigation, side bars, footers.
import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';

const UNSEEN = new Set(
  'head script style template svg canvas iframe object embed noembed input select textarea datalist'.split(' '),
);
const ROLES = new Set(['navigation', 'banner', 'contentinfo', 'complementary', 'search', 'dialog']);
const CLASSES =
  /(^|\s)(breadcrumbs?|cookie-?(banner|notice|consent|bar)|headerlink|share-buttons|ads?|advert(isement)?)(\s|$)/i;
/** On a page that doesn't mark its content, names like these are all there is to go by. */
const HINTS =
  /(^|\s)(site-|page-)?(comments|comment-?list|comments-area|side-?bar|footer|menu|(doc)?nav(bar|igation|header|footer)?|related)(\s|$)/i;
const CONTAINERS = new Set(['div', 'section', 'article', 'td']);
/** The share of a page's prose that makes an element its core. */
const CORE_SHARE = 0.9;

export function isUnseen(element: TreeNode): boolean {
  if (UNSEEN.has(element.name) || (element.attribute('hidden') ?? 'until-found') !== 'until-found') return true;
  return /display\s*:\s*none/i.test(element.attribute('style') ?? '');
}

export function isBoilerplate(element: TreeNode): boolean {
  const { name } = element;
  if (name === 'nav' || name === 'dialog' || name === 'button') return true;
  if (ROLES.has(element.attribute('role') ?? '') || CLASSES.test(element.attribute('class') ?? '')) return true;
  // Elsewhere these hold footnotes, a quotation's source or an article's title.
  if (name === 'aside') return !element.closest('section');
  if (name === 'footer') return !element.closest('blockquote') && !element.closest('figure');
  return (
    name === 'header' && element.parent?.name === 'body' && !element.children().some((child) => child.name === 'h1')
  );
}

export function mayBeBoilerplate(element: TreeNode): boolean {
  const names = `${element.attribute('id') ?? ''} ${element.attribute('class') ?? ''}`;
  return isBoilerplate(element) || (element.name !== 'body' && element.name !== 'html' && HINTS.test(names));
}

/** The innermost container that holds nearly all the prose, which is the text outside links and boilerplate. */
export function proseCore({ nodes, root }: DocumentNode): { core: TreeNode; characters: number } {
  const prose = new Float64Array(nodes.length);
  for (let i = nodes.length - 1; i > 0; i--) {
    const node = nodes[i]!;
    if (node.kind === 'text') prose[i] = visibleLength(node.value);
    else if ((node.name === 'a' && node.has('href')) || isUnseen(node) || mayBeBoilerplate(node)) prose[i] = 0;
    prose[node.parent!.order]! += prose[i]!;
  }
  const holdsMost = ({ order }: TreeNode): boolean => prose[order]! > CORE_SHARE * prose[0]!;
  let core = root;
  for (let node: TreeNode | undefined = root; node; node = node.children().find(holdsMost)) {
    if (CONTAINERS.has(node.name)) core = node;
  }
  return { core, characters: prose[core.order]! };
}

export function visibleLength(text: string): number {
  return text.replace(/\s+/g, '').length;
}
