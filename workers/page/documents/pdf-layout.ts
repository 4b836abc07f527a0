// Makes headings, paragraphs, lists and code of a PDF's lines, by their sizes and the space between them.
import { escapeText } from 'entities/escape';
import type { Line } from './pdf-lines.js';

const BULLET = /^[•◦▪■●‣\uf0b7\uf0a7] ?/;
const HEADING = { leastSize: 1.15, mostLetters: 200, levels: 4 };
/** In font sizes, from one baseline to the next. */
const PARAGRAPH_GAP = 1.55;
/** A line that ends within this share of its block's width was broken for want of room. */
const FULL_LINE = 0.85;
const LEAST_RUNNING_PAGES = 3;

interface Block {
  readonly kind: 'heading' | 'code' | 'item' | 'paragraph';
  readonly lines: Line[];
}

/** A header or footer stands first or last on most pages, and differs only by a number that counts the pages. */
function withoutRunningLines(pages: readonly Line[][]): Line[][] {
  const shapesOf = ({ text, baseline }: Line, page: number): string[] => {
    const counting = [...text.matchAll(/\d+/g)].slice(0, 4).map(({ 0: digits, index }) => {
      return `${text.slice(0, index)}#${Number(digits) - page}#${text.slice(index + digits.length)}`;
    });
    return [text, ...counting].map((shape) => `${Math.round(baseline)} ${shape}`);
  };
  const edges = pages.map((lines) => {
    const heights = lines.toSorted((a, b) => a.baseline - b.baseline);
    return lines.length > 2 ? [heights[0]!, heights.at(-1)!] : [];
  });
  const counts = new Map<string, number>();
  for (const [page, lines] of edges.entries())
    for (const shape of lines.flatMap((line) => shapesOf(line, page))) counts.set(shape, (counts.get(shape) ?? 0) + 1);
  const least = Math.max(LEAST_RUNNING_PAGES, pages.length / 3);
  const isRunning = (line: Line, page: number): boolean =>
    edges[page]!.includes(line) && shapesOf(line, page).some((shape) => counts.get(shape)! >= least);
  return pages.map((lines, page) => lines.filter((line) => !isRunning(line, page)));
}

function usualSize(lines: readonly Line[]): number {
  const letters = new Map<number, number>();
  for (const { size, text } of lines) letters.set(size, (letters.get(size) ?? 0) + text.length);
  return [...letters].sort((a, b) => b[1] - a[1])[0]?.[0] ?? 0;
}

function blocksOf(lines: readonly Line[], bodySize: number): Block[] {
  const blocks: Block[] = [];
  for (const line of lines) {
    const isHeading = line.size >= bodySize * HEADING.leastSize && line.text.length <= HEADING.mostLetters;
    const kind = isHeading ? 'heading' : BULLET.test(line.text) ? 'item' : line.isMonospace ? 'code' : 'paragraph';
    const block = blocks.at(-1);
    const last = block?.lines.at(-1);
    const gap = last ? (last.baseline - line.baseline) / line.size : Infinity;
    const isAlike = kind === 'paragraph' ? block?.kind === kind || block?.kind === 'item' : block?.kind === kind;
    const isNear = gap > 0 && gap < PARAGRAPH_GAP * (kind === 'code' ? 2 : 1) && last!.size === line.size;
    // A sentence goes on in the next column, or on the next page.
    const goesOn = gap < 0 && kind === 'paragraph' && /^\p{Ll}/u.test(line.text) && /[\p{L},-]$/u.test(last!.text);
    if (isAlike && kind !== 'item' && (isNear || goesOn)) block!.lines.push(line);
    else blocks.push({ kind, lines: [line] });
  }
  return blocks;
}

/** Short lines, as of an address or a table, stay lines. */
function proseOf({ lines }: Block, words: ReadonlySet<string>): string {
  const width = lines.reduce((most, { left, right }) => Math.max(most, right - left), 0);
  const parts = lines.map(({ text, left, right }, at) => {
    const html = escapeText(at === 0 ? text.replace(BULLET, '') : text);
    const next = lines[at + 1]?.text;
    if (next === undefined) return html;
    const [head, tail] = [/\p{L}{1,40}(?=-$)/u.exec(text)?.[0], /^\p{Ll}+/u.exec(next)?.[0]];
    // The hyphen is the word's own if the document writes it so elsewhere.
    if (head && tail) return words.has(`${head}-${tail}`.toLowerCase()) ? html : html.slice(0, -1);
    if (right - left < width * FULL_LINE || (/\d$/.test(text) && !/^\p{Ll}/u.test(next))) return `${html}<br>`;
    return /[\u3000-\u9fff\uff00-\uffef]$/.test(text) ? html : `${html} `;
  });
  return parts.join('');
}

function codeOf({ lines }: Block): string {
  const margin = lines.reduce((least, { left }) => Math.min(least, left), Infinity);
  const indent = ({ left, size }: Line): number => Math.min(80, Math.round((left - margin) / (size * 0.6)) || 0);
  return lines.map((line) => ' '.repeat(indent(line)) + escapeText(line.text)).join('\n');
}

export function htmlOfLines(pages: readonly Line[][]): string {
  const lines = withoutRunningLines(pages).flat();
  const blocks = blocksOf(lines, usualSize(lines));
  const hyphenated = new Set(lines.flatMap(({ text }) => text.toLowerCase().match(/\p{L}{1,40}-\p{L}+/gu) ?? []));
  const headings = blocks.filter(({ kind }) => kind === 'heading');
  const sizes = [...new Set(headings.map(({ lines }) => lines[0]!.size))].sort((a, b) => b - a);
  const parts = blocks.map((block, at) => {
    if (block.kind === 'code') return `<pre>${codeOf(block)}</pre>`;
    const text = proseOf(block, hyphenated);
    if (block.kind === 'paragraph') return `<p>${text}</p>`;
    const isItem = (by: number): boolean => blocks[at + by]?.kind === 'item';
    if (block.kind === 'item') return `${isItem(-1) ? '' : '<ul>'}<li>${text}</li>${isItem(1) ? '' : '</ul>'}`;
    const level = Math.min(HEADING.levels, sizes.indexOf(block.lines[0]!.size) + 1);
    return `<h${level}>${text.replaceAll('<br>', ' ')}</h${level}>`;
  });
  return parts.join('');
}
