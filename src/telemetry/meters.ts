// What the daemon asks of metrics. It is apart from them so that prom-client is loaded only under `--metrics`.
import type { CrawlObserver } from '../model/observer.js';

export interface Meters {
  observer(crawl: string): CrawlObserver;
  crashed(crawl: string): void;
  /** Drops every series of a crawl that is gone. */
  forget(crawl: string): void;
}

const ignore = (): void => undefined;
const UNOBSERVED: CrawlObserver = { request: ignore, response: ignore, items: ignore, commit: ignore };

export const UNMEASURED: Meters = { observer: () => UNOBSERVED, crashed: ignore, forget: ignore };
