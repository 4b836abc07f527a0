import type { Content } from './content.js';
import { mainContentOf } from './main-content/extract.js';
import { Simplifier } from './markdown/simplify.js';
import { withStreamedParts } from './markdown/streamed.js';
import { escapeText, writeMarkdown } from './markdown/writer.js';
import { HTML_TYPES, sniffType } from './media-type.js';
import { copyWithout } from './tree/copy.js';
import type { DocumentNode } from './tree/document.js';
import type { TreeNode } from './tree/node.js';

const NOTHING: ReadonlySet<TreeNode> = new Set();
/** Text has none of these, whatever its label says. A stray one is let pass. */
// eslint-disable-next-line no-control-regex
const CONTROLS = /[\0-\x08\x0e-\x1a\x1c-\x1f]/g;
const SAMPLE = 1024;
const MOST_CONTROLS = 8;

/** The page as a browser puts it together, and where the nodes are in that. */
function asShown(source: DocumentNode): { document: DocumentNode; find: (node: TreeNode) => TreeNode } {
  const shown = source.remember(withStreamedParts, withStreamedParts);
  return { document: shown?.document ?? source, find: (node) => shown?.copies.get(node) ?? node };
}

/** The nodes as Markdown with absolute links, less the `dropped` elements. */
export function markdownOf(
  nodes: readonly TreeNode[],
  source: DocumentNode,
  baseUrl: string,
  dropped = NOTHING,
): string {
  const shown = asShown(source);
  // What the browser takes away, such as a spinner, can still be asked for.
  const isShown = shown.document !== source && nodes.every((node) => shown.find(node) !== node);
  const { document, find } = isShown ? shown : { document: source, find: (node: TreeNode) => node };
  const unwanted = new Set([...dropped].map(find));
  return writeMarkdown(new Simplifier(document, baseUrl, { unwanted }).of(nodes.map(find)));
}

export function mainMarkdownOf(source: DocumentNode, baseUrl: string, dropped = NOTHING): string {
  const { document, find } = asShown(source);
  const kept = dropped.size > 0 ? copyWithout(document, document.root, new Set([...dropped].map(find))) : { document };
  return writeMarkdown(mainContentOf(kept.document, baseUrl));
}

/** The main content without the heading that says `title`. It is empty if the page has no text. */
export function articleMarkdownOf(source: DocumentNode, baseUrl: string, title: string | null): string {
  return writeMarkdown(mainContentOf(asShown(source).document, baseUrl, title));
}

export const isHtml = ({ type }: Content, bytes: Buffer): boolean =>
  HTML_TYPES.includes(type) || sniffType(bytes, false) === 'text/html';

/** The main content of HTML, or all of plain text. Any other body has none. */
export function bodyAsMarkdown(
  content: Content,
  bytes: Buffer,
  parse: () => { document: DocumentNode; dropped: ReadonlySet<TreeNode> },
): string | undefined {
  const { type } = content;
  const html = isHtml(content, bytes);
  if (!html && !/^text\/(?:plain|(?:x-)?markdown)$/.test(type)) return undefined;
  const start = content.text.slice(0, SAMPLE);
  if (/^\s*(?:%PDF-|%!PS|\{\\rtf)/.test(start) || (start.match(CONTROLS)?.length ?? 0) > MOST_CONTROLS)
    return undefined;
  if (type.endsWith('markdown')) return content.text.trim();
  if (html) {
    const { document, dropped } = parse();
    return mainMarkdownOf(document, content.baseUrl, dropped);
  }
  const paragraphs = content.text.trim().split(/\n\s*\n/);
  return paragraphs
    .map((lines) =>
      lines
        .split('\n')
        .map((line) => escapeText(line.trim()))
        .join('  \n'),
    )
    .join('\n\n');
}
