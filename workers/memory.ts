// Whether this thread holds more than `threadMemory`. V8's own limit lies higher (see src/pool/pool.ts).
import { setImmediate as nextTurn } from 'node:timers/promises';
import v8 from 'node:v8';

let collecting: Promise<void> | undefined;

function bytesInUse(): number {
  const { used_heap_size: heap, external_memory: buffers } = v8.getHeapStatistics();
  return heap + buffers;
}

/** Through the thread's own inspector, which opens no port. `--expose-gc` would change the whole process. */
async function collectGarbage(): Promise<void> {
  const { Session } = await import('node:inspector/promises');
  const session = new Session();
  session.connect();
  // Buffers are freed in the background, and counted as freed only by the next collection.
  for (let pass = 0; pass < 2; pass++) {
    await session.post('HeapProfiler.collectGarbage');
    // V8 holds a lock while it answers, so a call from inside the answer would deadlock.
    await nextTurn();
  }
  session.disconnect();
}

export async function holdsMoreThan(bytes: number): Promise<boolean> {
  if (bytesInUse() <= bytes) return false;
  await (collecting ??= collectGarbage().finally(() => (collecting = undefined)));
  return bytesInUse() > bytes;
}
