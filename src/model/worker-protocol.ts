// What the pool and a worker thread say to each other, beside the Piscina tasks that carry the jobs.
import type { MessagePort } from 'node:worker_threads';
import type { Job } from './job.js';
import { LIMITS } from './limits.js';
import type { Outcome } from './outcome.js';
import { LONGEST_TIMER_MS } from './units.js';

/** A thread's first task. */
export interface ThreadSetup {
  /** The thread sends each outcome here as soon as it is known. Any message to it asks for a heartbeat and a memory check. */
  readonly port: MessagePort;
  /** The memory of a `ThreadStatus`. */
  readonly status: SharedArrayBuffer;
  readonly threadMemory: number;
}

/** A slot is a small number that names a job while it is open on its thread. */
export type SlottedJobs = (readonly [slot: number, job: Job])[];

export type ThreadMessage =
  | Outcome
  | { readonly kind: 'full' }
  /** `suspects` are the attempts that were inside a call of the spider's code. */
  | { readonly kind: 'uncaught'; readonly message: string; readonly suspects: readonly string[] };

const HEARTBEAT = 0;
const RUNNING = 1;
const CLOSED = 2;
const CHECKS = 3;
const IDLE_ALLOWED = 4;
const SLOTS = 16_384;
const CALLS = 5;
const TIME_LIMITS = CALLS + SLOTS;
const SENT = TIME_LIMITS + SLOTS;

/** What a thread is doing, in shared memory, so that the pool can read it while the thread loops and after it has died. */
export class ThreadStatus {
  readonly #cells: Int32Array;

  constructor(readonly memory = new SharedArrayBuffer((SENT + SLOTS) * Int32Array.BYTES_PER_ELEMENT)) {
    this.#cells = new Int32Array(memory);
  }

  /** It changes for as long as the thread makes progress. */
  get heartbeats(): number {
    return Atomics.load(this.#cells, HEARTBEAT);
  }

  heartbeat(): void {
    Atomics.add(this.#cells, HEARTBEAT, 1);
  }

  /** It changes only while the thread's event loop turns, which many steps in a row keep it from. */
  get checks(): number {
    return Atomics.load(this.#cells, CHECKS);
  }

  answerCheck(): void {
    Atomics.add(this.#cells, CHECKS, 1);
    this.heartbeat();
  }

  /** Its part of the idle connections that the process may keep. The pool sets it. */
  get idleAllowed(): number {
    return Atomics.load(this.#cells, IDLE_ALLOWED) || LIMITS.idleConnections.value;
  }

  set idleAllowed(count: number) {
    Atomics.store(this.#cells, IDLE_ALLOWED, Math.max(1, Math.min(count, LIMITS.idleConnections.value)));
  }

  /** The slot whose code holds the thread. It is known only up to that code's first `await`. */
  get running(): number | undefined {
    const stored = Atomics.load(this.#cells, RUNNING);
    return stored === 0 ? undefined : stored - 1;
  }

  set running(slot: number | undefined) {
    Atomics.store(this.#cells, RUNNING, slot === undefined ? 0 : slot + 1);
  }

  /** A call of the spider's code has begun. Calls may nest. */
  enter(slot: number, limitMs: number): void {
    if (slot >= SLOTS) return;
    Atomics.add(this.#cells, CALLS + slot, 1);
    Atomics.store(this.#cells, TIME_LIMITS + slot, Math.min(limitMs, LONGEST_TIMER_MS));
  }

  leave(slot: number): void {
    if (slot < SLOTS) Atomics.sub(this.#cells, CALLS + slot, 1);
  }

  /** The time limit of the slot's latest call, if one is still open. */
  openCall(slot: number): number | undefined {
    const isOpen = slot < SLOTS && Atomics.load(this.#cells, CALLS + slot) > 0;
    return isOpen ? Atomics.load(this.#cells, TIME_LIMITS + slot) : undefined;
  }

  /** No further request may go out. A thread takes a moment to end, so only after this is `isUnsent` final. */
  close(): void {
    Atomics.store(this.#cells, CLOSED, 1);
  }

  /** Whether the slot's request may go out. The second look at `CLOSED` covers a `close` that has missed the mark. */
  trySend(slot: number): boolean {
    if (Atomics.load(this.#cells, CLOSED) === 1) return false;
    if (slot < SLOTS) Atomics.store(this.#cells, SENT + slot, 1);
    return Atomics.load(this.#cells, CLOSED) === 0;
  }

  isUnsent(slot: number): boolean {
    return slot < SLOTS && Atomics.load(this.#cells, SENT + slot) === 0;
  }

  /** Readies a slot for its next job. */
  reset(slot: number): void {
    if (slot < SLOTS) Atomics.store(this.#cells, SENT + slot, 0);
  }
}
