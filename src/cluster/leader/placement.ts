// Which worker gets a job: the one with the most room, unless another has a reason to keep it.
import type { Job } from '../../model/job.js';
import { hostOf } from '../wire.js';

/** After this many requests a host is placed afresh, so that a worker that has just joined gets its share. */
const STAY = 20;
const MOST_REMEMBERED = 20_000;

export interface WorkerLoad {
  readonly id: string;
  /** 0 while it drains. */
  capacity: number;
  open: number;
  /** Rises with each job that any worker gets. */
  lastUsed: number;
}

const fullness = ({ open, capacity }: WorkerLoad): number => (open + 1) / capacity;

function roomiest(workers: Iterable<WorkerLoad>): WorkerLoad | undefined {
  let best: WorkerLoad | undefined;
  for (const worker of workers) {
    if (worker.capacity === 0) continue;
    if (!best || (fullness(worker) - fullness(best) || worker.lastUsed - best.lastUsed) < 0) best = worker;
  }
  return best;
}

export class Placement {
  readonly #homes = new Map<string, { readonly worker: string; readonly jobs: number }>();
  #placed = 0;

  /**
   * A host stays with the worker that has a connection to it, while that one has about as much room as any.
   * A spider's `start` stays with the worker that has its place in it.
   */
  choose(job: Job, workers: ReadonlyMap<string, WorkerLoad>): WorkerLoad | undefined {
    const best = roomiest(workers.values());
    if (!best) return undefined;
    const subject = job.kind === 'start' ? job.context : (hostOf(job) ?? '');
    const home = this.#homes.get(subject);
    const former = home && workers.get(home.worker);
    const stays =
      former !== undefined &&
      former.capacity > 0 &&
      (job.kind === 'start' ||
        (home!.jobs < STAY && former.open < former.capacity && former.open / former.capacity <= fullness(best)));
    const chosen = stays ? former : best;

    if (this.#homes.size >= MOST_REMEMBERED) this.#homes.clear();
    this.#homes.set(subject, { worker: chosen.id, jobs: stays ? home!.jobs + 1 : 1 });
    chosen.lastUsed = ++this.#placed;
    return chosen;
  }
}
