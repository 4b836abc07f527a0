// The supervisors of a state's crawls, kept in step with the stored definitions.
import path from 'node:path';
import type { Store } from '../../model/backend.js';
import { contextOf, type CrawlDefinition } from '../../model/definition.js';
import { messageOf, OperationError } from '../../model/errors.js';
import type { WrittenSettings } from '../../model/settings.js';
import { didYouMean } from '../../model/suggest.js';
import { globalKeys } from '../../store/keys.js';
import { getJson, scanJson } from '../../store/reading.js';
import { UNMEASURED, type Meters } from '../../telemetry/meters.js';
import { erase, halfErased } from './erasure.js';
import { checkSameSite } from './naming.js';
import type { DaemonParts } from '../parts.js';
import { rehearse } from './dry-run.js';
import { Mutex } from '../../model/mutex.js';
import { Shelf } from './bundle-store.js';
import { archivesFolder, bundleFolder } from '../state-folder.js';
import { Supervisor, type Post } from '../scheduling/supervisor.js';

/** `put`, `erase` and `startAfresh` are called inside `changing`, so changes to one crawl never overlap. */
export class Roster {
  readonly shelf: Shelf;
  readonly #store: Store;
  readonly #meters: Meters;
  readonly #crawls = new Map<string, Supervisor>();
  readonly #locks = new Map<string, Mutex>();
  #defaults: WrittenSettings;
  #closing?: Promise<void>;

  constructor(private readonly parts: DaemonParts) {
    this.#store = parts.backend.store;
    this.#meters = parts.meters ?? UNMEASURED;
    this.#defaults = parts.defaults;
    const inUse = (): string[] => [...this.#crawls.values()].flatMap(({ hashes }) => hashes);
    this.shelf = new Shelf(this.#store, bundleFolder(parts.stateFolder), inUse);
  }

  async load(): Promise<void> {
    const { mode, defaults } = this.parts;
    if (mode === 'serve') await this.keepDefaults(defaults);
    if (mode === 'offline')
      this.#defaults = { ...(await getJson<WrittenSettings>(this.#store, globalKeys.defaults)), ...defaults };
    for (const name of await halfErased(this.#store)) await erase(this.#store, name, this.archiveFolder(name));
    for await (const [, definition] of scanJson<CrawlDefinition>(this.#store, globalKeys.definitions.all)) {
      this.#crawls.set(definition.name, new Supervisor(definition, this.#postOf(definition.name)));
      try {
        this.#announce(definition);
      } catch {
        // A stored setting that this release refuses is reported when its crawl is opened, and stops no other.
      }
    }
  }

  get defaults(): WrittenSettings {
    return this.#defaults;
  }

  get closing(): boolean {
    return this.#closing !== undefined;
  }

  names(): string[] {
    return [...this.#crawls.keys()].sort();
  }

  find(name: string): Supervisor | undefined {
    return this.#crawls.get(name);
  }

  get(name: string): Supervisor {
    const supervisor = this.#crawls.get(name);
    if (supervisor) return supervisor;
    throw new OperationError(`There is no crawl ${JSON.stringify(name)}.${didYouMean(name, this.#crawls.keys())}`);
  }

  archiveFolder(name: string): string {
    return path.join(archivesFolder(this.parts.stateFolder), name);
  }

  /** A crawl takes them up at its next `put`. */
  async keepDefaults(defaults: WrittenSettings): Promise<void> {
    await this.#store.batch([{ key: globalKeys.defaults, value: JSON.stringify(defaults) }]);
    this.#defaults = defaults;
  }

  changing<Result>(name: string, change: () => Promise<Result>): Promise<Result> {
    const lock = this.#locks.get(name) ?? new Mutex();
    this.#locks.set(name, lock);
    const refusal = (): Promise<never> => Promise.reject(new OperationError('crawld is stopping.'));
    return lock.run(() => (this.#closing ? refusal() : change())).finally(() => lock.idle && this.#locks.delete(name));
  }

  /** Throws if the definition would carry an existing crawl over to another site. */
  checkSite({ name, startHosts }: CrawlDefinition): void {
    checkSameSite(name, this.find(name)?.definition.startHosts ?? [], startHosts);
  }

  /** The definition is stored only once its crawl has accepted it. */
  async put(definition: CrawlDefinition, replays = false): Promise<CrawlDefinition> {
    const { name } = definition;
    this.checkSite(definition);
    const known = this.#crawls.get(name);
    const supervisor = known ?? new Supervisor(definition, this.#postOf(name));
    const value = JSON.stringify(definition);
    const isStored = known !== undefined && JSON.stringify(known.definition) === value;
    try {
      await supervisor.redefine(definition, this.#defaults, replays, async () => {
        if (!isStored) await this.#store.batch([{ key: globalKeys.definitions.key(name), value }]);
      });
    } catch (error) {
      if (!known) this.#meters.forget(name);
      throw error;
    }
    this.#crawls.set(name, supervisor);
    return definition;
  }

  /** As `put`, but any crawl of that name is erased first, once it is sure that the new one can be opened. */
  async startAfresh(definition: CrawlDefinition): Promise<CrawlDefinition> {
    const { name } = definition;
    if (this.#crawls.has(name)) {
      this.#announce(definition);
      await rehearse(definition, this.#postOf(name).environment());
      await this.erase(name);
    }
    return this.put(definition);
  }

  async erase(name: string): Promise<void> {
    const closed = this.get(name).close();
    // Its state is about to go, so a failure to close it cleanly does not matter.
    await closed.catch(() => undefined);
    await erase(this.#store, name, this.archiveFolder(name));
    this.#crawls.delete(name);
    this.#meters.forget(name);
  }

  /** Never rejects. */
  async sweep(): Promise<void> {
    if (this.#closing) return;
    await this.shelf.sweep().catch((error: unknown) => {
      this.parts.logs.process.warn({}, `Unused spiders and start lists could not be deleted: ${messageOf(error)}`);
    });
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    const closeAll = (): Promise<PromiseSettledResult<void>[]> =>
      Promise.allSettled([...this.#crawls.values()].map((supervisor) => supervisor.close()));
    const results = await closeAll();
    // A change that was under way may have opened one more.
    await Promise.all([...this.#locks.values()].map((lock) => lock.drained()));
    await closeAll();
    await this.shelf.quiet();
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  #announce(definition: CrawlDefinition): void {
    this.parts.logs.hide(definition.name, contextOf(definition, this.#defaults).secrets);
  }

  #postOf(name: string): Post {
    const { mode, backend, gate, capacity, logs } = this.parts;
    const fixed = { backend, gate, capacity, archiveFolder: this.archiveFolder(name), log: logs.of(name) };
    return {
      attended: mode === 'serve',
      store: this.#store,
      environment: () => ({ ...fixed, defaults: this.#defaults, observer: this.#meters.observer(name) }),
      install: (definition) => this.shelf.reinstall(definition),
      announce: (definition) => this.#announce(definition),
      mask: (text) => logs.mask(text, name),
      onCrash: () => this.#meters.crashed(name),
      onRelease: () => void this.sweep(),
    };
  }
}
