// What the leader does for the cluster during one term: it follows the workers, and cleans up the tables.
import type { Backend } from '../../model/backend.js';
import type { ClusterNode } from '../../model/cluster.js';
import { messageOf } from '../../model/errors.js';
import type { Log } from '../../model/observer.js';
import { Capacity } from '../../politeness/capacity.js';
import { HostGate } from '../../politeness/gate.js';
import { clusterBackend } from './backend.js';
import { type Departure, Dispatch } from './dispatch.js';
import type { Term } from '../lease.js';
import { listNodes } from '../nodes.js';
import { type Enqueue, openBatches, reclaimWaiting, sweepQueues } from '../queues.js';
import { batched, onAbort, pause } from '../waiting.js';

const POLLS_PER_LEASE = 10;
/** `crawlctl nodes` shows a dead node for this long. */
const DEAD_NODE_RETENTION = '10 minutes';

export interface LeadershipParts {
  readonly term: Term;
  readonly enqueue: Enqueue;
  readonly log: Log;
  /** Resolves when the outcomes that have been sent so far are settled. */
  readonly readMessages: () => Promise<void>;
  readonly onNodes: (nodes: readonly ClusterNode[]) => void;
  readonly onLostJob: () => void;
}

export class Leadership {
  readonly gate = new HostGate();
  /** That of all live workers. */
  readonly capacity = new Capacity(0);
  /** As of the last poll. */
  nodes: readonly ClusterNode[] = [];
  readonly dispatch: Dispatch;
  readonly backend: Backend;
  /** The ways to open the hosts that earlier leaders' batches keep closed, by batch and host. */
  readonly #inherited = new Map<string, () => void>();
  readonly #batchedPoll = batched<void>(() => this.#poll().catch(this.#logFailure));

  private constructor(private readonly parts: LeadershipParts) {
    this.dispatch = new Dispatch(parts.log, parts.onLostJob);
    this.backend = clusterBackend(parts.term, this.dispatch, parts.enqueue);
  }

  static async begin(parts: LeadershipParts): Promise<Leadership> {
    const leadership = new Leadership(parts);
    const { over, reader, leaseMs } = parts.term;
    for (const { id, hosts } of await openBatches(reader)) {
      for (const host of new Set(hosts)) leadership.#inherited.set(`${id} ${host}`, leadership.gate.occupy(host));
    }
    await leadership.#poll();
    void leadership.#every(leaseMs / POLLS_PER_LEASE, () => leadership.pollNodes());
    void leadership.#every(leaseMs, () => leadership.#cleanUp().catch(leadership.#logFailure));
    // Not at once: the crawls must learn first that they are closing, or they would make new jobs.
    onAbort(over, () => setImmediate(() => leadership.dispatch.loseAll()));
    return leadership;
  }

  pollNodes(): Promise<void> {
    return this.#batchedPoll();
  }

  async #every(periodMs: number, task: () => Promise<void>): Promise<void> {
    const { over } = this.parts.term;
    for (await pause(periodMs, over); !over.aborted; await pause(periodMs, over)) await task();
  }

  async #poll(): Promise<void> {
    const { term, log, readMessages, onNodes } = this.parts;
    const nodes = (this.nodes = await listNodes(term.reader));
    // What a worker sent before it went still counts.
    await readMessages();
    const before = this.dispatch.capacity;
    const departures = this.dispatch.update(nodes);
    for (const { id, host } of departures.flatMap(({ worker, died }) => (died ? worker : [])))
      log.warn({ worker: id, host }, 'A worker has stopped sending heartbeats. Its requests go to others.');
    if (before > 0 && this.dispatch.capacity === 0) log.warn({}, 'No worker is left. Crawls wait for `crawld work`.');
    this.capacity.resize(this.dispatch.capacity);
    onNodes(nodes);
    await Promise.all(departures.map((departure) => this.#releaseJobs(departure)));

    if (this.#inherited.size === 0) return;
    const stillOpen = new Set(
      (await openBatches(term.reader)).flatMap(({ id, hosts }) => hosts.map((host) => `${id} ${host}`)),
    );
    for (const [hold, release] of this.#inherited) {
      if (stillOpen.has(hold)) continue;
      this.#inherited.delete(hold);
      release();
    }
  }

  async #releaseJobs(departure: Departure): Promise<void> {
    let unsent = new Set<string>();
    try {
      if (departure.worker.open === 0) return;
      // Commits keep their order, so after this one all that was placed on the worker is in its queue.
      await this.backend.store.batch([]);
      unsent = await reclaimWaiting(this.parts.term.reader, departure.worker.id);
    } finally {
      this.dispatch.release(departure, unsent);
    }
  }

  /** It touches only what belongs to the dead, so it needs no fence. */
  async #cleanUp(): Promise<void> {
    const { reader } = this.parts.term;
    await sweepQueues(reader, this.dispatch.busyWorkers());
    await reader.query(
      `with forgotten as (delete from crawld.nodes where expires_at < now() - interval '${DEAD_NODE_RETENTION}')
       delete from crawld.messages where recipient not in (select id from crawld.nodes where expires_at > now())`,
    );
  }

  readonly #logFailure = (error: unknown): void => {
    if (!this.parts.term.over.aborted) this.parts.log.warn({}, `The cluster's maintenance failed: ${messageOf(error)}`);
  };
}
