import { Crawl } from '../../crawl/crawl.js';
import type { CrawlEnvironment } from '../../crawl/environment.js';
import type { Store } from '../../model/backend.js';
import type { CrawlDefinition } from '../../model/definition.js';
import { keysOfCrawl } from '../../store/keys.js';

/**
 * Opens and closes the crawl as if it had no state, and stores nothing.
 * So a wrong sink or cookie file is found before `--fresh` has forgotten anything.
 */
export async function rehearse(
  definition: CrawlDefinition,
  environment: Omit<CrawlEnvironment, 'onRest' | 'onCrash'>,
): Promise<void> {
  const real = environment.backend.store;
  const isOwn = (key: string): boolean => key.startsWith(keysOfCrawl(definition.name).all.gte);
  const ignore = (): Promise<void> => Promise.resolve();
  const store: Store = {
    batch: ignore,
    getMany: async (keys) => (await real.getMany(keys)).map((value, i) => (isOwn(keys[i]!) ? undefined : value)),
    range: async (range, limit) => (isOwn(range.gte) ? [] : real.range(range, limit)),
  };
  const backend = { store, commit: ignore };
  const crawl = await Crawl.open(definition, { ...environment, backend, onRest() {}, onCrash() {} });
  await crawl.close();
}
