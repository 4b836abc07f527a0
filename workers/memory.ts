// Whether this thread holds more than `threadMemory`. V8's own limit lies higher (see src/pool/pool.ts).
import v8 from 'node:v8';
import vm from 'node:vm';

function bytesInUse(): number {
  const { used_heap_size: heap, external_memory: buffers } = v8.getHeapStatistics();
  return heap + buffers;
}

function collectGarbage(): void {
  v8.setFlagsFromString('--expose-gc');
  const collect = vm.runInNewContext('gc') as () => void;
  // Buffers are freed in the background, and counted as freed only by the next collection.
  collect();
  collect();
}

export function holdsMoreThan(bytes: number): boolean {
  if (bytesInUse() <= bytes) return false;
  collectGarbage();
  return bytesInUse() > bytes;
}
