// Works out from the first lines of a list where its URLs are.
import { splitRow } from './cells.js';
import { hasScheme, startUrlOf } from './start-url.js';

export interface ListLayout {
  /** How many lines of titles and headers come before the URLs. */
  readonly skip: number;
  /** Left out where each line is one URL. */
  readonly table?: { readonly delimiter: string; readonly column: number };
}

const DELIMITERS = ['\t', ';', ',', '|'];
const MOST_HEADINGS = 10;
const SAMPLE_ROWS = 50;
/** The best name for the URL column comes first. */
const COLUMN_NAMES = [/^(?:start|page)?[ _-]?ur[li]s?$/i, /^(?:link|href|loc|address|web ?site|site|domain)s?$/i];

export const isRemark = (line: string): boolean => line.startsWith('#') || /^[\s,;|"\ufeff]*$/.test(line);

/** A line that was meant as a URL must not pass for a title. */
const isBrokenUrl = (line: string): boolean => /^"?(?:[a-z]+:?\/\/|https?\b[^ ]|www\.)/i.test(line);

const isUrl = (cell: string | undefined): boolean => cell !== undefined && startUrlOf(cell) !== undefined;

const namesColumn = (line: string): boolean =>
  line.split(/[\t;,|"]/).some((cell) => COLUMN_NAMES.some((name) => name.test(cell.trim())));

const cellsOf = (row: string, delimiter: string): string[] => splitRow(row, delimiter).cells;

function urlColumn(header: readonly string[], rows: readonly string[][]): number | undefined {
  const width = Math.max(...rows.map((row) => row.length));
  const columns = Array.from({ length: width }, (_, column) => column).filter((column) =>
    rows.some((row) => isUrl(row[column])),
  );
  const named = (name: RegExp): number | undefined => columns.find((column) => name.test(header[column] ?? ''));
  const withScheme = columns.find((column) => rows.some((row) => hasScheme(row[column] ?? '')));
  return COLUMN_NAMES.map(named).find((column) => column !== undefined) ?? withScheme ?? columns[0];
}

/** Commas and semicolons occur in URLs too, so it takes more than their presence to make a table. */
function tableOf(heading: string, lines: string[], delimiter: string, namedCsv: boolean): ListLayout['table'] {
  const header = cellsOf(heading, delimiter);
  const rows = lines.map((line) => cellsOf(line, delimiter));
  const width = rows[0]!.length;
  const headed = header.length > 1 && header.some((cell) => COLUMN_NAMES.some((name) => name.test(cell)));
  const even = width > 1 && rows.every((row) => row.length === width);
  const noUrlAsWhole = (line: string): boolean =>
    !isUrl(line) || /[\t"]/.test(line) || line.endsWith(delimiter) || line.includes(`${delimiter} `);
  const isTable =
    headed ||
    (width > 1 && (header.length === width || noUrlAsWhole(lines[0]!))) ||
    (even && namedCsv && header.length === 1 && !COLUMN_NAMES[0]!.test(heading));
  const column = isTable ? urlColumn(header, rows) : undefined;
  return column === undefined ? undefined : { delimiter, column };
}

const endsInQuotes = (row: string): boolean =>
  row.split('"').length % 2 === 0 && DELIMITERS.some((delimiter) => splitRow(row, delimiter).open);

/** The lines that say something, with their places. Those that a quoted cell spans are joined. */
function filledRows(head: readonly string[]): { text: string; line: string; index: number; next: number }[] {
  const rows = [];
  for (let index = 0, next = 1; index < head.length; index = next++) {
    let line = head[index]!;
    if (isRemark(line.trim())) continue;
    while (next < head.length && endsInQuotes(line)) {
      line += `\n${head[next++]}`;
    }
    rows.push({ text: line.trim(), line, index, next });
  }
  return rows;
}

export function layoutOf(head: readonly string[], fileName: string): ListLayout {
  const filled = filledRows(head);
  const holdsUrl = (line: string): boolean =>
    isUrl(line) || DELIMITERS.some((delimiter) => line.includes(delimiter) && cellsOf(line, delimiter).some(isUrl));
  const first = filled.slice(0, MOST_HEADINGS + 1).findIndex(({ text }) => isBrokenUrl(text) || holdsUrl(text));
  if (first < 0) return { skip: filled[0] && namesColumn(filled[0].line) ? filled[0].next : 0 };

  // Rows with an empty URL cell may lie between the header and the first URL.
  const headings = filled.slice(0, first).map(({ line }) => line);
  const header = headings.findLastIndex(namesColumn);
  const skip = header < 0 ? filled[first]!.index : filled[header]!.next;
  const lines = filled.slice(first, first + SAMPLE_ROWS).map(({ line }) => line);
  for (const delimiter of DELIMITERS) {
    const table = tableOf(headings.at(header) ?? '', lines, delimiter, /\.[ct]sv$/i.test(fileName));
    if (table) return { skip, table };
  }
  return { skip };
}
