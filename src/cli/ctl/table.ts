import { grouped } from '../../telemetry/counting.js';
import { escapeLine } from '../../telemetry/escaping.js';
import { widthOf } from './text.js';

type Cell = string | number | null | undefined;

/** By heading. Numbers are aligned to the right. */
export type Columns<Row> = Readonly<Record<string, (row: Row) => Cell>>;

/** A longer cell pushes its own line out, rather than every line. */
const WIDEST_COLUMN = 70;

const textOf = (cell: Cell): string => (typeof cell === 'number' ? grouped(cell) : escapeLine(cell ?? '-'));

/** Columns that are as wide as a sample of the rows needs. */
export class Table<Row> {
  readonly #layout: { read: (row: Row) => Cell; heading: string; width: number; right: boolean }[];

  constructor(columns: Columns<Row>, sample: readonly Row[]) {
    this.#layout = Object.entries(columns).map(([heading, read]) => {
      const cells = sample.map(read);
      const widest = Math.max(heading.length, ...cells.map((cell) => widthOf(textOf(cell))));
      return {
        read,
        heading,
        width: Math.min(widest, WIDEST_COLUMN),
        right: cells.some((cell) => typeof cell === 'number'),
      };
    });
  }

  get heading(): string {
    return this.#join(this.#layout.map(({ heading }) => heading));
  }

  line(row: Row): string {
    return this.#join(this.#layout.map(({ read }) => textOf(read(row))));
  }

  #join(cells: readonly string[]): string {
    const padded = this.#layout.map(({ width, right }, at) => {
      const padding = ' '.repeat(Math.max(0, width - widthOf(cells[at]!)));
      return right ? padding + cells[at] : cells[at] + padding;
    });
    return padded.join('  ').trimEnd();
  }
}

export function tableLines<Row>(columns: Columns<Row>, rows: readonly Row[]): string[] {
  const table = new Table(columns, rows);
  return [table.heading, ...rows.map((row) => table.line(row))];
}

/** Labelled lines. A label with nothing to say is left out. */
export function factLines(facts: Readonly<Record<string, Cell | readonly string[]>>): string[] {
  const width = Math.max(...Object.keys(facts).map((label) => label.length));
  return Object.entries(facts).flatMap(([label, fact]) =>
    [fact ?? []].flat().map((value, at) => `${(at === 0 ? label : '').padEnd(width)}  ${textOf(value)}`),
  );
}
