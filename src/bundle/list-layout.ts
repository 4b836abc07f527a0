// Works out from the first lines of a list where its URLs are.
import { UsageError } from '../model/errors.js';
import { splitRow } from './cells.js';
import { hasScheme, startUrlOf } from './start-url.js';

export interface ListLayout {
  /** How many lines of titles and headers come before the URLs. */
  readonly skip: number;
  /** Left out where each line is one URL. */
  readonly table?: {
    readonly delimiter: string;
    readonly column: number;
    /** The columns that the header names, or that hold pictures. A URL in any other would be missed. */
    readonly known: readonly number[];
  };
}

const DELIMITERS = ['\t', ';', ',', '|'];
const MOST_HEADINGS = 10;
const SAMPLE_ROWS = 50;
/** The best name for the URL column comes first. */
const COLUMN_NAMES = [/^(?:start|page)?[ _-]?ur[li]s?$/i, /^(?:link|href|loc|address|web ?site|site|domain)s?$/i];
const PICTURE_NAME = /image|img|photo|picture|thumb|logo|icon|avatar/i;
const PICTURE_URL = /\.(?:png|jpe?g|gif|webp|avif|svg|ico)(?:[?#]|$)/i;

export const isRemark = (line: string): boolean => line.startsWith('#') || /^[\s,;|"\ufeff]*$/.test(line);

/** A line that was meant as a URL must not pass for a title. */
const isBrokenUrl = (line: string): boolean => /^"?(?:[a-z]+:?\/\/|https?\b[^ ]|www\.)/i.test(line);

const isUrl = (cell: string | undefined): boolean => cell !== undefined && startUrlOf(cell) !== undefined;

const namesColumn = (line: string): boolean =>
  line.split(/[\t;,|"]/).some((cell) => COLUMN_NAMES.some((name) => name.test(cell.trim())));

const cellsOf = (row: string, delimiter: string): string[] => splitRow(row, delimiter).cells;

/** The columns that may be meant, of which there should be one, and those that hold pictures. */
function urlColumns(header: readonly string[], rows: readonly string[][]): { likely: number[]; pictures: number[] } {
  const width = Math.max(...rows.map((row) => row.length));
  // A cell that only starts as a URL counts too, so that it is refused and no other column is read in its place.
  const urlsIn = (column: number): string[] =>
    rows.map((row) => row[column] ?? '').filter((cell) => hasScheme(cell) || isUrl(cell));
  const columns = Array.from({ length: width }, (_, column) => column).filter((column) => urlsIn(column).length > 0);
  const withScheme = columns.filter((column) => urlsIn(column).some(hasScheme));
  const pictures = columns.filter(
    (column) => PICTURE_NAME.test(header[column] ?? '') || urlsIn(column).every((url) => PICTURE_URL.test(url)),
  );
  const ofPages = (among: number[]): number[] => among.filter((column) => !pictures.includes(column));
  const named = (name: RegExp): number[] => columns.filter((column) => name.test(header[column] ?? ''));
  const [bestNamed = [], wellNamed = []] = COLUMN_NAMES.map(named);
  // `Website` says no more than `Product URL` beside it.
  const rivals = ofPages(withScheme).filter((column) => /ur[li]|link/i.test(header[column] ?? ''));
  const choices = [
    bestNamed,
    wellNamed.length > 0 ? [...new Set([...wellNamed, ...rivals])] : [],
    ofPages(withScheme),
    // Beside pictures, a name such as `Jo.Smith` may look like a page's address.
    withScheme.length > 0 ? [...withScheme, ...ofPages(columns)] : ofPages(columns),
    columns,
  ];
  return { likely: choices.find((choice) => choice.length > 0) ?? [], pictures };
}

function ambiguity(header: readonly string[], columns: readonly number[]): string {
  const names = columns
    .toSorted((a, b) => a - b)
    .map((column) => (header[column] ? JSON.stringify(header[column]) : column + 1));
  const advice =
    header.length > 1
      ? 'Name only the one to crawl "url"'
      : 'Give one URL a line, or add a header that names one column "url"';
  return `the columns ${names.join(' and ')} each hold URLs. ${advice}.`;
}

/** Commas and semicolons occur in URLs too, so it takes more than their presence to make a table. */
function tableOf(
  heading: string,
  lines: string[],
  delimiter: string,
  namedCsv: boolean,
  place: string,
): ListLayout['table'] {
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
  if (!isTable) return undefined;
  const { likely, pictures } = urlColumns(header, rows);
  const [column] = likely;
  if (column === undefined) return undefined;
  if (likely.length > 1) throw new UsageError(`${place}: ${ambiguity(header, likely)}`);
  return { delimiter, column, known: [column, ...pictures, ...(header.length > 1 ? header.keys() : [])] };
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
  const place = `${fileName}:${filled[first]!.index + 1}`;
  const heading = headings.at(header) ?? '';
  // The header's own separator goes first, as a cell may hold another.
  const inHeader = (delimiter: string): number => Number(header >= 0 && heading.includes(delimiter));
  for (const delimiter of DELIMITERS.toSorted((a, b) => inHeader(b) - inHeader(a))) {
    const table = tableOf(heading, lines, delimiter, /\.[ct]sv$/i.test(fileName), place);
    if (table) return { skip, table };
  }
  return { skip };
}
