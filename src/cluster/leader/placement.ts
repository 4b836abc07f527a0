// Which worker gets a job: the one with the most room, unless another has a reason to keep it.
import { BoundedMap } from '../../model/bounded-map.js';
import type { Job } from '../../model/job.js';
import { hostOf } from '../wire.js';

/** After this many requests a host is placed afresh, so that a worker that has just joined gets its share. */
const AFFINITY_JOBS = 20;
const MAX_REMEMBERED = 20_000;

export interface WorkerLoad {
  readonly id: string;
  readonly host: string;
  /** 0 while it drains. */
  capacity: number;
  open: number;
  /** Rises with each job that any worker gets. */
  lastUsed: number;
}

const utilization = ({ open, capacity }: WorkerLoad): number => (open + 1) / capacity;

function leastLoaded(workers: Iterable<WorkerLoad>): WorkerLoad | undefined {
  let best: WorkerLoad | undefined;
  for (const worker of workers) {
    if (!best || (utilization(worker) - utilization(best) || worker.lastUsed - best.lastUsed) < 0) best = worker;
  }
  return best;
}

export class Placement {
  readonly #affinities = new BoundedMap<string, { readonly worker: string; readonly jobs: number }>(MAX_REMEMBERED);
  #placed = 0;

  /**
   * A host stays with the worker that has a connection to it, while that one has about as much room as any.
   * A spider's `start` stays with the worker that has its place in it.
   */
  choose(job: Job, workers: readonly WorkerLoad[]): WorkerLoad | undefined {
    const best = leastLoaded(workers);
    if (!best) return undefined;
    const subject = job.kind === 'start' ? job.context : (hostOf(job) ?? '');
    const affinity = this.#affinities.get(subject);
    const former = affinity && workers.find(({ id }) => id === affinity.worker);
    const stays =
      former !== undefined &&
      (job.kind === 'start' ||
        (affinity!.jobs < AFFINITY_JOBS &&
          former.open < former.capacity &&
          former.open / former.capacity <= utilization(best)));
    const chosen = stays ? former : best;

    this.#affinities.set(subject, { worker: chosen.id, jobs: stays ? affinity!.jobs + 1 : 1 });
    chosen.lastUsed = ++this.#placed;
    return chosen;
  }
}
