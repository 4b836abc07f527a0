// Tables as GitHub's Markdown writes them.
import type { TreeNode } from '../tree/node.js';

interface Cell {
  readonly text: string;
  readonly columns: number;
  readonly rows: number;
}

/** Spans are padded with empty cells, so without a bound a few bytes could ask for millions. */
const WIDEST = 64;

export function writeTable(table: TreeNode, contentOf: (part: TreeNode) => string): string {
  const rows: Cell[][] = [];
  let hasHeader = false;
  const captions: string[] = [];
  const gather = (part: TreeNode): void => {
    const row: Cell[] = [];
    // Wherever they are written, the head is shown first and the foot last.
    const children = part === table ? part.children().sort((a, b) => placeOf(a) - placeOf(b)) : part.children();
    if (rows.length === 0) hasHeader = children.filter(({ name }) => name === 'th').length > 1;
    for (const child of children) {
      if (child.name === 'caption') captions.push(contentOf(child).trim());
      else if (child.name !== 'td' && child.name !== 'th') gather(child);
      else
        row.push({ text: contentOf(child).trim(), columns: spanOf(child, 'colspan'), rows: spanOf(child, 'rowspan') });
    }
    if (row.length > 0 || part.name === 'tr') rows.push(row);
  };
  gather(table);
  const blocks = !hasHeader && isLayout(rows) ? rows.flat().map(({ text }) => text) : [layOut(rows)];
  return [...captions, ...blocks].filter(Boolean).join('\n\n');
}

const placeOf = ({ name }: TreeNode): number => (name === 'thead' ? -1 : name === 'tfoot' ? 1 : 0);

function spanOf(cell: TreeNode, name: string): number {
  if (name === 'rowspan' && cell.attribute(name) === '0') return Infinity;
  return Math.max(Number.parseInt(cell.attribute(name) ?? '') || 1, 1);
}

/** A table that only arranges the page has a single cell, or holds headings or other tables. */
function isLayout(rows: Cell[][]): boolean {
  const cells = rows.flat();
  return cells.length < 2 || cells.some(({ text }) => /^(#{1,6} |\| --- )/m.test(text));
}

/** Markdown has no table without a header, so the first row serves as one. */
function layOut(rows: Cell[][]): string {
  /** For each column, the first row that no cell from above reaches into. */
  const freeFrom: number[] = [];
  const lines = rows
    .map((cells, row) => {
      const line: string[] = [];
      for (const { text, columns, rows } of cells) {
        while ((freeFrom[line.length] ?? 0) > row) line.push('');
        for (let i = 0; i === 0 || (i < columns && line.length < WIDEST); i++) {
          if (line.length < WIDEST) freeFrom[line.length] = row + rows;
          line.push(i === 0 ? inCell(text) : '');
        }
      }
      return line;
    })
    .filter((line) => line.length > 0);
  const width = lines.reduce((most, line) => Math.max(most, line.length), 0);
  const header = Array.from({ length: width }, (_, column) => lines[0]![column] ?? '');
  return [header, header.map(() => '---'), ...lines.slice(1)].map((line) => `| ${line.join(' | ')} |`).join('\n');
}

/** A cell is one line, so a code block in it becomes a code span for each of its lines. */
function inCell(text: string): string {
  const spans = (fence: string, code: string): string =>
    code.replace(/^.*\S.*$/gm, (line) => (line.includes('`') ? `${fence} ${line} ${fence}` : `\`${line}\``));
  return text
    .replace(/^ *(`{3,})[\w+#-]*\n([^]*?)\n *\1$/gm, (_, fence: string, code: string) => spans(fence, code))
    .replace(/^#{1,6} /gm, '')
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean)
    .join('<br>')
    .replaceAll('|', '\\|');
}
