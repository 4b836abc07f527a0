// One Parquet table, written a row group at a time.
import { ByteWriter, ParquetWriter, type SchemaElement } from 'hyparquet-writer';
import { compress } from 'snappyjs';
import type { JsonValue } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import type { ColumnType } from '../columns/types.js';
import { COLUMN_NAMES, distinctNames } from './names.js';
import { DoesNotFit, type Report } from './report.js';
import { type Column, columnsOrBlank, reportMixed, type TableFormat, textOf, valueOf } from './tables.js';
import { DAY_MS, microsecondsPast, millisecondsOf } from './times.js';

/** A group is in memory whole and is encoded in one go, so its size bounds both memory and the event loop's pause. */
const GROUP_CHARACTERS = 3 * 2 ** 20;
const GROUP_CELLS = 500_000;
const GROUP_ROWS = 8192;

const time = (isAdjustedToUTC: boolean): Omit<SchemaElement, 'name'> => ({
  type: 'INT64',
  logical_type: { type: 'TIMESTAMP', isAdjustedToUTC, unit: 'MICROS' },
});

const ELEMENTS: Readonly<Record<ColumnType, Omit<SchemaElement, 'name'>>> = {
  integer: { type: 'INT64' },
  number: { type: 'DOUBLE' },
  boolean: { type: 'BOOLEAN' },
  date: { type: 'INT32', converted_type: 'DATE', logical_type: { type: 'DATE' } },
  datetime: time(false),
  timestamp: time(true),
  text: { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } },
  json: { type: 'BYTE_ARRAY', logical_type: { type: 'JSON' } },
};

/** `JSON.stringify` escapes no surrogate but a lone one, and readers refuse the whole file for it. */
const withoutLoneSurrogates = (json: string): string =>
  json.includes('\\ud')
    ? json.replace(/\\(?:\\|ud[89a-f]..)/g, (escape) => (escape === '\\\\' ? escape : '\ufffd'))
    : json;

function converterOf({ field, type }: Column, report: Report): (value: JsonValue) => unknown {
  switch (type) {
    case 'integer':
      return (value) => BigInt(value as number);
    case 'date':
      return (value) => millisecondsOf(value as string) / DAY_MS;
    case 'datetime':
    case 'timestamp':
      return (value) => BigInt(millisecondsOf(value as string)) * 1000n + BigInt(microsecondsPast(value as string));
    case 'text':
      // Small buffers share their memory, which the library's own encoding of text does not.
      return (value) => Buffer.from(report.wellFormed(field, textOf(value)));
    case 'json':
      return (value) => {
        const json = JSON.stringify(value);
        return Buffer.from(report.replacing(field, json, withoutLoneSurrogates(json)));
      };
    default:
      return (value) => value;
  }
}

export const PARQUET: TableFormat = {
  byKind: false,
  mostColumns: LIMITS.snapshotColumns.value,
  holder: 'a Parquet snapshot',
  async *encode([table], report) {
    reportMixed(table!, report);
    const columns = columnsOrBlank(table!);
    const fields = columns.map(({ field }) => field);
    const names = distinctNames(fields, COLUMN_NAMES, report);
    const converters = columns.map((column) => converterOf(column, report));
    const schema: SchemaElement[] = [
      { name: 'root', num_children: columns.length },
      ...columns.map(({ type }, i) => ({ name: names[i]!, repetition_type: 'OPTIONAL' as const, ...ELEMENTS[type] })),
    ];
    const output = new ByteWriter();
    // The library's own Snappy takes twice the time.
    const parquet = new ParquetWriter({ writer: output, schema, compressors: { SNAPPY: compress } });
    const group = columns.map((): JsonValue[] => []);
    const mostRows = Math.min(GROUP_ROWS, GROUP_CELLS / columns.length);
    let [characters, chunks] = [0, 0];

    function takeOutput(): Uint8Array {
      const bytes = new Uint8Array(output.buffer, 0, output.index);
      output.index = 0;
      return bytes;
    }

    function encodeGroup(): Uint8Array {
      characters = 0;
      if ((chunks += columns.length) > LIMITS.parquetChunks.value)
        throw new DoesNotFit(
          'the items have too many fields for their number (the limit parquetChunks). Write JSON lines',
        );
      // The least and the greatest text of each group would stay in memory until the file's end.
      const columnData = columns.map(({ type }, i) => ({
        name: names[i]!,
        // Converted values take several times the memory, so they are made as late as can be.
        data: group[i]!.splice(0).map((value) => (value === null ? null : converters[i]!(value))),
        statistics: type !== 'text' && type !== 'json',
      }));
      void parquet.write({ columnData, rowGroupSize: GROUP_ROWS });
      return takeOutput();
    }

    for await (const { items, length } of table!.read()) {
      for (const item of items) {
        for (let i = 0; i < fields.length; i++) group[i]!.push(valueOf(item, fields[i]!));
        if (group[0]!.length >= mostRows) yield encodeGroup();
      }
      if ((characters += length) >= GROUP_CHARACTERS) yield encodeGroup();
    }
    yield encodeGroup();
    // Readers need this mark. Had the library seen it earlier, it would have encoded the text as JSON a second time.
    for (const element of schema) if (element.logical_type?.type === 'JSON') element.converted_type = 'JSON';
    void parquet.finish();
    yield takeOutput();
  },
};
