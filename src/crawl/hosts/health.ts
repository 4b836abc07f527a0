// Tells a dead host from a dead network. A dead host is given up; while the network is down, every host is waited for.
// Times are on the gate's clock.
import { BoundedMap } from '../../model/bounded-map.js';
import { LIMITS } from '../../model/limits.js';
import type { ErrorKind } from '../../model/outcome.js';
import type { Settings } from '../../model/settings.js';

/** One try that got no answer. */
export interface NoAnswer {
  readonly error: ErrorKind;
  readonly message: string;
  /** DNS answers, but with SERVFAIL. By itself that is too little to show an outage. */
  readonly resolverFails?: boolean;
  readonly startedAt: number;
  readonly retries: number;
  /** The origin has answered earlier in this round. */
  readonly hasAnswered: boolean;
}

/** Why an origin's requests end without being sent. */
export interface Closure {
  readonly verdict: 'failed' | 'scope';
  readonly reason: string;
}

/** The circuit breaker of an origin that doesn't answer. */
interface Breaker {
  failures: number;
  readonly since: number;
  lastFailureAt: number;
  notBefore: number;
}

/** How many of the origins that answered last are asked whether the network is up. */
const CANARIES = 3;
/** With no canary, so many names that can't be looked up show that the network is down. */
const OFFLINE_ORIGINS = 10;
const LONGEST_PAUSE_FACTOR = 64;
/** Where the errors don't point at this machine, the canaries may just have died too: wait this many `retryPause`s. */
const DOUBTFUL_OUTAGE_FACTOR = 600;
const FIRST_SWEEP_SIZE = 1024;

export class HostHealth {
  readonly #breakers = new Map<string, Breaker>();
  readonly #closures = new BoundedMap<string, Closure & { readonly until: number }>(LIMITS.hostsGivenUp.value);
  readonly #probe: (origin: string) => void;
  readonly #hasRequests: (origin: string) => boolean;
  #sweepSize = FIRST_SWEEP_SIZE;
  #canaries: string[] = [];
  #lastAnswerAt = -Infinity;
  /** Set while the crawl waits for the network: the error that showed it, and how long a host is waited for. */
  outage: { readonly cause: string; readonly waitMs: number } | undefined;

  /** `probe` asks an origin for its robots.txt. The result comes back as `answered` or `unanswered`. */
  constructor(probe: (origin: string) => void, hasRequests: (origin: string) => boolean) {
    this.#probe = probe;
    this.#hasRequests = hasRequests;
  }

  /** How many origins are in memory. */
  get size(): number {
    return this.#breakers.size + this.#closures.size;
  }

  answered(origin: string, now: number): void {
    this.#lastAnswerAt = now;
    // What went unanswered during an outage says nothing about those hosts.
    if (this.outage) this.#breakers.clear();
    this.outage = undefined;
    if (this.#breakers.size > 0) this.#breakers.delete(origin);
    if (!this.#canaries.includes(origin)) this.#canaries = [origin, ...this.#canaries].slice(0, CANARIES);
  }

  unanswered(origin: string, failure: NoAnswer, settings: Settings, now: number): void {
    if (this.#breakers.size >= this.#sweepSize) this.#forgetIdleBreakers(now);
    const breaker = this.#breakers.get(origin) ?? { failures: 0, since: now, lastFailureAt: -Infinity, notBefore: now };
    this.#breakers.set(origin, breaker);
    // Requests that were open together count once.
    if (failure.startedAt < breaker.lastFailureAt) return;
    breaker.lastFailureAt = now;
    const pauseMs = settings.retryPause * Math.min(2 ** breaker.failures++, LONGEST_PAUSE_FACTOR);
    // After a time-out the gate backs off already.
    if (failure.error !== 'timeout') breaker.notBefore = now + pauseMs;

    const patient = failure.error === 'timeout' || (failure.hasAnswered && failure.retries > 0);
    if (breaker.failures <= failure.retries + (patient ? LIMITS.hostPatience.value : 0)) return;
    if (this.#mayBeTheNetwork(origin, breaker, failure, settings, now)) return;
    this.#breakers.delete(origin);
    // With the last silent host given up, nothing is waited for any more.
    if (this.#breakers.size === 0) this.outage = undefined;
    const reason = `${failure.message} (the host was given up after ${breaker.failures} ${breaker.failures === 1 ? 'try' : 'tries'})`;
    this.close(origin, { verdict: 'failed', reason }, now);
  }

  close(origin: string, { verdict, reason }: Closure, now: number): void {
    this.#canaries = this.#canaries.filter((canary) => canary !== origin);
    this.#forgetOldClosures(now);
    this.#closures.set(origin, { verdict, reason, until: now + LIMITS.hostGivenUp.value });
  }

  /** How many origins are given up. */
  closed(now: number): number {
    this.#forgetOldClosures(now);
    return this.#closures.size;
  }

  closure(origin: string, now: number): Closure | undefined {
    const closure = this.#closures.get(origin);
    if (!closure || closure.until > now) return closure;
    this.#closures.delete(origin);
    return undefined;
  }

  /** Set for an origin that doesn't answer. It gets one request at a time, from then on. */
  notBefore(origin: string): number | undefined {
    return this.#breakers.get(origin)?.notBefore;
  }

  /** Gives every host a new chance. */
  reset(): void {
    this.#breakers.clear();
    this.#closures.clear();
    this.outage = undefined;
  }

  #forgetOldClosures(now: number): void {
    const closures = this.#closures;
    while (closures.size > 0 && closures.get(closures.oldestKey!)!.until <= now) closures.delete(closures.oldestKey!);
  }

  /** A host whose requests have all failed before it could be given up is never heard of again. */
  #forgetIdleBreakers(now: number): void {
    for (const [origin, { lastFailureAt }] of this.#breakers)
      if (now - lastFailureAt > LIMITS.hostGivenUp.value && !this.#hasRequests(origin)) this.#breakers.delete(origin);
    this.#sweepSize = Math.max(FIRST_SWEEP_SIZE, this.#breakers.size * 2);
  }

  #mayBeTheNetwork(origin: string, { since }: Breaker, failure: NoAnswer, settings: Settings, now: number): boolean {
    if (this.#lastAnswerAt > since) return false;
    const offline = failure.error === 'offline';
    const waitMs = offline ? LIMITS.outage.value : settings.retryPause * DOUBTFUL_OUTAGE_FACTOR;
    if (now - since > waitMs) return false;
    const canaries = this.#canaries.filter((canary) => canary !== origin);
    const unasked = canaries.find((canary) => !this.#breakers.has(canary));
    if (unasked !== undefined) {
      this.#probe(unasked);
      return true;
    }
    const manyOffline = !failure.resolverFails && this.#breakers.size >= OFFLINE_ORIGINS;
    const down = canaries.length > 0 || (offline && (failure.hasAnswered || manyOffline));
    if (down) this.outage ??= { cause: failure.message, waitMs };
    return down;
  }
}
