// Blocks of code as highlighters mark them up: a line may be an element, and its number may stand beside it.
import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';
import { isUnseen } from './unseen.js';

export interface Code {
  readonly text: string;
  readonly language: string;
}

const LANGUAGE = /(?:^|\s)(?:(?:language|lang|highlight-source|highlight)-|brush:\s*|sourceCode )([\w+#-]+)/;
const GUTTER = /gutter|line[-_]*(?:no|num)|(?:^|[\s_-])(?:ln|lnt|gl|blob-num|select-none)(?:$|\s)|ln-num/i;
const LINE_CLASS = /(?:^|[\s_-])line(?:$|\s)/i;
const LINE_NAMES = new Set(['div', 'p', 'li', 'tr', 'pre']);
/** Editors keep their lines in these, with no `pre` round them. */
const EDITOR = /(?:^|\s)(?:cm-content|CodeMirror-code|view-lines|ace_text-layer)(?:\s|$)/;
const PRE_NAMES = new Set(['pre', 'xmp', 'listing']);
const NUMBERS = /^[\d\s.:|]*$/;

const classOf = (node: TreeNode | null | undefined): string => node?.attribute('class') ?? '';
const elementsIn = (node: TreeNode): TreeNode[] => node.children().filter(({ kind }) => kind === 'element');

function holds(node: TreeNode, { nodes }: DocumentNode, fits: (inner: TreeNode) => boolean): boolean {
  for (let at = node.order; at <= node.end; at++) if (fits(nodes[at]!)) return true;
  return false;
}

const styleOf = (node: TreeNode): string => node.attribute('style') ?? '';
const isPre = ({ name }: TreeNode): boolean => PRE_NAMES.has(name);

const isLine = (node: TreeNode): boolean =>
  LINE_NAMES.has(node.name) ||
  LINE_CLASS.test(classOf(node)) ||
  node.has('data-line') ||
  /display\s*:\s*(?:block|table-row)/.test(styleOf(node));

/** Code can hold no markup, so raised and lowered text is written as in TeX. */
export function withScriptSign(name: string, text: string): string {
  const sign = name === 'sup' ? '^' : name === 'sub' ? '_' : undefined;
  return sign && text ? sign + (text.length > 1 ? `{${text}}` : text) : text;
}

/** Its name is not enough: a class such as `line-numbers` also stands on the code itself. */
function isGutter(node: TreeNode, document: DocumentNode): boolean {
  const isMarked =
    GUTTER.test(classOf(node)) ||
    (node.has('data-line-number') && [node.attribute('data-line-number'), ''].includes(document.textOf(node).trim())) ||
    node.attribute('aria-hidden') === 'true' ||
    /user-select\s*:\s*none/.test(styleOf(node));
  return isMarked && !holds(node, document, ({ kind, value }) => kind === 'text' && !NUMBERS.test(value));
}

/** Line numbers in an element of their own, before or after the code. */
export function isGutterBesideCode(node: TreeNode, document: DocumentNode): boolean {
  if (!isGutter(node, document)) return false;
  return (['previous', 'next'] as const).some((side) => {
    let sibling = node[side];
    while (sibling && sibling.kind !== 'element') sibling = sibling[side];
    return sibling !== null && holds(sibling, document, isPre);
  });
}

/** `numbers` are left out, and those that begin a line are taken from the set. */
function linesOf(top: TreeNode, document: DocumentNode, numbers?: Set<TreeNode>): string {
  const lines = [''];
  /** An element has ended a line, so a line break that follows it directly ends the same line. */
  let justEnded = false;
  const add = (text: string): void => {
    const [first, ...rest] = (justEnded ? text.replace(/^\n/, '') : text).split('\n');
    lines[lines.length - 1] += first!;
    for (const line of rest) lines.push(line);
    justEnded = false;
  };
  const visit = (node: TreeNode): void => {
    if (node.kind === 'text') return add(node.value.replaceAll('\u00a0', ' '));
    if (node.name === 'br') return add('\n');
    if (node.kind !== 'element' || isUnseen(node) || node.name === 'button') return;
    if (lines.at(-1) === '' && numbers?.delete(node)) return;
    if (node.name === 'sup' || node.name === 'sub') return add(withScriptSign(node.name, document.textOf(node)));
    const table = node.name === 'table' && codeIn(node, document);
    if (table) return add(table.text);
    const isOwnLine = isLine(node);
    if (isGutter(node, document) && !LINE_CLASS.test(classOf(node))) return;
    if (isOwnLine && lines.at(-1) !== '') lines.push('');
    if (isOwnLine) justEnded = false;
    const before = lines.length;
    for (let child = node.firstChild; child; child = child.next) visit(child);
    if (!isOwnLine || (lines.at(-1) === '' && lines.length > before)) return;
    lines.push('');
    justEnded = true;
  };
  // Outside `pre`, the space between elements that are lines only indents the markup.
  const skipsSpace = !isPre(top) && elementsIn(top).some(({ name }) => LINE_NAMES.has(name));
  for (const child of top.children()) if (!skipsSpace || child.kind !== 'text' || child.value.trim()) visit(child);
  return lines.join('\n').trimEnd();
}

function countsUp(text: string): boolean {
  const numbers = text.trim().split(/\s+/).map(Number);
  return numbers.length > 1 && numbers.every((number, i) => number === numbers[0]! + i);
}

/**
 * Only a style sheet may say which elements are line numbers. They show by being alike, counting up, beginning every
 * line and having nothing to part them from the code.
 */
function withoutLineNumbers(block: TreeNode, document: DocumentNode): string {
  const isNumber = (node: TreeNode): boolean => node.end === node.order + 1 && /^ *\d+ *$/.test(node.firstChild!.value);
  const inside = document.nodes.slice(block.order, block.end + 1);
  const first = inside.find(({ kind, value }) => kind === 'text' && value.trim())?.parent;
  if (first && isNumber(first)) {
    const alike = inside.filter(
      (node) => node.name === first.name && classOf(node) === classOf(first) && isNumber(node),
    );
    const touchesCode = (node: TreeNode): boolean =>
      isLine(node) || (node.next !== null && /^\p{L}/u.test(node.next.value || document.textOf(node.next)));
    if (countsUp(alike.map((node) => node.firstChild!.value).join(' ')) && alike.some(touchesCode)) {
      const numbers = new Set(alike);
      const text = linesOf(block, document, numbers);
      if (numbers.size === 0 && text.split('\n').length === alike.length) return text;
    }
  }
  return linesOf(block, document);
}

/** The cells with the code, if each row of the table is line numbers and code. */
function codeCells(table: TreeNode, document: DocumentNode): TreeNode[] | undefined {
  const rows = elementsIn(table).flatMap((part) => (part.name === 'tr' ? part : elementsIn(part)));
  const cells: TreeNode[] = [];
  for (const row of rows) {
    const [numbers, code, more] = elementsIn(row);
    if (!numbers || !code || more) return undefined;
    const hasPre = holds(code, document, isPre);
    if (!hasPre && !/code/.test(classOf(code))) return undefined;
    const isMarked = NUMBERS.test(document.textOf(numbers)) && holds(numbers, document, (n) => isGutter(n, document));
    if (!isMarked && !(hasPre && rows.length === 1 && countsUp(linesOf(numbers, document)))) return undefined;
    cells.push(code);
  }
  return cells.length > 0 ? cells : undefined;
}

function languageOf(block: TreeNode): string {
  const around = [elementsIn(block)[0], block, block.parent, block.parent?.parent];
  const stated = around.map((node) => node?.attribute('data-lang') ?? node?.attribute('data-language')).find(Boolean);
  return LANGUAGE.exec(around.map(classOf).join(' '))?.[1] ?? /^[\w+#-]+$/.exec(stated ?? '')?.[0] ?? '';
}

function isBlock(element: TreeNode, document: DocumentNode): boolean {
  if (isPre(element)) return true;
  const [classes, style] = [classOf(element), styleOf(element)];
  const keepsSpace = /white-space\s*:\s*pre/.test(style);
  const hasLines = (): boolean =>
    holds(element, document, (inner) => inner.name === 'br' || LINE_NAMES.has(inner.name));
  if (element.name === 'code') {
    const breaks = document.textOf(element).split('\n').length - 1;
    const isPreformatted = keepsSpace || element.closest('pre') !== null;
    return hasLines() || (isPreformatted && breaks > 0) || (LANGUAGE.test(classes) && breaks > 1);
  }
  if (element.name !== 'div') return false;
  if (EDITOR.test(classes) || (keepsSpace && /monospace/.test(style))) return true;
  // Verse has lines too, so what holds them must be named as code.
  const children = /code|fragment|highlight/i.test(classes) ? elementsIn(element) : [];
  return children.length > 0 && children.every((child) => LINE_CLASS.test(classOf(child)));
}

/** Nothing, unless the element is a block of code. */
export function codeIn(element: TreeNode, document: DocumentNode): Code | undefined {
  if (element.name === 'table') {
    const blocks = codeCells(element, document)?.map((cell) => {
      const pres = document.nodes.slice(cell.order, cell.end + 1).filter(isPre);
      return pres.length === 1 ? pres[0]! : cell;
    });
    if (!blocks) return undefined;
    const text = blocks.map((block) => linesOf(block, document)).join('\n');
    return { text, language: languageOf(blocks[0]!) || languageOf(element) };
  }
  if (!isBlock(element, document)) return undefined;
  return { text: withoutLineNumbers(element, document), language: languageOf(element) };
}
