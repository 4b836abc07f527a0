// Tells a dead host from a dead network. A dead host is given up; while the network is down, every host is waited for.
// Times are on the gate's clock.
import { LIMITS } from '../model/limits.js';
import type { ErrorKind } from '../model/outcome.js';
import type { Settings } from '../model/settings.js';

/** One try that got no answer. */
export interface Silence {
  readonly error: ErrorKind;
  readonly message: string;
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

interface Trouble {
  strikes: number;
  readonly since: number;
  lastStrikeAt: number;
  notBefore: number;
}

/** How many of the origins that answered last are asked whether the network is up. */
const WITNESSES = 3;
/** With no witness, so many names that can't be looked up show that the network is down. */
const OFFLINE_ORIGINS = 10;
const LONGEST_PAUSE_FACTOR = 64;
/** Where the errors don't point at this machine, the witnesses may just have died too: wait this many `retryPause`s. */
const DOUBTFUL_OUTAGE_FACTOR = 600;

export class HostHealth {
  readonly #troubles = new Map<string, Trouble>();
  readonly #closures = new Map<string, Closure & { readonly until: number }>();
  readonly #probe: (origin: string) => void;
  #witnesses: string[] = [];
  #lastAnswerAt = -Infinity;
  networkDown = false;

  /** `probe` asks an origin for its robots.txt. The result comes back as `answered` or `silent`. */
  constructor(probe: (origin: string) => void) {
    this.#probe = probe;
  }

  answered(origin: string, now: number): void {
    this.#lastAnswerAt = now;
    // What went unanswered during an outage says nothing about those hosts.
    if (this.networkDown) this.#troubles.clear();
    this.networkDown = false;
    if (this.#troubles.size > 0) this.#troubles.delete(origin);
    if (!this.#witnesses.includes(origin)) this.#witnesses = [origin, ...this.#witnesses].slice(0, WITNESSES);
  }

  silent(origin: string, silence: Silence, settings: Settings, now: number): void {
    const trouble = this.#troubles.get(origin) ?? { strikes: 0, since: now, lastStrikeAt: -Infinity, notBefore: now };
    this.#troubles.set(origin, trouble);
    // Requests that were open together count once.
    if (silence.startedAt < trouble.lastStrikeAt) return;
    trouble.lastStrikeAt = now;
    const pauseMs = settings.retryPause * Math.min(2 ** trouble.strikes++, LONGEST_PAUSE_FACTOR);
    // After a time-out the gate backs off already.
    if (silence.error !== 'timeout') trouble.notBefore = now + pauseMs;

    const patient = silence.error === 'timeout' || (silence.hasAnswered && silence.retries > 0);
    if (trouble.strikes <= silence.retries + (patient ? LIMITS.hostPatience.value : 0)) return;
    if (this.#mayBeTheNetwork(origin, trouble, silence, settings, now)) return;
    this.#troubles.delete(origin);
    const reason = `${silence.message} (the host was given up after ${trouble.strikes} ${trouble.strikes === 1 ? 'try' : 'tries'})`;
    this.close(origin, { verdict: 'failed', reason }, now);
  }

  close(origin: string, closure: Closure, now: number): void {
    this.#witnesses = this.#witnesses.filter((witness) => witness !== origin);
    this.#closures.set(origin, { ...closure, until: now + LIMITS.hostGivenUp.value });
  }

  closure(origin: string, now: number): Closure | undefined {
    const closure = this.#closures.get(origin);
    if (!closure || closure.until > now) return closure;
    this.#closures.delete(origin);
    return undefined;
  }

  /** Set for an origin in trouble, which gets one request at a time, from then on. */
  notBefore(origin: string): number | undefined {
    return this.#troubles.get(origin)?.notBefore;
  }

  /** Gives every host a new chance. */
  reset(): void {
    this.#troubles.clear();
    this.#closures.clear();
    this.networkDown = false;
  }

  #mayBeTheNetwork(origin: string, { since }: Trouble, silence: Silence, settings: Settings, now: number): boolean {
    if (this.#lastAnswerAt > since) return false;
    const offline = silence.error === 'offline';
    if (now - since > (offline ? LIMITS.outage.value : settings.retryPause * DOUBTFUL_OUTAGE_FACTOR)) return false;
    const witnesses = this.#witnesses.filter((witness) => witness !== origin);
    const unasked = witnesses.find((witness) => !this.#troubles.has(witness));
    if (unasked !== undefined) {
      this.#probe(unasked);
      return true;
    }
    this.networkDown =
      witnesses.length > 0 || (offline && (silence.hasAnswered || this.#troubles.size >= OFFLINE_ORIGINS));
    return this.networkDown;
  }
}
