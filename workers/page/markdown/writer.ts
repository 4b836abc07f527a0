// Writes a simplified tree as Markdown. Each level joins its children's text once, so the time is linear.
import type { TreeNode } from '../tree/node.js';
import { withScriptSign } from './code.js';
import { textOf, VERBATIM } from './simplify.js';
import { writeTable } from './tables.js';

const BLOCKS = new Set(
  (
    'address article aside blockquote caption center dd div dl dt fieldset figcaption figure footer h1 h2 h3 h4 h5 h6 ' +
    'header hgroup hr li main nav ol p pre section table tbody td tfoot th thead tr ul'
  ).split(' '),
);
const MARKS: Readonly<Record<string, readonly [open: string, close: string]>> = {
  strong: ['**', '**'],
  em: ['*', '*'],
  del: ['~~', '~~'],
  sup: ['<sup>', '</sup>'],
  sub: ['<sub>', '</sub>'],
};

const HEADING = /(?<=^#{1,6} ).+/m;
const PUNCTUATION = /[\p{P}\p{S}]/u;

export function writeMarkdown(content: TreeNode): string {
  collapseSpace(content);
  return contentOf(content).trim();
}

export function escapeText(text: string): string {
  return text
    .replace(/[\\*`[\]_]|^(?:[->=]|(?:\+|#{1,6})(?= |$)|[|:](?=[ :]*-))|~(?=~)|<(?=[a-z/!?]|$)|&(?=#?\w+;)/gi, '\\$&')
    .replace(/^(\d+)([.)])(?= |$)/, '$1\\$2');
}

/** As a browser does: no space follows another, or stands at either end of a line. */
function collapseSpace(top: TreeNode): void {
  let last: TreeNode | undefined;
  let takesSpace = false;
  const endLine = (): void => {
    if (last) last.value = last.value.trimEnd();
    last = undefined;
    takesSpace = false;
  };
  const visit = (node: TreeNode): void => {
    if (node.kind === 'text') {
      if (/[^\S ]| {2}/.test(node.value)) node.value = node.value.replace(/\s+/g, ' ');
      if (!takesSpace) node.value = node.value.trimStart();
      if (node.value) takesSpace = !(last = node).value.endsWith(' ');
    } else if (node.name === 'img') {
      last = undefined;
      takesSpace = true;
    } else {
      const breaks = BLOCKS.has(node.name) || node.name === 'br';
      if (breaks) endLine();
      if (node.name !== 'pre') for (let child = node.firstChild; child; child = child.next) visit(child);
      if (breaks) endLine();
    }
  };
  visit(top);
  endLine();
}

/** Where two parts meet, the longer run of line breaks stands, up to one empty line. */
function join(parts: readonly string[]): string {
  const joined: string[] = [];
  let breaks = 0;
  for (const part of parts) {
    let start = 0;
    let end = part.length;
    while (part[start] === '\n') start++;
    while (end > start && part[end - 1] === '\n') end--;
    breaks = Math.min(Math.max(breaks, start), 2);
    if (start === end) continue;
    joined.push('\n'.repeat(breaks) + part.slice(start, end));
    breaks = Math.min(part.length - end, 2);
  }
  return joined.join('') + '\n'.repeat(breaks);
}

const contentOf = (node: TreeNode): string => join(node.children().map(write));
const block = (content: string): string => `\n\n${content}\n\n`;
const oneLine = (content: string): string => content.replace(/\s+/g, ' ').trim();

function write(node: TreeNode): string {
  const { name } = node;
  // Before a link, an exclamation mark would make it an image.
  if (node.kind === 'text')
    return node.next?.has('href') ? escapeText(node.value).replace(/!$/, '\\!') : escapeText(node.value);
  if (node.has(VERBATIM)) return BLOCKS.has(name) ? block(textOf(node)) : textOf(node);
  if (name === 'br') return '  \n';
  if (name === 'hr') return block('---');
  if (name === 'img') return image(node);
  if (name === 'pre') return codeBlock(node);
  if (name === 'table') return block(writeTable(node, contentOf));
  if (name === 'code') return inline(codeText(node), codeSpan);

  const content = contentOf(node);
  if (!BLOCKS.has(name)) return inline(content, (text) => marked(text, node));
  if (!content.trim()) return '\n\n';
  if (name === 'li') return listItem(content, node);
  if (name === 'blockquote') return block(content.trim().replace(/^/gm, '> '));
  if (/^h\d$/.test(name)) return block(`${'#'.repeat(Number(name[1]))} ${oneLine(content).replace(/ (#+)$/, ' \\$1')}`);
  const endsItem = (name === 'ul' || name === 'ol') && node.parent?.name === 'li' && isLast(node);
  // Only a list that begins with a bullet or with 1 may follow text directly.
  return endsItem && /^\s*(?:-|1\.) /.test(content) ? `\n${content.trim()}` : block(content);
}

function isLast(node: TreeNode): boolean {
  let next = node.next;
  while (next?.kind === 'text' && next.value === '') next = next.next;
  return next === null;
}

/** Markdown's marks must touch their text, so space at either end goes outside them. */
function inline(content: string, mark: (text: string) => string): string {
  const text = content.trim();
  if (!text) return content;
  const start = content.length - content.trimStart().length;
  return content.slice(0, start) + mark(text) + content.slice(start + text.length);
}

function marked(text: string, node: TreeNode): string {
  const href = node.attribute('href');
  if (href) {
    const link = (label: string): string => `[${label}](${destination(href)})`;
    // A link can't hold a heading, so a card's goes into its heading.
    return HEADING.test(text) ? block(text.replace(HEADING, link)) : link(oneLine(text));
  }
  const [open, close] = MARKS[node.name] ?? ['', ''];
  // No mark reaches over blocks.
  if (text.includes('\n\n')) return text;
  return /^[*~]/.test(open) && !takesMarks(text, node) ? text : open + text + close;
}

/** Marks would show as they are within the same ones, or between punctuation and a word. */
function takesMarks(text: string, node: TreeNode): boolean {
  if (node.closest(node.name)) return false;
  const inner = textOf(node);
  const clashes = (edge: string, own: string, beside = ''): boolean =>
    own !== ' ' && PUNCTUATION.test(edge) && /[\p{L}\p{N}]/u.test(beside);
  return !(
    clashes(text[0]!, inner[0]!, node.previous?.value.at(-1)) ||
    clashes(text.at(-1)!, inner.at(-1)!, node.next?.value[0])
  );
}

function destination(url: string): string {
  return url.replace(/[ ()<>\\]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
}

function image(node: TreeNode): string {
  const source = node.attribute('src');
  return source ? `![${escapeText(node.attribute('alt') ?? '')}](${source.replace(/[()<>\\]/g, '\\$&')})` : '';
}

function codeText(node: TreeNode): string {
  if (node.kind === 'text') return node.value;
  return withScriptSign(node.name, node.children().map(codeText).join(''));
}

function fenceFor(code: string, least: number): string {
  return '`'.repeat((code.match(/`+/g) ?? []).reduce((most, run: string) => Math.max(most, run.length + 1), least));
}

function codeSpan(code: string): string {
  const fence = fenceFor(code, 1);
  return /^`|`$/.test(code) ? `${fence} ${code} ${fence}` : fence + code + fence;
}

function codeBlock(pre: TreeNode): string {
  const code = textOf(pre);
  const fence = fenceFor(code, 3);
  return block(code.trim() && `${fence}${pre.attribute('lang') ?? ''}\n${code}\n${fence}`);
}

function listItem(content: string, item: TreeNode): string {
  const number = item.attribute('value');
  const marker = number === undefined ? '- ' : `${number}. `;
  return `\n${marker}${content
    .trim()
    .replace(/^(\[[x ]\])\n+/, '$1 ')
    .replace(/\n(?!\n)/g, `\n${' '.repeat(marker.length)}`)}\n`;
}
