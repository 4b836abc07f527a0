// The crawl's actor. A turn takes what has come in, decides what goes out, and ends in one commit.
// After a failed commit it takes no further turn: a new actor starts from the store, as after any crash.
import type { OutboxSpan } from '../model/outbox.js';
import { isLoginStep } from '../model/request.js';
import type { PageResult } from '../rounds/result.js';
import { Stages } from '../rounds/stages.js';
import type { Delivery } from '../sinks/delivery.js';
import { Dispatcher } from './dispatcher.js';
import type { CrawlEnvironment } from './environment.js';
import type { Arrival } from './flight.js';
import { Flights } from './flights.js';
import { Hosts } from './hosts.js';
import { Jobs } from './jobs.js';
import { Lifecycle } from './lifecycle.js';
import { Lines } from './lines.js';
import type { Loaded } from './loading.js';
import { type Command, Mailbox } from './mailbox.js';
import type { Parts } from './parts.js';
import { Receiver } from './receiver.js';
import { Starter } from './starter.js';

const FEWEST_ARRIVALS = 8;

export interface ActorEvents {
  committed(): void;
  crashed(error: unknown): void;
}

export class Actor {
  readonly mailbox: Mailbox;
  readonly parts: Parts;
  readonly stages: Stages;
  readonly lifecycle: Lifecycle;
  /** Replaced when the sinks change. */
  delivery: Delivery | undefined;
  /** Until its first command it does nothing by itself: a round that ended now would make a `start` begin the next. */
  dormant = true;
  /** The process is ending: open requests finish, and no new one starts. */
  windingDown = false;
  /** The part of the outbox that the sinks may read. */
  committedSpan: OutboxSpan;
  readonly #env: CrawlEnvironment;
  readonly #events: ActorEvents;
  readonly #starter: Starter;
  readonly #dispatcher: Dispatcher;
  readonly #receiver: Receiver;
  #storedProgress: string;
  #trimming = false;
  #claimsHosts = false;
  #dead = false;

  constructor({ workspace, alarm, login, jar }: Loaded, env: CrawlEnvironment, events: ActorEvents) {
    const { progress, frontier } = workspace;
    const { gate, capacity } = env;
    const nudge = (): void => this.mailbox.nudge();
    const flights = new Flights(capacity.join(nudge));
    const lastResponseAgoMs = progress.open ? 0 : Date.now() - (progress.endedAt ?? -Infinity);
    const lines = new Lines(frontier, gate, nudge, gate.clock() - lastResponseAgoMs);
    login.onEnd = () => lines.scheduleAll();
    this.stages = new Stages(workspace, alarm);
    const { admission } = this.stages;
    const hosts = new Hosts(workspace, gate, lines);
    this.parts = { workspace, admission, flights, lines, hosts, login, jobs: new Jobs(workspace, flights, jar) };
    this.#starter = new Starter(workspace, admission, flights);
    this.#dispatcher = new Dispatcher(this.parts);
    this.#receiver = new Receiver(this.parts, this.#starter);
    this.lifecycle = new Lifecycle(this.parts, this.stages, {
      drained: () =>
        !this.stages.ledger.unsaved &&
        progress.outbox.end === this.committedSpan.end &&
        this.delivery?.drained === true,
      onBackgroundError: (error) => this.crash(error),
    });
    this.mailbox = new Mailbox({
      take: (arrivals, commands) => this.#turn(arrivals, commands),
      // With the other half of its jobs still out or answered, neither the threads nor the coordinator wait for the other.
      mostArrivals: () => Math.max(FEWEST_ARRIVALS, Math.ceil(flights.size / 2)),
      nextIn: () => this.#nextTurnIn(),
      failed: (error) => this.crash(error),
    });
    this.#env = env;
    this.#events = events;
    this.#storedProgress = JSON.stringify(progress);
    this.committedSpan = progress.outbox;
  }

  /** The sinks are so far behind that the crawl waits for them. */
  get backedUp(): boolean {
    return (this.delivery?.backlog ?? 0) >= Math.max(1, this.parts.workspace.plan.settings.maxBacklog);
  }

  crash(error: unknown): void {
    if (this.#dead) return;
    void this.shut(error);
    this.#events.crashed(error);
  }

  /** Takes no more turns. Requests that are still open keep their hosts until they end, so politeness holds. */
  async shut(reason: unknown): Promise<void> {
    const wasDead = this.#dead;
    this.#dead = true;
    const unread = await this.mailbox.shut(reason);
    if (wasDead) return;
    for (const arrival of unread) this.#discard(arrival);
    // A turn that failed before its commit has sent none of its jobs.
    for (const { attempt } of this.parts.flights.takeJobs()) this.parts.flights.land(attempt);
    this.#letGoIfLanded();
  }

  async pass(results: readonly PageResult[]): Promise<void> {
    const isLogin = ({ request }: PageResult): boolean => isLoginStep(request.options.step);
    for (const result of results) if (isLogin(result)) this.parts.login.ended(result);
    await this.stages.pass(results.filter((result) => !isLogin(result)));
  }

  get #dispatching(): boolean {
    return this.lifecycle.running && !this.windingDown && !this.backedUp;
  }

  async #turn(arrivals: readonly Arrival[], commands: readonly Command[]): Promise<void> {
    const { flights } = this.parts;
    this.dormant = false;
    this.lifecycle.recall();
    if (this.#starter.holdsStretch) await this.#starter.admitHeld();
    await this.pass(await this.#receiver.receive(arrivals));
    for (const command of commands) await command.run();
    this.lifecycle.review();
    if (!this.windingDown) await this.lifecycle.advance();
    if (this.#dispatching) {
      this.#claimsHosts = true;
      if (this.#starter.wantsJob && flights.share.available() > 0) await this.#starter.launch();
      await this.pass(await this.#dispatcher.dispatch());
      this.lifecycle.review();
    }
    await this.#commit();
  }

  async #commit(): Promise<void> {
    const { workspace, flights, lines, login, jobs } = this.parts;
    const { draft, keys, frontier, progress, archive, observer } = workspace;
    frontier.save();
    lines.tidy();
    if (this.#claimsHosts && !this.lifecycle.running && flights.size === 0) {
      lines.withdraw();
      this.#claimsHosts = false;
    }
    login.save();
    this.stages.alarm.save();
    this.#trimming = this.stages.ledger.save();
    // Open requests count as queued: that is what they are after a crash.
    progress.counts.queued = frontier.size;
    const progressJson = JSON.stringify(progress);
    if (progressJson !== this.#storedProgress) draft.put(keys.progress, (this.#storedProgress = progressJson));

    const writes = draft.take().concat(jobs.jar.takeWrites());
    if (writes.length + flights.unsent > 0) {
      const began = performance.now();
      // Page records point into the archive, so it goes to disk first.
      await archive.flush();
      const turn = { writes, jobs: flights.takeJobs() };
      await this.#env.backend.commit(turn, (outcome) => this.#arrived({ outcome, at: this.#env.gate.clock() }));
      if (writes.length > 0) observer.commit((performance.now() - began) / 1000);
    }
    if (progress.outbox.end !== this.committedSpan.end) this.delivery?.committed(progress.outbox);
    this.committedSpan = progress.outbox;
    this.#events.committed();
  }

  #nextTurnIn(): number {
    const { workspace, flights, lines } = this.parts;
    if (this.dormant) return Infinity;
    if (!this.windingDown && (this.#trimming || this.#starter.holdsStretch || this.lifecycle.due)) return 0;
    const linesIn = lines.nextDueAt - this.#env.gate.clock();
    if (!this.#dispatching || (linesIn > 0 && !this.#starter.wantsJob)) flights.share.satisfied();
    if (!this.#dispatching) return Infinity;
    if (linesIn <= 0 || this.#starter.wantsJob) return flights.share.available() > 0 ? 0 : Infinity;
    return Math.min(linesIn, workspace.frontier.nextDueAt - Date.now());
  }

  #arrived(arrival: Arrival): void {
    if (!this.#dead) return this.mailbox.deliver(arrival);
    this.#discard(arrival);
    this.#letGoIfLanded();
  }

  #discard({ outcome, at }: Arrival): void {
    const flight = this.parts.flights.land(outcome.attempt);
    if (flight?.kind !== 'page' && flight?.kind !== 'robots') return;
    flight.slot?.line.claim?.leave({ endedAt: at, tookMs: outcome.timing?.tookMs ?? 0 });
  }

  #letGoIfLanded(): void {
    const { flights, lines } = this.parts;
    flights.share.satisfied();
    if (flights.size > 0) return;
    lines.withdraw();
    flights.share.leave();
  }
}
