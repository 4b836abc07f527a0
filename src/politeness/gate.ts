// The host gate, shared by all crawls. Its times are on the monotonic clock.
//
// Invariant: for each host name, open requests plus resting connections never exceed what the strictest claim allows.
import { LIMITS } from '../model/limits.js';
import type { Settings } from '../model/settings.js';
import { AddressGate, canonicalAddress, isAddress, type Places } from './addresses.js';

/** How gently one claim wants a host treated. */
export interface Pace {
  /** Above 0: one request at a time, with this long between them. */
  readonly spacingMs: number;
  /** Each connection rests as long as its last response took. */
  readonly auto: boolean;
  readonly concurrency: number;
  /** For each of the host's addresses, whatever the name. */
  readonly addressConcurrency: number;
}

export interface Response {
  readonly endedAt: number;
  readonly tookMs: number;
  /** Set for 429, 503 and time-outs: the crawl's `retryPause`, which scales the back-off. */
  readonly overloadPauseMs?: number;
}

const LEAST_AUTO_REST_MS = 100;
const LEAST_BACKOFF_MS = 25;
/** A free slot is kept this long for a claim that has waited longer, so that crawls take turns. */
const TURN_GRACE_MS = 25;
const FIRST_SWEEP_SIZE = 1024;
const LEAST_AUTO_ADDRESS_CONCURRENCY = 8;
const NOWHERE: readonly string[] = [];

export function paceOf(settings: Settings, crawlDelayMs = 0): Pace {
  const { delay, hostConcurrency } = settings;
  const addressConcurrency = settings.addressConcurrency ?? Math.max(LEAST_AUTO_ADDRESS_CONCURRENCY, hostConcurrency);
  const spacingMs = Math.max(delay ?? 0, Math.min(crawlDelayMs, LIMITS.hostHold.value));
  return { spacingMs, auto: delay === null, concurrency: hostConcurrency, addressConcurrency };
}

const stricter = (a: Pace, b: Pace): Pace => ({
  spacingMs: Math.max(a.spacingMs, b.spacingMs),
  auto: a.auto || b.auto,
  concurrency: Math.min(a.concurrency, b.concurrency),
  addressConcurrency: Math.min(a.addressConcurrency, b.addressConcurrency),
});

const UNPACED: Pace = { spacingMs: 0, auto: false, concurrency: Infinity, addressConcurrency: Infinity };

class Host {
  claims: Claim[] = [];
  open = 0;
  /** Requests that may be open, of which we will hear no outcome. */
  occupied = 0;
  /** The last response, and earlier ones whose connections may still be resting. */
  responses: Response[] = [];
  releasedAt = -Infinity;
  heldUntil = -Infinity;
  backoffMs = 0;
  backoffRaisedAt = -Infinity;
  /** When it can be forgotten, if nobody claims it. */
  quietAt = -Infinity;
  addresses = NOWHERE;
  /** When its addresses were last known to hold. `Infinity` for a host that is an address. */
  locatedAt = -Infinity;

  constructor(hostname: string) {
    if (!isAddress(hostname)) return;
    this.addresses = [canonicalAddress(hostname)];
    this.locatedAt = Infinity;
  }

  pace(): Pace {
    const pace =
      this.claims.length === 1
        ? this.claims[0]!.pace
        : this.claims.map((claim) => claim.pace).reduce(stricter, UNPACED);
    return this.backoffMs > pace.spacingMs ? { ...pace, spacingMs: this.backoffMs } : pace;
  }

  /** When the next request may start, as things stand: `Infinity` if an open one has to end first. */
  freeAt(): number {
    const pace = this.pace();
    const spare = (pace.spacingMs > 0 ? 1 : pace.concurrency) - this.open;
    if (spare <= 0 || this.occupied > 0) return Infinity;
    if (pace.spacingMs === 0 && !pace.auto) return this.heldUntil;
    const restEnds = this.responses.map((response) => restEnd(response, pace)).sort((a, b) => b - a);
    return Math.max(this.heldUntil, restEnds[spare - 1] ?? -Infinity);
  }

  ended(response: Response, now: number): void {
    const { overloadPauseMs, endedAt, tookMs } = response;
    if (overloadPauseMs === undefined) this.backoffMs = this.backoffMs > LEAST_BACKOFF_MS ? this.backoffMs / 2 : 0;
    else if (endedAt - tookMs >= this.backoffRaisedAt) {
      // Requests that were open together raise it once.
      const doubled = Math.min(Math.max(this.backoffMs * 2, overloadPauseMs / 4), overloadPauseMs * 8);
      this.backoffMs = Math.max(doubled, LEAST_BACKOFF_MS);
      this.backoffRaisedAt = endedAt;
    }
    const pace = this.pace();
    this.responses = this.responses
      .filter((earlier) => restEnd(earlier, pace) > now || earlier.endedAt > endedAt)
      .concat(response);
    this.quietAt = Math.max(this.quietAt, restEnd(response, pace));
    this.releasedAt = now;
    this.wakeWaiting();
  }

  wakeWaiting(): void {
    for (const claim of this.claims) if (claim.waitingSince !== undefined) claim.wake();
  }
}

function restEnd({ endedAt, tookMs }: Response, { spacingMs, auto }: Pace): number {
  return endedAt + Math.max(spacingMs, auto ? Math.max(tookMs, LEAST_AUTO_REST_MS) : 0);
}

/** One queue's interest in a host. Its pace binds every crawl until it is dropped. */
export class Claim {
  pace = UNPACED;
  waitingSince: number | undefined;
  readonly wake: () => void;
  readonly crawl: string;
  readonly #host: Host;
  readonly #gate: Pick<HostGate, 'clock' | 'addresses'>;
  /** Of its open requests, the latest last. */
  #held: Places[] | undefined;

  constructor(host: Host, wake: () => void, gate: Pick<HostGate, 'clock' | 'addresses'>, crawl: string) {
    this.crawl = crawl;
    this.#host = host;
    this.wake = wake;
    this.#gate = gate;
    // Unlike `push`, this leaves no spare room, which many thousand hosts would each pay for.
    host.claims = host.claims.concat(this);
  }

  /** Those of the slot that it took last. */
  get places(): Places {
    return this.#held!.at(-1)!;
  }

  get addressesAgeMs(): number {
    return this.#gate.clock() - this.#host.locatedAt;
  }

  /** The host is at these addresses now. With none given, it still is where it was. */
  locate(addresses: readonly string[] | undefined): void {
    const host = this.#host;
    if (host.locatedAt === Infinity || (!addresses && host.locatedAt === -Infinity)) return;
    host.locatedAt = this.#gate.clock();
    if (!addresses) return;
    host.addresses = [...new Set(addresses.map(canonicalAddress))].slice(0, LIMITS.hostAddresses.value);
    host.wakeWaiting();
  }

  forgetAddresses(): void {
    this.#host.locatedAt = -Infinity;
  }

  /** Takes a slot and gives `undefined`, or says when to ask again. `wake` is called if that time may have come sooner. */
  tryEnter(pace: Pace): number | undefined {
    const host = this.#host;
    const { clock, addresses } = this.#gate;
    const now = clock();
    this.pace = pace;
    const since = (this.waitingSince ??= now);
    const freeAt = host.freeAt();
    if (freeAt > now) return this.standBack(freeAt);

    const earlier = host.claims.filter(({ waitingSince }) => waitingSince !== undefined && waitingSince < since);
    const graceEnd = Math.max(freeAt, host.releasedAt) + TURN_GRACE_MS;
    if (earlier.length > 0 && graceEnd > now) return this.standBack(graceEnd);
    const places = { addresses: host.addresses, limit: pace.addressConcurrency };
    if (!addresses.tryTake(this, places)) return Infinity;
    // They let their turn pass, so they go to the back of the line.
    for (const claim of earlier) claim.waitingSince = now + TURN_GRACE_MS;
    this.waitingSince = undefined;
    host.open++;
    (this.#held ??= []).push(places);
    return undefined;
  }

  /** It can send nothing before that time, so it leaves its turn at an address to others. */
  standBack(until: number): number {
    this.#gate.addresses.withdraw(this);
    return until;
  }

  leave(response: Response, places = this.places): void {
    const held = this.#held!;
    held.splice(held.indexOf(places), 1);
    if (held.length === 0) this.#held = undefined;
    this.#gate.addresses.give(places);
    this.#host.open--;
    this.#host.ended(response, this.#gate.clock());
  }

  /** Rest as if a response had ended at that time: an earlier process may have had one. */
  assumeResponse(endedAt: number): void {
    if (this.#host.responses.length === 0) this.#host.responses = [{ endedAt, tookMs: 0 }];
  }

  /** Also gives back the slots that it took for requests that were never sent. */
  drop(): void {
    const { addresses } = this.#gate;
    addresses.withdraw(this);
    for (const places of this.#held ?? []) addresses.give(places);
    this.#host.open -= this.#held?.length ?? 0;
    this.#held = undefined;
    this.#host.claims = this.#host.claims.filter((claim) => claim !== this);
    this.#host.wakeWaiting();
  }
}

export class HostGate {
  readonly #hosts = new Map<string, Host>();
  /** Those that more than one crawl claims, or has lately. */
  readonly #shared = new Map<string, Host>();
  readonly addresses = new AddressGate();
  readonly clock: () => number;
  #sweepSize = FIRST_SWEEP_SIZE;

  constructor(clock = (): number => performance.now()) {
    this.clock = clock;
  }

  claim(hostname: string, wake: () => void, crawl = ''): Claim {
    const host = this.#host(hostname);
    if (host.claims.some((other) => other.crawl !== crawl)) this.#shared.set(hostname, host);
    return new Claim(host, wake, this, crawl);
  }

  /** A host at which the crawl waits, because another crawl wants longer between requests than it does. */
  slowedBy(crawl: string): { hostname: string; crawl: string; spacingMs: number } | undefined {
    for (const [hostname, { claims }] of this.#shared) {
      if (claims.length < 2) this.#shared.delete(hostname);
      const own = claims.find((claim) => claim.crawl === crawl && claim.waitingSince !== undefined);
      if (!own) continue;
      const slowest = claims.reduce((a, b) => (b.pace.spacingMs > a.pace.spacingMs ? b : a), own);
      if (slowest.crawl !== crawl) return { hostname, crawl: slowest.crawl, spacingMs: slowest.pace.spacingMs };
    }
    return undefined;
  }

  /** `Retry-After`: no request starts for this long. Gives how long the host is held now, which may be longer. */
  hold(hostname: string, ms: number): number {
    const host = this.#host(hostname);
    host.heldUntil = Math.max(host.heldUntil, this.clock() + ms);
    host.quietAt = Math.max(host.quietAt, host.heldUntil);
    return host.heldUntil - this.clock();
  }

  /** Keeps a host or an address closed until the returned function is called, for a request that no crawl here has made. */
  occupy(hostname: string): () => void {
    const host = this.#host(hostname);
    host.occupied++;
    const isName = !isAddress(hostname) && !hostname.includes(':');
    const openAddress = isName ? undefined : this.addresses.occupy(canonicalAddress(hostname));
    return () => {
      openAddress?.();
      host.occupied--;
      host.ended({ endedAt: this.clock(), tookMs: 0 }, this.clock());
    };
  }

  #host(hostname: string): Host {
    let host = this.#hosts.get(hostname);
    if (host) return host;
    if (this.#hosts.size >= this.#sweepSize) this.#forgetQuietHosts();
    this.#hosts.set(hostname, (host = new Host(hostname)));
    return host;
  }

  #forgetQuietHosts(): void {
    const now = this.clock();
    for (const [hostname, { claims, open, occupied, quietAt }] of this.#hosts) {
      if (claims.length < 2) this.#shared.delete(hostname);
      if (claims.length + open + occupied === 0 && quietAt < now) this.#hosts.delete(hostname);
    }
    this.#sweepSize = Math.max(FIRST_SWEEP_SIZE, this.#hosts.size * 2);
  }
}
