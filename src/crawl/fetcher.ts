// Everything between the frontier and a result, for a crawl and for `try` alike. The request policies are listed here,
// once and in order: the checks before a request goes out, and the rules for its outcome.
import type { Archive } from '../archive/archive.js';
import type { Jar } from '../cookies/jar.js';
import type { Frontier } from '../frontier/frontier.js';
import type { Store } from '../model/backend.js';
import type { CrawlObserver, Log } from '../model/observer.js';
import type { Outcome } from '../model/outcome.js';
import { isLoginStep } from '../model/request.js';
import type { HostGate } from '../politeness/gate.js';
import type { Draft } from '../store/draft.js';
import type { CrawlKeys } from '../store/keys.js';
import { getJson } from '../store/reading.js';
import { AutoRender } from './auto-render.js';
import type { CrawlConfig } from './config.js';
import { PageBudget } from './dispatch/budget.js';
import type { Candidate, Check } from './dispatch/check.js';
import { Dispatcher } from './dispatch/dispatcher.js';
import { fetchCheck, freshnessCheck } from './dispatch/freshness.js';
import { hookCheck } from './dispatch/hooks.js';
import { HostBudget } from './dispatch/host-budget.js';
import { Jobs } from './dispatch/jobs.js';
import { linkingPageCheck } from './dispatch/linking-page.js';
import { robotsFileCheck, robotsRulesCheck, sitemapCheck } from './dispatch/robots.js';
import { scopeCheck } from './dispatch/scope.js';
import { Lookups } from './hosts/lookups.js';
import { HostMonitor } from './hosts/monitor.js';
import { Proxies } from './hosts/proxies.js';
import { Refusals } from './hosts/refusals.js';
import { NetworkReport } from './hosts/report.js';
import { RetryAfter } from './hosts/retry-after.js';
import { Robots } from './hosts/robots.js';
import { HostScheduler } from './hosts/scheduler.js';
import { Slots } from './hosts/slots.js';
import type { Arrival, InFlight, OpenLookup, OpenRequest } from './in-flight.js';
import { Recheck } from './login/recheck.js';
import { Login, type Session } from './login/session.js';
import { blockIfDiverted, goneRule, pageRule, privateAddressRule, stillBlockedRule } from './outcomes/page.js';
import { Receiver } from './outcomes/receiver.js';
import { redirectRule } from './outcomes/redirect.js';
import { lostRule, retryRule } from './outcomes/retry.js';
import { StandIns } from './outcomes/stand-ins.js';
import type { Admission } from './pipeline/admission.js';
import type { Tally } from './pipeline/tally.js';
import type { AutoRefresh } from './refresh/auto.js';
import { sitemapsFirstCheck, sitemapsFirstFilter } from './refresh/sitemaps-first.js';
import { replayCheck } from './replay/check.js';
import { replayRule } from './replay/rule.js';
import type { PageResult } from './result.js';
import type { Round } from './state.js';
import { deferredWait } from './variants/variants.js';

interface Stored {
  readonly session?: Session;
  readonly spent: number;
  /** When an earlier process may have had its last response. */
  readonly lastResponseAgoMs: number;
}

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly round: () => Pick<Round, 'number' | 'replay' | 'healthy'>;
  readonly now: () => number;
  readonly gate: HostGate;
  readonly log: Log;
  readonly observer: Pick<CrawlObserver, 'request' | 'response'>;
  readonly frontier: Frontier;
  readonly inFlight: InFlight;
  readonly jar: Jar;
  readonly archive: Pick<Archive, 'has' | 'read' | 'append'>;
  readonly admission: Pick<Admission, 'offer' | 'leastDepth' | 'scopeMayHaveChanged'>;
  readonly tally: Pick<Tally, 'countOverBudget'>;
  readonly autoRefresh: Pick<AutoRefresh, 'spares'>;
  /** Left out for a single page. */
  readonly variants?: { readonly check: Check };
  /** The round has read a page. */
  readonly hasRead: () => boolean;
  readonly startUrlsRead: () => boolean;
  /** When the site was last found to be redesigned. */
  readonly redesignAt: () => number;
  /** A host's turn may have come sooner than was thought. */
  readonly nudge: () => void;
  readonly loginTries: number;
  readonly onLoginFailure: (why: string) => void;
}

export class Fetcher {
  readonly network: NetworkReport;
  readonly #frontier: Frontier;
  readonly #inFlight: InFlight;
  readonly #now: () => number;
  readonly #round: Dependencies['round'];
  readonly #scheduler: HostScheduler;
  readonly #robots: Robots;
  readonly #slots: Slots;
  readonly #retryAfter: RetryAfter;
  readonly #monitor: HostMonitor;
  readonly #lookups: Lookups;
  readonly #refusals: Refusals;
  readonly #proxies: Proxies;
  readonly #login: Login;
  readonly #recheck: Recheck;
  readonly #autoRender: AutoRender;
  readonly #budget: PageBudget;
  readonly #hostBudget: HostBudget;
  readonly #standIns: StandIns;
  readonly #dispatcher: Dispatcher;
  readonly #receiver: Receiver;
  #claimsHosts = false;

  static readLogin(store: Store, keys: CrawlKeys): Promise<Session | undefined> {
    return getJson<Session>(store, keys.login);
  }

  constructor({ session, spent, lastResponseAgoMs }: Stored, deps: Dependencies) {
    const { draft, keys, config, round, now, gate, log, observer, frontier, inFlight, jar, archive, admission } = deps;
    const { clock } = gate;
    const scheduler = new HostScheduler(
      () => config().definition.name,
      frontier,
      gate,
      deps.nudge,
      clock() - lastResponseAgoMs,
    );
    const monitor = new HostMonitor({ config, clock, log, frontier });
    const robots = new Robots({ draft, keys, config, now, log, scheduler, monitor });
    const lookups = new Lookups(config, scheduler);
    const refusals = new Refusals({ config, clock, log, frontier, monitor });
    const proxies = new Proxies({ config, log, scheduler });
    const retryAfter = new RetryAfter({ draft, keys, now, gate });
    const budget = new PageBudget(spent, config, clock);
    const hostBudget = new HostBudget({ draft, keys, config, round, tally: deps.tally });
    const login = new Login(session, {
      ...{ draft, keys, config, round, log, frontier, jar },
      hasRead: deps.hasRead,
      onEnd: () => scheduler.scheduleAll(),
      tries: deps.loginTries,
      onFailure: deps.onLoginFailure,
    });
    const recheck = new Recheck({
      ...{ config, round, clock, frontier, login },
      hasRead: deps.hasRead,
      onOpen: () => scheduler.scheduleAll(),
    });
    const autoRender = new AutoRender({ draft, keys, config, log });
    const waits = [
      lookups.notBefore,
      robots.notBefore,
      monitor.notBefore,
      refusals.notBefore,
      proxies.notBefore,
      deferredWait(inFlight),
    ];
    const slots = new Slots({ config, scheduler, robots, proxies, waits });

    const unlessReplay =
      (check: Check): Check =>
      (candidate) =>
        round().replay ? undefined : check(candidate);
    const checks = [
      hookCheck(draft, keys, config),
      monitor.probeCheck,
      login.check,
      recheck.check,
      scopeCheck(config),
      unlessReplay(monitor.check),
      unlessReplay(proxies.check),
      unlessReplay(robotsFileCheck(robots)),
      sitemapCheck(config, robots, admission),
      robotsRulesCheck(robots),
      linkingPageCheck(draft, keys, config),
      (candidate: Candidate) => deps.variants?.check(candidate),
      replayCheck(draft, keys, round, archive),
      sitemapsFirstCheck(config, frontier),
      freshnessCheck(config, now, archive, deps.autoRefresh),
      refusals.check,
      hostBudget.check(autoRender.check(fetchCheck(config, archive))),
    ];
    const listeners = [
      slots.release,
      lookups.listener,
      retryAfter.listener,
      monitor.listener,
      refusals.listener,
      login.listener,
      autoRender.listener,
    ];
    const rules = [
      recheck.rule,
      login.rule,
      replayRule(round, deps.redesignAt),
      autoRender.rule(pageRule(now, archive)),
      redirectRule(config, archive),
      goneRule(config, round, now),
      stillBlockedRule(round, (origin) => this.#standIns.hasAnswered(origin)),
      privateAddressRule(config, admission, deps.startUrlsRead),
      lostRule,
      retryRule({ config, now, log, archive, monitor }),
    ];

    const jobs = new Jobs(config, jar, () => inFlight.nextAttempt());
    const filters = [login.lets, recheck.lets, budget.lets, autoRender.lets, sitemapsFirstFilter(config, inFlight)];
    this.#dispatcher = new Dispatcher({
      ...{ checks, filters, config, round, frontier, inFlight, scheduler, slots, robots, jobs, budget, admission },
      archive,
      lookups,
      generation: () => login.generation,
    });
    this.#standIns = new StandIns(config);
    this.#receiver = new Receiver({
      standIns: this.#standIns,
      isSetAside: (job, outcome) => this.isSetAside(job, outcome),
      listeners,
      rules,
      now,
      observer,
      frontier,
      robots,
      monitor,
    });
    this.#frontier = frontier;
    this.#inFlight = inFlight;
    this.#now = now;
    this.#round = round;
    this.#scheduler = scheduler;
    this.#robots = robots;
    this.#slots = slots;
    this.#retryAfter = retryAfter;
    this.#monitor = monitor;
    this.#lookups = lookups;
    this.#refusals = refusals;
    this.#proxies = proxies;
    this.network = new NetworkReport({ config, log, gate, monitor, refusals, proxies });
    this.#login = login;
    this.#recheck = recheck;
    this.#autoRender = autoRender;
    this.#budget = budget;
    this.#hostBudget = hostBudget;
  }

  get loggingIn(): boolean {
    return this.#login.underWay;
  }

  get pagesSpent(): number {
    return this.#budget.spent;
  }

  get budgetSpent(): boolean {
    return this.#budget.isSpent;
  }

  get spentLimit(): string {
    return this.#budget.limit;
  }

  /** Requests still wait, though `maxPages` is spent and all that had begun has ended, or `maxTime` is and none is open. */
  get outOfPages(): boolean {
    if (!this.#budget.isSpent || this.#frontier.size === 0) return false;
    if (this.#inFlight.size + this.#standIns.size > 0) return false;
    return this.#budget.timeLeft === 0 || (!this.#login.underWay && !this.#frontier.hasBegun());
  }

  /** In how many milliseconds some host is worth a look. */
  get nextHostIn(): number {
    if (this.#standIns.hasSettled || this.#onlyDeferredLeft || this.outOfPages) return 0;
    return Math.min(this.#scheduler.nextDueAt - this.#scheduler.now, this.#budget.timeLeft || Infinity);
  }

  /** In how many milliseconds the pause before some retry ends. */
  get nextRetryIn(): number {
    return this.#frontier.nextRetryIn(this.#now());
  }

  /** No other page is left that could bear out a doubt. */
  get #onlyDeferredLeft(): boolean {
    const { size } = this.#standIns;
    return (
      size > 0 &&
      this.#inFlight.size === 0 &&
      (this.#frontier.size === size + this.#frontier.putOff || this.#budget.isSpent)
    );
  }

  restoreHolds(store: Store): Promise<void> {
    return this.#retryAfter.restore(store);
  }

  /** Makes as many jobs as politeness and the crawl's share allow, and gives the requests that ended without one. */
  async dispatch(): Promise<PageResult[]> {
    this.#claimsHosts = true;
    const deferred = this.#receiver.receiveDeferred(this.#onlyDeferredLeft);
    await this.#frontier.releaseDue(this.#now());
    this.#login.beginIfNeeded();
    this.#recheck.openIfDue();
    const ended = (await this.#dispatcher.dispatch()).map((result) => blockIfDiverted(result, this.#round()));
    this.network.logAddressWait();
    return [...deferred, ...ended].filter((result) => !this.#endsLoginStep(result));
  }

  /** Gives the request's result, unless it goes on. */
  receive(job: OpenRequest | OpenLookup, arrival: Arrival): PageResult | undefined {
    if (job.kind === 'lookup') return void this.#lookups.receive(job, arrival.outcome);
    const outcome = job.slot ? this.#proxies.screen(job.slot, arrival.outcome, job.queued?.request) : arrival.outcome;
    const result = this.#receiver.receive(job, { outcome, at: arrival.at });
    return result && !this.#endsLoginStep(result) ? result : undefined;
  }

  /** The outcome is of a plain fetch, and the page is to be fetched again for the browser. */
  isSetAside(job: OpenRequest, outcome: Outcome): boolean {
    return job.kind === 'page' && this.#autoRender.setAside(job, outcome) !== undefined;
  }

  /** The outcome is a proxy's failure, and there is another proxy to try. */
  triesAnotherProxy({ slot }: OpenRequest, outcome: Outcome): boolean {
    return slot !== undefined && this.#proxies.hasStandIn(slot, outcome);
  }

  /** For an outcome that no turn will see. Other crawls still go by what it says of its host. */
  discard({ slot, queued }: OpenRequest, arrival: Arrival): void {
    if (!slot) return;
    this.#slots.release(slot, arrival);
    this.#retryAfter.listener(slot, arrival);
    this.#autoRender.listener(slot, arrival, queued?.request);
  }

  /** A person has started the crawl, and may have fixed what was wrong. */
  restart(): void {
    this.renewBudget();
    this.#login.resetFailures();
    this.retryHosts();
  }

  renewBudget(): void {
    this.#budget.renew();
  }

  /** Gives every host and proxy a new chance. */
  retryHosts(): void {
    this.#forgetFailures();
    this.wake();
  }

  /** Something has changed for every host: the settings, or the crawl's state. */
  wake(): void {
    this.#scheduler.scheduleAll();
  }

  beginRound(): void {
    this.#hostBudget.beginRound();
    this.#standIns.reset();
    this.#forgetFailures();
    this.withdraw();
  }

  cancelRound(): void {
    this.#login.abandon();
    this.#standIns.reset();
  }

  save(): void {
    this.#login.save();
  }

  /** Call this after the frontier is saved. */
  tidy(crawling: boolean): void {
    for (const queue of this.#scheduler.tidy()) this.#robots.release(queue);
    if (this.#claimsHosts && !crawling && this.#inFlight.size === 0) this.withdraw();
  }

  /** A crawl that makes no requests no longer binds others to its pace. */
  withdraw(): void {
    this.#scheduler.withdraw();
    this.#claimsHosts = false;
  }

  #forgetFailures(): void {
    for (const part of [this.#monitor, this.#refusals, this.#proxies, this.network]) part.reset();
  }

  /** The login's own requests give no items and leave no records. */
  #endsLoginStep(result: PageResult): boolean {
    const isLogin = isLoginStep(result.request.options.step);
    if (isLogin) this.#login.ended(result);
    return isLogin;
  }
}
