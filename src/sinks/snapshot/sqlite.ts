// A SQLite database with a table for each kind. `rowid` follows the order of the items.
import sqlite, { type Database } from 'node-sqlite3-wasm';
import { keepingWasmPlain } from '../../model/compiler.js';
import { messageOf } from '../../model/errors.js';
import type { JsonValue } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import { storableText } from '../../model/storable-text.js';
import type { ColumnType } from '../columns/types.js';
import { COLUMN_NAMES, distinctNames, type NameRules } from './names.js';
import type { Report } from './report.js';
import { type Column, columnsOrBlank, reportMixed, type Table, type TableFormat, textOf, valueOf } from './tables.js';

/** A column declared as JSON would turn the text "5" into a number. */
const SQL_TYPES: Readonly<Record<ColumnType, string>> = {
  integer: 'INTEGER',
  number: 'REAL',
  boolean: 'BOOLEAN',
  date: 'DATE',
  datetime: 'DATETIME',
  timestamp: 'TIMESTAMP',
  text: 'TEXT',
  json: 'TEXT',
};

/** One statement inserts about so many, as each run of one costs as much as a row does. */
const CELLS_AT_ONCE = 160;
/** Large items don't wait for a full statement: SQLite copies them all, and its memory never shrinks. */
const CHARACTERS_AT_ONCE = 2 ** 20;

const TABLE_NAMES: NameRules = { from: 'kind', to: 'table', clean: (name) => name.replace(/^(?=sqlite_)/i, '_') };

const identifier = (name: string): string => `"${name.replaceAll('"', '""')}"`;

type Cell = string | number | boolean | null;

function cellOf({ field, type }: Column, value: JsonValue, report: Report): Cell {
  if (value === null) return null;
  if (type === 'json') return JSON.stringify(value);
  if (type !== 'text') return value as string | number | boolean;
  const text = textOf(value);
  // SQLite's functions, and most of its readers, end a text at NUL.
  if (text.isWellFormed() && !text.includes('\0')) return text;
  return report.replacing(field, text, storableText(text));
}

async function fill(database: Database, name: string, table: Table, report: Report): Promise<void> {
  reportMixed(table, report);
  const columns = columnsOrBlank(table);
  const fields = columns.map(({ field }) => field);
  const names = distinctNames(fields, COLUMN_NAMES, report);
  const declared = columns.map(({ type }, i) => `${identifier(names[i]!)} ${SQL_TYPES[type]}`);
  // Unlike `exec`, this keeps a long statement off the library's small stack.
  database.run(`CREATE TABLE ${identifier(name)} (${declared.join(', ')})`);
  const row = `(${columns.map(() => '?').join(', ')})`;
  const insertOf = (rows: number): string =>
    `INSERT INTO ${identifier(name)} VALUES ${Array(rows).fill(row).join(', ')}`;
  const rowsAtOnce = Math.ceil(CELLS_AT_ONCE / columns.length);
  const insert = database.prepare(insertOf(rowsAtOnce));
  const cells: Cell[] = [];
  let characters = 0;
  function insertRest(): void {
    if (cells.length > 0) database.run(insertOf(cells.length / columns.length), cells.splice(0));
    characters = 0;
  }
  try {
    for await (const { items, length } of table.read()) {
      for (const item of items) {
        for (const column of columns) cells.push(cellOf(column, valueOf(item, column.field), report));
        if (cells.length === rowsAtOnce * columns.length) insert.run(cells.splice(0));
      }
      if ((characters += length) >= CHARACTERS_AT_ONCE) insertRest();
    }
    insertRest();
  } finally {
    insert.finalize();
  }
}

async function write(tables: readonly Table[], report: Report, file: string): Promise<void> {
  const kinds = tables.map(({ kind }) => kind);
  const names = distinctNames(kinds, TABLE_NAMES, report);
  const database = new sqlite.Database(file, { fileMustExist: true });
  try {
    // A draft that fails is thrown away, and a finished one is synced before it gets its name.
    keepingWasmPlain(() => database.exec('PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN'));
    for (const [i, table] of tables.entries()) await fill(database, names[i]!, table, report);
    database.exec('COMMIT');
  } catch (error) {
    if (!/disk/.test(messageOf(error))) throw error;
    // The library hides the system's error, so this one takes its shape.
    throw Object.assign(new Error(`${messageOf(error)}, as when the disk is full`), { syscall: 'write' });
  } finally {
    database.close();
  }
}

export const SQLITE: TableFormat = {
  byKind: true,
  mostColumns: LIMITS.snapshotColumns.value,
  holder: 'a SQLite table',
  write,
};
