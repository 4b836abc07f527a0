// The leader's record of its open jobs. Each is with one worker, and gets exactly one outcome.
import { BoundedMap } from '../../model/bounded-map.js';
import type { ClusterNode } from '../../model/cluster.js';
import type { Job } from '../../model/job.js';
import { LIMITS } from '../../model/limits.js';
import type { Outcome } from '../../model/outcome.js';
import { identityOf } from '../../pool/fault-attribution.js';
import { Placement, type WorkerLoad } from './placement.js';

/** A job that finds no worker is given back after this long, so that nothing waits on it and nothing spins. */
const NO_WORKER_MS = 1000;
const MAX_REMEMBERED = 10_000;

interface OpenJob {
  readonly job: Job;
  readonly worker: WorkerLoad | undefined;
  readonly deliver: (outcome: Outcome) => void;
}

export class Dispatch {
  readonly #workers = new Map<string, WorkerLoad>();
  readonly #open = new Map<string, OpenJob>();
  readonly #deaths = new BoundedMap<string, number>(MAX_REMEMBERED);
  readonly #placement = new Placement();

  constructor(private readonly onLost: () => void) {}

  get capacity(): number {
    return [...this.#workers.values()].reduce((sum, { capacity }) => sum + capacity, 0);
  }

  get openCount(): number {
    return this.#open.size;
  }

  /** The worker to send the job to, if there is one. */
  place(job: Job, deliver: (outcome: Outcome) => void): string | undefined {
    const worker = this.#placement.choose(job, this.#workers);
    this.#open.set(job.attempt, { job, worker, deliver });
    if (worker) worker.open++;
    else setTimeout(() => this.lose(job), NO_WORKER_MS).unref();
    return worker?.id;
  }

  /** A second outcome for one attempt is ignored. */
  settle(outcome: Outcome): void {
    const open = this.#open.get(outcome.attempt);
    if (!open) return;
    this.#open.delete(outcome.attempt);
    if (open.worker) open.worker.open--;
    if (outcome.kind !== 'lost' && this.#deaths.size > 0) this.#deaths.delete(identityOf(open.job));
    if (outcome.kind === 'lost' && open.worker) this.onLost();
    open.deliver(outcome);
  }

  lose({ attempt }: Job): void {
    this.settle({ kind: 'lost', attempt });
  }

  loseAll(): void {
    for (const { job } of [...this.#open.values()]) this.lose(job);
  }

  /**
   * Takes in who is alive, and returns the workers that have died. Their jobs are lost. A worker drops its
   * requests before its lease runs out, so none of them can still be running.
   */
  update(nodes: readonly ClusterNode[]): string[] {
    const live = new Map(nodes.filter(({ role, alive }) => role === 'worker' && alive).map((node) => [node.id, node]));
    for (const { id, capacity } of live.values()) {
      const known = this.#workers.get(id);
      if (known) known.capacity = capacity;
      else this.#workers.set(id, { id, capacity, open: 0, lastUsed: 0 });
    }
    const gone = [...this.#workers.keys()].filter((id) => !live.has(id));
    // One that left in good order has taken its row with it.
    const dead = gone.filter((id) => nodes.some((node) => node.id === id));
    for (const id of gone) {
      const worker = this.#workers.get(id);
      this.#workers.delete(id);
      for (const { job } of [...this.#open.values()].filter((open) => open.worker === worker)) {
        if (dead.includes(id)) this.#loseToDeath(job);
        else this.lose(job);
      }
    }
    return dead;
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
