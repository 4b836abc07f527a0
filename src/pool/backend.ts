import type { Backend, Store } from '../model/backend.js';
import type { Job } from '../model/job.js';
import type { Outcome } from '../model/outcome.js';

/** The backend of a single machine. Jobs don't wait for the disk: after a crash they are simply made again. */
export function localBackend(
  store: Store,
  run: (job: Job) => Promise<Outcome>,
  interrupt?: Backend['interrupt'],
): Backend {
  return {
    store,
    interrupt,
    async commit({ writes, jobs }, deliver) {
      for (const job of jobs) void run(job).then(deliver);
      // The pool sends its jobs in a microtask, and they shouldn't wait while a large batch is encoded.
      if (jobs.length > 0) await Promise.resolve();
      if (writes.length > 0) await store.batch(writes);
    },
  };
}
