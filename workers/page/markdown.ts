import type { Content } from './content.js';
import { proseCore } from './markdown/boilerplate.js';
import { mainContentOf } from './markdown/main-content.js';
import { Simplifier, textOf } from './markdown/simplify.js';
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
  return writeMarkdown(new Simplifier(document, baseUrl, (node) => unwanted.has(node)).of(nodes.map(find)));
}

export function mainMarkdownOf(source: DocumentNode, baseUrl: string, dropped = NOTHING): string {
  const { document, find } = asShown(source);
  const kept = dropped.size > 0 ? copyWithout(document, document.root, new Set([...dropped].map(find))) : { document };
  return writeMarkdown(mainContentOf(kept.document, baseUrl));
}

/**
 * The innermost element that holds all the main content, and the document that it is in. That is a copy of `source`
 * if the page has streamed parts. The title and the byline may stand before the element.
 */
export function mainElementOf(source: DocumentNode): { document: DocumentNode; element: TreeNode } {
  const { document } = asShown(source);
  return { document, element: document.remember(proseCore, proseCore).core };
}

/** The main content without the heading that says `title`. It is empty if the page has no text. */
export function articleMarkdownOf(source: DocumentNode, baseUrl: string, title: string | null): string {
  const content = mainContentOf(asShown(source).document, baseUrl);
  const isTitle = (node: TreeNode): boolean => /^h\d$/.test(node.name) && textOf(node).trim() === title;
  const find = (node: TreeNode): TreeNode | undefined =>
    isTitle(node) ? node : node.children().map(find).find(Boolean);
  find(content)?.detach();
  return writeMarkdown(content);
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
