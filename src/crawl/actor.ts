// The crawl's actor. A turn takes what has come in, decides what goes out, and ends in one commit.
// After a failed commit it takes no further turn: a new actor starts from the store, as after any crash.
import type { Archive } from '../archive/archive.js';
import type { Backend, Write } from '../model/backend.js';
import type { CrawlObserver, Log } from '../model/observer.js';
import type { Command, RunCommand } from './commands.js';
import type { CrawlConfig } from './config.js';
import type { Fetcher } from './fetcher.js';
import type { Arrival, InFlight } from './in-flight.js';
import { type Lifecycle, Refusal } from './lifecycle.js';
import { Mailbox, type Reply } from './mailbox.js';
import type { Announcer } from './notify/announcer.js';
import type { Outputs } from './outputs.js';
import type { Admission } from './pipeline/admission.js';
import type { Ledger } from './pipeline/ledger.js';
import type { Pipeline } from './pipeline/pipeline.js';
import type { PageResult } from './result.js';
import type { StartUrls } from './start-urls.js';
import { isCrawling } from './state.js';

const FEWEST_ARRIVALS = 8;

interface Dependencies {
  readonly backend: Pick<Backend, 'commit' | 'interrupt'>;
  /** The gate's. */
  readonly clock: () => number;
  readonly log: Log;
  readonly observer: CrawlObserver;
  readonly config: () => CrawlConfig;
  readonly archive: Pick<Archive, 'flush'>;
  readonly lifecycle: Lifecycle;
  readonly inFlight: InFlight;
  readonly startUrls: StartUrls;
  readonly fetcher: Fetcher;
  readonly pipeline: Pipeline;
  readonly admission: Pick<Admission, 'loadSeen'>;
  readonly ledger: Pick<Ledger, 'span' | 'trimming'>;
  readonly outputs: Outputs;
  readonly announcer: Pick<Announcer, 'dueIn'>;
  readonly run: RunCommand;
  /** All that the turn has changed. */
  readonly takeWrites: () => Write[];
  readonly onCommit: () => void;
  readonly onCrash: (error: unknown) => void;
}

export class Actor {
  readonly #deps: Dependencies;
  readonly #mailbox: Mailbox;
  /** Until its first command it does nothing by itself: a round that ended now would make a `start` begin the next. */
  #dormant = true;
  #windingDown = false;
  #dead = false;

  constructor(deps: Dependencies) {
    this.#deps = deps;
    this.#mailbox = new Mailbox({
      take: (arrivals, commands) => this.#turn(arrivals, commands),
      // With the other half of its jobs still out or answered, neither the threads nor the coordinator wait for the other.
      mostArrivals: () => Math.max(FEWEST_ARRIVALS, Math.ceil(deps.inFlight.size / 2)),
      nextIn: () => Math.min(this.#nextTurnIn(), this.#dormant ? Infinity : deps.announcer.dueIn),
      failed: (error) => this.crash(error),
    });
  }

  get dormant(): boolean {
    return this.#dormant;
  }

  /** The sinks are so far behind that the crawl waits for them. */
  get backedUp(): boolean {
    return this.#deps.outputs.backlog >= Math.max(1, this.#deps.config().settings.maxBacklog);
  }

  /** Resolves once the command's effect is committed, with how many requests it has queued or dropped. */
  send(command: Command): Promise<number> {
    return this.#mailbox.send(command);
  }

  nudge(): void {
    this.#mailbox.nudge();
  }

  /** The process is ending: open requests finish, and no new one starts. */
  windDown(): void {
    this.#windingDown = true;
  }

  crash(error: unknown): void {
    if (this.#dead) return;
    void this.shut(error);
    this.#deps.onCrash(error);
  }

  /** Takes no more turns. Requests that are still open keep their hosts until they end, so politeness holds. */
  async shut(reason: unknown): Promise<void> {
    const { inFlight } = this.#deps;
    const wasDead = this.#dead;
    this.#dead = true;
    const unread = await this.#mailbox.shut(reason);
    if (wasDead) return;
    for (const arrival of unread) this.#discard(arrival);
    // A turn that failed before its commit has sent none of its jobs.
    for (const { attempt } of inFlight.takeJobs()) inFlight.complete(attempt);
    this.#leaveIfIdle();
  }

  get #dispatching(): boolean {
    return isCrawling(this.#deps.lifecycle.state) && !this.#windingDown && !this.backedUp;
  }

  async #turn(arrivals: readonly Arrival[], commands: readonly Command[]): Promise<Reply[]> {
    const { lifecycle, admission, startUrls, inFlight, fetcher, pipeline } = this.#deps;
    this.#dormant = false;
    admission.loadSeen();
    if (startUrls.holdsBatch) await startUrls.admitHeld();
    await pipeline(await this.#receive(arrivals));
    const replies: Reply[] = [];
    for (const command of commands) replies.push(await this.#run(command));
    lifecycle.review();
    if (!this.#windingDown) await lifecycle.advance();
    if (this.#dispatching) {
      if (startUrls.wantsJob && inFlight.room() > 0) await startUrls.requestBatch();
      await pipeline(await fetcher.dispatch());
      lifecycle.review();
    }
    await this.#commit();
    return replies;
  }

  async #receive(arrivals: readonly Arrival[]): Promise<PageResult[]> {
    const { inFlight, startUrls, fetcher, log } = this.#deps;
    const results: PageResult[] = [];
    for (const arrival of arrivals) {
      const { outcome } = arrival;
      const job = inFlight.complete(outcome.attempt);
      if (!job) continue;
      const request = job.kind === 'start' ? undefined : job.queued?.request;
      for (const { level, message } of outcome.logs ?? [])
        log[level]({ step: request?.options.step, url: request?.url }, message);
      const result =
        job.kind === 'start' ? await startUrls.receive(job.source, outcome) : fetcher.receive(job, arrival);
      if (result) results.push(result);
    }
    return results;
  }

  async #run(command: Command): Promise<Reply> {
    try {
      return { count: (await this.#deps.run(command)) ?? 0 };
    } catch (error) {
      if (error instanceof Refusal) return { error: error.error };
      throw error;
    }
  }

  async #commit(): Promise<void> {
    const { lifecycle, inFlight, fetcher, archive, backend, clock, observer, ledger, outputs } = this.#deps;
    const writes = this.#deps.takeWrites();
    fetcher.tidy(isCrawling(lifecycle.state));
    if (writes.length + inFlight.unsent > 0) {
      const began = clock();
      // Page records point into the archive, so it goes to disk first.
      await archive.flush();
      await backend.commit({ writes, jobs: inFlight.takeJobs() }, (outcome) => this.#arrived({ outcome, at: clock() }));
      if (writes.length > 0) observer.commit((clock() - began) / 1000);
    }
    const { kind, round } = lifecycle.state;
    if (this.#windingDown || kind === 'stopped' || round.phase === 'cancelling') backend.interrupt?.(inFlight.attempts);
    outputs.committed(ledger.span);
    this.#deps.onCommit();
  }

  #nextTurnIn(): number {
    const { lifecycle, ledger, startUrls, inFlight, fetcher } = this.#deps;
    if (this.#dormant) return Infinity;
    if (!this.#windingDown && (ledger.trimming || startUrls.holdsBatch || lifecycle.due)) return 0;
    const hostsIn = fetcher.nextHostIn;
    if (this.#dispatching && (hostsIn <= 0 || startUrls.wantsJob)) return inFlight.room() > 0 ? 0 : Infinity;
    inFlight.satisfied();
    return this.#dispatching ? Math.min(hostsIn, fetcher.nextRetryIn) : Infinity;
  }

  #arrived(arrival: Arrival): void {
    if (!this.#dead) return this.#mailbox.deliver(arrival);
    this.#discard(arrival);
    this.#leaveIfIdle();
  }

  #discard(arrival: Arrival): void {
    const job = this.#deps.inFlight.complete(arrival.outcome.attempt);
    if (job && job.kind !== 'start' && job.kind !== 'lookup') this.#deps.fetcher.discard(job, arrival);
  }

  #leaveIfIdle(): void {
    const { inFlight, fetcher } = this.#deps;
    inFlight.satisfied();
    if (inFlight.size > 0) return;
    fetcher.withdraw();
    inFlight.leave();
  }
}
