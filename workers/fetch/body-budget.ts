// Bounds the bytes of the pages that one thread has in memory, each from its first byte to the end of its job.
//
// Invariant: the reservations fit the budget, but for each crawl's oldest. That one never waits, so every wait ends,
// and no crawl waits for another.
import { LIMITS } from '../../src/model/limits.js';
import type { Settings } from '../../src/model/settings.js';
import { slots } from '../thread.js';
import type { Flow } from './http/exchange.js';

interface Reservation {
  /** A thread has one such object for each crawl. */
  readonly crawl: Settings;
  bytes: number;
  wanted?: { readonly bytes: number; readonly granted: Promise<void>; readonly grant: () => void };
}

/** The part of `threadMemory`. A page's text and tree take several times its bytes. */
const SHARE = 1 / 8;

/** By attempt, the oldest first. */
const reservations = new Map<string, Reservation>();
let budget = Infinity;
let reserved = 0;

export function setBodyBudget(threadMemory: number): void {
  budget = threadMemory * SHARE;
}

function resize(reservation: Reservation, bytes: number): void {
  reserved += bytes - reservation.bytes;
  reservation.bytes = bytes;
}

function grantWanted(): void {
  const crawls = new Set<Settings>();
  for (const reservation of reservations.values()) {
    const { crawl, bytes, wanted } = reservation;
    const isOldest = !crawls.has(crawl);
    crawls.add(crawl);
    if (!wanted || (!isOldest && reserved - bytes + wanted.bytes > budget)) continue;
    resize(reservation, wanted.bytes);
    reservation.wanted = undefined;
    wanted.grant();
  }
}

/** To be called when a job has ended. */
export function releaseBody(attempt: string): void {
  const reservation = reservations.get(attempt);
  if (!reservation) return;
  resize(reservation, 0);
  reservations.delete(attempt);
  grantWanted();
}

/** The room that one job has for its body. What belongs to no job, such as a rendered page's script, is not counted. */
export class BodyRoom {
  #flow: Flow | undefined;
  #length: number | undefined;
  readonly #attempt: string;
  readonly #crawl: Settings;

  constructor({ attempt = '' }: { readonly attempt?: string }, crawl: Settings) {
    this.#attempt = attempt;
    this.#crawl = crawl;
  }

  /** The response begins. Its time limit rests during a wait, which is not the server's fault. */
  begin(flow: Flow, length: number | undefined): void {
    this.#flow = flow;
    this.#length = length;
  }

  /** For a receiver that has `bytes` so far. False if it must pause, and then it is resumed when there is room. */
  grow(bytes: number): boolean {
    return this.reserve(bytes)?.then(() => this.#flow?.resume()) === undefined;
  }

  /** Makes the whole body, with room for `most` bytes meanwhile. */
  async finish(most: number, make: () => Buffer): Promise<Buffer> {
    for (let wait; (wait = this.reserve(most, most));) await wait;
    const body = make();
    const reservation = reservations.get(this.#attempt);
    if (!reservation || reservation.wanted) return body;
    resize(reservation, body.length);
    if (body.length > LIMITS.smallBody.value) grantWanted();
    else releaseBody(this.#attempt);
    return body;
  }

  /** Gives a promise if the caller must wait before it holds `bytes`. It then has room for `expected`. */
  reserve(bytes: number, expected = this.#length ?? 2 * bytes): Promise<void> | undefined {
    if (bytes <= LIMITS.smallBody.value || !slots.has(this.#attempt)) return undefined;
    const reservation = reservations.get(this.#attempt) ?? { crawl: this.#crawl, bytes: 0 };
    if (bytes <= reservation.bytes || reservation.wanted) return reservation.wanted?.granted;
    let grant!: () => void;
    const granted = new Promise<void>((resolve) => (grant = resolve));
    reservation.wanted = { bytes: Math.max(bytes, expected), granted, grant };
    reservations.set(this.#attempt, reservation);
    grantWanted();
    if (bytes <= reservation.bytes) return undefined;
    this.#flow?.suspendDeadline();
    return granted.then(() => this.#flow?.renewDeadline());
  }
}
