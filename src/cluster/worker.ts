// A worker node: it takes parcels from its queue, runs their jobs in a pool, and sends the outcomes to the leader.
import { installBundle } from '../bundle/bundle.js';
import { messageOf } from '../model/errors.js';
import type { Job, JobContext } from '../model/job.js';
import type { Log } from '../model/observer.js';
import type { Outcome } from '../model/outcome.js';
import type { Bundle } from '../model/outline.js';
import { Pool, type PoolOptions } from '../pool/pool.js';
import { globalKeys } from '../store/keys.js';
import { postgresStore } from '../store/postgres.js';
import { getJson } from '../store/reading.js';
import { Database } from './database.js';
import { currentLeader } from './lease.js';
import { send } from './mailbox.js';
import { Presence } from './nodes.js';
import { type Arrival, consume } from './queues.js';
import { prepareDatabase } from './schema.js';
import { anyAborted, gathering, onAbort, unlessAborted } from './waiting.js';
import { encodeOutcome, inParts, unpackParcel, type WireOutcome } from './wire.js';

const HINT_MS = 1000;
/** Then a bundle is installed afresh, as whatever cleans temporary folders may have taken it. */
const BUNDLE_TRUSTED_MS = 60_000;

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

/** Does the work of one life of the node. */
class Hand {
  /** Those that are running or have run lately, by id. A database that has crashed may hand one out as new. */
  readonly #parcels = new Map<string, Promise<unknown>>();
  readonly #bundles = new Map<string, Promise<void>>();
  readonly #report = gathering<{ leader: string; outcome: WireOutcome }>((reports) => this.#send(reports));

  constructor(
    private readonly database: Database,
    private readonly presence: Presence,
    private readonly pool: Pool,
    private readonly bundleFolder: string,
  ) {}

  /** Resolves when every outcome is in the leader's mailbox. */
  async take({ id, parcel, again }: Arrival): Promise<void> {
    const earlier = this.#parcels.get(id);
    await earlier;
    const mayStart = (): boolean => !again && !earlier && this.presence.isInTime(parcel.startBy);
    const installed = new Map(parcel.contexts.map((context) => [context, this.#install(context)]));
    const work = Promise.all(
      unpackParcel(parcel).map(async (job) => {
        const outcome = await this.#run(job, installed.get(job.context)!, mayStart);
        await this.#report({ leader: parcel.leader, outcome: encodeOutcome(outcome) });
      }),
    );
    this.#parcels.set(id, work);
    await work.finally(() => setTimeout(() => this.#parcels.delete(id), this.presence.leaseMs).unref());
  }

  async #run(job: Job, installed: Promise<void>, mayStart: () => boolean): Promise<Outcome> {
    const { attempt } = job;
    try {
      await installed;
    } catch (error) {
      const message = `The worker ${this.presence.id} could not get the spider: ${messageOf(error)}`;
      return { attempt, kind: 'error', error: 'setup', message };
    }
    return mayStart() ? this.pool.run(job, mayStart) : { attempt, kind: 'lost' };
  }

  #install(context: string): Promise<void> {
    const hash = (JSON.parse(context) as JobContext).bundle;
    const fetchBundle = async (): Promise<void> => {
      const bundle = await getJson<Bundle>(postgresStore(this.database), globalKeys.bundles.key(hash));
      if (!bundle) throw new Error('the database no longer has it');
      await installBundle(this.bundleFolder, bundle);
    };
    if (!this.#bundles.has(hash)) {
      this.#bundles.set(hash, fetchBundle());
      const forget = (): boolean => this.#bundles.delete(hash);
      this.#bundles.get(hash)!.then(() => setTimeout(forget, BUNDLE_TRUSTED_MS).unref(), forget);
    }
    return this.#bundles.get(hash)!;
  }

  async #send(reports: readonly { leader: string; outcome: WireOutcome }[]): Promise<void> {
    for (const leader of new Set(reports.map((report) => report.leader))) {
      const all = reports.filter((report) => report.leader === leader).map(({ outcome }) => outcome);
      for (const outcomes of inParts(all, (text) => text)) {
        await send(this.database, leader, { kind: 'outcomes', outcomes }, { signal: this.presence.lapsed });
      }
    }
  }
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
  const hand = new Hand(database, presence, pool, options.bundleFolder);
  let failure: Error | undefined;
  const take = (arrival: Arrival): Promise<void> =>
    hand.take(arrival).catch(async (error: Error) => {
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
    // What a crash of the database undoes of this node's commits, it undoes in order. Those jobs end as `lost`.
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
