// What the pool and one of its threads say to each other. A shift is the one Piscina task that a thread runs.
import type { MessagePort } from 'node:worker_threads';
import type { Job } from './job.js';
import type { Outcome } from './outcome.js';
import { LONGEST_TIMER_MS } from './units.js';

export interface Shift {
  readonly port: MessagePort;
  /** The memory of a `Board`. */
  readonly board: SharedArrayBuffer;
  readonly threadMemory: number;
}

/** A seat is a small number that names a job while it is open on its thread. */
export type SeatedJob = readonly [seat: number, job: Job];

/** `check` asks for a sign of life, and for a look at the thread's memory. */
export type ToThread = readonly SeatedJob[] | 'check' | 'leave';

export type FromThread = Outcome | Notice;

export type Notice =
  { readonly kind: 'ready'; readonly threadId: number } | { readonly kind: 'full' } | { readonly kind: 'left' };

const BEAT = 0;
const RUNNING = 1;
const FIRST_SEAT = 2;
const SEATS = 16_384;
const FIRST_LIMIT = FIRST_SEAT + SEATS;

/** What a thread is doing, in shared memory, so that the pool can read it while the thread loops and after it has died. */
export class Board {
  readonly #cells: Int32Array;

  constructor(readonly memory = new SharedArrayBuffer((FIRST_LIMIT + SEATS) * Int32Array.BYTES_PER_ELEMENT)) {
    this.#cells = new Int32Array(memory);
  }

  /** It changes for as long as the thread gets on. */
  get beats(): number {
    return Atomics.load(this.#cells, BEAT);
  }

  beat(): void {
    Atomics.add(this.#cells, BEAT, 1);
  }

  /** The seat whose code holds the thread. It is known only up to that code's first `await`. */
  get running(): number | undefined {
    const stored = Atomics.load(this.#cells, RUNNING);
    return stored === 0 ? undefined : stored - 1;
  }

  set running(seat: number | undefined) {
    Atomics.store(this.#cells, RUNNING, seat === undefined ? 0 : seat + 1);
  }

  /** A call of the spider's code has begun. Calls may nest. */
  enter(seat: number, limitMs: number): void {
    if (seat >= SEATS) return;
    Atomics.add(this.#cells, FIRST_SEAT + seat, 1);
    Atomics.store(this.#cells, FIRST_LIMIT + seat, Math.min(limitMs, LONGEST_TIMER_MS));
  }

  leave(seat: number): void {
    if (seat < SEATS) Atomics.sub(this.#cells, FIRST_SEAT + seat, 1);
  }

  /** The time limit of the seat's latest call, if one is still open. */
  openCall(seat: number): number | undefined {
    const isOpen = seat < SEATS && Atomics.load(this.#cells, FIRST_SEAT + seat) > 0;
    return isOpen ? Atomics.load(this.#cells, FIRST_LIMIT + seat) : undefined;
  }
}
