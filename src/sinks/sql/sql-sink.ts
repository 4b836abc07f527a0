// A table that follows the crawl's items. Its cursor lies in the same database and moves in the rows' transaction.
import { OperationError, UsageError } from '../../model/errors.js';
import type { Batch, Sink, SinkContext } from '../sink.js';
import { parseSqlUrl, type SqlAddress } from './address.js';
import type { Column, Database, ItemTable, Layout, Owner } from './database.js';
import { Restore } from './restore.js';
import { changesIn } from './rows.js';
import { Session } from './session.js';
import type { TypedDatabase } from './typed/database.js';

type Driver<Server> = new (address: SqlAddress, connectTimeout: number) => Server;

interface ShapeProblem {
  readonly type: 'missing' | 'wrongType' | 'needsValue';
  readonly column: string;
  readonly message: string;
}

export function shapeProblem(columns: readonly Column[], shape: Database['shape']): ShapeProblem | undefined {
  for (const [name, types] of Object.entries(shape)) {
    const column = columns.find((candidate) => candidate.name === name);
    if (!column) return { type: 'missing', column: name, message: `it has no column ${name}` };
    if (!types.test(column.type))
      return { type: 'wrongType', column: name, message: `its column ${name} is of type ${column.type}` };
  }
  const extra = columns.find(({ name, required }) => required && !Object.hasOwn(shape, name));
  return extra && { type: 'needsValue', column: extra.name, message: `its column ${extra.name} needs a value` };
}

const JSON_LAYOUT: Layout<Database> = {
  problemWith(database, columns) {
    const problem = shapeProblem(columns, database.shape);
    const isTyped = problem?.type === 'missing' && problem.column === 'item';
    return Promise.resolve(isTyped ? `${problem.message}, so it may need &layout=columns` : problem?.message);
  },
  apply: (database, ...given) => database.apply(...given),
};

class SqlSink<Server extends ItemTable> implements Sink {
  readonly repairsGaps = true;
  readonly #layout: Layout<Server>;
  readonly #context: SinkContext;
  readonly #restore: Restore;
  readonly #session: Session<Server>;
  /** The cursor as it was last seen. Set once the table is this crawl's. */
  #owner?: Owner;

  constructor(address: SqlAddress, Driver: Driver<Server>, layout: Layout<Server>, context: SinkContext) {
    this.#layout = layout;
    this.#context = context;
    this.#restore = new Restore(context);
    this.#session = new Session(context, {
      create: () => new Driver(address, context.settings.connectTimeout),
      passwords: address.passwords,
      hasWorked: () => this.#owner !== undefined,
      onUnreached: () => this.#restore.noteUnreached(),
    });
  }

  get outOfStep(): boolean {
    return this.#restore.pending;
  }

  get warnings(): readonly string[] | undefined {
    return this.#layout.warnings;
  }

  async check(): Promise<void> {
    await this.#session.connecting(async (database) => {
      if (!(await this.#inspectTable(database)).exists) await database.checkCreate();
    });
    await this.close();
  }

  async open(): Promise<number> {
    this.#owner = await this.#session.connecting((database) => database.settingUp(() => this.#claimTable(database)));
    return this.#owner.next;
  }

  async write(batch: Batch): Promise<number> {
    if (!this.#session.isOpen && (await this.open()) !== batch.from) return this.#owner!.next;
    const owner = this.#owner!;
    this.#owner = await this.#session.using(async (database) => {
      if (await this.#layout.apply(database, changesIn(batch), owner, batch.to)) return { ...owner, next: batch.to };
      // Another leader of this crawl has written since.
      const found = await database.owner();
      if (!found) throw new Error('its cursor was deleted');
      return this.#stillOurs(found);
    });
    return this.#owner.next;
  }

  async reconcile(round: number): Promise<number> {
    if (!this.#session.isOpen) return this.open();
    const owner = this.#owner!;
    const isDone = await this.#session.using((database) =>
      this.#restore.reconcile(database, async (changes) => {
        if (!(await this.#layout.apply(database, changes, owner, owner.next))) throw new Error('its cursor was moved');
      }),
    );
    if (isDone) await this.#restore.finish(round);
    return owner.next;
  }

  close(): Promise<void> {
    this.#session.close();
    return Promise.resolve();
  }

  /** Throws if the table is there and can't become this crawl's. */
  async #inspectTable(database: Server): Promise<{ exists: boolean; found: Owner | undefined }> {
    const { name, crawl } = this.#context;
    const columns = await database.columns();
    const problem = columns.length > 0 && (await this.#layout.problemWith(database, columns));
    if (problem)
      throw new UsageError(
        `The table of ${name} has another shape: ${problem}. Name a new table, and crawld makes it.`,
      );

    // The cursor of a table that was dropped counts for nothing.
    const found = columns.length > 0 && (await database.hasCursorTable()) ? await database.owner() : undefined;
    if (found && !this.#owner && found.crawl !== crawl) {
      throw new UsageError(
        `The table of ${name} belongs to the crawl "${found.crawl}". Name another table, or drop that one.`,
      );
    }
    return { exists: columns.length > 0, found };
  }

  async #claimTable(database: Server): Promise<Owner> {
    const { exists, found } = await this.#inspectTable(database);
    const prepared = await this.#layout.prepare?.(database, exists);
    if (found && this.#owner) return this.#stillOurs(found);
    const owner = await this.#restore.cursorFor(found, prepared?.hasRows);
    if (owner === found) return found;
    await database.setOwner(owner);
    if (!exists) await database.createTable();
    return owner;
  }

  #stillOurs(found: Owner): Owner {
    const { name } = this.#context;
    if (found.lineage === this.#restore.lineage) return found;
    throw new OperationError(
      `Another crawl named "${found.crawl}" has taken over the table of ${name}. Give each its own table.`,
    );
  }
}

export async function sqlSink(spec: string, context: SinkContext): Promise<Sink> {
  const address = parseSqlUrl(spec, { ownLogins: context.trusted });
  const isPostgres = address.dialect === 'postgres';
  if (address.layout === 'json') {
    const Driver = isPostgres ? (await import('./postgres.js')).Postgres : (await import('./mysql.js')).Mysql;
    return new SqlSink<Database>(address, Driver, JSON_LAYOUT, context);
  }
  const { TypedLayout } = await import('./typed/layout.js');
  const Driver = isPostgres
    ? (await import('./typed/postgres.js')).TypedPostgres
    : (await import('./typed/mysql.js')).TypedMysql;
  return new SqlSink<TypedDatabase>(address, Driver, new TypedLayout(context), context);
}
