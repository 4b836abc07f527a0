// Keeps one crawl's jobs away from the workers that can't run them.
import { BoundedMap } from '../../model/bounded-map.js';
import { crawlOf, isUnsafeToRepeat, type Job } from '../../model/job.js';
import type { Log } from '../../model/observer.js';
import type { Outcome } from '../../model/outcome.js';
import { identityOf } from '../../pool/fault-attribution.js';
import { classOf, EJECTION_MS, type WorkerFault, workerFaultOf } from '../worker-faults.js';
import type { WorkerLoad } from './placement.js';

const MAX_REMEMBERED = 10_000;
/** If this many workers can't connect, the fault is taken to be the site's. */
const CONNECT_TRIES = 2;

interface Ejection {
  readonly fault: WorkerFault;
  /** From then on the worker gets one job of the class, as a probe. */
  until: number;
}

const keyOf = (job: Job, worker: WorkerLoad): string => `${worker.id} ${classOf(job)}`;

export class Ejections {
  /** Set once a job has failed on every worker. That stops the crawl, and its next start begins afresh. */
  exhausted = false;
  /** By worker and job class. A worker that restarts has a new id, and so no entry. */
  readonly #ejections = new BoundedMap<string, Ejection>(MAX_REMEMBERED);
  readonly #loggedAt = new BoundedMap<string, number>(MAX_REMEMBERED);
  /** For each job that is being passed on, the workers that have failed it, by id. */
  readonly #failures = new BoundedMap<string, Map<string, WorkerFault>>(MAX_REMEMBERED);

  constructor(
    private readonly log: Log,
    private readonly clock: () => number,
  ) {}

  /** Those of `workers` that may get the job. If all are ejected they are tried anyway, as one may have been fixed. */
  eligible(job: Job, workers: readonly WorkerLoad[]): readonly WorkerLoad[] {
    if (this.#ejections.size === 0 && this.#failures.size === 0) return workers;
    const failures = this.#failures.get(identityOf(job));
    const untried = workers.filter(({ id }) => !failures?.has(id));
    const healthy = untried.filter((worker) => !this.#isEjected(job, worker));
    return [healthy, untried].find(({ length }) => length > 0) ?? workers;
  }

  placed(job: Job, worker: WorkerLoad): void {
    const ejection = this.#ejections.size > 0 && this.#ejections.get(keyOf(job, worker));
    if (ejection) ejection.until = this.clock() + EJECTION_MS;
  }

  /** The outcome for the crawl. A worker's fault becomes `lost`, while another `live` one is left to try. */
  review(job: Job, worker: WorkerLoad, outcome: Outcome, live: readonly WorkerLoad[]): Outcome {
    const fault = workerFaultOf(job, outcome);
    if (!fault) {
      if (outcome.kind !== 'lost') this.#ran(job, worker, outcome);
      return outcome;
    }
    const identity = identityOf(job);
    const failures = this.#failures.get(identity) ?? new Map<string, WorkerFault>();
    this.#failures.set(identity, failures.set(worker.id, fault));
    this.#ejections.set(keyOf(job, worker), { fault, until: this.clock() + EJECTION_MS });

    // A job that won't be sent again can't try the others, so what they did with its class has to count.
    const isFinal = !fault.unsent && isUnsafeToRepeat(job);
    const faultOn = (each: WorkerLoad): WorkerFault | undefined =>
      failures.get(each.id) ?? (isFinal ? this.#ejections.get(keyOf(job, each))?.fault : undefined);
    const allFailed = live.length > 0 && live.every(faultOn);
    if (!allFailed && (fault.kind === 'setup' || failures.size < CONNECT_TRIES)) {
      this.#logEjection(job, worker, fault);
      const { attempt, timing, cookies, logs } = outcome;
      return { kind: 'lost', attempt, timing, cookies, logs, ...(fault.unsent && { unsent: true }) };
    }

    this.#failures.delete(identity);
    if (fault.kind === 'connect') {
      // The crawl waits out an outage by itself.
      for (const each of live) if (failures.get(each.id)?.kind === 'connect') this.#ejections.delete(keyOf(job, each));
      return outcome;
    }
    this.exhausted = true;
    const causes = live.map((each) => `Worker ${each.id} on ${each.host}: ${faultOn(each)!.cause.replace(/\.$/, '')}.`);
    return { ...outcome, kind: 'error', error: 'setup', message: `No worker can run this job. ${causes.join(' ')}` };
  }

  #isEjected(job: Job, worker: WorkerLoad): boolean {
    const ejection = this.#ejections.get(keyOf(job, worker));
    if (!ejection) return false;
    // A probe that fails after it was sent must be one that can be sent again.
    return this.clock() < ejection.until || (!ejection.fault.unsent && isUnsafeToRepeat(job));
  }

  #ran(job: Job, worker: WorkerLoad, outcome: Outcome): void {
    if (this.#failures.size > 0) this.#failures.delete(identityOf(job));
    if (this.#ejections.size > 0 && outcome.kind !== 'error') this.#ejections.delete(keyOf(job, worker));
  }

  #logEjection(job: Job, worker: WorkerLoad, { cause }: WorkerFault): void {
    const key = keyOf(job, worker);
    if (this.clock() < (this.#loggedAt.get(key) ?? -Infinity) + EJECTION_MS) return;
    this.#loggedAt.set(key, this.clock());
    this.log.warn(
      { crawl: crawlOf(job), worker: worker.id, host: worker.host },
      `A worker can't run a job, so such jobs go to other workers for now: ${cause}`,
    );
  }
}
