// Learns the tables and their columns while the items are scanned.
import { isLargeInteger, type JsonObject, type JsonValue } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import { quoted } from '../../model/quote.js';
import { type ColumnType, declaredTypes, typeOf, widen } from '../columns/types.js';
import { Column as Numbers } from '../order/columns.js';
import type { SortedItems } from '../order/reader.js';
import { KnownShape } from './known-shape.js';
import { DoesNotFit } from './report.js';
import type { Schema, Table, TableRules } from './tables.js';

/** The name of a table that has all kinds, or stands in for none. */
const ALL_KINDS = 'items';

interface Seen {
  type: ColumnType | undefined;
  hasNonText?: boolean;
  /** Text other than a large integer, which is text only for its size. */
  hasWords?: boolean;
}

class TableSurvey {
  readonly kind: string;
  readonly index: number;
  rows = 0;
  readonly #fields = new Map<string, Seen>();
  readonly #declared: readonly string[];
  readonly #known = new KnownShape();

  constructor(kind: string, index: number, declared: Iterable<[string, ColumnType | undefined]>) {
    this.kind = kind;
    this.index = index;
    for (const [field, type] of declared) this.#fields.set(field, { type });
    this.#declared = [...this.#fields.keys()];
  }

  get width(): number {
    return this.#fields.size;
  }

  add(json: string): void {
    this.rows++;
    if (this.#known.fits(json)) return;
    const item = JSON.parse(json) as JsonObject;
    for (const field in item) this.#see(field, item[field]!);
  }

  /** Other fields stand as the rows bring them up. The scan's order was another, so this reads until it has met all. */
  async table(first: readonly string[], batches: () => AsyncIterable<string[]>): Promise<Table> {
    async function* read(): AsyncGenerator<{ items: JsonObject[]; length: number }> {
      for await (const jsons of batches()) {
        const items = jsons.map((json) => JSON.parse(json) as JsonObject);
        yield { items, length: jsons.reduce((sum, { length }) => sum + length, 0) };
      }
    }
    const fields = new Set([...first.filter((field) => this.#fields.has(field)), ...this.#declared]);
    for await (const { items } of read()) {
      for (const item of items) for (const field in item) fields.add(field);
      if (fields.size === this.width) break;
    }
    const columns = [...fields].map((field) => {
      const { type = 'text', hasNonText = false, hasWords = false } = this.#fields.get(field)!;
      return { field, type, isMixed: type === 'text' && hasNonText && hasWords };
    });
    return { kind: this.kind, columns, rows: this.rows, read };
  }

  #see(field: string, value: JsonValue): void {
    let seen = this.#fields.get(field);
    if (!seen) this.#fields.set(field, (seen = { type: undefined }));
    const type = typeOf(value);
    const isDigits = typeof value === 'string' && !seen.hasWords && isLargeInteger(value);
    // Words that follow large integers are still news.
    this.#known.add(field, isDigits ? undefined : type);
    if (value === null) return;
    if (typeof value !== 'string') seen.hasNonText = true;
    else if (!isDigits) seen.hasWords = true;
    seen.type = widen(seen.type, type);
  }
}

function checkSize(
  { kind, rows, width }: TableSurvey,
  { byKind, mostColumns, mostRows = Infinity, holder }: TableRules,
): void {
  if (rows <= mostRows && width <= mostColumns) return;
  const items = byKind ? `the items of the kind ${quoted(kind)}` : 'the items';
  throw new DoesNotFit(
    rows > mostRows
      ? `${items} are more than the ${mostRows} that ${holder} holds. Name another format`
      : `${items} have more than the ${mostColumns} fields that ${holder} holds. ` +
          'Put the fields whose names are data into one object, or write JSON lines',
  );
}

/** Is shown every item, by rising number, and then gives the tables. */
export class Survey {
  readonly #schema: Schema;
  readonly #rules: TableRules;
  readonly #tables = new Map<string, TableSurvey>();
  /** A kind that was asked for, or whose fields the spider declares, has a table even with no item. */
  readonly #expected: readonly TableSurvey[];
  /** The index of each item's table. */
  readonly #indexes = new Numbers();
  #count = 0;

  constructor(schema: Schema, rules: TableRules) {
    this.#schema = schema;
    this.#rules = rules;
    const declaring = schema.outline.steps.filter(({ fields }) => fields?.length).map(({ name, kind = name }) => kind);
    this.#expected = rules.byKind ? (schema.kinds ?? declaring).map((kind) => this.#tableOf(kind)) : [];
  }

  see({ kind, json }: { readonly kind: string; readonly json: string }): void {
    const table = this.#tableOf(this.#rules.byKind ? kind : ALL_KINDS);
    table.add(json);
    checkSize(table, this.#rules);
    this.#indexes.set(++this.#count, table.index);
  }

  /** The expected ones come first, and the others in the order of their first items. */
  async tables({ order, read }: Pick<SortedItems, 'order' | 'read'>): Promise<Table[]> {
    if (this.#tables.size === 0) this.#tableOf(ALL_KINDS);
    const tables: Table[] = [];
    for (const [survey, numbers] of this.#split(order))
      tables.push(await survey.table(this.#schema.columns, () => read(numbers)));
    return tables;
  }

  #split(order: Int32Array): [TableSurvey, Int32Array][] {
    const surveys = [...this.#tables.values()];
    if (surveys.length === 1) return [[surveys[0]!, order]];
    const parts = surveys.map(({ rows }) => ({ numbers: new Int32Array(rows), filled: 0 }));
    const ordered = new Set(this.#expected);
    for (const number of order) {
      const index = this.#indexes.get(number);
      const part = parts[index]!;
      if (part.filled === 0) ordered.add(surveys[index]!);
      part.numbers[part.filled++] = number;
    }
    return [...ordered].map((survey) => [survey, parts[survey.index]!.numbers]);
  }

  #tableOf(kind: string): TableSurvey {
    const known = this.#tables.get(kind);
    if (known) return known;
    const most = LIMITS.snapshotKinds.value;
    if (this.#tables.size === most)
      throw new DoesNotFit(
        `the items are of more than ${most} kinds (the limit snapshotKinds). Choose some with ?kind=`,
      );
    const { outline, kinds, columns } = this.#schema;
    const declared = this.#rules.byKind
      ? declaredTypes(outline, [kind])
      : [...columns.map((field): [string, undefined] => [field, undefined]), ...declaredTypes(outline, kinds)];
    const table = new TableSurvey(kind, this.#tables.size, declared);
    this.#tables.set(kind, table);
    return table;
  }
}
