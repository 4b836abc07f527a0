// A table that follows the crawl's items. Its cursor lies in the same database and moves in the rows' transaction.
import { codeOf, messageOf, OperationError, UsageError } from '../../model/errors.js';
import { mask } from '../../model/secrets.js';
import { tlsAdvice } from '../../model/tls-mode.js';
import { withinSinkTimeout } from '../deadline.js';
import { SinkDown, type Batch, type Sink, type SinkContext } from '../sink.js';
import { parseSqlUrl, type SqlAddress } from './address.js';
import type { Column, Database, Owner } from './database.js';
import { Restore } from './restore.js';
import { changesIn } from './rows.js';

type Connect = (address: SqlAddress, connectTimeout: number) => Database;

/** A daemon with many crawls would otherwise use up the server's connections between rounds. */
const IDLE_MS = 30_000;

function shapeProblem(columns: readonly Column[], shape: Database['shape']): string | undefined {
  for (const [name, types] of Object.entries(shape)) {
    const column = columns.find((candidate) => candidate.name === name);
    if (!column) return `it has no column ${name}`;
    if (!types.test(column.type)) return `its column ${name} is of type ${column.type}`;
  }
  const extra = columns.find(({ name, required }) => required && !Object.hasOwn(shape, name));
  return extra && `its column ${extra.name} needs a value`;
}

class SqlSink implements Sink {
  readonly #address: SqlAddress;
  readonly #connect: Connect;
  readonly #context: SinkContext;
  readonly #restore: Restore;
  #database?: Database;
  /** The cursor as it was last seen. Set once the table is this crawl's. */
  #owner?: Owner;
  #idleTimer?: NodeJS.Timeout;

  constructor(address: SqlAddress, connect: Connect, context: SinkContext) {
    this.#address = address;
    this.#connect = connect;
    this.#context = context;
    this.#restore = new Restore(context);
  }

  get outOfStep(): boolean {
    return this.#restore.pending;
  }

  async check(): Promise<void> {
    await this.#connecting(async (database) => {
      if (!(await this.#inspectTable(database)).exists) await database.checkCreate();
    });
    await this.close();
  }

  async open(): Promise<number> {
    this.#owner = await this.#connecting((database) => database.settingUp(() => this.#claimTable(database)));
    return this.#owner.next;
  }

  async write(batch: Batch): Promise<number> {
    if (!this.#database) return this.open();
    const owner = this.#owner!;
    this.#owner = await this.#using(async (database) => {
      if (await database.apply(changesIn(batch), owner, batch.to)) return { ...owner, next: batch.to };
      // Another leader of this crawl has written since.
      const found = await database.owner();
      if (!found) throw new Error('its cursor was deleted');
      return this.#stillOurs(found);
    });
    return this.#owner.next;
  }

  async reconcile(): Promise<number> {
    if (!this.#database) return this.open();
    const owner = this.#owner!;
    await this.#using((database) =>
      this.#restore.reconcile(database, async (changes) => {
        if (!(await database.apply(changes, owner, owner.next))) throw new Error('its cursor was moved');
      }),
    );
    return owner.next;
  }

  close(): Promise<void> {
    clearTimeout(this.#idleTimer);
    this.#database?.disconnect();
    this.#database = undefined;
    return Promise.resolve();
  }

  async #connecting<Result>(work: (database: Database) => Promise<Result>): Promise<Result> {
    try {
      this.#database = this.#connect(this.#address, this.#context.settings.connectTimeout);
    } catch (error) {
      throw new UsageError(this.#describe(error));
    }
    return this.#using(async (database) => {
      await database.connect();
      return work(database);
    });
  }

  /** Throws if the table is there and can't become this crawl's. */
  async #inspectTable(database: Database): Promise<{ exists: boolean; found: Owner | undefined }> {
    const { name, crawl } = this.#context;
    const columns = await database.columns();
    const problem = columns.length > 0 && shapeProblem(columns, database.shape);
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

  async #claimTable(database: Database): Promise<Owner> {
    const { exists, found } = await this.#inspectTable(database);
    if (found && this.#owner) return this.#stillOurs(found);
    const owner = await this.#restore.cursorFor(found);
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

  async #using<Result>(work: (database: Database) => Promise<Result>): Promise<Result> {
    const database = this.#database!;
    clearTimeout(this.#idleTimer);
    try {
      const result = await withinSinkTimeout(work(database), this.#context.settings.sinkTimeout);
      this.#idleTimer = setTimeout(() => void this.close(), IDLE_MS).unref();
      return result;
    } catch (error) {
      if (error instanceof UsageError || error instanceof OperationError) throw error;
      const kind = database.classify(error);
      if (kind === 'data')
        throw new OperationError(`${this.#describe(error)} Fix the table or the server's limit, then run again.`);
      // A password or a right that worked before may be put back.
      if (kind === 'input' && !this.#owner)
        throw new UsageError(`${this.#describe(error)} ${tlsAdvice(error) ?? "Check the URL and the user's rights."}`);
      if (!this.#owner) await this.#restore.noteUnreached();
      const doubtsAddress = kind === 'down' && !this.#owner;
      throw new SinkDown(this.#describe(error) + (doubtsAddress ? ' Check that the server runs at that address.' : ''));
    }
  }

  #describe(error: unknown): string {
    const reason = mask(messageOf(error) || (codeOf(error) ?? 'no reason given'), this.#address.passwords);
    return `Can't write to ${this.#context.name}: ${reason.replace(/\.$/, '')}.`;
  }
}

export async function sqlSink(spec: string, context: SinkContext): Promise<Sink> {
  const address = parseSqlUrl(spec, { ownLogins: context.trusted });
  const Driver =
    address.dialect === 'postgres' ? (await import('./postgres.js')).Postgres : (await import('./mysql.js')).Mysql;
  return new SqlSink(address, (...given) => new Driver(...given), context);
}
