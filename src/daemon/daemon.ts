// The crawls of one state, by name. `run`, `serve`, `crawl()`, an offline crawlctl and a cluster's leader all use it.
import type { Crawl } from '../crawl/crawl.js';
import type { Store } from '../model/backend.js';
import type { CrawlDefinition } from '../model/definition.js';
import { messageOf, OperationError, UsageError } from '../model/errors.js';
import type { Log } from '../model/observer.js';
import type { Bundle } from '../model/outline.js';
import { resolveSettings, type WrittenSettings } from '../model/settings.js';
import type { HostGate } from '../politeness/gate.js';
import type { Logs } from '../telemetry/logs.js';
import { draftAmendment, draftOrder, type Desk, type UseDraft } from './definitions/resolve.js';
import type { Amendment, CrawlOrder } from './definitions/crawl-spec.js';
import type { DaemonParts } from './parts.js';
import { Roster } from './definitions/registry.js';
import type { DaemonStatus, Supervisor } from './scheduling/supervisor.js';
import type { Verb } from './scheduling/scheduler.js';

export type { DaemonStatus };

export class Daemon {
  readonly mode: DaemonParts['mode'];
  readonly store: Store;
  readonly run: DaemonParts['run'];
  readonly stateFolder: string;
  readonly logs: Logs;
  readonly #roster: Roster;
  /** The one crawl of a `run`. */
  #own?: string;

  private constructor(private readonly parts: DaemonParts) {
    ({ mode: this.mode, run: this.run, stateFolder: this.stateFolder, logs: this.logs } = parts);
    this.store = parts.backend.store;
    this.#roster = new Roster(parts);
  }

  /** Reads the definitions and starts nothing. */
  static async open(parts: DaemonParts): Promise<Daemon> {
    const daemon = new Daemon(parts);
    await daemon.#roster.load();
    return daemon;
  }

  /** Has the crawls go on as they were stored. One that can't is tried again later, and holds up no other. */
  async recover(names = this.names()): Promise<void> {
    await Promise.all(names.map(async (name) => this.#roster.find(name)?.recover()));
    await this.#roster.sweep();
  }

  /** For lines about no crawl. */
  get log(): Log {
    return this.logs.process;
  }

  get gate(): HostGate {
    return this.parts.gate;
  }

  get closing(): boolean {
    return this.#roster.closing;
  }

  get defaults(): WrittenSettings {
    return this.#roster.defaults;
  }

  /** Sorted, but that a `run`'s own crawl comes first. */
  names(): string[] {
    return this.#roster.names().sort((a, b) => Number(b === this.#own) - Number(a === this.#own));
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
    return this.#roster.find(name) !== undefined;
  }

  definition(name: string): CrawlDefinition {
    return this.#roster.get(name).definition;
  }

  archiveFolder(name: string): string {
    return this.#roster.archiveFolder(name);
  }

  async status(name: string): Promise<DaemonStatus> {
    return this.#roster.get(name).status();
  }

  statuses(): Promise<DaemonStatus[]> {
    return Promise.all(this.names().map((name) => this.status(name)));
  }

  /** The open crawl, to steer. Ask anew each time, as a crash replaces it. */
  async crawl(name: string): Promise<Crawl> {
    return this.#steerable(name).crawl();
  }

  async steer(name: string, verb: Verb): Promise<void> {
    await this.#steerable(name).steer(verb);
  }

  start(name: string): Promise<void> {
    return this.steer(name, 'start');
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
      if (!this.has(draft.name)) return this.#roster.put(draft);
      const advice = 'Change it with `crawlctl update`, or choose another --name.';
      throw new OperationError(`There is a crawl "${draft.name}" already. ${advice}`);
    });
    await this.start(definition.name);
    return definition;
  }

  /** Makes the crawl, or replaces all that was said about it. It starts no round. */
  define(order: CrawlOrder, { fresh = false } = {}): Promise<CrawlDefinition> {
    return this.#draft(order, async (draft) => {
      await (fresh ? this.#roster.startAfresh(draft) : this.#roster.put(draft));
      if (this.mode === 'run') this.#own = draft.name;
      return draft;
    });
  }

  /** Acts at once. If it is refused, nothing has changed. */
  update(name: string, amendment: Amendment): Promise<CrawlDefinition> {
    return this.#roster
      .changing(name, async () => {
        const { definition } = this.#steerable(name);
        return draftAmendment(this.#desk, definition, amendment, (draft) => this.#roster.put(draft, amendment.replays));
      })
      .finally(() => this.#roster.sweep());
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
    await this.#roster.keepDefaults(defaults);
    const complain = (name: string, error: unknown): void =>
      this.logs.of(name).warn({}, `The new defaults do not apply yet: ${messageOf(error)}`);
    const apply = (name: string): Promise<unknown> =>
      this.#roster.changing(name, async () => this.has(name) && this.#roster.put(this.definition(name)));
    await Promise.all(this.names().map((name) => apply(name).catch((error: unknown) => complain(name, error))));
  }

  /** Forgets the crawl, its state and its archive. What it wrote to sinks stays. */
  remove(name: string): Promise<void> {
    return this.#roster
      .changing(name, async () => {
        this.#steerable(name);
        if (name === this.#own) throw new OperationError(`\`crawld run\` is running "${name}". Stop it first.`);
        await this.#roster.erase(name);
        this.logs.forget(name);
      })
      .finally(() => this.#roster.sweep());
  }

  /** Lends `use` the definition that `update` would make. Nothing is changed. */
  async draft<Result>(name: string, amendment: Amendment, use: UseDraft<Result>): Promise<Result> {
    await this.#roster.shelf.reinstall(this.definition(name));
    return draftAmendment(this.#desk, this.definition(name), amendment, use).finally(() => this.#roster.sweep());
  }

  /** The definition that `define` would make. Nothing is changed. */
  check(order: CrawlOrder): Promise<CrawlDefinition> {
    return draftOrder(this.#desk, order, (draft) => {
      this.#roster.checkSite(draft);
      return Promise.resolve(draft);
    }).finally(() => this.#roster.sweep());
  }

  /** Jobs given to `run` can use the bundle while `use` runs. */
  withBundle<Result>(bundle: Bundle, use: () => Promise<Result>): Promise<Result> {
    return this.#roster.shelf.withBundle(bundle, use).finally(() => this.#roster.sweep());
  }

  /** The crawl's spider as it was uploaded. */
  async bundle(name: string): Promise<Bundle> {
    return this.#roster.shelf.reinstall(this.definition(name));
  }

  /** Copies the state as of one moment into a new folder, which is itself a state folder. Crawls go on meanwhile. */
  async backup(folder: string): Promise<{ folder: string; bytes: number }> {
    const { snapshot } = this.parts;
    if (!snapshot) throw new OperationError("A cluster's state is in PostgreSQL. Back it up with pg_dump.");
    const { writeBackup } = await import('./admin/backup.js');
    return writeBackup(this.stateFolder, snapshot, folder);
  }

  /** Open requests finish and sinks close. Each crawl's stored state stays as it is. */
  close(): Promise<void> {
    return this.#roster.close();
  }

  get #desk(): Desk {
    return { shelf: this.#roster.shelf, run: this.run, stateFolder: this.stateFolder, defaults: this.#roster.defaults };
  }

  #steerable(name: string): Supervisor {
    const supervisor = this.#roster.get(name);
    if (this.mode !== 'run' || name === this.#own) return supervisor;
    throw new OperationError(
      `\`crawld run\` holds this state and runs no crawl but its own, so "${name}" can only be read.`,
    );
  }

  #draft(order: CrawlOrder, use: UseDraft<CrawlDefinition>): Promise<CrawlDefinition> {
    const locked: UseDraft<CrawlDefinition> = (draft) => this.#roster.changing(draft.name, () => use(draft));
    return draftOrder(this.#desk, order, locked).finally(() => this.#roster.sweep());
  }
}
