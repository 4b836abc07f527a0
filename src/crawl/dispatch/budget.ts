// The setting `maxPages`. Once it is spent, only what has begun goes on.
import { HOOK_QUEUE, isLoginQueue, isPageRequest, URGENT } from '../../frontier/queues.js';
import type { CrawlRequest } from '../../model/request.js';
import type { CrawlConfig } from '../config.js';
import type { QueueFilter } from './check.js';

export class PageBudget {
  readonly #config: () => CrawlConfig;
  #spent: number;

  constructor(spent: number, config: () => CrawlConfig) {
    this.#spent = spent;
    this.#config = config;
  }

  /** Pages since the crawl was last started. */
  get spent(): number {
    return this.#spent;
  }

  get isSpent(): boolean {
    return this.#spent >= (this.#config().settings.maxPages ?? Infinity);
  }

  readonly lets: QueueFilter = ({ queue, priority }) =>
    !this.isSpent || priority === URGENT || queue === HOOK_QUEUE || isLoginQueue(queue);

  /** Only a page's first try counts. */
  spend(request: CrawlRequest): void {
    const { role } = request.options;
    if (!request.attempts && isPageRequest(request) && role !== 'download' && role !== 'sitemap') this.#spent++;
  }

  renew(): void {
    this.#spent = 0;
  }
}
