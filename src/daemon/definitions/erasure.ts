// Forgetting a crawl takes many batches. The first marks it, so that after a kill no half of it is ever resumed.
import fs from 'node:fs/promises';
import type { Store } from '../../model/backend.js';
import { globalKeys, keysOfCrawl } from '../../store/keys.js';
import { clearRange, scanPages } from '../../store/reading.js';

export async function erase(store: Store, name: string, archiveFolder: string): Promise<void> {
  const mark = globalKeys.erasing.key(name);
  await store.batch([{ key: globalKeys.definitions.key(name) }, { key: mark, value: '' }]);
  await clearRange(store, keysOfCrawl(name).all);
  await fs.rm(archiveFolder, { recursive: true, force: true });
  await store.batch([{ key: mark }]);
}

/** The crawls whose erasure a kill has cut short. */
export async function halfErased(store: Store): Promise<string[]> {
  const names = [];
  for await (const entries of scanPages(store, globalKeys.erasing.all)) {
    names.push(...entries.map(([key]) => globalKeys.erasing.rest(key)));
  }
  return names;
}
