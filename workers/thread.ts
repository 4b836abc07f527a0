// What code in a worker thread knows of that thread.
import { workerData } from 'node:worker_threads';
import { ThreadStatus } from '../src/model/worker-protocol.js';
import { formatDuration, LONGEST_TIMER_MS } from '../src/model/units.js';

/** Each bundle lies here as JSON, named by its hash. */
export const bundleFolder = (workerData as { bundleFolder?: string } | null)?.bundleFolder ?? '';

/** The slots of the open jobs, by attempt. */
export const slots = new Map<string, number>();

let status = new ThreadStatus();

/** How long spiders' code has held this thread, in all. */
let heldMs = 0;

export function reportTo(shared: ThreadStatus): void {
  status = shared;
}

/** How many idle connections this thread may keep. */
export const idleAllowed = (): number => status.idleAllowed;

/** To be asked just before a job's request goes out. After a no, the job must send nothing and end as `lost`. */
export function trySend(attempt: string): boolean {
  const slot = slots.get(attempt);
  return slot === undefined || status.trySend(slot);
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
  const slot = slots.get(attempt);
  const outer = status.running;
  const began = performance.now();
  let tookMs: number;
  let result: Value | Promise<Value>;
  if (slot !== undefined) status.enter(slot, limitMs);
  try {
    status.running = slot;
    status.heartbeat();
    try {
      result = work();
    } finally {
      status.running = outer;
      status.heartbeat();
      tookMs = performance.now() - began;
      if (outer === undefined) heldMs += tookMs;
    }
    if (isPending(result)) result = await withinLimit(result, Math.max(0, limitMs - tookMs), limitMs);
    if (tookMs > limitMs) throw overtime(limitMs);
    return result;
  } finally {
    if (slot !== undefined) status.leave(slot);
  }
}

/** Deals with an uncaught error that no open job can have caused. The thread goes on. */
export const ignoredErrors = {
  report(error: unknown): void {
    console.error('An error outside any step was ignored:', error);
  },
};
