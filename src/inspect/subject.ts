import type { Store } from '../model/backend.js';
import type { CrawlDefinition } from '../model/definition.js';
import type { Settings } from '../model/settings.js';
import type { CrawlKeys } from '../store/keys.js';

/** The crawl that is looked at. Nothing in this folder writes, so all of it works while the crawl runs. */
export interface Subject {
  readonly store: Store;
  readonly keys: CrawlKeys;
  readonly definition: CrawlDefinition;
  readonly settings: Settings;
  readonly archiveFolder: string;
}

/** Entries that a scan reads at once. The crawl has its turn between any two such reads. */
export const SCAN_STRIDE = 250;
