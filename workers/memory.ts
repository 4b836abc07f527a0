// Whether this thread holds more than `threadMemory`. V8's own limit lies higher (see src/pool/pool.ts).
import v8 from 'node:v8';
import { collectGarbage } from '../src/model/garbage.js';

let collecting: Promise<void> | undefined;

function bytesInUse(): number {
  const { used_heap_size: heap, external_memory: buffers } = v8.getHeapStatistics();
  return heap + buffers;
}

/** Buffers are freed in the background, and counted as freed only by the next collection. */
const collectTwice = (): Promise<void> => collectGarbage().then(collectGarbage);

export async function holdsMoreThan(bytes: number): Promise<boolean> {
  if (bytesInUse() <= bytes) return false;
  await (collecting ??= collectTwice().finally(() => (collecting = undefined)));
  return bytesInUse() > bytes;
}
