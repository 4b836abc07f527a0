// Tables as GitHub's Markdown writes them.
import type { DomElement, Rule } from './dom.js';

interface Cell {
  readonly text: string;
  readonly columns: number;
  readonly rows: number;
}

interface Table {
  readonly rows: Map<DomElement, Cell[]>;
  caption: string;
}

/** Spans are padded with empty cells, so without a bound a few bytes could ask for millions. */
const WIDEST = 64;

/** Turndown converts the cells first. The rules gather them, and lay them out when their table's turn comes. */
export function tableRules(): Rule[] {
  const tables = new Map<DomElement, Table>();
  const tableAround = (part: DomElement): Table | undefined => {
    let element: DomElement | null = part;
    while (element && element.nodeName !== 'TABLE') element = element.parentNode;
    if (element && !tables.has(element)) tables.set(element, { rows: new Map(), caption: '' });
    return element ? tables.get(element) : undefined;
  };
  const gather: Rule['replacement'] = (content, part) => {
    const table = tableAround(part);
    if (table && part.nodeName === 'CAPTION') table.caption = content.trim();
    else if (table) {
      const row = table.rows.get(part.parentNode) ?? [];
      row.push({ text: content.trim(), columns: spanOf(part, 'colspan'), rows: spanOf(part, 'rowspan') });
      table.rows.set(part.parentNode, row);
    }
    return `\n\n${content}\n\n`;
  };
  const write: Rule['replacement'] = (content, element) => {
    const table = tables.get(element);
    const rows = [...(table?.rows.values() ?? [])];
    if (!table || isLayout(rows)) return `\n\n${content}\n\n`;
    return `\n\n${table.caption ? `${table.caption}\n\n` : ''}${layOut(rows)}\n\n`;
  };
  return [
    { filter: ['td', 'th', 'caption'], replacement: gather },
    { filter: 'table', replacement: write },
  ];
}

function spanOf(cell: DomElement, name: string): number {
  return Math.max(Number.parseInt(cell.getAttribute(name) ?? '') || 1, 1);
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
  const lines = rows.map((cells, row) => {
    const line: string[] = [];
    for (const { text, columns, rows } of cells) {
      while ((freeFrom[line.length] ?? 0) > row) line.push('');
      for (let i = 0; i === 0 || (i < columns && line.length < WIDEST); i++) {
        if (line.length < WIDEST) freeFrom[line.length] = row + rows;
        line.push(i === 0 ? inCell(text) : '');
      }
    }
    return line;
  });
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
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean)
    .join('<br>')
    .replaceAll('|', '\\|');
}
