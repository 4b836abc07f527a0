// A crawl as the daemon sees it. Each method is a message to the crawl's actor, and resolves once its effect is committed.
import type { CrawlDefinition } from '../model/definition.js';
import { OperationError, UsageError } from '../model/errors.js';
import { fitsUrl } from '../model/glob.js';
import type { WrittenSettings } from '../model/settings.js';
import type { CrawlStatus } from '../model/status.js';
import { Plan } from '../rounds/plan.js';
import { statusOf } from '../rounds/progress.js';
import type { Workspace } from '../rounds/workspace.js';
import { Delivery } from '../sinks/delivery.js';
import { Actor } from './actor.js';
import { dequeue, enqueue, type InTurn, retryFailed } from './editing.js';
import type { CrawlEnvironment } from './environment.js';
import { checkStepsRemain, loadCrawl, type Loaded } from './loading.js';
import { Refusal } from './refusal.js';
import { Waiters } from './waiters.js';

/** What the sinks are opened with. */
const deliveryTerms = ({ definition: { sinks, changes, params }, settings }: Plan): string =>
  JSON.stringify([sinks, changes, params, settings.columns, settings.keepRounds, settings.sinkTimeout]);

export class Crawl {
  readonly #workspace: Workspace;
  readonly #env: CrawlEnvironment;
  readonly #actor: Actor;
  readonly #waiters = new Waiters();
  #rested: boolean;
  #closing: Promise<void> | undefined;

  private constructor(loaded: Loaded, env: CrawlEnvironment) {
    this.#workspace = loaded.workspace;
    this.#env = env;
    this.#actor = new Actor(loaded, env, {
      committed: () => this.#committed(),
      crashed: (error) => {
        this.#waiters.rejectAll(error);
        env.onCrash(error);
      },
    });
    this.#rested = this.#atRest();
  }

  /** Loads the state and opens the sinks. Nothing is fetched until it is told to. */
  static async open(definition: CrawlDefinition, env: CrawlEnvironment): Promise<Crawl> {
    const crawl = new Crawl(await loadCrawl(definition, env), env);
    try {
      await crawl.#actor.parts.hosts.restoreHolds();
      crawl.#actor.delivery = await crawl.#openDelivery(crawl.#workspace.plan);
    } catch (error) {
      await crawl.#actor.shut(error);
      throw error;
    }
    return crawl;
  }

  get definition(): CrawlDefinition {
    return this.#workspace.plan.definition;
  }

  status(): CrawlStatus {
    const { progress, frontier } = this.#workspace;
    const { parts, delivery } = this.#actor;
    const stored = statusOf(this.definition.name, progress);
    const inFlight = parts.flights.requests;
    const counts = { ...stored.counts, queued: frontier.size - inFlight, inFlight };
    return { ...stored, counts, reason: stored.reason ?? this.#waitsFor(), sinks: delivery?.status() ?? [] };
  }

  /** Goes on as it was stored: a running crawl runs, and a paused one stays paused. */
  recover(): Promise<void> {
    return this.#inTurn(() => this.#adopt());
  }

  /** Resumes the open round or begins the next. A held crawl stays held unless its spider has been mended. */
  start(): Promise<void> {
    return this.#inTurn(async () => {
      this.#actor.lifecycle.start();
      await this.#adopt();
    });
  }

  /** Begins a round that reads the archive only. */
  replay(): Promise<void> {
    return this.#inTurn(() => this.#actor.lifecycle.start(true));
  }

  async pause(): Promise<void> {
    const { progress } = this.#workspace;
    await this.#inTurn(() => {
      if (progress.state === 'running') progress.state = 'paused';
      else if (progress.state !== 'paused') throw this.#wrongState('there is nothing to pause');
    });
    await this.#until(() => this.#actor.parts.flights.size === 0 || progress.state === 'running');
  }

  resume(): Promise<void> {
    const { progress } = this.#workspace;
    return this.#inTurn(async () => {
      if (progress.state === 'idle') throw this.#wrongState('"crawlctl start" begins its next round');
      if (progress.state === 'held') throw this.#wrongState('mend its spider, or release it with "crawlctl accept"');
      if (progress.state === 'stopped') this.#actor.lifecycle.start();
      progress.state = 'running';
      await this.#adopt();
    });
  }

  async stop(): Promise<void> {
    const { progress } = this.#workspace;
    await this.#inTurn(() => {
      if (progress.state === 'running' || progress.state === 'paused') progress.state = 'stopped';
    });
    await this.#until(() => this.#atRest() || progress.state === 'running' || progress.state === 'paused');
  }

  async cancel(): Promise<void> {
    const { progress } = this.#workspace;
    await this.#inTurn(() => {
      if (progress.state === 'idle') throw this.#wrongState('it has no round to give up');
      this.#actor.lifecycle.cancel();
    });
    await this.#until(() => !progress.cancelling);
  }

  accept(): Promise<void> {
    return this.#inTurn(() => {
      if (!this.#workspace.progress.hold) throw this.#wrongState('only a held crawl can be accepted');
      this.#actor.lifecycle.accept();
    });
  }

  /** Acts at once. If it is refused, the old definition stays in force. `replays` keeps a held crawl from starting anew. */
  async update(
    definition: CrawlDefinition,
    defaults: WrittenSettings = this.#workspace.plan.defaults,
    replays = false,
  ): Promise<void> {
    const workspace = this.#workspace;
    const refusal = await this.#inTurn(async () => {
      try {
        workspace.plan = await this.#prepare(new Plan(definition, defaults, workspace.startHosts));
      } catch (error) {
        if (error instanceof UsageError || error instanceof OperationError) return error;
        throw error;
      }
      if (workspace.progress.hold && !replays) this.#actor.lifecycle.start();
      await this.#adopt();
      return undefined;
    });
    if (refusal) throw refusal;
  }

  retry(urlGlob = '*', wanted: (error: string) => boolean = () => true): Promise<number> {
    return retryFailed(this.#actor, this.#inTurn, urlGlob, wanted);
  }

  enqueue(urls: readonly string[], options: { step?: string; priority?: number } = {}): Promise<number> {
    return enqueue(this.#actor, this.#inTurn, urls, options);
  }

  dequeue(match: string, exact = false): Promise<number> {
    return dequeue(this.#actor, this.#inTurn, (url) => (exact ? url === match : fitsUrl(match, url)));
  }

  async clearQueue(): Promise<number> {
    const { progress } = this.#workspace;
    await this.#inTurn(() => {
      if (!progress.start.done) progress.incomplete = progress.start.done = true;
    });
    return this.dequeue('*');
  }

  /** Resolves when the crawl is idle, stopped or held. */
  async settled(): Promise<CrawlStatus> {
    await this.#inTurn(() => undefined);
    return this.#until(() => this.#atRest());
  }

  /** Open requests finish and the sinks close. The stored state stays as it is. */
  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    const actor = this.#actor;
    actor.windingDown = true;
    // Asked in a turn of its own, as the one under way may be about to send requests. After a crash there is none.
    if (!actor.dormant) await this.#until(() => actor.parts.flights.size === 0).catch(() => undefined);
    const closed = new OperationError(`The crawl "${this.definition.name}" has been closed.`);
    await actor.shut(closed);
    this.#waiters.rejectAll(closed);
    await Promise.all([actor.lifecycle.close(), actor.delivery?.close(), this.#workspace.archive.close()]);
  }

  readonly #inTurn: InTurn = (work) =>
    new Promise((resolve, reject) => {
      let finish: () => void;
      this.#actor.mailbox.send({
        run: async () => {
          try {
            const result = await work();
            finish = () => resolve(result);
          } catch (error) {
            if (!(error instanceof Refusal)) throw error;
            finish = () => reject(error);
          }
        },
        // eslint-disable-next-line @typescript-eslint/prefer-promise-reject-errors -- it is what the turn threw
        settle: (failure) => (failure ? reject(failure.error) : finish()),
      });
    });

  /** Resolves when `holds` is true of what has been committed. */
  #until(holds: () => boolean): Promise<CrawlStatus> {
    return new Promise((resolve, reject) => {
      this.#waiters.add({ holds, resolve, reject });
      this.#inTurn(() => undefined).catch(reject);
    });
  }

  #committed(): void {
    const rested = this.#atRest();
    const cameToRest = rested && !this.#rested;
    this.#rested = rested;
    if (cameToRest) this.#env.onRest(this.status());
    this.#waiters.committed(() => this.status());
  }

  #atRest(): boolean {
    const { state, cancelling } = this.#workspace.progress;
    return state !== 'running' && state !== 'paused' && !cancelling && this.#actor.parts.flights.size === 0;
  }

  #waitsFor(): string | null {
    const { parts, backedUp, delivery, lifecycle } = this.#actor;
    if (this.#workspace.progress.state !== 'running') return null;
    if (parts.hosts.health.networkDown) return 'The network seems to be down, so it waits.';
    const sinkDown = delivery?.status().some(({ state }) => state === 'retrying');
    if (backedUp || (sinkDown && (!lifecycle.running || this.#workspace.frontier.size === 0)))
      return 'It waits for a sink to catch up.';
    return parts.login.underWay ? 'It is logging in.' : null;
  }

  #wrongState(advice: string): Refusal {
    return new Refusal(`The crawl "${this.definition.name}" is ${this.#workspace.progress.state}: ${advice}.`);
  }

  async #adopt(): Promise<void> {
    const { archiveMaxAge: maxAgeMs, archiveMaxSize: maxBytes } = this.#workspace.plan.settings;
    this.#actor.lifecycle.adopt();
    await this.#workspace.archive.prune({ maxAgeMs, maxBytes });
  }

  #openDelivery({ definition, settings }: Plan): Promise<Delivery> {
    const { store, log } = this.#workspace;
    const actor = this.#actor;
    const events = { onProgress: () => actor.mailbox.nudge(), onFatal: (error: unknown) => actor.crash(error) };
    return Delivery.open({ store, definition, settings, span: actor.committedSpan, log, ...events });
  }

  /** All of an update that can be refused. */
  async #prepare(plan: Plan): Promise<Plan> {
    const { store, plan: old } = this.#workspace;
    checkStepsRemain(this.#workspace, plan);
    await this.#actor.parts.jobs.jar.import(store, plan.settings.cookieFile);
    if (deliveryTerms(plan) !== deliveryTerms(old)) await this.#replaceDelivery(plan, old);
    return plan;
  }

  /** The old sinks let go of their files first. If the new ones are refused, the old ones come back. */
  async #replaceDelivery(plan: Plan, old: Plan): Promise<void> {
    const actor = this.#actor;
    await actor.delivery?.close();
    try {
      actor.delivery = await this.#openDelivery(plan);
    } catch (error) {
      actor.delivery = await this.#openDelivery(old).catch((lost: unknown) => void actor.crash(lost));
      throw error;
    }
  }
}
