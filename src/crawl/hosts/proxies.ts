// Gives each request its proxy, and rests one that fails. Times are on the gate's clock.
//
// Only a proxy's own failure counts against it. What a site answers never does, so a refusal moves no request to another.
import { BoundedMap } from '../../model/bounded-map.js';
import { isUnsafeMethod } from '../../model/job.js';
import { LIMITS } from '../../model/limits.js';
import type { Log } from '../../model/observer.js';
import type { Outcome } from '../../model/outcome.js';
import type { CrawlRequest } from '../../model/request.js';
import { formatDuration } from '../../model/units.js';
import type { CrawlConfig } from '../config.js';
import { type Check, end } from '../dispatch/check.js';
import type { Slot } from '../in-flight.js';
import { describeOutcome, triesOf } from '../outcomes/attempts.js';
import type { HostQueue, HostScheduler } from './scheduler.js';

interface Rest {
  readonly failures: number;
  readonly cause: string;
  readonly since: number;
  readonly failedAt: number;
  readonly until: number;
  /** Its rest is over, and the one request that tries it is open. */
  onTrial: boolean;
}

interface Health {
  hasWorked: boolean;
  /** Requests in a row for which it did not reach the host, and when the first of them ended. */
  misses: number;
  missingSince: number;
  rest?: Rest;
}

interface Dependencies {
  readonly config: () => CrawlConfig;
  readonly log: Log;
  readonly scheduler: Pick<HostScheduler, 'now' | 'scheduleAll'>;
}

/** Stands for the proxy that a worker's environment names. */
const FROM_ENVIRONMENT = '';
const ONLY_ENVIRONMENT = [FROM_ENVIRONMENT];
const LEAST_PAUSE_MS = 10;
const LONGEST_REST_FACTOR = 64;
/** For how many `retryPause`s the crawl waits while all proxies are down. If none has ever worked, the setting may be wrong. */
const PATIENCE = { worked: 600, never: 15 };
const MOST_ORIGINS = 1000;

const nameOf = (proxy: string): string => (proxy === FROM_ENVIRONMENT ? 'from the environment' : new URL(proxy).host);

/** The proxy answers, but says that it can't reach the host. Either may be at fault. */
const isMiss = (outcome: Outcome): boolean =>
  outcome.kind === 'status'
    ? outcome.status === 502 || outcome.status === 504
    : outcome.kind === 'error' && outcome.error === 'unreachable';

export class Proxies {
  readonly #deps: Dependencies;
  readonly #health = new Map<string, Health>();
  /** When some proxy last brought an answer from each origin. */
  readonly #reachedAt = new BoundedMap<string, number>(MOST_ORIGINS);
  #turn = 0;
  /** No request waits for the proxies any longer. */
  #givenUp = false;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  get counts(): { readonly up: number; readonly down: number } {
    const down = this.#all.filter((proxy) => this.#restOf(proxy)).length;
    return { up: Math.max(this.#deps.config().settings.proxy.length - down, 0), down };
  }

  /** While no proxy works: the latest failure. */
  get outage(): string | undefined {
    const rests = this.#all.map((proxy) => this.#restOf(proxy));
    return rests.includes(undefined) ? undefined : rests.reduce((a, b) => (b!.failedAt > a!.failedAt ? b : a))!.cause;
  }

  /** The next in turn that isn't resting. Call it only when `notBefore` lets the request go. */
  choose(queue: HostQueue, request: CrawlRequest): string | undefined {
    const own = this.#deps.config().ownProxy(request);
    if (own !== undefined || !this.#usesProxy(queue)) return own;
    const all = this.#all;
    let proxy = all[this.#turn++ % all.length]!;
    for (let left = all.length; left > 1 && this.#freeAt(proxy) > this.#deps.scheduler.now; left--)
      proxy = all[this.#turn++ % all.length]!;
    const rest = this.#restOf(proxy);
    if (rest) rest.onTrial = true;
    return proxy || undefined;
  }

  readonly notBefore = (queue: HostQueue, request: CrawlRequest): number | undefined =>
    this.#mayWait(queue, request) ? Math.min(...this.#all.map((proxy) => this.#freeAt(proxy))) : undefined;

  /** Once the wait for a proxy is over, requests fail while all rest. */
  readonly check: Check = ({ queue, request, prior }) => {
    if (!this.#givenUp || (this.notBefore(queue, request) ?? 0) <= this.#deps.scheduler.now) return undefined;
    const error = this.outage && `no proxy works: ${this.outage}`;
    return error ? end({ kind: 'failed', request, prior, error, tries: triesOf(request), outage: true }) : undefined;
  };

  /** Gives the outcome as it is to be taken. A proxy's failure becomes one that costs no retry, unless a POST may have gone out. */
  screen(slot: Slot, outcome: Outcome, request: CrawlRequest | undefined): Outcome {
    const { queue, proxy = FROM_ENVIRONMENT, takenAt } = slot;
    const failure = outcome.kind === 'error' && outcome.atProxy && outcome.error !== 'offline' ? outcome : undefined;
    if (!failure && !this.#usesProxy(queue)) return outcome;
    // A request's own proxy has no other to stand in for it, so the request uses its retries.
    if (slot.hasOwnProxy) return failure ? { ...failure, error: 'network' } : outcome;
    if (proxy === FROM_ENVIRONMENT) queue.behindProxy = true;

    const health = this.#healthOf(proxy);
    const cause = failure?.message ?? this.#judgeMiss(slot, health, outcome);
    if (cause === undefined) {
      this.#heard(slot, health, outcome);
      return outcome;
    }
    // Requests that were open together count once.
    if (takenAt >= (health.rest?.failedAt ?? -Infinity)) this.#rest(proxy, health, cause);
    const wasSent = !(outcome.kind === 'error' && outcome.error === 'unreachable');
    const mayHaveActed = wasSent && isUnsafeMethod((request?.hop ?? request)?.options.method);
    const { attempt, timing, logs } = outcome;
    const error = mayHaveActed ? 'network' : 'unreachable';
    return { attempt, timing, logs, kind: 'error', error, message: cause, atProxy: true };
  }

  /** The outcome is the failure of a proxy, and another has yet to fail. */
  hasStandIn({ proxy, hasOwnProxy }: Slot, outcome: Outcome): boolean {
    if (outcome.kind !== 'error' || !outcome.atProxy || outcome.error === 'offline' || hasOwnProxy) return false;
    return this.#deps.config().settings.proxy.some((other) => other !== proxy && !this.#restOf(other));
  }

  /** Gives every proxy a new chance. */
  reset(): void {
    for (const [proxy, health] of this.#health) {
      if (this.#all.includes(proxy)) Object.assign(health, { misses: 0, rest: undefined });
      else this.#health.delete(proxy);
    }
    this.#givenUp = false;
  }

  get #all(): readonly string[] {
    const { proxy } = this.#deps.config().settings;
    return proxy.length > 0 ? proxy : ONLY_ENVIRONMENT;
  }

  /** `NO_PROXY` exempts some hosts, so a host is known to use the environment's proxy only once that has failed it. */
  #usesProxy(queue: HostQueue): boolean {
    return queue.behindProxy === true || this.#all !== ONLY_ENVIRONMENT;
  }

  #mayWait(queue: HostQueue, request: CrawlRequest): boolean {
    return this.#health.size > 0 && this.#usesProxy(queue) && this.#deps.config().ownProxy(request) === undefined;
  }

  #healthOf(proxy: string): Health {
    const health = this.#health.get(proxy) ?? { hasWorked: false, misses: 0, missingSince: 0 };
    this.#health.set(proxy, health);
    return health;
  }

  #restOf(proxy: string): Rest | undefined {
    return this.#health.get(proxy)?.rest;
  }

  #freeAt(proxy: string): number {
    const rest = this.#restOf(proxy);
    return rest?.onTrial ? Infinity : (rest?.until ?? -Infinity);
  }

  /** A proxy that is cut off from the web misses every host, while others reach them. The last one is never blamed. */
  #judgeMiss({ proxy, queue }: Slot, health: Health, outcome: Outcome): string | undefined {
    if (proxy === undefined || !isMiss(outcome)) return undefined;
    if (health.misses++ === 0) health.missingSince = this.#deps.scheduler.now;
    if (!this.#all.some((other) => other !== proxy && !this.#restOf(other))) return undefined;
    const othersReachIt = (this.#reachedAt.get(queue.origin) ?? -Infinity) > health.missingSince;
    const isCutOff = !health.hasWorked || (othersReachIt && health.misses >= LIMITS.proxyMisses.value);
    return isCutOff ? `the proxy ${nameOf(proxy)} does not reach the host: ${describeOutcome(outcome)}` : undefined;
  }

  #heard({ proxy = FROM_ENVIRONMENT, queue, takenAt }: Slot, health: Health, outcome: Outcome): void {
    const { log, scheduler } = this.#deps;
    const { rest } = health;
    const wentOut = outcome.timing && !(outcome.kind === 'error' && /^(private|offline|setup)$/.test(outcome.error));
    if (wentOut && !isMiss(outcome)) {
      Object.assign(health, { hasWorked: true, misses: 0 });
      this.#reachedAt.set(queue.origin, scheduler.now);
    }
    if (!rest || takenAt < rest.failedAt) return;
    if (this.outage !== undefined) scheduler.scheduleAll();
    rest.onTrial = false;
    if (!wentOut) return;
    health.rest = undefined;
    this.#givenUp = false;
    log.info({ proxy: nameOf(proxy) }, 'The proxy works again.');
  }

  #rest(proxy: string, health: Health, cause: string): void {
    const { config, log, scheduler } = this.#deps;
    const { now } = scheduler;
    const pauseMs = Math.max(config().settings.retryPause, LEAST_PAUSE_MS);
    const { failures = 0, since = now } = health.rest ?? {};
    const until = now + pauseMs * Math.min(2 ** failures, LONGEST_REST_FACTOR);
    health.rest = { failures: failures + 1, cause, since, failedAt: now, until, onTrial: false };
    if (failures === 0)
      log.warn({ proxy: nameOf(proxy), error: cause }, 'The proxy has failed. It is rested, and tried again later.');
    if (this.outage === undefined) return;

    // Hosts may have been waiting for this trial.
    scheduler.scheduleAll();
    const all = this.#all.map((each) => this.#healthOf(each));
    const waitMs = pauseMs * (all.some(({ hasWorked }) => hasWorked) ? PATIENCE.worked : PATIENCE.never);
    if (failures === 0)
      log.warn({ error: cause }, `No proxy works. The crawl waits for one for up to ${formatDuration(waitMs)}.`);
    if (this.#givenUp || all.some(({ rest }) => now - rest!.since < waitMs)) return;
    this.#givenUp = true;
    log.error({ error: cause }, `No proxy has worked for ${formatDuration(waitMs)}, so requests fail.`);
  }
}
