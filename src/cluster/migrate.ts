// Copies a single machine's state into a cluster.
import type { Entry, KeyRange, Store } from '../model/backend.js';
import { OperationError } from '../model/errors.js';
import type { Log } from '../model/observer.js';
import { globalKeys, keysOfCrawl } from '../store/keys.js';
import { clearRange, scanPages } from '../store/reading.js';
import { fencedStore } from './leader/backend.js';
import { Database } from './database.js';
import { Term } from './lease.js';
import { listNodes } from './nodes.js';
import { prepareDatabase } from './schema.js';

const LEASE_MS = 10_000;
/** Unlike a node, a command doesn't wait for the database for ever. */
const CONNECT_MS = 10_000;
const BATCH_BYTES = 4 * 2 ** 20;

export interface Migrated {
  readonly crawls: readonly string[];
  readonly users: readonly string[];
  readonly keys: number;
}

async function entriesOf(store: Store, range: KeyRange): Promise<Entry[]> {
  const entries: Entry[] = [];
  for await (const page of scanPages(store, range)) entries.push(...page);
  return entries;
}

async function refuseConflicts(target: Store, entries: readonly Entry[]): Promise<void> {
  const existing = await target.getMany(entries.map(([key]) => key));
  const [key] = entries.find((_, index) => existing[index]) ?? [];
  if (key === undefined) return;
  const { definitions, users } = globalKeys;
  const isCrawl = key.startsWith(definitions.all.gte);
  const what = isCrawl ? `a crawl "${definitions.rest(key)}"` : `a user "${users.rest(key)}"`;
  const advice = `Remove one of the two with \`crawlctl ${isCrawl ? '' : 'user '}remove\`.`;
  throw new OperationError(`The cluster has ${what} already, so nothing was copied. ${advice}`);
}

async function copy(source: Store, everything: AsyncIterable<readonly Entry[]>, target: Store): Promise<Migrated> {
  const { definitions, users, erasing } = globalKeys;
  const [crawlEntries, userEntries] = [await entriesOf(source, definitions.all), await entriesOf(source, users.all)];
  // These go last and together, so that a copy that is cut short shows nothing, and can be made again.
  const owners = [...crawlEntries, ...userEntries];
  await refuseConflicts(target, owners);
  const crawls = crawlEntries.map(([key]) => definitions.rest(key));
  for (const crawl of crawls) await clearRange(target, keysOfCrawl(crawl).all);

  // What is left of a crawl that was being removed must not land on one of the same name.
  const erased = (await entriesOf(source, erasing.all)).map(([key]) => keysOfCrawl(erasing.rest(key)).all);
  const skipped = [definitions.all, users.all, erasing.all, ...erased];
  let batch: { key: string; value: Buffer }[] = [];
  let bytes = 0;
  let keys = owners.length;
  for await (const page of everything) {
    for (const [key, value] of page) {
      if (skipped.some(({ gte }) => key.startsWith(gte))) continue;
      batch.push({ key, value });
      keys++;
      bytes += key.length + value.length;
      if (bytes < BATCH_BYTES) continue;
      await target.batch(batch);
      [batch, bytes] = [[], 0];
    }
  }
  const unmarked = crawls.map((crawl) => ({ key: erasing.key(crawl) }));
  await target.batch([...batch, ...unmarked, ...owners.map(([key, value]) => ({ key, value }))]);
  return { crawls, users: userEntries.map(([key]) => users.rest(key)), keys };
}

/** It holds the lease meanwhile, so no coordinator can lead. The source is left as it is. */
export async function migrate(
  source: Store & { snapshot(): AsyncIterable<readonly Entry[]> },
  url: string,
  log: Log,
): Promise<Migrated> {
  const database = new Database({ url, log });
  try {
    const timeout = AbortSignal.timeout(CONNECT_MS);
    await prepareDatabase(database, timeout).catch((error: unknown) => {
      throw timeout.aborted
        ? new OperationError(`${database.name} does not answer. Check the URL and the server.`)
        : error;
    });
    const isServed = (await listNodes(database)).some(({ role, alive }) => role === 'coordinator' && alive);
    const term = isServed ? undefined : await Term.claim(database, `migrate-${process.pid}`, LEASE_MS, database.closed);
    if (!term) {
      const advice = 'Stop every `crawld serve` of the cluster, and try again. Workers may go on running.';
      throw new OperationError(`The cluster at ${database.name} has a coordinator. ${advice}`);
    }
    return await copy(source, source.snapshot(), fencedStore(term)).finally(() => term.resign());
  } finally {
    database.close();
  }
}
