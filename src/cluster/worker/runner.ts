// What a worker does with a job batch: it runs each job in its pool, and sends each outcome to the leader.
import { hostname } from 'node:os';
import { installBundle } from '../../bundle/bundle.js';
import { BoundedMap } from '../../model/bounded-map.js';
import { messageOf } from '../../model/errors.js';
import { crawlOf, isUnsafeToRepeat, type Job, type JobContext } from '../../model/job.js';
import type { Log } from '../../model/observer.js';
import type { Outcome } from '../../model/outcome.js';
import type { Bundle } from '../../model/outline.js';
import type { Pool } from '../../pool/pool.js';
import { globalKeys } from '../../store/keys.js';
import { postgresStore } from '../../store/postgres.js';
import { getJson } from '../../store/reading.js';
import type { Database } from '../database.js';
import { send } from '../mailbox.js';
import type { Membership } from '../nodes.js';
import type { Delivery } from '../queues.js';
import { batched } from '../waiting.js';
import { encodeOutcome, hostsOf, inParts, unpackBatch, type WireOutcome } from '../wire.js';
import { classOf, EJECTION_MS, workerFaultOf } from '../worker-faults.js';

/** Then a bundle is installed afresh, as whatever cleans temporary folders may have taken it. */
const BUNDLE_TRUSTED_MS = 60_000;

const REPORT_HOSTS_MS = 2000;
const MAX_LOGGED_FAULTS = 1000;

/** So that after a takeover one slow request doesn't keep the other hosts of its batch closed. Returns the way to stop. */
function keepReportingHosts(open: ReadonlySet<Job>, reportOpenHosts: Delivery['reportOpenHosts']): () => void {
  let told = open.size;
  const timer = setInterval(() => {
    if (open.size === told) return;
    told = open.size;
    // If it fails, hosts only stay closed for longer.
    reportOpenHosts([...open].flatMap(hostsOf)).catch(() => undefined);
  }, REPORT_HOSTS_MS);
  return () => clearInterval(timer);
}

export class BatchRunner {
  /** Those that are running or have run lately, by id. A database that has crashed may hand one out as new. */
  readonly #batches = new Map<string, Promise<void>>();
  readonly #bundles = new Map<string, Promise<void>>();
  readonly #faultLoggedAt = new BoundedMap<string, number>(MAX_LOGGED_FAULTS);
  readonly #report = batched<{ leader: string; outcome: WireOutcome }>((reports) => this.#send(reports));

  constructor(
    private readonly database: Database,
    private readonly membership: Membership,
    private readonly pool: Pool,
    private readonly bundleFolder: string,
    private readonly log: Log,
  ) {}

  /** Resolves when every outcome is in the leader's mailbox. */
  async take(delivery: Delivery): Promise<void> {
    const { id, batch } = delivery;
    const earlier = this.#batches.get(id);
    if (earlier) return earlier;
    const work = this.#runBatch(delivery);
    this.#batches.set(id, work);
    await work.finally(() => this.#forgetLater(id, batch.startBy));
  }

  /** Not before its deadline, after which no job of it can start. */
  #forgetLater(id: string, startBy: number): void {
    const forget = (): unknown =>
      this.membership.isInTime(startBy) ? this.#forgetLater(id, startBy) : this.#batches.delete(id);
    setTimeout(forget, this.membership.leaseMs).unref();
  }

  async #runBatch({ batch, redelivered, reportOpenHosts, confirm }: Delivery): Promise<void> {
    const jobs = unpackBatch(batch);
    const isOurs = !redelivered && (!jobs.some(isUnsafeToRepeat) || (await confirm()));
    const mayStart = (): boolean => isOurs && this.membership.isInTime(batch.startBy);
    const installed = new Map(batch.contexts.map((context) => [context, this.#install(context)]));
    const open = new Set(jobs);
    const stopReporting = keepReportingHosts(open, reportOpenHosts);
    await Promise.all(
      jobs.map(async (job) => {
        const outcome = await this.#run(job, installed.get(job.context)!, mayStart);
        open.delete(job);
        this.#logFault(job, outcome);
        await this.#report({ leader: batch.leader, outcome: encodeOutcome(outcome) });
      }),
    ).finally(stopReporting);
  }

  async #run(job: Job, installed: Promise<void>, mayStart: () => boolean): Promise<Outcome> {
    const { attempt } = job;
    try {
      await installed;
    } catch (error) {
      return { attempt, kind: 'error', error: 'setup', message: `can't install the spider: ${messageOf(error)}` };
    }
    // If a batch that is forgotten here did run, the leader has its true outcomes already, and ignores this one.
    return mayStart() ? this.pool.run(job, mayStart) : { attempt, kind: 'lost', unsent: true };
  }

  #logFault(job: Job, outcome: Outcome): void {
    const fault = workerFaultOf(job, outcome);
    if (!fault) return;
    const crawl = crawlOf(job);
    const key = `${crawl} ${classOf(job)}`;
    if (performance.now() < (this.#faultLoggedAt.get(key) ?? -Infinity) + EJECTION_MS) return;
    this.#faultLoggedAt.set(key, performance.now());
    const fields = { crawl, worker: this.membership.id, host: hostname() };
    this.log.warn(fields, `This worker can't run a job: ${fault.cause}`);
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
        await send(this.database, leader, { kind: 'outcomes', outcomes }, { signal: this.membership.expired });
      }
    }
  }
}
