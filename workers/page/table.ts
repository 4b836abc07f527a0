// An HTML table as one object for each row, named by its header.
import { innerTextOf } from './inner-text.js';
import { type GridRow, gridOf } from './table/grid.js';
import type { DocumentNode } from './tree/document.js';
import type { TreeNode } from './tree/node.js';

export interface TableRow {
  /** The `tr`. */
  readonly element: TreeNode;
  /** By column name. A short row has none in its last columns. */
  readonly cells: ReadonlyMap<string, TreeNode | undefined>;
  readonly values: Record<string, string | null>;
}

type TextOf = (cell: TreeNode | undefined) => string;

const distinctCells = ({ cells }: GridRow): TreeNode[] => [...new Set(cells)].filter((cell) => cell !== undefined);

/** One cell for the whole of a row, such as a title, a group's heading or a note. */
function isBanner(row: GridRow): boolean {
  const [cell, ...others] = distinctCells(row);
  return row.cells.length > 1 && others.length === 0 && (cell?.name === 'th' || row.cells.at(-1) === cell);
}

/** An empty `td` is the usual corner above row headers. */
function isHeading(row: GridRow, textOf: TextOf): boolean {
  const cells = distinctCells(row);
  const names = cells.filter((cell) => cell.name === 'th' && !/^row/i.test(cell.attribute('scope') ?? ''));
  const isEmptyRecord = names.length === 1 && cells.length > 1 && names[0] === cells[0] && !cells[0]!.has('scope');
  return names.length > 0 && !isEmptyRecord && cells.every((cell) => names.includes(cell) || textOf(cell) === '');
}

function hasNamedCorner(row: GridRow): boolean {
  const [, ...others] = distinctCells(row);
  return (
    others.length > 1 && others.every((cell) => cell.name === 'th' && !/^row/i.test(cell.attribute('scope') ?? ''))
  );
}

/** Older pages make a header of `td` cells in bold. */
function isBold(row: GridRow, textOf: TextOf, { nodes }: DocumentNode): boolean {
  const isAllBold = (cell: TreeNode): boolean =>
    cell.name === 'th' ||
    nodes
      .slice(cell.order, cell.end + 1)
      .some((node) => /^(?:b|strong)$/.test(node.name) && textOf(node) === textOf(cell));
  return distinctCells(row).every((cell) => textOf(cell) === '' || isAllBold(cell));
}

function headerOf(rows: readonly GridRow[], textOf: TextOf, document: DocumentNode): readonly GridRow[] {
  const head = rows.filter(({ section }) => section.name === 'thead');
  if (head.length > 0) {
    // Beside `th` rows, a row of `td` holds filters or units.
    const named = head.filter(({ cells }) => cells.some((cell) => cell?.name === 'th'));
    return named.length > 0 ? named : head;
  }
  // Below the first row, `th` cells before an empty `td` are the row headers of a record.
  const endsInData = ({ cells }: GridRow): boolean => cells[0]?.name === 'th' && cells.at(-1)?.name === 'td';
  const firstRecord = rows.findIndex(
    (row, at) =>
      !(at === 0 && hasNamedCorner(row)) &&
      (!isHeading(row, textOf) || (at > 0 && endsInData(row) && row.ownCells === row.cells.length)),
  );
  // In a table of nothing but `th`, the header ends where the spans of its first row do.
  if (firstRecord < 0)
    return rows.filter((row, at) => at === 0 || row.cells.some((cell, column) => cell === rows[0]!.cells[column]));
  if (firstRecord > 0) return rows.slice(0, firstRecord);
  const [first, second] = rows;
  return second && isBold(first!, textOf, document) && !isBold(second, textOf, document) ? [first!] : [];
}

function columnNames(header: readonly GridRow[], width: number, textOf: TextOf): string[] {
  const written = Array.from({ length: width }, (_, column) => {
    const parts = new Set(header.map(({ cells }) => textOf(cells[column])));
    return [...parts].filter(Boolean).join(' ');
  });
  const [reserved, used] = [new Set(written), new Set<string>()];
  return written.map((text, column) => {
    const base = text || `column ${column + 1}`;
    let name = base;
    for (let count = 2; used.has(name) || (name !== text && reserved.has(name)); count++) name = `${base} ${count}`;
    used.add(name);
    return name;
  });
}

/** A cell that shows only a picture, such as a tick, is read by its `alt`. */
function cellText(cell: TreeNode, document: DocumentNode): string {
  const alts = (): string[] =>
    document.nodes
      .slice(cell.order, cell.end + 1)
      .flatMap((node) => (node.name === 'img' && node.attribute('alt')?.trim()) || []);
  return innerTextOf(cell, document) || alts().join(' ');
}

/** `parts` are the table itself, or those of its sections and rows that are wanted. */
function readTable(table: TreeNode, parts: ReadonlySet<TreeNode>, document: DocumentNode): TableRow[] {
  const texts = new Map<TreeNode | undefined, string>([[undefined, '']]);
  const textOf: TextOf = (cell) => texts.get(cell) ?? texts.set(cell, cellText(cell!, document)).get(cell)!;
  const rows = gridOf(table).filter(({ cells, ownCells }) => ownCells > 0 && cells.some((cell) => textOf(cell) !== ''));
  if (rows.length === 0) return [];
  // A title above the header is no part of the names, unless it is all the header that there is.
  const below = headerOf(
    rows.filter((row) => !isBanner(row)),
    textOf,
    document,
  );
  const header = below.length > 0 ? below : headerOf(rows, textOf, document);
  const names = columnNames(header, rows[0]!.cells.length, textOf);
  const wording = ({ cells }: GridRow): string => cells.map(textOf).join('\n');
  const headings = new Set(header.map(wording));

  const isRecord = (row: GridRow): boolean => {
    const { element, section, cells } = row;
    if (section.name === 'thead' || ![table, section, element].some((part) => parts.has(part))) return false;
    if (headings.has(wording(row)) && (cells.length > 1 || cells[0]?.name === 'th')) return false;
    return !isBanner(row) || (cells[0]?.name === 'td' && section.name !== 'tfoot');
  };
  return rows
    .slice(rows.indexOf(header.at(-1)!) + 1)
    .filter(isRecord)
    .map(({ element, cells }) => ({
      element,
      cells: new Map(names.map((name, column) => [name, cells[column]])),
      // Unlike an assignment, this makes `__proto__` a field like any other.
      values: Object.fromEntries(names.map((name, column) => [name, cells[column] ? textOf(cells[column]) : null])),
    }));
}

/** The rows of the tables that are matched or lie in a match. One inside another is only the text of its cell. */
export function tableRows(matches: readonly (TreeNode | string)[], document: DocumentNode): TableRow[] {
  const parts = new Set<TreeNode>();
  const tables = new Set<TreeNode>();
  let covered = -1;
  for (const match of matches) {
    if (typeof match === 'string' || match.order <= covered || !/element|root/.test(match.kind)) continue;
    covered = match.end;
    const owner = /^t(?:body|foot|r)$/.test(match.name) && match.closest('table');
    if (owner) {
      parts.add(match);
      tables.add(owner);
    }
    for (let at = match.order; !owner && at <= match.end; at++) {
      const node = document.nodes[at]!;
      if (node.name !== 'table') continue;
      parts.add(node);
      tables.add(node);
      at = node.end;
    }
  }
  return [...tables].flatMap((table) => readTable(table, parts, document));
}
