// The backend of a cluster's leader. A commit is one fenced transaction, which stores the writes and queues the jobs.
import type { Backend, Store, Write } from '../../model/backend.js';
import type { Job } from '../../model/job.js';
import { applyWrites, postgresStore } from '../../store/postgres.js';
import type { Dispatch } from './dispatch.js';
import type { Term } from '../lease.js';
import type { Enqueue } from '../queues.js';
import { batched } from '../waiting.js';
import { packBatches } from '../wire.js';

interface Change {
  readonly writes: readonly Write[];
  readonly placed: readonly { readonly worker: string; readonly job: Job }[];
}

/** The store as one term may use it. */
export function fencedStore(term: Term): Store {
  return { ...postgresStore(term.reader), batch: (writes) => term.transact((sql) => applyWrites(sql, writes)) };
}

export function clusterBackend(term: Term, dispatch: Dispatch, enqueue: Enqueue): Backend {
  // Transactions take turns anyway, so all crawls and sinks that are waiting share the next.
  const commit = batched<Change>((changes) =>
    term.transact(async (sql, nowMs) => {
      const byWorker = new Map<string, Job[]>();
      for (const { worker, job } of changes.flatMap(({ placed }) => placed)) {
        if (!byWorker.has(worker)) byWorker.set(worker, []);
        byWorker.get(worker)!.push(job);
      }
      const batches = [...byWorker].flatMap(([worker, jobs]) =>
        packBatches(jobs, term.leader.id, nowMs + term.leaseMs).map((batch) => ({ worker, batch })),
      );
      await applyWrites(
        sql,
        changes.flatMap(({ writes }) => writes),
      );
      await enqueue(sql, batches);
    }),
  );

  return {
    store: { ...fencedStore(term), batch: (writes) => commit({ writes, placed: [] }) },

    async commit({ writes, jobs }, deliver) {
      const placed = jobs.flatMap((job) => {
        const worker = dispatch.place(job, deliver);
        return worker === undefined ? [] : { worker, job };
      });
      let mayBeQueued = false;
      try {
        term.assertLeading();
        mayBeQueued = true;
        if (writes.length > 0 || placed.length > 0) await commit({ writes, placed });
      } catch (error) {
        for (const job of jobs) dispatch.lose(job, !mayBeQueued);
        throw error;
      }
    },
  };
}
