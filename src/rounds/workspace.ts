import type { Archive } from '../archive/archive.js';
import type { Frontier } from '../frontier/frontier.js';
import type { SeenSet } from '../frontier/seen.js';
import type { Store } from '../model/backend.js';
import type { CrawlObserver, Log } from '../model/observer.js';
import type { Progress } from '../model/records.js';
import type { StartHosts } from '../politeness/scope.js';
import type { Draft } from '../store/draft.js';
import type { CrawlKeys } from '../store/keys.js';
import type { Plan } from './plan.js';

/** The state of one crawl. Only its actor touches it, one turn at a time, and each turn ends in one commit. */
export interface Workspace {
  readonly store: Store;
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly progress: Progress;
  readonly frontier: Frontier;
  readonly startHosts: StartHosts;
  readonly archive: Archive;
  readonly log: Log;
  readonly observer: CrawlObserver;
  /** Replaced when a round begins. */
  seen: SeenSet;
  /** Replaced when the definition changes. */
  plan: Plan;
}
