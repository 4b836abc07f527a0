// The settings `maxPages` and `maxTime`. Once one is spent, the crawl comes to a stop, and its next start goes on.
import { HOOK_QUEUE, isLoginQueue, isPageRequest, URGENT } from '../../frontier/queues.js';
import type { CrawlRequest } from '../../model/request.js';
import { formatDuration } from '../../model/units.js';
import type { CrawlConfig } from '../config.js';
import type { QueueFilter } from './check.js';

/** Only a page's first try counts. */
export const countsAsPage = (request: CrawlRequest): boolean =>
  !request.attempts &&
  isPageRequest(request) &&
  request.options.role !== 'download' &&
  request.options.role !== 'sitemap';

export class PageBudget {
  readonly #config: () => CrawlConfig;
  readonly #clock: () => number;
  #spent: number;
  #startedAt: number;

  /** `clock` is the gate's. */
  constructor(spent: number, config: () => CrawlConfig, clock: () => number) {
    this.#spent = spent;
    this.#config = config;
    this.#clock = clock;
    this.#startedAt = clock();
  }

  /** Pages since the crawl was last started. */
  get spent(): number {
    return this.#spent;
  }

  /** In how many milliseconds `maxTime` ends. */
  get timeLeft(): number {
    const { maxTime } = this.#config().settings;
    return maxTime === null ? Infinity : Math.max(0, this.#startedAt + maxTime - this.#clock());
  }

  get isSpent(): boolean {
    return this.#spent >= (this.#config().settings.maxPages ?? Infinity) || this.timeLeft === 0;
  }

  /** The setting that is spent, in words. */
  get limit(): string {
    const { maxPages, maxTime } = this.#config().settings;
    return this.timeLeft === 0 ? `maxTime=${formatDuration(maxTime!)}` : `maxPages=${maxPages} pages`;
  }

  /** After `maxPages`, the pages that have begun go on. After `maxTime` they wait too, as retries can take hours. */
  readonly lets: QueueFilter = ({ queue, priority }) =>
    !this.isSpent || queue === HOOK_QUEUE || (this.timeLeft > 0 && (priority === URGENT || isLoginQueue(queue)));

  spend(request: CrawlRequest): void {
    if (countsAsPage(request)) this.#spent++;
  }

  renew(): void {
    this.#spent = 0;
    this.#startedAt = this.#clock();
  }
}
