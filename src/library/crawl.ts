import type { JsonObject } from '../model/json.js';
import type { CrawlOptions, CrawlSpider } from './options.js';

export type { CrawlOptions, CrawlSpider };

/**
 * Runs one round and yields its items. The crawl waits for a slow loop, and leaving the loop closes all that was opened.
 * It throws for a wrong spider or option, when the crawl can't go on, and when requests failed and no page was read.
 * Other failed requests do not throw: `onEnd` tells of them.
 */
export async function* crawl<Item = JsonObject>(
  spider: CrawlSpider,
  options: CrawlOptions = {},
): AsyncGenerator<Item, void> {
  // Loaded only now, so that a program that imports `defineSpider` alone pays nothing for it.
  const { itemsOf } = await import('./items.js');
  yield* itemsOf(spider, options) as AsyncGenerator<Item, void>;
}
