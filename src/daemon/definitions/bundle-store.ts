// The bundles and start lists that definitions refer to by hash. What nothing refers to is deleted.
import fs from 'node:fs/promises';
import path from 'node:path';
import { installBundle } from '../../bundle/bundle.js';
import type { KeyRange, Store } from '../../model/backend.js';
import type { CrawlDefinition } from '../../model/definition.js';
import { messageOf, OperationError } from '../../model/errors.js';
import { ID_LENGTH } from '../../model/identity.js';
import { Mutex } from '../../model/mutex.js';
import type { Log } from '../../model/observer.js';
import type { Bundle } from '../../model/outline.js';
import { after, globalKeys, under } from '../../store/keys.js';
import { getJson, parseStored, scanPages } from '../../store/reading.js';
import type { StartUrls } from './crawl-spec.js';
import { type CheckedList, type SpooledList, withStartList } from './start-list.js';

/** The `UrlFile` that a list was last read from. */
interface ListSource extends CheckedList {
  readonly digest: string;
}

type UseList<Result> = (checked: CheckedList) => Promise<Result>;

/** Chunks of a list are large, so few are read at a time. */
const CHUNKS_A_PAGE = 16;

export class BundleStore {
  readonly #pins = new Set<{ readonly hash: string }>();
  readonly #sweeps = new Mutex();
  #closed = false;

  /** `inUse` gives the hashes that crawls need. Whatever it names is stored whole. */
  constructor(
    private readonly store: Store,
    private readonly bundleFolder: string,
    private readonly log: Log,
    private readonly inUse: () => Iterable<string>,
  ) {}

  /** Threads can load the bundle while `use` runs, and afterwards if a definition refers to it by then. */
  withBundle<Result>(bundle: Bundle, use: () => Promise<Result>): Promise<Result> {
    const key = globalKeys.bundles.key(bundle.hash);
    const keep = async (): Promise<void> => {
      if (!(await this.store.getMany([key]))[0]) await this.store.batch([{ key, value: JSON.stringify(bundle) }]);
    };
    return this.#whilePinned(bundle.hash, async () => {
      await Promise.all([installBundle(this.bundleFolder, bundle), keep()]);
      return use();
    });
  }

  /** The list is stored while `use` runs. A file is not checked again if a crawl has its list from the same bytes. */
  async withList<Result>(urls: StartUrls, spoolFolder: string, use: UseList<Result>): Promise<Result> {
    if (!('digest' in urls)) return withStartList(urls, spoolFolder, (spooled) => this.#withSpooled(spooled, use));
    const sources = await this.#sourcesInUse();
    const digest = sources.length > 0 ? await urls.digest() : undefined;
    // Its crawl may have been removed meanwhile.
    const known = sources.find((source) => source.digest === digest && this.#isInUse(source.list.hash));
    if (known) return this.#whilePinned(known.list.hash, () => use(known));

    const reading = urls.read();
    return withStartList(reading.urls, spoolFolder, (spooled) =>
      this.#withSpooled(spooled, async ({ list, facts }) => {
        const source: ListSource = { digest: reading.digest(), list, facts };
        await this.store.batch([{ key: globalKeys.listSources.key(list.hash), value: JSON.stringify(source) }]);
        return use(source);
      }),
    );
  }

  /** Reads a crawl's bundle from the store and installs it, as the folder may be new after a restore or a takeover. */
  async reinstall({ name, bundle: { hash } }: CrawlDefinition): Promise<Bundle> {
    const bundle = await getJson<Bundle>(this.store, globalKeys.bundles.key(hash));
    if (!bundle)
      throw new OperationError(`The state has lost the spider of "${name}". Give it again with \`crawlctl update\`.`);
    await installBundle(this.bundleFolder, bundle);
    return bundle;
  }

  /** Deletes what is neither in use nor pinned. Never rejects. */
  async sweep(): Promise<void> {
    if (this.#closed) return;
    try {
      await this.#sweeps.run(async () => {
        const kept = new Set([...this.inUse(), ...[...this.#pins].map(({ hash }) => hash)]);
        await this.#sweepBundles(kept);
        await this.#sweepLists(kept);
      });
    } catch (error) {
      this.log.warn({}, `Unused spiders and start lists could not be deleted: ${messageOf(error)}`);
    }
  }

  /** Begins no further sweep, and waits for those under way. */
  close(): Promise<void> {
    this.#closed = true;
    return this.#sweeps.drained();
  }

  async #sweepBundles(kept: ReadonlySet<string>): Promise<void> {
    for await (const entries of scanPages(this.store, globalKeys.bundles.all, CHUNKS_A_PAGE)) {
      const unused = entries.filter(([key]) => !kept.has(globalKeys.bundles.rest(key)));
      if (unused.length > 0) await this.store.batch(unused.map(([key]) => ({ key })));
    }
    for (const file of await fs.readdir(this.bundleFolder).catch(() => [])) {
      if (kept.has(file.slice(0, ID_LENGTH))) continue;
      await fs.rm(path.join(this.bundleFolder, file), { force: true, recursive: true });
    }
  }

  async #sweepLists(kept: ReadonlySet<string>): Promise<void> {
    const { all } = globalKeys.startLists;
    for (let rest: KeyRange = all; ;) {
      const [key] = (await this.store.range(rest, 1))[0] ?? [];
      if (key === undefined) return;
      const chunks = under(key.slice(0, key.lastIndexOf('/') + 1));
      if (!kept.has(globalKeys.startLists.rest(key).slice(0, ID_LENGTH))) {
        for await (const entries of scanPages(this.store, chunks, CHUNKS_A_PAGE)) {
          await this.store.batch(entries.map(([key]) => ({ key })));
        }
      }
      rest = after(all, chunks.lt);
    }
  }

  #withSpooled<Result>(spooled: SpooledList, use: UseList<Result>): Promise<Result> {
    const { hash } = spooled.list;
    return this.#whilePinned(hash, async () => {
      if (!this.#isInUse(hash)) await spooled.storeIn(this.store);
      return use(spooled);
    });
  }

  async #sourcesInUse(): Promise<ListSource[]> {
    const stored = await this.store.getMany([...this.inUse()].map((hash) => globalKeys.listSources.key(hash)));
    return stored.flatMap((source) => (source ? [parseStored<ListSource>(source)] : []));
  }

  #isInUse(hash: string): boolean {
    return [...this.inUse()].includes(hash);
  }

  async #whilePinned<Result>(hash: string, use: () => Promise<Result>): Promise<Result> {
    const pin = { hash };
    this.#pins.add(pin);
    try {
      // A sweep that is under way does not know of this pin, so it must end first.
      await this.#sweeps.drained();
      return await use();
    } finally {
      this.#pins.delete(pin);
    }
  }
}
