// Lays a table's cells out by the HTML standard, so that a cell stands in every slot that it spans.
import { LIMITS } from '../../../src/model/limits.js';
import { isHidden } from '../inner-text.js';
import type { TreeNode } from '../tree/node.js';

export interface GridRow {
  readonly element: TreeNode;
  /** The `thead`, `tbody` or `tfoot`. */
  readonly section: TreeNode;
  /** One for each column. */
  readonly cells: readonly (TreeNode | undefined)[];
  /** How many cells begin in this row. */
  readonly ownCells: number;
}

const WIDEST_SPAN = 1000;

function spanOf(cell: TreeNode, name: string): number {
  const span = Number.parseInt(cell.attribute(name) ?? '');
  return span >= 0 ? span : 1;
}

const childrenNamed = (parent: TreeNode, names: RegExp): TreeNode[] =>
  parent.children().filter(({ kind, name }) => kind === 'element' && names.test(name));

/** A cell that is only invisible keeps its place. */
const takesRoom = (cell: TreeNode): boolean => !isHidden(cell) || /visibility/i.test(cell.attribute('style') ?? '');

export function gridOf(table: TreeNode): GridRow[] {
  const { tableColumns, tableCells } = LIMITS;
  const grid: GridRow[] = [];
  const beginnings = new Set<number>();
  let slots = 0;
  const tooLarge = (): Error => new RangeError(`The table has more than ${tableCells.value} cells (limit tableCells).`);
  // XHTML may have its rows right in the table.
  for (const section of [table, ...[/^thead$/, /^tbody$/, /^tfoot$/].flatMap((name) => childrenNamed(table, name))]) {
    const spanning: { cell: TreeNode; lastRow: number }[] = [];
    childrenNamed(section, /^tr$/).forEach((element, row) => {
      const cells = Array.from(spanning, (above) => (above && above.lastRow >= row ? above.cell : undefined));
      const own = childrenNamed(element, /^t[dh]$/).filter(takesRoom);
      let column = 0;
      for (const cell of own) {
        while (cells[column]) column++;
        if (column >= tableColumns.value)
          throw new RangeError(`The table has more than ${tableColumns.value} columns (limit tableColumns).`);
        beginnings.add(column);
        const end = Math.min(column + Math.min(spanOf(cell, 'colspan') || 1, WIDEST_SPAN), tableColumns.value);
        // A span of 0 reaches to the end of the section.
        const rows = spanOf(cell, 'rowspan') || Infinity;
        for (; column < end; column++) {
          if (cells[column]) continue;
          cells[column] = cell;
          if (rows > 1) spanning[column] = { cell, lastRow: row + rows - 1 };
        }
      }
      if ((slots += cells.length) > tableCells.value) throw tooLarge();
      grid.push({ element, section, cells, ownCells: own.length });
    });
  }
  // `colspan="100"` means "to the end". It makes no columns in which no cell begins.
  const columns = [...beginnings].sort((a, b) => a - b);
  if (grid.length * columns.length > tableCells.value) throw tooLarge();
  return grid.map((row) => ({ ...row, cells: columns.map((column) => row.cells[column]) }));
}
