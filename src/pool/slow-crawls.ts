// Crawls whose code has held up other crawls. Each gets threads of its own, where it holds up only itself.
import { crawlOf, type Job } from '../model/job.js';
import { LIMITS } from '../model/limits.js';
import type { Thread } from './thread.js';
import type { WorkerSet } from './worker-set.js';

/** Then a crawl that has held no thread shares them again. */
const FORGIVEN_MS = 600_000;

export class SlowCrawls {
  readonly #crawls = new Map<string, { readonly workers: WorkerSet; readonly heldAt: number }>();

  constructor(private readonly newSet: () => WorkerSet) {}

  get sets(): WorkerSet[] {
    return [...new Set([...this.#crawls.values()].map(({ workers }) => workers))];
  }

  workersFor(job: Job): WorkerSet | undefined {
    return this.#crawls.size > 0 ? this.#crawls.get(crawlOf(job))?.workers : undefined;
  }

  has(crawl: string): boolean {
    return this.#crawls.has(crawl);
  }

  /** Its code holds a thread just now. */
  note(crawl: string): void {
    const { sets } = this;
    const workers =
      this.#crawls.get(crawl)?.workers ??
      (sets.length < LIMITS.slowCrawls.value ? this.newSet() : sets[this.#crawls.size % sets.length]!);
    this.#crawls.set(crawl, { workers, heldAt: performance.now() });
  }

  /** Gives the threads that no crawl has any more. */
  expire(): Thread[] {
    const before = this.sets;
    for (const [crawl, { heldAt }] of this.#crawls)
      if (performance.now() - heldAt > FORGIVEN_MS) this.#crawls.delete(crawl);
    return before.filter((workers) => !this.sets.includes(workers)).flatMap(({ threads }) => threads);
  }
}
