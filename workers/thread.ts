// What code in a worker thread knows of that thread.
import { workerData } from 'node:worker_threads';
import { Board } from '../src/model/worker-protocol.js';
import { formatDuration, LONGEST_TIMER_MS } from '../src/model/units.js';

/** Each bundle lies here as JSON, named by its hash. */
export const bundleFolder = (workerData as { bundleFolder?: string } | null)?.bundleFolder ?? '';

/** The seats of the open jobs, by attempt. */
export const seats = new Map<string, number>();

let board = new Board();

/** How long spiders' code has held this thread, in all. */
let heldMs = 0;

export function reportTo(shared: Board): void {
  board = shared;
}

function overtime(limitMs: number): Error {
  return new Error(`it ran for longer than stepTimeout (${formatDuration(limitMs)})`);
}

/** Time in which other jobs' code holds the thread doesn't count against this one. */
function withinLimit<Value>(pending: PromiseLike<Value>, leftMs: number, limitMs: number): Promise<Value> {
  return new Promise((resolve, reject) => {
    let timer: NodeJS.Timeout;
    const wait = (ms: number): void => {
      const heldBefore = heldMs;
      const check = (): void => (heldMs - heldBefore > 1 ? wait(heldMs - heldBefore) : reject(overtime(limitMs)));
      timer = setTimeout(check, Math.min(ms, LONGEST_TIMER_MS));
    };
    wait(leftMs);
    void Promise.resolve(pending)
      .then(resolve, reject)
      .then(() => clearTimeout(timer));
  });
}

function isPending<Value>(result: Value | PromiseLike<Value>): result is PromiseLike<Value> {
  return typeof (result as Partial<PromiseLike<Value>> | null | undefined)?.then === 'function';
}

/** Runs a spider's code, and rejects if that takes longer than the limit. The pool deals with code that never yields. */
export async function watched<Value>(
  attempt: string,
  limitMs: number,
  work: () => Value | Promise<Value>,
): Promise<Value> {
  const seat = seats.get(attempt);
  const outer = board.running;
  const began = performance.now();
  let tookMs: number;
  let result: Value | Promise<Value>;
  if (seat !== undefined) board.enter(seat, limitMs);
  try {
    board.running = seat;
    board.beat();
    try {
      result = work();
    } finally {
      board.running = outer;
      board.beat();
      tookMs = performance.now() - began;
      if (outer === undefined) heldMs += tookMs;
    }
    if (isPending(result)) result = await withinLimit(result, Math.max(0, limitMs - tookMs), limitMs);
    if (tookMs > limitMs) throw overtime(limitMs);
    return result;
  } finally {
    if (seat !== undefined) board.leave(seat);
  }
}

/** Deals with an uncaught error that no open job can have caused. The thread goes on. */
export const strays = {
  report(error: unknown): void {
    console.error('An error outside any step was ignored:', error);
  },
};
