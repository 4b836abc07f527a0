// All that touches BullMQ. Each worker has a queue of its own, so the leader always knows where a job is.
//
// This file leans on BullMQ's tables and on the shape of a `pg.Pool`, which is why its version is pinned.
import { randomUUID } from 'node:crypto';
import { createPostgresBackend, FlowProducer, type PostgresConnectionOptions, Worker } from 'bullmq';
import type { Log } from '../model/observer.js';
import type { Sql } from '../store/postgres.js';
import { isUnsafeToRepeat } from '../model/job.js';
import type { Database } from './database.js';
import { pause } from './waiting.js';
import { type JobBatch, unpackBatch } from './wire.js';

const PREFIX = 'crawld-';
/** The leader limits a worker's requests, and a job batch has at least one. */
const MAX_BATCHES = 100_000;
const ERROR_PAUSE_MS = 250;

/** What BullMQ takes for a `pg.Pool`. */
function asPool(database: Database, sql: Sql): PostgresConnectionOptions {
  const pool = {
    query: (text: string, values?: readonly unknown[]) => sql.query(text, values),
    connect: () => database.connect(),
    end: () => Promise.resolve(),
    on: () => pool,
    options: { keepAlive: true },
  };
  return pool;
}

/** Adds batches to queues as a part of the caller's transaction. One call at a time. */
export type Enqueue = (transaction: Sql, batches: readonly { worker: string; batch: JobBatch }[]) => Promise<void>;

export function openProducer(database: Database): Enqueue {
  let current: { readonly transaction: Sql; statement?: Promise<unknown> };
  const sql: Sql = {
    query: (text, values) => (current.statement = current.transaction.query(text, values)) as never,
  };
  const producer = new FlowProducer({ connection: asPool(database, sql) }, createPostgresBackend);

  return async (transaction, batches) => {
    if (batches.length === 0) return;
    const call: typeof current = (current = { transaction });
    await producer.addBulk(
      batches.map(({ worker, batch }) => ({
        name: 'batch',
        queueName: PREFIX + worker,
        data: batch,
        opts: { jobId: randomUUID(), removeOnComplete: true, removeOnFail: true },
      })),
    );
    // `addBulk` swallows the error of its statement.
    await call.statement;
  };
}

export interface Delivery {
  readonly id: string;
  readonly batch: JobBatch;
  /** It has been handed out before. */
  readonly redelivered: boolean;
  /** Records that only these of its hosts still have a request open. */
  readonly reportOpenHosts: (hosts: string[]) => Promise<void>;
  /** Records on disk that the batch was taken, which BullMQ does not wait for. False if the leader has taken it back. */
  readonly confirm: () => Promise<boolean>;
}

export interface Consumer {
  /** Takes no more batches, and resolves when those it has are done. */
  drain(): Promise<void>;
  abandon(): void;
}

/** BullMQ asks again at once after most errors, which would spin on one that lasts, such as a full disk. */
function withErrorBackoff(database: Database): Sql {
  return {
    query: (text, values) =>
      database.query<never>(text, values).catch(async (error: unknown) => {
        await pause(ERROR_PAUSE_MS, database.closed);
        throw error;
      }),
  };
}

async function confirmTaken(sql: Sql, worker: string, id: string): Promise<boolean> {
  const { rows } = await sql.query(
    `update bullmq.job set attempts_started = greatest(attempts_started, 1) where queue = $1 and id = $2
     returning set_config('synchronous_commit', 'on', true)`,
    [PREFIX + worker, id],
  );
  return rows.length > 0;
}

/**
 * Takes back the batches that a departed worker never took, and gives the attempts that have surely not gone out.
 * A crash of the database can undo the taking of a batch, unless it was confirmed, as one with a POST or PATCH is.
 */
export async function reclaimWaiting(sql: Sql, worker: string): Promise<Set<string>> {
  const { rows } = await sql.query<{ data: JobBatch }>(
    'delete from bullmq.job where queue = $1 and attempts_started = 0 returning data',
    [PREFIX + worker],
  );
  const confirmable = rows.map(({ data }) => unpackBatch(data)).filter((jobs) => jobs.some(isUnsafeToRepeat));
  return new Set(confirmable.flat().map(({ attempt }) => attempt));
}

/** A job batch stays in the queue until `take` resolves. */
export function consume(
  database: Database,
  worker: { readonly id: string; readonly leaseMs: number },
  take: (delivery: Delivery) => Promise<void>,
  log: Log,
): Consumer {
  const consumer = new Worker(
    PREFIX + worker.id,
    (job) =>
      take({
        id: job.id!,
        batch: job.data as JobBatch,
        redelivered: job.attemptsStarted > 1,
        reportOpenHosts: (hosts) => job.updateProgress({ hosts }),
        confirm: () => confirmTaken(database, worker.id, job.id!),
      }),
    {
      connection: asPool(database, withErrorBackoff(database)),
      concurrency: MAX_BATCHES,
      // A job batch stalls if its connection broke just as it was handed out. It must then come again, however often,
      // so that its jobs get outcomes. The runner starts none of them.
      lockDuration: worker.leaseMs,
      stalledInterval: worker.leaseMs,
      maxStalledCount: MAX_BATCHES,
    },
    createPostgresBackend,
  );
  consumer.on('error', (error) => log.debug({}, `BullMQ: ${error.message}`));
  return {
    drain: () => consumer.close(),
    abandon: () => void consumer.close(true),
  };
}

/** The batches that live workers have, or may yet take. */
export async function openBatches(sql: Sql): Promise<{ id: string; hosts: string[] }[]> {
  const { rows } = await sql.query<{ id: string; hosts: string[] }>(
    `select job.id, coalesce(progress->'hosts', data->'hosts') as hosts from crawld.nodes node join bullmq.job on queue = $1 || node.id
     where expires_at > clock_timestamp()`,
    [PREFIX],
  );
  return rows;
}

/** Deletes the queues of workers that are dead or gone, but for the `kept` ones, and all events, which nothing reads. */
export async function sweepQueues(sql: Sql, kept: readonly string[]): Promise<void> {
  const isDead = `queue like $1 || '%' and queue <> all($2::text[]) and queue not in
    (select $1 || id from crawld.nodes where expires_at > clock_timestamp())`;
  await sql.query(
    `with jobs as (delete from bullmq.job where ${isDead}), meta as (delete from bullmq.meta where ${isDead})
     delete from bullmq.event where queue like $1 || '%'`,
    [PREFIX, kept.map((worker) => PREFIX + worker)],
  );
}
