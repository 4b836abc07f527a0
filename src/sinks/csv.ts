// CSV that a spreadsheet opens as it was meant.
import { stringify } from 'csv-stringify/sync';
import type { JsonObject, JsonValue } from '../model/json.js';

/** Without it, Excel reads UTF-8 in the machine's own code page. */
const BYTE_ORDER_MARK = '\ufeff';
/** Spreadsheets skip a leading tab or line break, and then find the formula. */
const FORMULA = /^[\t\r\n]*[=+\-@]/;
/** Such as -3.75, -1.299,00, -2e-3 or -5%. It holds nothing that a spreadsheet could run or add up. */
const NEGATIVE_NUMBER = /^-(?:\d+(?:[.,'\u00a0\u202f ]\d{2,3})*(?:[.,]\d+)?|[.,]\d+)(?:e[+-]?\d+)?[\u00a0 ]?%?$/i;
/** What some spreadsheets take for the end of a cell or a row, besides the comma. */
const SEPARATOR = /[\r\n\t;]/;

function cellOf(value: JsonValue | undefined): string {
  if (value === undefined || value === null) return '';
  if (typeof value !== 'string') return JSON.stringify(value);
  return FORMULA.test(value) && !NEGATIVE_NUMBER.test(value) ? `'${value}` : value;
}

function encodeRows(rows: string[][]): string {
  // A row of one empty cell would be a blank line, which readers skip.
  return stringify(rows, { quoted_match: SEPARATOR, quoted_empty: rows[0]?.length === 1 || undefined });
}

/** The start of a file. */
export const csvHeader = (columns: readonly string[]): string => BYTE_ORDER_MARK + encodeRows([columns.map(cellOf)]);

/** Nested values are written as JSON; `null` and missing ones are empty. */
export function csvRows(items: readonly JsonObject[], columns: readonly string[]): string {
  return encodeRows(items.map((item) => columns.map((name) => cellOf(Object.hasOwn(item, name) ? item[name] : null))));
}
