// Collecting this thread's garbage sooner than V8 would.
import { setImmediate as nextTurn } from 'node:timers/promises';
import v8 from 'node:v8';

const MOST_GROWTH = 8 * 2 ** 20;
/** A collection stops the thread, and for a larger heap that would take too long. */
const LARGEST_HEAP = 64 * 2 ** 20;

/** Through the thread's own inspector, which opens no port. `--expose-gc` would change the whole process. */
export async function collectGarbage(): Promise<void> {
  const { Session } = await import('node:inspector/promises');
  const session = new Session();
  session.connect();
  await session.post('HeapProfiler.collectGarbage');
  // V8 holds a lock while it answers, so a call from inside the answer would deadlock.
  await nextTurn();
  session.disconnect();
}

const oldHeap = (): number =>
  v8.getHeapSpaceStatistics().find((space) => space.space_name === 'old_space')!.space_used_size;

/**
 * Gives a function to await between the batches of a long scan. `JSON.parse` interns short values, such as SKUs, in the
 * old heap. With their table, a million of them take 60 MB before V8 collects any.
 */
export function heapKeeper(): () => Promise<void> {
  let least = oldHeap();
  return async () => {
    const size = oldHeap();
    least = Math.min(least, size);
    if (size < least + MOST_GROWTH || size > LARGEST_HEAP) return;
    await collectGarbage();
    least = oldHeap();
  };
}
