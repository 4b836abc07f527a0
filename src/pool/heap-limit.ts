// V8's own limit on a thread's heap. One large allocation past it ends the whole process, so it lies well above
// `threadMemory`, which the pool sees to first.
import v8 from 'node:v8';
import type { Worker } from 'node:worker_threads';

const HEAP_FLAG = /--max[-_](?:old[-_]space|heap)[-_]size=\d+/g;

/** They would beat each thread's own limit. Of two with one name, the later holds. */
const givenFlags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ').match(HEAP_FLAG) ?? [];
let starting = 0;

/** By default this stays just under 2 GB, from where V8 lets a heap gather twice as much garbage. */
export function hardLimitMb(threadMemory: number): number {
  const allowedMb = Math.ceil(threadMemory / 2 ** 20);
  return allowedMb + Math.max(allowedMb, 1024) - 1;
}

/** V8 reads the flags when it makes a heap, so they are set aside until the thread that `start` gives has its own. */
export function withOwnHeapLimit(start: () => Worker | undefined): Worker | undefined {
  if (givenFlags.length === 0) return start();
  if (starting++ === 0) for (const flag of givenFlags) v8.setFlagsFromString(flag.replace(/\d+$/, '0'));
  const worker = start();
  const restore = (): void => {
    worker?.off('online', restore).off('exit', restore);
    if (--starting === 0) for (const flag of givenFlags) v8.setFlagsFromString(flag);
  };
  if (!worker) restore();
  return worker?.on('online', restore).on('exit', restore);
}
