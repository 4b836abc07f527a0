// Starts the rounds of one crawl when its schedule says so, unless a person has paused or stopped it.
import type { Crawl } from '../../crawl/crawl.js';
import type { Store } from '../../model/backend.js';
import type { CrawlStatus } from '../../model/status.js';
import { keysOfCrawl } from '../../store/keys.js';
import { awaitsSchedule, nextRunAt, type Schedule } from './schedule.js';

/** Timers do not follow the wall clock when it is set or the machine sleeps, so a long wait is taken in parts. */
const LONGEST_WAIT_MS = 60_000;

export type CrawlAction = 'start' | 'pause' | 'resume' | 'stop' | 'cancel';

type Halt = 'paused' | 'stopped';
const HALTS: Partial<Record<CrawlAction, Halt>> = { pause: 'paused', stop: 'stopped' };

export class Scheduler {
  #schedule?: Schedule;
  #halt?: Halt;
  #timer?: NodeJS.Timeout;
  #closed = false;
  #starting?: Promise<void>;
  readonly #lastRun = { startedAt: 0, endedAt: 0 };
  readonly #haltKey: string;

  constructor(
    name: string,
    private readonly store: Store,
    /** Nothing while the crawl is not open. */
    private readonly openCrawl: () => Crawl | undefined,
    private readonly onCrash: (crawl: Crawl, error: unknown) => void,
  ) {
    this.#haltKey = keysOfCrawl(name).scheduleHalt;
  }

  async load(): Promise<void> {
    const [stored] = await this.store.getMany([this.#haltKey]);
    this.#halt = stored?.toString() as Halt | undefined;
  }

  /** It takes effect at the next `arm`. */
  setSchedule(schedule: Schedule | undefined): void {
    this.#schedule = schedule;
  }

  /** The state of a crawl that was halted between two scheduled runs, of which it knows nothing itself. A hold stays in view. */
  haltOf(status: CrawlStatus): Halt | undefined {
    return status.state !== 'held' && this.#isHalted(status) ? this.#halt : undefined;
  }

  dueAt(): number | undefined {
    const crawl = this.#halt ? undefined : this.openCrawl();
    return crawl && this.#schedule && nextRunAt(this.#schedule, crawl.status(), this.#lastRun, Date.now());
  }

  /** Has the crawl do as a person says, and halts or releases the schedule with it. */
  async steer(crawl: Crawl, action: CrawlAction): Promise<void> {
    const [halt, before] = [HALTS[action], this.#halt];
    if (!halt) {
      if (action !== 'resume' || !this.#isHalted(crawl.status())) await crawl[action]();
      if (before) await this.#setHalt(undefined);
    } else if (!this.#schedule) await crawl[action]();
    else {
      await this.#setHalt(halt);
      await this.#starting;
      // Between rounds the crawl refuses a pause, and its round may end before the pause reaches it.
      await crawl[action]().catch(async (error: unknown) => {
        if (awaitsSchedule(crawl.status())) return;
        await this.#setHalt(before);
        throw error;
      });
    }
  }

  rested(): void {
    this.#lastRun.endedAt = Date.now();
    this.arm();
  }

  /** Sets the timer for the next round, if one is due. */
  arm(): void {
    clearTimeout(this.#timer);
    const dueAt = this.dueAt();
    if (dueAt === undefined || this.#closed) return;
    this.#timer = setTimeout(() => this.#startIfDue(), Math.max(0, Math.min(dueAt - Date.now(), LONGEST_WAIT_MS)));
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  #isHalted(status: CrawlStatus): boolean {
    return this.#schedule !== undefined && this.#halt !== undefined && awaitsSchedule(status);
  }

  #setHalt(halt: Halt | undefined): Promise<void> {
    this.#halt = halt;
    this.arm();
    return this.store.batch([{ key: this.#haltKey, value: halt }]);
  }

  #startIfDue(): void {
    const crawl = this.openCrawl();
    if (!crawl || (this.dueAt() ?? Infinity) > Date.now()) return this.arm();
    this.#lastRun.startedAt = Date.now();
    this.#starting = crawl.start().then(
      () => this.arm(),
      (error: unknown) => this.onCrash(crawl, error),
    );
  }
}
