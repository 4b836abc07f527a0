// Lists of start URLs as people save them: one a line, or a column of a spreadsheet.
import { pipeline, Readable } from 'node:stream';
import { UsageError } from '../model/errors.js';
import { LIMITS } from '../model/limits.js';
import { streamTextFile } from '../model/text-file.js';
import { isRemark, layoutOf, type ListLayout } from './list-layout.js';
import { startUrlOf, whyNoUrl } from './start-url.js';

export { parseStartUrl } from './start-url.js';

const CHUNK_URLS = 1000;
const HEAD_LINES = 200;

/** The file's lines in batches. The first has enough of them to show the layout. */
async function* lineBatches(path: string): AsyncGenerator<string[]> {
  let batch: string[] = [];
  let unended = '';
  let count = 0;
  for await (const text of streamTextFile(path)) {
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
  { skip, table: { delimiter, column } }: Required<ListLayout>,
): AsyncGenerator<string[]> {
  const { parse, CsvError } = await import('csv-parse');
  async function* text(): AsyncGenerator<string> {
    for await (const lines of batches) if (lines.length > 0) yield `${lines.join('\n')}\n`;
  }
  let lastLine = skip;
  const parser = parse({
    delimiter,
    record_delimiter: '\n',
    relax_column_count: true,
    relax_quotes: true,
    comment: '#',
    comment_no_infix: true,
    max_record_size: LIMITS.listLine.value,
    on_record(cells, { lines }) {
      lastLine = skip + lines;
      // A row that is only a URL counts, whichever column the others have theirs in.
      const cell = (cells[column] ?? cells.join(delimiter)).trim();
      return isRemark(cell) ? null : [urlAt(cell, path, lastLine)];
    },
  });
  // A failure on either side reaches the loop below.
  pipeline(Readable.from(text(), { highWaterMark: 1 }), parser, () => {});
  try {
    yield* parser as AsyncIterable<string[]>;
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new UsageError(`${path}:${lastLine + 1}: a quote opens a cell and nothing closes it. Add or remove one.`);
  }
}

/** The file's URLs in order, a chunk at a time. An unreadable line, or a file with no URL, is a `UsageError`. */
export async function* readUrlList(path: string): AsyncGenerator<string[]> {
  const batches = lineBatches(path);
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
