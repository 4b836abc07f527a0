// A worker node. Each of its lives has an id, a queue, connections and a pool of its own.
import { messageOf } from '../../model/errors.js';
import type { Log } from '../../model/observer.js';
import { Pool, type PoolOptions } from '../../pool/pool.js';
import { Database } from '../database.js';
import { currentLeader } from '../lease.js';
import { send } from '../mailbox.js';
import { Presence } from '../nodes.js';
import { type Arrival, consume } from '../queues.js';
import { prepareDatabase } from '../schema.js';
import { Unpacker } from './runner.js';
import { anyAborted, onAbort, unlessAborted } from '../waiting.js';

const HINT_MS = 1000;

export interface WorkerOptions extends PoolOptions {
  readonly url: string;
  readonly concurrency: number;
  /** Left out to follow the leader's. */
  readonly leaseMs?: number | undefined;
  readonly log: Log;
  /** Called at the start of each life. */
  readonly onLife: (life: WorkerLife) => void;
}

export interface WorkerLife {
  readonly pool: Pool;
  readonly database: Database;
}

/** Saves the leader the wait for its next roll call. */
async function hintAtChange(database: Database): Promise<void> {
  const signal = AbortSignal.timeout(HINT_MS);
  const leader = await currentLeader(database.until(signal)).catch(() => undefined);
  if (leader) await send(database, leader.id, { kind: 'change' }, { signal }).catch(() => undefined);
}

async function live(database: Database, pool: Pool, options: WorkerOptions, stop: AbortSignal): Promise<void> {
  const { concurrency: capacity, leaseMs, log } = options;
  await prepareDatabase(database, stop);
  const presence = await Presence.join(database, { role: 'worker', capacity, leaseMs, log }, stop);
  // The leader is about to give the open requests to others, so they must not go on here.
  onAbort(presence.lapsed, () => pool.abort());
  const unpacker = new Unpacker(database, presence, pool, options.bundleFolder);
  let failure: Error | undefined;
  const take = (arrival: Arrival): Promise<void> =>
    unpacker.take(arrival).catch(async (error: Error) => {
      // Outcomes that can't be sent would be awaited for as long as this life lasts.
      if (!presence.lapsed.aborted) failure = error;
      await presence.leave();
    });
  const consumer = consume(database, presence, take, log);
  log.info({ id: presence.id, concurrency: capacity }, `Working for the cluster at ${database.name}.`);
  await hintAtChange(database);

  await anyAborted(stop, presence.lapsed);
  if (!presence.lapsed.aborted) {
    log.info({}, 'Draining: open requests finish, and no more are taken.');
    const drain = presence
      .drain()
      .then(() => hintAtChange(database))
      .then(() => consumer.drain());
    await unlessAborted(drain, presence.lapsed).catch(() => undefined);
  }
  if (presence.lapsed.aborted) {
    consumer.abandon();
    const cause = messageOf(failure ?? presence.lapsed.reason);
    return log.warn({}, `${cause} Its open requests are dropped, and other workers may take them.`);
  }
  await pool.close();
  await presence.leave();
  await hintAtChange(database);
}

/** Works until `stop` is aborted, and then drains. A node that loses touch with the database joins again. */
export async function work(options: WorkerOptions, stop: AbortSignal): Promise<void> {
  while (!stop.aborted) {
    // If a crash of the database undoes the taking or finishing of a parcel, it comes again and its jobs end as `lost`.
    const database = new Database({ url: options.url, log: options.log, hasty: true });
    const pool = new Pool(options);
    pool.warm();
    options.onLife({ pool, database });
    try {
      await live(database, pool, options, stop);
    } catch (error) {
      if (!stop.aborted) throw error;
    } finally {
      database.close();
      await pool.close();
    }
  }
}
