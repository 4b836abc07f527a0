// One coordinator leads at a time. Each change of leader raises the epoch, and every write checks it.
import { OperationError } from '../model/errors.js';
import { Mutex } from '../model/mutex.js';
import type { Sql } from '../store/postgres.js';
import { type Database, NOW_MS } from './database.js';
import { TRUSTED_SHARE } from './nodes.js';
import { pause, sharedAbort } from './waiting.js';

const RENEWALS_PER_LEASE = 5;
/** A leader that froze inside a transaction holds the lease's row until the server ends that transaction. */
const IDLE_SHARE = 0.5;
const RESIGN_MS = 2000;

export interface Leader {
  readonly id: string;
  readonly epoch: number;
}

export async function currentLeader(sql: Sql): Promise<Leader | undefined> {
  const { rows } = await sql.query<Leader>(
    'select holder as id, epoch from crawld.lease where holder is not null and expires_at > clock_timestamp()',
  );
  return rows[0];
}

/** The time for which one node leads. */
export class Term {
  #commits = 0;
  #renewedAt = 0;
  #expiryTimer: NodeJS.Timeout | undefined;
  readonly #transactions = new Mutex();
  readonly #end = sharedAbort();

  private constructor(
    private readonly database: Database,
    readonly leader: Leader,
    readonly leaseMs: number,
  ) {}

  /** Takes the lease, if nobody holds it. */
  static async claim(database: Database, id: string, leaseMs: number, signal: AbortSignal): Promise<Term | undefined> {
    const sentAt = performance.now();
    const { rows } = await database.query<Leader>(
      `update crawld.lease set epoch = epoch + 1, holder = $1, length_ms = $2::integer, last_commit = 0,
         expires_at = clock_timestamp() + $2 * interval '1 ms'
       where holder is null or holder = $1 or expires_at <= clock_timestamp() returning holder as id, epoch`,
      [id, leaseMs],
      signal,
    );
    if (!rows[0]) return undefined;
    const term = new Term(database, rows[0], leaseMs);
    term.#renewed(sentAt);
    void term.#keepRenewing();
    return term;
  }

  /** Aborted as soon as another node may lead. */
  get over(): AbortSignal {
    return this.#end.signal;
  }

  /** Reads that never show what a later leader wrote, so that a deposed one can't pass it on to a sink. */
  readonly reader: Sql = {
    query: async <Row extends object>(text: string, values?: readonly unknown[]) => {
      const result = await this.database.query<Row>(text, values, this.over);
      this.assertLeading();
      return result;
    },
  };

  assertLeading(): void {
    // After a freeze, other callbacks may run before the timer does.
    if (performance.now() > this.#renewedAt + this.leaseMs * TRUSTED_SHARE) this.#expire();
    this.over.throwIfAborted();
  }

  /** Commits `work` exactly once and renews the lease, or rejects. Transactions take turns. */
  transact(work: (sql: Sql, nowMs: number) => Promise<void>): Promise<void> {
    return this.#transactions.run(() => this.#transact(work));
  }

  /** Lets a standby take over at once. */
  async resign(): Promise<void> {
    const wasLeading = !this.over.aborted;
    this.#expire();
    if (!wasLeading) return;
    // If this fails, the lease runs out instead.
    await this.database
      .query(
        'update crawld.lease set holder = null where epoch = $1',
        [this.leader.epoch],
        AbortSignal.timeout(RESIGN_MS),
      )
      .catch(() => undefined);
  }

  async #transact(work: (sql: Sql, nowMs: number) => Promise<void>): Promise<void> {
    const number = ++this.#commits;
    await this.database.withClient(async (client) => {
      this.assertLeading();
      const sentAt = performance.now();
      // Several statements, for one round trip, can take no parameters. All that is filled in is numbers.
      const results = (await client.query(
        `begin; set local idle_in_transaction_session_timeout = ${Math.ceil(this.leaseMs * IDLE_SHARE)};
         select last_commit::float8 as "lastCommit", ${NOW_MS} as "nowMs" from crawld.lease where epoch = ${this.leader.epoch} for update`,
      )) as unknown as { rows: { lastCommit: number; nowMs: number }[] }[];
      const [fence] = results.at(-1)!.rows;
      if (!fence) this.#expire();
      this.assertLeading();
      // An earlier try may have committed just before its connection broke.
      if (fence!.lastCommit < number) await work(client, fence!.nowMs);
      await client.query(
        `update crawld.lease set last_commit = ${number}, expires_at = clock_timestamp() + interval '${this.leaseMs} ms'; commit`,
      );
      this.#renewed(sentAt);
    }, this.over);
  }

  async #keepRenewing(): Promise<void> {
    const periodMs = this.leaseMs / RENEWALS_PER_LEASE;
    while (!this.over.aborted) {
      const dueInMs = this.#renewedAt + periodMs - performance.now();
      if (dueInMs > 0) await pause(dueInMs, this.over);
      else await this.transact(() => Promise.resolve()).catch(() => pause(periodMs, this.over));
    }
  }

  #renewed(sentAt: number): void {
    if (this.over.aborted) return;
    this.#renewedAt = sentAt;
    clearTimeout(this.#expiryTimer);
    this.#expiryTimer = setTimeout(() => this.#expire(), sentAt + this.leaseMs * TRUSTED_SHARE - performance.now());
  }

  #expire(): void {
    clearTimeout(this.#expiryTimer);
    this.#end.abort(new OperationError('This coordinator no longer leads the cluster.'));
  }
}
