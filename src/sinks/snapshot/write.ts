// Writes items to a file in any format of a snapshot, in flat memory and in small steps. Formats are loaded when used.
import fs, { type FileHandle } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { quoted } from '../../model/quote.js';
import type { SortedItems, Spooling } from '../order/reader.js';
import type { FileFormat } from './address.js';
import { Report } from './report.js';
import { Survey } from './survey.js';
import type { Chunks, Schema, TableFormat } from './tables.js';

/** Scans the items once, and puts them in the order of the rows. */
export type Items = (spooling: Spooling) => Promise<SortedItems>;

/** An empty file. */
export interface Draft {
  readonly path: string;
  readonly handle: FileHandle;
}

export interface Written {
  readonly rows: number;
  readonly bytes: number;
  readonly warnings: readonly string[];
}

const TABLE_FORMATS = {
  csv: async () => (await import('./csv.js')).CSV,
  parquet: async () => (await import('./parquet.js')).PARQUET,
  sqlite: async () => (await import('./sqlite.js')).SQLITE,
  xlsx: async () => (await import('./xlsx.js')).XLSX,
};

/** zlib works in another thread, and each handover costs a turn of the event loop. */
const GZIP_CHUNK = 2 ** 18;

async function save(chunks: Chunks, { handle }: Draft, gzip: boolean): Promise<void> {
  const append = (bytes: Chunks): Promise<void> => fs.writeFile(handle, bytes);
  if (!gzip) return append(chunks);
  await pipeline(Readable.from(chunks, { highWaterMark: 2 }), createGzip({ chunkSize: GZIP_CHUNK }), append);
}

async function* jsonLines(batches: AsyncIterable<string[]>): Chunks {
  for await (const batch of batches) yield batch.map((json) => `${json}\n`).join('');
}

/** Throws `DoesNotFit` for items that are past the format's limits. */
export async function writeItems(
  items: Items,
  schema: Schema,
  { format, gzip }: FileFormat,
  draft: Draft,
  signal: AbortSignal,
): Promise<Written> {
  const report = new Report();
  const missing = new Set(schema.isPart ? [] : schema.kinds);
  const writer: TableFormat | undefined = format === 'jsonl' ? undefined : await TABLE_FORMATS[format]();
  const survey = writer && new Survey(schema, writer);
  const sorted = await items({
    see(item) {
      signal.throwIfAborted();
      missing.delete(item.kind);
      survey?.see(item);
    },
    // A file's header must fit its rows, even if the items change meanwhile.
    file: survey && `${draft.path}.items`,
  });
  async function* read(numbers: Int32Array): AsyncGenerator<string[]> {
    for await (const batch of sorted.read(numbers)) {
      signal.throwIfAborted();
      yield batch;
    }
  }

  try {
    if (!writer) await save(jsonLines(read(sorted.order)), draft, gzip);
    else {
      const tables = await survey!.tables({ order: sorted.order, read });
      if ('write' in writer) await writer.write(tables, report, draft.path);
      else await save(writer.encode(tables, report), draft, gzip);
    }
  } finally {
    await sorted.close();
  }
  for (const kind of missing) report.note(`No item has the kind ${quoted(kind)}. Check its name.`);
  return { rows: sorted.order.length, bytes: (await draft.handle.stat()).size, warnings: report.warnings };
}
