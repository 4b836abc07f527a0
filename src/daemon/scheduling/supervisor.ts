// Keeps one crawl open: after a crash it opens a new one from the store.
import { Crawl } from '../../crawl/crawl.js';
import type { CrawlEnvironment } from '../../crawl/environment.js';
import type { Store } from '../../model/backend.js';
import type { CrawlDefinition } from '../../model/definition.js';
import { messageOf, OperationError, UsageError } from '../../model/errors.js';
import { LIMITS } from '../../model/limits.js';
import type { WrittenSettings } from '../../model/settings.js';
import type { CrawlStatus } from '../../model/status.js';
import { formatDuration } from '../../model/units.js';
import { readProgress, statusOf } from '../../rounds/progress.js';
import { logRest } from '../../telemetry/remarks.js';
import { parseSchedule, type Schedule } from './schedule.js';
import { Mutex } from '../../model/mutex.js';
import { hashesOf } from '../definitions/bundle-store.js';
import { Timetable, type Verb } from './scheduler.js';

const FIRST_PAUSE_MS = 1000;
/** A crawl that ran this long before it crashed starts again from the first pause. */
const HEALTHY_MS = 60_000;

export interface DaemonStatus extends CrawlStatus {
  readonly schedule: string | null;
  /** When the schedule starts the next round. */
  readonly nextRunAt: string | null;
  readonly owner: string | null;
  /** Why it crashed, while it waits to be opened again. */
  readonly crash: string | null;
}

export interface Post {
  /** Reopen after a crash, and follow the schedule. */
  readonly attended: boolean;
  readonly store: Store;
  environment(): Omit<CrawlEnvironment, 'onRest' | 'onCrash'>;
  /** Makes the stored definition's bundle ready to load. */
  install(definition: CrawlDefinition): Promise<unknown>;
  /** Logs must know a definition's secrets before it runs. */
  announce(definition: CrawlDefinition): void;
  mask(text: string): string;
  onCrash(): void;
  onRelease(): void;
}

export class Supervisor {
  #definition: CrawlDefinition;
  #crawl?: Crawl;
  /** As it was when it closed. The store knows nothing of sinks. */
  #lastStatus?: CrawlStatus;
  #crash?: { readonly message: string; readonly pauseMs: number };
  #crashesInARow = 0;
  #openedAt = 0;
  #reopening?: NodeJS.Timeout;
  #closed = false;
  /** Of earlier definitions, which jobs under way may still need. */
  #retired: string[] = [];
  readonly #timetable: Timetable;
  readonly #changes = new Mutex();

  constructor(
    definition: CrawlDefinition,
    private readonly post: Post,
  ) {
    this.#definition = definition;
    const crashed = (crawl: Crawl, error: unknown): void => this.#crashed(crawl, error);
    this.#timetable = new Timetable(definition.name, post.store, () => this.#crawl, crashed);
  }

  get definition(): CrawlDefinition {
    return this.#definition;
  }

  get hashes(): string[] {
    return [...hashesOf(this.#definition), ...this.#retired];
  }

  async status(): Promise<DaemonStatus> {
    const { name, schedule = null, owner = null } = this.#definition;
    const crash = this.#crash;
    let status = this.#crawl?.status() ?? this.#lastStatus ?? statusOf(name, await readProgress(this.post.store, name));
    if (crash) {
      const next = this.post.attended ? ` It is opened again after ${formatDuration(crash.pauseMs)}.` : '';
      const state = status.state === 'running' ? 'stopped' : status.state;
      status = { ...status, state, reason: `It crashed: ${crash.message.replace(/\.?$/, '.')}${next}` };
    }
    status = { ...status, state: this.#timetable.haltOf(status) ?? status.state };
    const dueAt = this.#timetable.dueAt();
    const nextRunAt = dueAt === undefined ? null : new Date(Math.max(dueAt, Date.now())).toISOString();
    return { ...status, schedule, nextRunAt, owner, crash: crash?.message ?? null };
  }

  /** The open crawl. If it has crashed, this tries at once to open it again. */
  crawl(): Promise<Crawl> {
    return this.#crawl ? Promise.resolve(this.#crawl) : this.#changes.run(() => this.#reopen());
  }

  async steer(verb: Verb): Promise<void> {
    await this.#timetable.steer(await this.crawl(), verb);
  }

  /** Goes on as it was stored. A failure counts as a crash, and so is tried again. */
  async recover(): Promise<void> {
    await this.crawl().catch(() => undefined);
  }

  /** Puts a new definition in force, and then has `keep` store it. If the crawl refuses it, the old one stays. */
  redefine(
    definition: CrawlDefinition,
    defaults: WrittenSettings,
    replays: boolean,
    keep: () => Promise<void>,
  ): Promise<void> {
    return this.#changes.run(async () => {
      this.#refuseIfClosed();
      const open = this.#crawl;
      const schedule = await this.#scheduleOf(definition);
      this.post.announce(definition);
      if (open) await open.update(definition, defaults, replays);
      const crawl = open ?? (await this.#open(definition));
      try {
        await keep();
      } catch (error) {
        if (open) this.#crashed(open, error);
        else await crawl.close().catch(() => undefined);
        throw error;
      }
      const { state } = crawl.status();
      const busy = open !== undefined && (state === 'running' || state === 'paused');
      this.#retired = busy ? [...new Set(this.hashes)] : [];
      [this.#definition, this.#timetable.schedule] = [definition, schedule];
      if (open) this.#timetable.plan();
      else await this.#adopt(crawl);
    });
  }

  /** Open requests finish, and the stored state stays as it is. */
  close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#reopening);
    this.#timetable.close();
    return this.#changes.run(async () => {
      const crawl = this.#crawl;
      try {
        await crawl?.close();
      } finally {
        this.#crawl = undefined;
        this.#lastStatus = crawl?.status() ?? this.#lastStatus;
      }
    });
  }

  #refuseIfClosed(): void {
    if (this.#closed) throw new OperationError(`The crawl "${this.#definition.name}" is being closed.`);
  }

  async #scheduleOf({ schedule, timezone }: CrawlDefinition): Promise<Schedule | undefined> {
    return schedule !== undefined && this.post.attended ? parseSchedule(schedule, timezone) : undefined;
  }

  async #open(definition: CrawlDefinition): Promise<Crawl> {
    await this.#timetable.load();
    const opening: Promise<Crawl> = Crawl.open(definition, {
      ...this.post.environment(),
      onRest: (status) => this.#rested(status),
      // A crash may be reported before the crawl is adopted, so it waits its turn.
      onCrash: (error) =>
        void this.#changes.run(() => opening.then((crawl) => this.#crashed(crawl, error))).catch(() => undefined),
    });
    return opening;
  }

  async #reopen(): Promise<Crawl> {
    if (this.#crawl) return this.#crawl;
    this.#refuseIfClosed();
    let crawl: Crawl;
    try {
      this.#timetable.schedule = await this.#scheduleOf(this.#definition);
      await this.post.install(this.#definition);
      crawl = await this.#open(this.#definition);
    } catch (error) {
      this.#noteCrash(error);
      throw new OperationError(`The crawl "${this.#definition.name}" can't be opened: ${this.#crash!.message}`);
    }
    await this.#adopt(crawl);
    return crawl;
  }

  async #adopt(crawl: Crawl): Promise<void> {
    [this.#crawl, this.#crash, this.#openedAt] = [crawl, undefined, Date.now()];
    if (!this.post.attended) return;
    await crawl.recover().catch((error: unknown) => this.#crashed(crawl, error));
    this.#timetable.plan();
  }

  #crashed(crawl: Crawl, error: unknown): void {
    if (crawl !== this.#crawl) return;
    this.#crawl = undefined;
    if (Date.now() - this.#openedAt > HEALTHY_MS) this.#crashesInARow = 0;
    this.#noteCrash(error);
    // The dead crawl lets go of its sinks and hosts before the next one opens.
    void this.#changes.run(() => crawl.close()).catch(() => undefined);
  }

  #noteCrash(error: unknown): void {
    const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** this.#crashesInARow++, LIMITS.reopenPause.value);
    this.#crash = { message: this.post.mask(messageOf(error)), pauseMs };
    if (!this.post.attended || this.#closed) return;
    const expected = error instanceof UsageError || error instanceof OperationError;
    const stack = !expected && error instanceof Error ? error.stack : undefined;
    this.post.environment().log.error({ reopenIn: formatDuration(pauseMs), stack }, `Crashed: ${this.#crash.message}`);
    this.post.onCrash();
    clearTimeout(this.#reopening);
    this.#reopening = setTimeout(() => void this.recover(), pauseMs);
  }

  #rested(status: CrawlStatus): void {
    if (this.post.attended) logRest(this.post.environment().log, status, this.#definition);
    this.#crashesInARow = 0;
    if (this.#retired.splice(0).length > 0) this.post.onRelease();
    this.#timetable.rested();
  }
}
