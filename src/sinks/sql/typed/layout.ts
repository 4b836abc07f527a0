// `layout=columns`: a typed column for each field. A value that fits none goes to the row's overflow column.
import { OperationError } from '../../../model/errors.js';
import type { JsonObject, JsonValue } from '../../../model/json.js';
import { admits, DOWNLOAD_KIND } from '../../../model/kinds.js';
import { LIMITS } from '../../../model/limits.js';
import { quoted } from '../../../model/quote.js';
import { type ColumnType, declaredTypes } from '../../columns/types.js';
import type { SinkContext } from '../../sink.js';
import type { Changes, Column, Layout, Owner } from '../database.js';
import { newAssignments } from './assigning.js';
import { type Capacity, cellFor } from './cells.js';
import { KEY_COLUMN, matchColumns, OVERFLOW_COLUMN } from './column-names.js';
import type { Assignment, TypedChanges, TypedColumn, TypedDatabase } from './database.js';
import { RoundWarnings } from './warnings.js';

const KEY_TYPE = /^(text|character varying|(tiny|medium|long)text|varchar|varbinary)\b/;

interface Shape {
  readonly columns: readonly TypedColumn[];
  readonly assignments: readonly Assignment[];
}

async function shapeOf(database: TypedDatabase): Promise<Shape> {
  const columns = await database.typedColumns();
  if (columns.length === 0) throw new Error('its table was dropped');
  const names = new Set(columns.map(({ name }) => name));
  return { columns, assignments: (await database.assignments()).filter(({ column }) => names.has(column)) };
}

/** MariaDB's JSON is text. MySQL's BOOLEAN is a number, and it has one type for times with and without a zone. */
function narrowed(capacity: Capacity, madeFor: ColumnType | undefined): Capacity {
  if (capacity.type === 'text' && madeFor === 'json') return { type: 'json' };
  if (capacity.type === 'integer' && capacity.booleans && madeFor === 'boolean') return { type: 'boolean' };
  const servesBoth = capacity.type === 'time' && capacity.takes.length > 1;
  return servesBoth && (madeFor === 'datetime' || madeFor === 'timestamp')
    ? { ...capacity, takes: [madeFor] }
    : capacity;
}

export class TypedLayout implements Layout<TypedDatabase> {
  readonly #context: SinkContext;
  readonly #declared: ReadonlyMap<string, ColumnType | undefined>;
  readonly #warnings: RoundWarnings;

  constructor(context: SinkContext) {
    this.#context = context;
    this.#declared = declaredTypes(context.outline, context.kinds);
    this.#warnings = new RoundWarnings(context);
  }

  get warnings(): readonly string[] {
    return this.#warnings.all;
  }

  async problemWith(database: TypedDatabase, columns: readonly Column[]): Promise<string | undefined> {
    const key = columns.find(({ name }) => name === KEY_COLUMN);
    if (!key) return `it has no column ${KEY_COLUMN}`;
    if (!KEY_TYPE.test(key.type)) return `its column ${KEY_COLUMN} is of type ${key.type}, and keys are text`;
    await database.checkRights();
    if (!(await database.hasUniqueKey())) return `its column ${KEY_COLUMN} has no unique index`;
    const required = columns.flatMap(({ name, required }) => (required && name !== KEY_COLUMN ? name : []));
    if (['item', 'url', 'round'].every((name) => required.includes(name))) return 'it was made without layout=columns';
    const { outline, kinds } = this.#context;
    const takesFiles = admits(outline.kinds, DOWNLOAD_KIND) && admits(kinds, DOWNLOAD_KIND);
    if (takesFiles || outline.steps.some(({ fields }) => !fields)) return undefined;
    const filled = new Set(matchColumns([...this.#declared.keys()], required).values());
    const unfilled = required.find((name) => !filled.has(name));
    return unfilled && `its column ${unfilled} needs a value, and the spider has no such field`;
  }

  async prepare(database: TypedDatabase, exists: boolean): Promise<{ hasRows: boolean }> {
    await this.#warnings.load();
    await database.createAssignmentTable();
    if (!exists) await database.setAssignments([]);
    return { hasRows: exists && !(await database.isEmpty()) };
  }

  async apply(database: TypedDatabase, { round, rows, removed }: Changes, from: Owner, to: number): Promise<boolean> {
    this.#warnings.enter(round);
    const keys = rows.map(({ key }) => key);
    const items = rows.map(({ json }) => JSON.parse(json) as JsonObject);
    // It is read for each batch, as the user may alter the table at any time.
    let shape = await shapeOf(database);
    if (newAssignments(items, shape, this.#declared).length > 0)
      shape = await database.settingUp(() => this.#assign(database, items));
    let changes = this.#fit(keys, items, shape);
    if (!changes) {
      await database.settingUp(() => this.#addColumns(database, [[OVERFLOW_COLUMN, 'json']]));
      changes = this.#fit(keys, items, await shapeOf(database))!;
    }
    await this.#warnings.save();
    return database.apply({ ...changes, removed }, from, to);
  }

  async #assign(database: TypedDatabase, items: readonly JsonObject[]): Promise<Shape> {
    const { name, log } = this.#context;
    const shape = await shapeOf(database);
    const added = newAssignments(items, shape, this.#declared);
    // These come first, as MySQL commits a new column at once. Those whose column is missing are made again.
    await database.setAssignments([...shape.assignments, ...added]);
    await this.#addColumns(
      database,
      added.flatMap(({ column, madeFor }) => (madeFor ? [[column, madeFor] as const] : [])),
    );
    for (const { field, column } of added)
      if (field !== column)
        log.info({ sink: name }, `${name}: the field ${quoted(field)} goes to the column ${quoted(column)}.`);
    return shapeOf(database);
  }

  async #addColumns(database: TypedDatabase, columns: readonly (readonly [string, ColumnType])[]): Promise<void> {
    if (columns.length === 0) return;
    const statement = database.addition(columns);
    await database.alter(statement).catch((error: unknown) => {
      if (database.classify(error) !== 'input') throw error;
      throw new OperationError(
        `${this.#context.name} needs a further column, which this user may not add. Have the table's owner run this, then run again: ${statement}`,
      );
    });
  }

  /** Nothing, if some value needs the overflow column and the table has none. */
  #fit(keys: readonly string[], items: readonly JsonObject[], shape: Shape): Omit<TypedChanges, 'removed'> | undefined {
    const byName = new Map(shape.columns.map((column) => [column.name, column]));
    const columns = shape.assignments.map(({ column, madeFor }) => {
      const found = byName.get(column)!;
      return { ...found, capacity: narrowed(found.capacity, madeFor) };
    });
    const places = new Map(shape.assignments.map(({ field }, place) => [field, place]));
    const overflow = byName.get(OVERFLOW_COLUMN);
    const rows: TypedChanges['rows'][number][] = [];
    for (const [n, item] of items.entries()) {
      const cells: JsonValue[] = columns.map(() => null);
      const rest = Object.entries(item).filter(([field, value]) => {
        const place = places.get(field) ?? -1;
        const column = columns[place];
        if (value === null) return false;
        const cell = column && cellFor(value, column.capacity);
        if (cell === undefined) this.#warnOf(field, value, keys[n]!, column);
        else cells[place] = cell;
        return cell === undefined;
      });
      if (overflow) cells.push(rest.length > 0 ? Object.fromEntries(rest) : null);
      else if (rest.length > 0) return undefined;
      rows.push({ key: keys[n]!, cells });
    }
    return { columns: overflow ? [...columns, { ...overflow, capacity: { type: 'json' } }] : columns, rows };
  }

  #warnOf(field: string, value: JsonValue, key: string, column: TypedColumn | undefined): void {
    this.#warnings.add(column?.name ?? '', () =>
      column
        ? `${quoted(value)}, the ${quoted(field)} of the item ${quoted(key)}, does not fit the column's type ${column.type}. Such values are in ${OVERFLOW_COLUMN}, and their cells are empty.`
        : `it has ${LIMITS.tableFields.value} fields (limit tableFields). Further ones, such as ${quoted(field)}, are in ${OVERFLOW_COLUMN}.`,
    );
  }
}
