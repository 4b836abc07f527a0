// Keeps one crawl open: after a crash it opens a new one from the store, and it starts the rounds of its schedule.
import { Crawl } from '../crawl/crawl.js';
import type { CrawlEnvironment } from '../crawl/environment.js';
import type { CrawlDefinition } from '../model/definition.js';
import { messageOf, OperationError, UsageError } from '../model/errors.js';
import { LIMITS } from '../model/limits.js';
import type { WrittenSettings } from '../model/settings.js';
import type { CrawlStatus } from '../model/status.js';
import { formatDuration } from '../model/units.js';
import { readProgress, statusOf } from '../rounds/progress.js';
import { logRest } from '../telemetry/remarks.js';
import { nextRunAt, parseSchedule, type Schedule } from './schedule.js';
import { Serial } from './serial.js';
import { hashesOf } from './shelf.js';

const FIRST_PAUSE_MS = 1000;
/** A crawl that ran this long before it crashed starts again from the first pause. */
const HEALTHY_MS = 60_000;
/** Timers do not follow the wall clock when it is set or the machine sleeps, so a long wait is taken in parts. */
const LONGEST_WAIT_MS = 60_000;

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
  #schedule?: Schedule;
  #crash?: { readonly message: string; readonly pauseMs: number };
  #crashesInARow = 0;
  #openedAt = 0;
  #timer?: NodeJS.Timeout;
  #closed = false;
  /** Of earlier definitions, which jobs under way may still need. */
  #retired: string[] = [];
  readonly #lastTurn = { startedAt: 0, endedAt: 0 };
  readonly #changes = new Serial();

  constructor(
    definition: CrawlDefinition,
    private readonly post: Post,
  ) {
    this.#definition = definition;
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
    let status =
      this.#crawl?.status() ??
      this.#lastStatus ??
      statusOf(name, await readProgress(this.post.environment().backend.store, name));
    if (crash) {
      const next = this.post.attended ? ` It is opened again after ${formatDuration(crash.pauseMs)}.` : '';
      const state = status.state === 'running' ? 'stopped' : status.state;
      status = { ...status, state, reason: `It crashed: ${crash.message.replace(/\.?$/, '.')}${next}` };
    }
    const dueAt = this.#dueAt();
    const nextRunAt = dueAt === undefined ? null : new Date(Math.max(dueAt, Date.now())).toISOString();
    return { ...status, schedule, nextRunAt, owner, crash: crash?.message ?? null };
  }

  /** The open crawl. If it has crashed, this tries at once to open it again. */
  crawl(): Promise<Crawl> {
    return this.#crawl ? Promise.resolve(this.#crawl) : this.#changes.run(() => this.#reopen());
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
      [this.#definition, this.#schedule] = [definition, schedule];
      if (open) this.#plan();
      else await this.#adopt(crawl);
    });
  }

  /** Open requests finish, and the stored state stays as it is. */
  close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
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
      this.#schedule = await this.#scheduleOf(this.#definition);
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
    this.#plan();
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
    this.#wait(pauseMs, () => void this.recover());
  }

  #rested(status: CrawlStatus): void {
    if (this.post.attended) logRest(this.post.environment().log, status, this.#definition);
    this.#lastTurn.endedAt = Date.now();
    this.#crashesInARow = 0;
    if (this.#retired.splice(0).length > 0) this.post.onRelease();
    this.#plan();
  }

  #dueAt(): number | undefined {
    return this.#crawl && this.#schedule && nextRunAt(this.#schedule, this.#crawl.status(), this.#lastTurn);
  }

  #plan(): void {
    const dueAt = this.#dueAt();
    if (dueAt !== undefined) this.#wait(Math.min(dueAt - Date.now(), LONGEST_WAIT_MS), () => this.#startIfDue());
  }

  #startIfDue(): void {
    const crawl = this.#crawl;
    if (!crawl || (this.#dueAt() ?? Infinity) > Date.now()) return this.#plan();
    this.#lastTurn.startedAt = Date.now();
    crawl.start().catch((error: unknown) => this.#crashed(crawl, error));
  }

  #wait(ms: number, then: () => void): void {
    clearTimeout(this.#timer);
    if (!this.#closed) this.#timer = setTimeout(then, Math.max(0, ms));
  }
}
