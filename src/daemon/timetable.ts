// Starts the rounds of one crawl when its schedule says so, unless a person has paused it.
import type { Crawl } from '../crawl/crawl.js';
import type { Store } from '../model/backend.js';
import type { CrawlStatus } from '../model/status.js';
import { keysOfCrawl } from '../store/keys.js';
import { nextRunAt, type Schedule } from './schedule.js';

/** Timers do not follow the wall clock when it is set or the machine sleeps, so a long wait is taken in parts. */
const LONGEST_WAIT_MS = 60_000;

export type Verb = 'start' | 'pause' | 'resume' | 'stop' | 'cancel';

/** A schedule would start it: nothing runs, and nothing waits for a person. */
const awaitsItsTurn = ({ state, outOfPages }: CrawlStatus): boolean => state === 'idle' || outOfPages;

export class Timetable {
  schedule?: Schedule;
  #paused = false;
  #timer?: NodeJS.Timeout;
  #closed = false;
  #starting?: Promise<void>;
  readonly #lastTurn = { startedAt: 0, endedAt: 0 };
  readonly #pauseKey: string;

  constructor(
    name: string,
    private readonly store: Store,
    /** Nothing while the crawl is not open. */
    private readonly openCrawl: () => Crawl | undefined,
    private readonly onCrash: (crawl: Crawl, error: unknown) => void,
  ) {
    this.#pauseKey = keysOfCrawl(name).schedulePaused;
  }

  async load(): Promise<void> {
    this.#paused = (await this.store.getMany([this.#pauseKey]))[0] !== undefined;
  }

  /** Whether the crawl is paused between two turns, of which it knows nothing itself. */
  holdsBack(status: CrawlStatus): boolean {
    return this.#paused && this.schedule !== undefined && awaitsItsTurn(status);
  }

  dueAt(): number | undefined {
    const crawl = this.#paused ? undefined : this.openCrawl();
    return crawl && this.schedule && nextRunAt(this.schedule, crawl.status(), this.#lastTurn);
  }

  /** Has the crawl do as a person says, and pauses or releases the schedule with it. */
  async steer(crawl: Crawl, verb: Verb): Promise<void> {
    if (verb === 'pause' && this.schedule) {
      await this.#setPaused(true);
      await this.#starting;
      // The round may end before the pause reaches it.
      return crawl.pause().catch(async (error: unknown) => {
        if (awaitsItsTurn(crawl.status())) return;
        await this.#setPaused(false);
        throw error;
      });
    }
    if (verb !== 'resume' || !this.holdsBack(crawl.status())) await crawl[verb]();
    if (verb === 'stop' || !this.#paused) return;
    await this.#setPaused(false);
    this.plan();
  }

  rested(): void {
    this.#lastTurn.endedAt = Date.now();
    this.plan();
  }

  plan(): void {
    clearTimeout(this.#timer);
    const dueAt = this.dueAt();
    if (dueAt === undefined || this.#closed) return;
    this.#timer = setTimeout(() => this.#startIfDue(), Math.max(0, Math.min(dueAt - Date.now(), LONGEST_WAIT_MS)));
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  #setPaused(paused: boolean): Promise<void> {
    this.#paused = paused;
    return this.store.batch([{ key: this.#pauseKey, value: paused ? 'paused' : undefined }]);
  }

  #startIfDue(): void {
    const crawl = this.openCrawl();
    if (!crawl || (this.dueAt() ?? Infinity) > Date.now()) return this.plan();
    this.#lastTurn.startedAt = Date.now();
    this.#starting = crawl.start().catch((error: unknown) => this.onCrash(crawl, error));
  }
}
