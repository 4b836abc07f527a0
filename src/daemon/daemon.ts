// The crawls of one state, by name. `run`, `serve`, `crawl()`, an offline crawlctl and a cluster's leader all use it.
import path from 'node:path';
import type { Crawl } from '../crawl/crawl.js';
import type { Backend, Entry, Store } from '../model/backend.js';
import { contextOf, type CrawlDefinition } from '../model/definition.js';
import { messageOf, OperationError, UsageError } from '../model/errors.js';
import type { Job } from '../model/job.js';
import type { Log } from '../model/observer.js';
import type { Outcome } from '../model/outcome.js';
import type { Bundle } from '../model/outline.js';
import { resolveSettings, type WrittenSettings } from '../model/settings.js';
import { didYouMean } from '../model/suggest.js';
import type { Capacity } from '../politeness/capacity.js';
import type { HostGate } from '../politeness/gate.js';
import { globalKeys } from '../store/keys.js';
import { getJson, scanJson } from '../store/reading.js';
import type { Logs } from '../telemetry/logs.js';
import { UNMEASURED, type Meters } from '../telemetry/meters.js';
import { draftAmendment, draftOrder, type Desk, type UseDraft } from './drafting.js';
import { erase, halfErased } from './erasure.js';
import { checkSameSite } from './naming.js';
import type { Amendment, CrawlOrder } from './order.js';
import { rehearse } from './rehearsal.js';
import { Serial } from './serial.js';
import { Shelf } from './shelf.js';
import { archivesFolder, bundleFolder } from './state-folder.js';
import { Supervisor, type DaemonStatus, type Post } from './supervisor.js';

export type { DaemonStatus };

export interface DaemonParts {
  /**
   * `serve`: every crawl goes on as stored, is reopened after a crash and follows its schedule.
   * `run`: only the crawl given to `define` is opened. `offline`: a crawl is opened only when asked for.
   */
  readonly mode: 'serve' | 'run' | 'offline';
  readonly backend: Backend;
  readonly gate: HostGate;
  readonly capacity: Capacity;
  /** Runs a job that belongs to no crawl, on threads that read `bundleFolder(stateFolder)`. */
  readonly run: (job: Job) => Promise<Outcome>;
  readonly stateFolder: string;
  readonly defaults: WrittenSettings;
  readonly logs: Logs;
  readonly meters?: Meters;
  /** The whole store as it is at the call. Without it there is no backup. */
  readonly snapshot?: () => AsyncIterable<readonly Entry[]>;
}

export class Daemon {
  readonly mode: DaemonParts['mode'];
  readonly store: Store;
  readonly run: DaemonParts['run'];
  readonly stateFolder: string;
  readonly logs: Logs;
  readonly #crawls = new Map<string, Supervisor>();
  readonly #locks = new Map<string, Serial>();
  readonly #shelf: Shelf;
  readonly #meters: Meters;
  #defaults: WrittenSettings;
  /** The one crawl of a `run`. */
  #own?: string;
  #closing?: Promise<void>;

  private constructor(private readonly parts: DaemonParts) {
    ({ mode: this.mode, run: this.run, stateFolder: this.stateFolder, logs: this.logs } = parts);
    this.store = parts.backend.store;
    this.#defaults = parts.defaults;
    this.#meters = parts.meters ?? UNMEASURED;
    const inUse = (): string[] => [...this.#crawls.values()].flatMap(({ hashes }) => hashes);
    this.#shelf = new Shelf(this.store, bundleFolder(parts.stateFolder), inUse);
  }

  /** Reads the definitions and starts nothing. */
  static async open(parts: DaemonParts): Promise<Daemon> {
    const daemon = new Daemon(parts);
    if (parts.mode === 'serve') await daemon.#keepDefaults();
    if (parts.mode === 'offline')
      daemon.#defaults = { ...(await getJson<WrittenSettings>(daemon.store, globalKeys.defaults)), ...parts.defaults };
    for (const name of await halfErased(daemon.store)) await erase(daemon.store, name, daemon.archiveFolder(name));
    for await (const [, definition] of scanJson<CrawlDefinition>(daemon.store, globalKeys.definitions.all)) {
      daemon.#crawls.set(definition.name, daemon.#supervise(definition));
      try {
        daemon.#announce(definition);
      } catch {
        // A stored setting that this release refuses is reported when its crawl is opened, and stops no other.
      }
    }
    return daemon;
  }

  /** Has the crawls go on as they were stored. One that can't is tried again later, and holds up no other. */
  async recover(names = this.names()): Promise<void> {
    await Promise.all(names.map(async (name) => this.#crawls.get(name)?.recover()));
    await this.#sweep();
  }

  /** For lines about no crawl. */
  get log(): Log {
    return this.logs.process;
  }

  get gate(): HostGate {
    return this.parts.gate;
  }

  get closing(): boolean {
    return this.#closing !== undefined;
  }

  get defaults(): WrittenSettings {
    return this.#defaults;
  }

  /** Sorted, but that a `run`'s own crawl comes first. */
  names(): string[] {
    return [...this.#crawls.keys()].sort().sort((a, b) => Number(b === this.#own) - Number(a === this.#own));
  }

  /** The given name if there is such a crawl; with none given, the only crawl, or a `run`'s own. */
  nameOr(given?: string): string {
    const names = this.names();
    const name = given ?? this.#own ?? (names.length === 1 ? names[0] : undefined);
    if (name !== undefined) return this.definition(name).name;
    if (names.length === 0) throw new OperationError('There is no crawl yet. Add one with `crawlctl add`.');
    throw new UsageError(`Name one of the crawls: ${names.join(', ')}.`);
  }

  has(name: string): boolean {
    return this.#crawls.has(name);
  }

  definition(name: string): CrawlDefinition {
    return this.#supervisor(name).definition;
  }

  archiveFolder(name: string): string {
    return path.join(archivesFolder(this.stateFolder), name);
  }

  async status(name: string): Promise<DaemonStatus> {
    return this.#supervisor(name).status();
  }

  statuses(): Promise<DaemonStatus[]> {
    return Promise.all(this.names().map((name) => this.status(name)));
  }

  /** The open crawl, to steer. Ask anew each time, as a crash replaces it. */
  async crawl(name: string): Promise<Crawl> {
    return this.#steerable(name).crawl();
  }

  async start(name: string): Promise<void> {
    await (await this.crawl(name)).start();
  }

  /** The status once the crawl is idle, stopped or held. It rejects if the crawl crashes first. */
  async settled(name: string): Promise<DaemonStatus> {
    const status = await this.status(name);
    const runsHere = this.mode === 'serve' || name === this.#own;
    if (!runsHere && status.state !== 'running' && status.state !== 'paused') return status;
    const rested = await (await this.crawl(name)).settled();
    return { ...(this.has(name) ? await this.status(name) : status), ...rested };
  }

  /** Makes a new crawl and starts its first round. */
  async add(order: CrawlOrder): Promise<CrawlDefinition> {
    if (this.mode !== 'serve')
      throw new OperationError('Only `crawld serve` takes new crawls. Start it, or use `crawld run`.');
    const definition = await this.#draft(order, (draft) => {
      if (!this.has(draft.name)) return this.#put(draft);
      const advice = 'Change it with `crawlctl update`, or choose another --name.';
      throw new OperationError(`There is a crawl "${draft.name}" already. ${advice}`);
    });
    await this.start(definition.name);
    return definition;
  }

  /** Makes the crawl, or replaces all that was said about it. It starts no round. */
  define(order: CrawlOrder, { fresh = false } = {}): Promise<CrawlDefinition> {
    return this.#draft(order, async (draft) => {
      if (fresh && this.has(draft.name)) {
        this.#announce(draft);
        await rehearse(draft, this.#postOf(draft.name).environment());
        await this.#erase(draft.name);
      }
      await this.#put(draft);
      if (this.mode === 'run') this.#own = draft.name;
      return draft;
    });
  }

  /** Acts at once. If it is refused, nothing has changed. */
  update(name: string, amendment: Amendment): Promise<CrawlDefinition> {
    return this.#changing(name, async () => {
      const { definition } = this.#steerable(name);
      return draftAmendment(this.#desk, definition, amendment, (draft) => this.#put(draft));
    }).finally(() => this.#sweep());
  }

  /** `concurrency` is the one process setting that can change while it runs; that lasts until it exits. */
  async set(name: string, settings: WrittenSettings, trusted: boolean, folder?: string): Promise<CrawlDefinition> {
    const { concurrency, ...ofCrawl } = settings;
    if (concurrency === undefined || !trusted) return this.update(name, { settings, trusted, folder });
    const total = resolveSettings({ concurrency }).concurrency;
    const definition = await this.update(name, { settings: ofCrawl, trusted, folder });
    this.parts.capacity.resize(total);
    return definition;
  }

  /** New defaults for every crawl. They act at once. */
  async setDefaults(defaults: WrittenSettings): Promise<void> {
    this.parts.capacity.resize(resolveSettings(defaults).concurrency);
    this.#defaults = defaults;
    await this.#keepDefaults();
    const complain = (name: string, error: unknown): void =>
      this.logs.of(name).warn({}, `The new defaults do not apply yet: ${messageOf(error)}`);
    const apply = (name: string): Promise<unknown> =>
      this.#changing(name, async () => this.has(name) && this.#put(this.definition(name)));
    await Promise.all(this.names().map((name) => apply(name).catch((error: unknown) => complain(name, error))));
  }

  /** Forgets the crawl, its state and its archive. What it wrote to sinks stays. */
  remove(name: string): Promise<void> {
    return this.#changing(name, async () => {
      this.#steerable(name);
      if (name === this.#own) throw new OperationError(`\`crawld run\` is running "${name}". Stop it first.`);
      await this.#erase(name);
      this.logs.forget(name);
    }).finally(() => this.#sweep());
  }

  /** Lends `use` the definition that `update` would make. Nothing is changed. */
  async draft<Result>(name: string, amendment: Amendment, use: UseDraft<Result>): Promise<Result> {
    await this.#shelf.reinstall(this.definition(name));
    return draftAmendment(this.#desk, this.definition(name), amendment, use).finally(() => this.#sweep());
  }

  /** The definition that `define` would make. Nothing is changed. */
  check(order: CrawlOrder): Promise<CrawlDefinition> {
    return draftOrder(this.#desk, order, (draft) => {
      if (this.has(draft.name)) checkSameSite(draft.name, this.definition(draft.name).startHosts, draft.startHosts);
      return Promise.resolve(draft);
    }).finally(() => this.#sweep());
  }

  /** Jobs given to `run` can use the bundle while `use` runs. */
  withBundle<Result>(bundle: Bundle, use: () => Promise<Result>): Promise<Result> {
    return this.#shelf.withBundle(bundle, use).finally(() => this.#sweep());
  }

  /** The crawl's spider as it was uploaded. */
  async bundle(name: string): Promise<Bundle> {
    return this.#shelf.reinstall(this.definition(name));
  }

  /** Copies the state as of one moment into a new folder, which is itself a state folder. Crawls go on meanwhile. */
  async backup(folder: string): Promise<{ folder: string; bytes: number }> {
    const { snapshot } = this.parts;
    if (!snapshot) throw new OperationError("A cluster's state is in PostgreSQL. Back it up with pg_dump.");
    const { writeBackup } = await import('./backup.js');
    return writeBackup(this.stateFolder, snapshot, folder);
  }

  /** Open requests finish and sinks close. Each crawl's stored state stays as it is. */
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
    await this.#shelf.quiet();
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  get #desk(): Desk {
    return { shelf: this.#shelf, run: this.run, stateFolder: this.stateFolder, defaults: this.#defaults };
  }

  #supervisor(name: string): Supervisor {
    const supervisor = this.#crawls.get(name);
    if (supervisor) return supervisor;
    throw new OperationError(`There is no crawl ${JSON.stringify(name)}.${didYouMean(name, this.#crawls.keys())}`);
  }

  #steerable(name: string): Supervisor {
    const supervisor = this.#supervisor(name);
    if (this.mode !== 'run' || name === this.#own) return supervisor;
    throw new OperationError(
      `\`crawld run\` holds this state and runs no crawl but its own, so "${name}" can only be read.`,
    );
  }

  #draft(order: CrawlOrder, use: UseDraft<CrawlDefinition>): Promise<CrawlDefinition> {
    const locked: UseDraft<CrawlDefinition> = (draft) => this.#changing(draft.name, () => use(draft));
    return draftOrder(this.#desk, order, locked).finally(() => this.#sweep());
  }

  /** Changes to one crawl take turns. */
  #changing<Result>(name: string, change: () => Promise<Result>): Promise<Result> {
    const lock = this.#locks.get(name) ?? new Serial();
    this.#locks.set(name, lock);
    const refusal = (): Promise<never> => Promise.reject(new OperationError('crawld is stopping.'));
    return lock.run(() => (this.#closing ? refusal() : change())).finally(() => lock.idle && this.#locks.delete(name));
  }

  async #put(definition: CrawlDefinition): Promise<CrawlDefinition> {
    const { name } = definition;
    const known = this.#crawls.get(name);
    if (known) checkSameSite(name, known.definition.startHosts, definition.startHosts);
    const supervisor = known ?? this.#supervise(definition);
    const write = { key: globalKeys.definitions.key(name), value: JSON.stringify(definition) };
    const writes = known && JSON.stringify(known.definition) === write.value ? [] : [write];
    try {
      await supervisor.redefine(definition, this.#defaults, async () => writes[0] && this.store.batch(writes));
    } catch (error) {
      if (!known) this.#meters.forget(name);
      throw error;
    }
    this.#crawls.set(name, supervisor);
    return definition;
  }

  async #erase(name: string): Promise<void> {
    // Its state is about to go, so a failure to close it cleanly does not matter.
    await this.#supervisor(name)
      .close()
      .catch(() => undefined);
    await erase(this.store, name, this.archiveFolder(name));
    this.#crawls.delete(name);
    this.#meters.forget(name);
  }

  #keepDefaults(): Promise<void> {
    return this.store.batch([{ key: globalKeys.defaults, value: JSON.stringify(this.#defaults) }]);
  }

  async #sweep(): Promise<void> {
    if (this.#closing) return;
    await this.#shelf.sweep().catch((error: unknown) => {
      this.log.warn({}, `Unused spiders and start lists could not be deleted: ${messageOf(error)}`);
    });
  }

  #announce(definition: CrawlDefinition): void {
    this.logs.hide(definition.name, contextOf(definition, this.#defaults).secrets);
  }

  #supervise(definition: CrawlDefinition): Supervisor {
    return new Supervisor(definition, this.#postOf(definition.name));
  }

  #postOf(name: string): Post {
    const { backend, gate, capacity } = this.parts;
    const own = { archiveFolder: this.archiveFolder(name), log: this.logs.of(name) };
    return {
      attended: this.mode === 'serve',
      environment: () => ({
        backend,
        gate,
        capacity,
        defaults: this.#defaults,
        ...own,
        observer: this.#meters.observer(name),
      }),
      install: (definition) => this.#shelf.reinstall(definition),
      announce: (definition) => this.#announce(definition),
      mask: (text) => this.logs.mask(text, name),
      onCrash: () => this.#meters.crashed(name),
      onRelease: () => void this.#sweep(),
    };
  }
}
