// Lists of start URLs as people save them: one a line, or a column of a spreadsheet.
import { UsageError } from '../model/errors.js';
import { LIMITS } from '../model/limits.js';
import { type OnBytes, streamTextFile } from '../model/text-file.js';
import { splitRow } from './cells.js';
import { isRemark, layoutOf, type ListLayout } from './list-layout.js';
import { hasScheme, startUrlOf, whyNoUrl } from './start-url.js';

export { parseStartUrl } from './start-url.js';

const CHUNK_URLS = 1000;
const HEAD_LINES = 200;

/** The file's lines in batches. The first has enough of them to show the layout. */
async function* lineBatches(path: string, onBytes?: OnBytes): AsyncGenerator<string[]> {
  let batch: string[] = [];
  let unended = '';
  let count = 0;
  // Bad bytes are refused in a URL, with its line. In a spreadsheet's other columns they do no harm.
  for await (const text of streamTextFile(path, onBytes)) {
    const lines = (unended + text).split('\n');
    if (lines[0]!.length > LIMITS.listLine.value) {
      const cause = `the line has more than ${LIMITS.listLine.value} characters (limit listLine)`;
      throw new UsageError(`${path}:${count + 1}: ${cause}. Give one URL a line.`);
    }
    unended = lines.pop()!;
    count += lines.length;
    batch = batch.concat(lines);
    if (count < HEAD_LINES) continue;
    yield batch;
    batch = [];
  }
  yield [...batch, unended];
}

function urlAt(text: string, path: string, line: number): string {
  const url = startUrlOf(text);
  if (url === undefined) throw new UsageError(`${path}:${line}: ${whyNoUrl(text)}`);
  return url;
}

async function* plainUrls(batches: AsyncIterable<string[]>, path: string, skip: number): AsyncGenerator<string[]> {
  let number = skip;
  for await (const lines of batches) {
    const urls: string[] = [];
    for (const line of lines) {
      number++;
      const text = (line.includes('#') ? line.split(/\s#/, 1)[0]! : line).trim();
      if (!isRemark(text)) urls.push(urlAt(text, path, number));
    }
    yield urls;
  }
}

async function* columnUrls(
  batches: AsyncIterable<string[]>,
  path: string,
  { skip, table: { delimiter, column, known } }: Required<ListLayout>,
): AsyncGenerator<string[]> {
  const unclosed = (): UsageError =>
    new UsageError(`${path}:${rowStart}: a quote opens a cell and nothing closes it. Add or remove one.`);
  let [number, rowStart] = [skip, skip];
  /** The lines so far of a row whose quoted cell spans several. */
  let begun = '';
  for await (const lines of batches) {
    const urls: string[] = [];
    for (const line of lines) {
      number++;
      if (begun === '') rowStart = number;
      if (begun === '' && line.startsWith('#')) continue;
      if (begun.length > LIMITS.listLine.value) throw unclosed();
      const row = begun !== '' && !line.includes('"') ? undefined : splitRow(begun + line, delimiter);
      begun = row?.open === false ? '' : `${begun}${line}\n`;
      if (row?.open !== false) continue;
      // A row too short to reach the column must have its URL elsewhere.
      const cell = row.cells[column] ?? row.cells.find(hasScheme) ?? row.cells.join(delimiter);
      if (row.cells.some((other, at) => other !== cell && !known.includes(at) && hasScheme(other)))
        throw new UsageError(`${path}:${rowStart}: the line holds more than a URL. Give one URL a line.`);
      if (!isRemark(cell)) urls.push(urlAt(cell, path, rowStart));
    }
    yield urls;
  }
  if (begun !== '') throw unclosed();
}

/** The file's URLs in order, a chunk at a time. An unreadable line, or a file with no URL, is a `UsageError`. */
export async function* readUrlList(path: string, onBytes?: OnBytes): AsyncGenerator<string[]> {
  const batches = lineBatches(path, onBytes);
  try {
    const head = (await batches.next()).value as string[];
    const { skip, table } = layoutOf(head, path);
    async function* body(): AsyncGenerator<string[]> {
      yield head.slice(skip);
      yield* batches;
    }
    const chunk: string[] = [];
    let count = 0;
    for await (const urls of table ? columnUrls(body(), path, { skip, table }) : plainUrls(body(), path, skip)) {
      count += urls.length;
      for (const url of urls) if (chunk.push(url) === CHUNK_URLS) yield chunk.splice(0);
    }
    if (count === 0) throw new UsageError(`${path} holds no URL. Give one a line, or a CSV file with a URL column.`);
    if (chunk.length > 0) yield chunk;
  } finally {
    await batches.return(undefined);
  }
}
