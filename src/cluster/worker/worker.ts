// A worker node. Each of its incarnations has an id, a queue, connections and a pool of its own.
import { messageOf } from '../../model/errors.js';
import type { Log } from '../../model/observer.js';
import { Pool, type PoolOptions } from '../../pool/pool.js';
import { Database } from '../database.js';
import { currentLeader } from '../lease.js';
import { send } from '../mailbox.js';
import { Membership } from '../nodes.js';
import { type Delivery, consume } from '../queues.js';
import { prepareDatabase } from '../schema.js';
import { BatchRunner } from './runner.js';
import { anyAborted, onAbort, unlessAborted } from '../waiting.js';

const NOTIFY_TIMEOUT_MS = 1000;

export interface WorkerOptions extends PoolOptions {
  readonly url: string;
  readonly concurrency: number;
  /** Left out to follow the leader's. */
  readonly leaseMs?: number | undefined;
  readonly log: Log;
  /** Called at the start of each incarnation. */
  readonly onIncarnation: (incarnation: WorkerIncarnation) => void;
}

export interface WorkerIncarnation {
  readonly pool: Pool;
  readonly database: Database;
}

/** Saves the leader the wait for its next poll of the nodes. */
async function notifyLeader(database: Database): Promise<void> {
  const signal = AbortSignal.timeout(NOTIFY_TIMEOUT_MS);
  const leader = await currentLeader(database.until(signal)).catch(() => undefined);
  if (leader) await send(database, leader.id, { kind: 'change' }, { signal }).catch(() => undefined);
}

async function runIncarnation(
  database: Database,
  pool: Pool,
  options: WorkerOptions,
  stop: AbortSignal,
): Promise<void> {
  const { concurrency: capacity, leaseMs, log } = options;
  await prepareDatabase(database, stop);
  const membership = await Membership.join(database, { role: 'worker', capacity, leaseMs, log }, stop);
  // The leader is about to give the open requests to others, so they must not go on here.
  onAbort(membership.expired, () => pool.abort());
  const runner = new BatchRunner(database, membership, pool, options.bundleFolder, log);
  let failure: Error | undefined;
  const take = (delivery: Delivery): Promise<void> =>
    runner.take(delivery).catch(async (error: Error) => {
      // Outcomes that can't be sent would be awaited for as long as this incarnation lasts.
      if (!membership.expired.aborted) failure = error;
      await membership.leave();
    });
  const consumer = consume(database, membership, take, log);
  log.info({ id: membership.id, concurrency: capacity }, `Working for the cluster at ${database.name}.`);
  await notifyLeader(database);

  await anyAborted(stop, membership.expired);
  if (!membership.expired.aborted) {
    log.info({}, 'Draining: open requests finish, and no more are taken.');
    const drain = membership
      .drain()
      .then(() => notifyLeader(database))
      .then(() => consumer.drain());
    await unlessAborted(drain, membership.expired).catch(() => undefined);
  }
  if (membership.expired.aborted) {
    consumer.abandon();
    const cause = messageOf(failure ?? membership.expired.reason);
    return log.warn({}, `${cause} Its open requests are dropped, and other workers may take them.`);
  }
  await pool.close();
  await membership.leave();
  await notifyLeader(database);
}

/** Works until `stop` is aborted, and then drains. A node that loses touch with the database joins again. */
export async function work(options: WorkerOptions, stop: AbortSignal): Promise<void> {
  while (!stop.aborted) {
    // If a crash of the database undoes the taking or finishing of a job batch, it comes again and its jobs end as `lost`.
    const database = new Database({ url: options.url, log: options.log, asyncCommit: true });
    const pool = new Pool(options);
    pool.warm();
    options.onIncarnation({ pool, database });
    try {
      await runIncarnation(database, pool, options, stop);
    } catch (error) {
      if (!stop.aborted) throw error;
    } finally {
      database.close();
      await pool.close();
    }
  }
}
