// The text that a reader sees, on one line. Of CSS, only a browser's defaults and `style` attributes are known.
import type { DocumentNode } from './tree/document.js';
import { NAMESPACES, type TreeNode } from './tree/node.js';

const setOf = (names: string): ReadonlySet<string> => new Set(names.split(' '));

const BLOCKS = setOf(
  'address article aside blockquote body br caption center dd details dialog dir div dl dt fieldset figcaption figure ' +
    'footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main menu nav ol optgroup option p plaintext pre ' +
    'search section summary table tbody td tfoot th thead tr ul xmp',
);
const UNSEEN = setOf(
  'audio canvas datalist head iframe meter noembed noframes noscript progress rp script style template textarea title video',
);
const UNSEEN_IN_FOREIGN = setOf('annotation annotation-xml defs desc metadata script style title');
const DISPLAY = /(?:^|;)\s*display\s*:\s*([a-z-]+)/gi;
const INVISIBLE = /(?:^|;)\s*visibility\s*:\s*(?:hidden|collapse)/i;

/** White space that stands for the edge of a block. */
export const BREAK = '\u2029';

/** What an element does to the text: hides its own, sets it apart, sets its children apart, or nothing. */
type Layout = 'none' | 'block' | 'flex' | 'inline';

function layoutOf(element: TreeNode): Layout {
  const { name, language } = element;
  if (language === 'svg' || language === 'math')
    return UNSEEN_IN_FOREIGN.has(name) ? 'none' : name === 'text' ? 'block' : 'inline';
  if (UNSEEN.has(name)) return 'none';
  const style = element.attribute('style');
  if (style && INVISIBLE.test(style)) return 'none';
  const display = style && [...style.matchAll(DISPLAY)].at(-1)?.[1]!.toLowerCase();
  if (display === 'none') return 'none';
  if (display && name !== 'br') {
    if (/flex|grid/.test(display)) return 'flex';
    if (/^(?:inline|contents)/.test(display)) return 'inline';
    if (/^(?:block|flow|list|table)/.test(display)) return 'block';
  }
  const hidden = element.attribute('hidden');
  if ((hidden !== undefined && hidden !== 'until-found') || (name === 'dialog' && !element.has('open'))) return 'none';
  return BLOCKS.has(name) ? 'block' : 'inline';
}

export const isHidden = (element: TreeNode): boolean => layoutOf(element) === 'none';

/** In a feed, `title` and `summary` are not HTML's. */
function isHtml(element: TreeNode): boolean {
  let declaring: TreeNode | null = element;
  while (declaring && !declaring.has('xmlns')) declaring = declaring.parent;
  return declaring?.attribute('xmlns') === NAMESPACES.html;
}

/**
 * `top` itself is read even if it is hidden, as it was asked for. `write` may rewrite each text node, given the piece
 * before it.
 */
export function innerTextOf(
  top: TreeNode,
  { nodes, isXml }: DocumentNode,
  write?: (node: TreeNode, before: string) => string,
): string {
  if (top.kind !== 'element' && top.kind !== 'root') return top.value.replace(/\s+/g, ' ').trim();
  const flexes = new Set(top.has('style') && layoutOf(top) === 'flex' ? [top] : []);
  const blockEnds: number[] = [];
  let text = '';
  let piece = '';
  for (let at = top.order + 1; at <= top.end; at++) {
    const node = nodes[at]!;
    while (blockEnds.length > 0 && blockEnds.at(-1)! < at) {
      blockEnds.pop();
      text += piece = BREAK;
    }
    if (node.kind === 'text') text += piece = write ? write(node, piece) : node.value;
    if (node.kind !== 'element' || (isXml && !isHtml(node))) continue;
    const layout = layoutOf(node);
    if (layout === 'none') at = node.end;
    else if (layout !== 'inline' || flexes.has(node.parent!)) {
      if (layout === 'flex') flexes.add(node);
      blockEnds.push(node.end);
      text += piece = BREAK;
    }
  }
  return text.replace(/\s+/g, ' ').trim();
}
