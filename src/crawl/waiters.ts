import type { CrawlStatus } from '../model/status.js';

interface Waiter {
  readonly holds: () => boolean;
  readonly resolve: (status: CrawlStatus) => void;
  readonly reject: (error: unknown) => void;
}

/** Callers that wait for something to be true of what a crawl has committed. */
export class Waiters {
  readonly #waiting = new Set<Waiter>();

  add(waiter: Waiter): void {
    this.#waiting.add(waiter);
  }

  committed(status: () => CrawlStatus): void {
    for (const waiter of this.#waiting) if (waiter.holds() && this.#waiting.delete(waiter)) waiter.resolve(status());
  }

  rejectAll(error: unknown): void {
    for (const { reject } of this.#waiting) reject(error);
    this.#waiting.clear();
  }
}
