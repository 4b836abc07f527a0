// V8 lets a heap grow to four times its live data before it collects. That is cheap for a small heap, but a crawl of
// 100,000 hosts would take hundreds of megabytes for garbage.
import v8 from 'node:v8';

const LARGE_HEAP_BYTES = 64 * 2 ** 20;
const CHECK_MS = 250;

/** Once the main thread's heap is large, heaps grow by less. The flag holds for the whole process, so only a command may call this. */
export function limitHeapGrowth(): void {
  const timer = setInterval(() => {
    if (v8.getHeapStatistics().used_heap_size < LARGE_HEAP_BYTES) return;
    v8.setFlagsFromString('--heap-growing-percent=30');
    clearInterval(timer);
  }, CHECK_MS).unref();
}
