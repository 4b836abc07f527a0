// The leader's record of its open jobs. Each is with one worker, and gets exactly one outcome.
// No job is placed twice: one that is lost goes back to its crawl, which alone decides whether to repeat it.
import { BoundedMap } from '../../model/bounded-map.js';
import type { ClusterNode } from '../../model/cluster.js';
import type { Job } from '../../model/job.js';
import { LIMITS } from '../../model/limits.js';
import type { Log } from '../../model/observer.js';
import type { Outcome } from '../../model/outcome.js';
import { identityOf } from '../../pool/fault-attribution.js';
import { Ejections } from './ejections.js';
import { Placement, type WorkerLoad } from './placement.js';

/** A job that finds no worker is given back after this long, so that nothing waits on it and nothing spins. */
const NO_WORKER_MS = 1000;
const MAX_REMEMBERED = 10_000;

interface OpenJob {
  readonly job: Job;
  readonly worker: WorkerLoad | undefined;
  readonly ejections: Ejections;
  readonly deliver: (outcome: Outcome) => void;
}

export interface Departure {
  readonly worker: WorkerLoad;
  /** It did not leave in good order. */
  readonly died: boolean;
}

export class Dispatch {
  readonly #workers = new Map<string, WorkerLoad>();
  /** Those that take jobs: not the ones that drain. */
  #accepting: readonly WorkerLoad[] = [];
  readonly #open = new Map<string, OpenJob>();
  readonly #deaths = new BoundedMap<string, number>(MAX_REMEMBERED);
  /** By job context, so a crawl's new spider or settings give every worker a new chance. */
  readonly #ejections = new BoundedMap<string, Ejections>(MAX_REMEMBERED);
  readonly #placement = new Placement();

  constructor(
    private readonly log: Log,
    private readonly onLost: () => void,
    private readonly clock: () => number = () => performance.now(),
  ) {}

  get capacity(): number {
    return this.#accepting.reduce((sum, { capacity }) => sum + capacity, 0);
  }

  get workerCount(): number {
    return this.#accepting.length;
  }

  get openCount(): number {
    return this.#open.size;
  }

  /** The ids of the workers that have jobs open, be they alive or not. */
  busyWorkers(): string[] {
    return [...new Set([...this.#open.values()].flatMap(({ worker }) => worker?.id ?? []))];
  }

  /** The worker to send the job to, if there is one. */
  place(job: Job, deliver: (outcome: Outcome) => void): string | undefined {
    const ejections = this.#ejectionsFor(job);
    const eligible = ejections.eligible(job, this.#accepting);
    // The crawls count on the capacity of ejected workers too, which the others must not make up for.
    const candidates =
      eligible.length < this.#accepting.length ? eligible.filter(({ open, capacity }) => open < capacity) : eligible;
    const worker = this.#placement.choose(job, candidates);
    this.#open.set(job.attempt, { job, worker, ejections, deliver });
    if (!worker) return void setTimeout(() => this.lose(job), NO_WORKER_MS).unref();
    worker.open++;
    ejections.placed(job, worker);
    return worker.id;
  }

  /** A second outcome for one attempt is ignored. */
  settle(reported: Outcome): void {
    const open = this.#open.get(reported.attempt);
    if (!open) return;
    this.#open.delete(reported.attempt);
    const { job, worker, ejections, deliver } = open;
    if (!worker) return deliver(reported);
    worker.open--;
    const outcome = ejections.review(job, worker, reported, this.#accepting);
    if (outcome.kind === 'lost') this.onLost();
    else if (this.#deaths.size > 0) this.#deaths.delete(identityOf(job));
    deliver(outcome);
  }

  /** `unsent`: the job is known not to have started. So it is with any that found no worker. */
  lose({ attempt }: Job, unsent = false): void {
    const isUnsent = unsent || !this.#open.get(attempt)?.worker;
    this.settle(isUnsent ? { kind: 'lost', attempt, unsent: true } : { kind: 'lost', attempt });
  }

  loseAll(): void {
    for (const { job } of [...this.#open.values()]) this.lose(job);
  }

  /** Takes in who is alive, and returns the workers that have gone. Their jobs stay open until `release`. */
  update(nodes: readonly ClusterNode[]): Departure[] {
    const live = new Map(nodes.filter(({ role, alive }) => role === 'worker' && alive).map((node) => [node.id, node]));
    for (const { id, host, capacity } of live.values()) {
      const known = this.#workers.get(id);
      if (known) known.capacity = capacity;
      else this.#workers.set(id, { id, host, capacity, open: 0, lastUsed: 0 });
    }
    const gone = [...this.#workers.values()].filter(({ id }) => !live.has(id));
    for (const { id } of gone) this.#workers.delete(id);
    this.#accepting = [...this.#workers.values()].filter(({ capacity }) => capacity > 0);
    // One that left in good order has taken its row with it.
    return gone.map((worker) => ({ worker, died: nodes.some(({ id }) => id === worker.id) }));
  }

  /**
   * Gives a departed worker's jobs back as lost. A worker drops its requests before its lease runs out, so none of
   * them can still be running. `unsent` has the attempts that it is known not to have started.
   */
  release({ worker, died }: Departure, unsent: ReadonlySet<string>): void {
    for (const { job } of [...this.#open.values()].filter((open) => open.worker === worker)) {
      if (unsent.has(job.attempt)) this.lose(job, true);
      else if (died) this.#loseToDeath(job);
      else this.lose(job);
    }
  }

  #ejectionsFor({ context }: Job): Ejections {
    const known = this.#ejections.get(context);
    if (known && !known.exhausted) return known;
    const fresh = new Ejections(this.log, this.clock);
    this.#ejections.set(context, fresh);
    return fresh;
  }

  #loseToDeath(job: Job): void {
    const identity = identityOf(job);
    const deaths = (this.#deaths.get(identity) ?? 0) + 1;
    this.#deaths.set(identity, deaths);
    if (deaths < LIMITS.workerDeaths.value) return this.lose(job);
    const message = `${deaths} workers in a row died while they had this request`;
    this.settle({ attempt: job.attempt, kind: 'error', error: 'step', message });
  }
}
