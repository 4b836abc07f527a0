// The tables of a snapshot, as each format is given them.
import type { JsonObject, JsonValue } from '../../model/json.js';
import type { SpiderOutline } from '../../model/outline.js';
import { quoted } from '../../model/quote.js';
import type { ColumnType } from '../columns/types.js';
import type { Report } from './report.js';

/** What is known of the items before they are read. */
export interface Schema {
  readonly outline: SpiderOutline;
  /** The kinds that were asked for, if not all. */
  readonly kinds?: readonly string[];
  /** A period or a search has left items out, so a kind with none need be no typo. */
  readonly isPart?: boolean;
  /** The setting `columns`: these come first. */
  readonly columns: readonly string[];
}

export interface Column {
  readonly field: string;
  readonly type: ColumnType;
  /** Its type is text, though it also has numbers or booleans. */
  readonly isMixed: boolean;
}

export interface Table {
  readonly kind: string;
  readonly columns: readonly Column[];
  readonly rows: number;
  /** The items in their order, and their length as JSON. */
  read(): AsyncIterable<{ readonly items: readonly JsonObject[]; readonly length: number }>;
}

export interface TableRules {
  /** Otherwise all kinds share one table. */
  readonly byKind: boolean;
  readonly mostColumns: number;
  readonly mostRows?: number;
  /** What has these limits, as in "a sheet". */
  readonly holder: string;
}

export type Chunks = AsyncIterable<string | Uint8Array>;

/** A format with columns. It gives the file's bytes, or writes the file itself. */
export type TableFormat = TableRules &
  (
    | { encode(tables: readonly Table[], report: Report): Chunks }
    | { write(tables: readonly Table[], report: Report, file: string): Promise<void> }
  );

/** No format has a table without columns. */
export const columnsOrBlank = ({ columns }: Table): readonly Column[] =>
  columns.length > 0 ? columns : [{ field: 'item', type: 'text', isMixed: false }];

export const valueOf = (item: JsonObject, field: string): JsonValue =>
  Object.hasOwn(item, field) ? item[field]! : null;

export const textOf = (value: JsonValue): string => (typeof value === 'string' ? value : JSON.stringify(value));

/** For the formats in which a column has one type. */
export function reportMixed({ columns }: Table, report: Report): void {
  for (const { field, isMixed } of columns)
    if (isMixed) report.note(`The values of ${quoted(field)} are of several types, so its column is text.`);
}
