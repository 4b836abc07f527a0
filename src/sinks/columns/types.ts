// The type of a field's column, in a table or a snapshot: the narrowest that holds all its values.
import type { JsonValue } from '../../model/json.js';
import { admits, type Kinds } from '../../model/kinds.js';
import type { ColumnType, SpiderOutline } from '../../model/outline.js';

export type { ColumnType };

/** A day that every year has. */
const DAY =
  /(?!0000)\d{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)/.source;
const CLOCK = /T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?/.source;
const ZONE = /(?:Z|[+-](?:0\d|1[0-4]):[0-5]\d)/.source;
const TIME = new RegExp(`^(?:${DAY}|((?!0000)\\d{4}-02-29))(?:(${CLOCK})(${ZONE})?)?$`);
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/.source;

/** For each type, the JSON of its usual values. Each matches no value that would widen it. */
export const JSON_PATTERNS: Readonly<Record<ColumnType, string>> = {
  integer: /-?\d{1,15}/.source,
  number: /-?\d[\d.e+-]*/.source,
  boolean: 'true|false',
  date: `"${DAY}"`,
  datetime: `"${DAY}${CLOCK}"`,
  timestamp: `"${DAY}${CLOCK}${ZONE}"`,
  text: STRING,
  json: `[[{](?:${STRING}|[^"[\\]{}])*[\\]}]`,
};

function typeOfText(text: string): ColumnType {
  const [whole, leapDay, time, zone] = TIME.exec(text) ?? [];
  // In other years, `Date` reads 29 February as a day in March.
  if (whole === undefined || (leapDay && new Date(leapDay).getUTCDate() !== 29)) return 'text';
  return zone ? 'timestamp' : time ? 'datetime' : 'date';
}

/** Nothing for `null`, which fits any column. */
export function typeOf(value: JsonValue | undefined): ColumnType | undefined {
  if (value === null || value === undefined) return undefined;
  if (typeof value === 'string') return typeOfText(value);
  if (typeof value === 'number') return Number.isSafeInteger(value) ? 'integer' : 'number';
  return typeof value === 'boolean' ? 'boolean' : 'json';
}

/** A day among times stands for its start. A time with no zone can't be placed among those with one. */
const WIDER: Partial<Record<ColumnType, readonly ColumnType[]>> = {
  integer: ['number'],
  date: ['datetime', 'timestamp'],
};

/** The narrowest type that holds the values of both. Text holds any, the others as their JSON. */
export function widen(a: ColumnType | undefined, b: ColumnType | undefined): ColumnType | undefined {
  if (a === undefined || b === undefined || a === b) return a ?? b;
  if (WIDER[a]?.includes(b)) return b;
  if (WIDER[b]?.includes(a)) return a;
  return a === 'json' || b === 'json' ? 'json' : 'text';
}

/** What the spider says of the fields of these kinds, or of all. Widen each with the values that it gets. */
export function declaredTypes({ steps }: SpiderOutline, kinds?: Kinds): Map<string, ColumnType | undefined> {
  const types = new Map<string, ColumnType | undefined>();
  for (const { name, kind = name, fields = [] } of steps) {
    if (!admits(kinds, kind)) continue;
    for (const [field, type] of fields) types.set(field, widen(types.get(field), type ?? undefined));
  }
  return types;
}
