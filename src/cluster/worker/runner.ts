// What a worker does with a job batch: it runs each job in its pool, and sends each outcome to the leader.
import { installBundle } from '../../bundle/bundle.js';
import { messageOf } from '../../model/errors.js';
import type { Job, JobContext } from '../../model/job.js';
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
import { encodeOutcome, hostOf, inParts, unpackBatch, type WireOutcome } from '../wire.js';

/** Then a bundle is installed afresh, as whatever cleans temporary folders may have taken it. */
const BUNDLE_TRUSTED_MS = 60_000;

const REPORT_HOSTS_MS = 2000;

/** So that after a takeover one slow request doesn't keep the other hosts of its batch closed. Returns the way to stop. */
function keepReportingHosts(open: ReadonlySet<Job>, reportOpenHosts: Delivery['reportOpenHosts']): () => void {
  let told = open.size;
  const timer = setInterval(() => {
    if (open.size === told) return;
    told = open.size;
    // If it fails, hosts only stay closed for longer.
    reportOpenHosts([...open].flatMap((job) => hostOf(job) ?? [])).catch(() => undefined);
  }, REPORT_HOSTS_MS);
  return () => clearInterval(timer);
}

export class BatchRunner {
  /** Those that are running or have run lately, by id. A database that has crashed may hand one out as new. */
  readonly #batches = new Map<string, Promise<unknown>>();
  readonly #bundles = new Map<string, Promise<void>>();
  readonly #report = batched<{ leader: string; outcome: WireOutcome }>((reports) => this.#send(reports));

  constructor(
    private readonly database: Database,
    private readonly membership: Membership,
    private readonly pool: Pool,
    private readonly bundleFolder: string,
  ) {}

  /** Resolves when every outcome is in the leader's mailbox. */
  async take({ id, batch, redelivered, reportOpenHosts }: Delivery): Promise<void> {
    const earlier = this.#batches.get(id);
    await earlier;
    const mayStart = (): boolean => !redelivered && !earlier && this.membership.isInTime(batch.startBy);
    const installed = new Map(batch.contexts.map((context) => [context, this.#install(context)]));
    const open = new Set(unpackBatch(batch));
    const stopReporting = keepReportingHosts(open, reportOpenHosts);
    const work = Promise.all(
      [...open].map(async (job) => {
        const outcome = await this.#run(job, installed.get(job.context)!, mayStart);
        open.delete(job);
        await this.#report({ leader: batch.leader, outcome: encodeOutcome(outcome) });
      }),
    );
    this.#batches.set(id, work);
    await work.finally(() => {
      stopReporting();
      setTimeout(() => this.#batches.delete(id), this.membership.leaseMs).unref();
    });
  }

  async #run(job: Job, installed: Promise<void>, mayStart: () => boolean): Promise<Outcome> {
    const { attempt } = job;
    try {
      await installed;
    } catch (error) {
      const message = `The worker ${this.membership.id} could not get the spider: ${messageOf(error)}`;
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
        await send(this.database, leader, { kind: 'outcomes', outcomes }, { signal: this.membership.expired });
      }
    }
  }
}
