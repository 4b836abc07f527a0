// A node's connections to PostgreSQL. While the server is away, whatever needs it waits.
import pg from 'pg';
import { codeOf, messageOf, OperationError, UsageError } from '../model/errors.js';
import type { Log } from '../model/observer.js';
import { connectEitherWay, tlsAdvice } from '../model/tls-mode.js';
import { connectionStrings, isRefusedByRule, parsePostgresUrl } from '../store/postgres-url.js';
import type { Sql } from '../store/postgres.js';
import { sharesSessions } from './pooler.js';
import { pause, sharedAbort, unlessAborted } from './waiting.js';

const MAX_CONNECTIONS = 8;
const CONNECT_MS = 5000;
/** The last resort against a connection that has died in silence. A missed heartbeat finds most sooner. */
const QUERY_MS = 120_000;
/** How long a quiet connection goes unprobed, and how long a frozen node keeps its locks. */
const IDLE_MS = 10_000;
const RETRY_PAUSES_MS = [20, 100, 250, 500];

/** A lost connection, a shutdown or start-up, no connection left, a read-only standby, a deadlock. */
const TRANSIENT_STATES = /^(08|57P|53300|25006|25P03|40001|40P01)/;

/** SQL for the database's clock in epoch milliseconds. No node trusts its own for anything that others rely on. */
export const NOW_MS = '(extract(epoch from clock_timestamp()) * 1000)::float8';

/** SQL that makes nodes take turns until their transactions end. */
export const ADVISORY_LOCK = "select pg_advisory_xact_lock(hashtext('crawld'))";

export interface DatabaseOptions {
  readonly url: string;
  readonly log: Log;
  /** Commits don't wait for the disk, unless a statement asks for it. */
  readonly asyncCommit?: boolean;
}

function isTransient(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return TRANSIENT_STATES.test(error.code ?? '');
  if (error instanceof AggregateError) return error.errors.some(isTransient);
  const isOfNetwork = error instanceof Error && 'syscall' in error && error.syscall !== 'open';
  return isOfNetwork || /connection terminated|timeout|not queryable|socket disconnected/i.test(messageOf(error));
}

/** The URL with no password or options, for messages. Throws if it is no PostgreSQL URL. */
export function nameOfDatabase(url: string): string {
  const parsed = /^postgres(ql)?:\/\//.test(url) ? parsePostgresUrl(url) : null;
  if (!parsed) throw new UsageError('--cluster takes a PostgreSQL URL, such as postgres://crawld@db.example/crawld.');
  return `postgres://${parsed.host}${parsed.pathname}`;
}

export class Database implements Sql {
  readonly name: string;
  /** False from a failed try until one works. */
  reachable = true;

  /** One for each way to connect. */
  readonly #pools: pg.Pool[];
  readonly #clients = new Set<pg.PoolClient>();
  readonly #closing = sharedAbort();
  #poolerCheck?: Promise<void>;

  constructor(private readonly options: DatabaseOptions) {
    this.name = nameOfDatabase(options.url);
    const settings = {
      application_name: 'crawld',
      max: MAX_CONNECTIONS,
      connectionTimeoutMillis: CONNECT_MS,
      query_timeout: QUERY_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: IDLE_MS,
    };
    this.#pools = connectionStrings(options.url).map(
      (connectionString) => new pg.Pool({ ...settings, connectionString }),
    );
    for (const pool of this.#pools) {
      // Whoever uses a broken connection next gets the error.
      pool.on('error', () => undefined);
      pool.on('remove', (client) => this.#clients.delete(client));
    }
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  /** It may run twice, if the connection breaks before the answer. */
  query<Row extends object>(text: string, values?: readonly unknown[], signal?: AbortSignal): Promise<{ rows: Row[] }> {
    return this.withClient((sql) => sql.query<Row>(text, values), signal);
  }

  /** Queries that give up once `signal` is aborted. */
  until(signal: AbortSignal): Sql {
    return { query: (text, values) => this.query(text, values, signal) };
  }

  /** Lends `use` one connection, and calls it again with another for as long as the server is away. */
  withClient<Result>(use: (client: Sql & pg.PoolClient) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return this.#retry(async () => {
      const client = await this.#connect();
      try {
        const result = await use(client);
        client.release();
        return result;
      } catch (error) {
        // Closing the connection also rolls back what it had begun.
        client.release(true);
        throw error;
      }
    }, signal);
  }

  /** A connection to keep. The caller releases it. */
  connect(): Promise<pg.PoolClient> {
    return this.#retry(() => this.#connect());
  }

  /** For when the connections seem to have died in silence. What was using them is tried again. */
  dropConnections(): void {
    for (const client of this.#clients) client.connection.stream.destroy();
  }

  /** Whatever is still waiting is rejected. */
  close(): void {
    if (this.closed.aborted) return;
    this.#closing.abort(new OperationError('crawld is stopping.'));
    for (const pool of this.#pools) void pool.end();
    this.dropConnections();
  }

  #borrow(): Promise<pg.PoolClient> {
    return connectEitherWay(this.#pools, (pool) => pool.connect(), isRefusedByRule);
  }

  async #refusePooler(): Promise<void> {
    const borrowed: pg.PoolClient[] = [];
    const open = async (): Promise<pg.PoolClient> => {
      const client = await this.#borrow();
      borrowed.push(client);
      this.#clients.add(client.on('error', () => undefined));
      this.closed.throwIfAborted();
      return client;
    };
    if (!(await sharesSessions(open).finally(() => borrowed.forEach((client) => client.release(true))))) return;
    throw new UsageError(
      `${this.name} is a pooler in transaction or statement mode, and a cluster needs LISTEN and session settings. ` +
        'Connect to PostgreSQL itself, or use pool_mode = session.',
    );
  }

  async #connect(): Promise<pg.PoolClient> {
    // This comes first, as such a pooler would pass the settings below on to its other clients.
    await (this.#poolerCheck ??= this.#refusePooler().catch((error: unknown) => {
      this.#poolerCheck = undefined;
      throw error;
    }));
    const client = await this.#borrow();
    if (this.#clients.has(client)) return client;
    this.#clients.add(client.on('error', () => undefined));
    try {
      this.closed.throwIfAborted();
      // BullMQ's SQL names no schema. The tables that churn look tiny to the planner, while they hold many dead rows.
      await client.query(`set search_path = bullmq; set enable_seqscan = off; set jit = off;
        set idle_in_transaction_session_timeout = ${IDLE_MS};
        ${this.options.asyncCommit ? 'set synchronous_commit = off' : ''}`);
      return client;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  async #retry<Result>(attempt: () => Promise<Result>, signal = this.closed): Promise<Result> {
    for (let failures = 0; ; failures++) {
      this.closed.throwIfAborted();
      signal.throwIfAborted();
      try {
        const result = await unlessAborted(attempt(), signal);
        if (!this.reachable) this.options.log.info({}, `${this.name} answers again.`);
        this.reachable = true;
        return result;
      } catch (error) {
        this.closed.throwIfAborted();
        if (!isTransient(error)) throw this.#explain(error);
        if (failures > 0) this.#noteOutage(error);
      }
      await pause(RETRY_PAUSES_MS[failures] ?? RETRY_PAUSES_MS.at(-1)!, signal);
    }
  }

  #noteOutage(error: unknown): void {
    const cause = messageOf(error) || codeOf(error);
    if (this.reachable) this.options.log.warn({}, `${this.name} does not answer (${cause}). Waiting for it.`);
    this.reachable = false;
  }

  #explain(error: unknown): unknown {
    // BullMQ reads the code of the errors that its own SQL raises.
    if (error instanceof OperationError || error instanceof UsageError || codeOf(error) === 'BM001') return error;
    const message = `${this.name} refused: ${messageOf(error)}. ${tlsAdvice(error) ?? ''}`;
    return new OperationError(message.trim(), { cause: error });
  }
}
