// The host scheduler: when each of the frontier's queues is next worth a look. Times are on the gate's clock.
//
// Invariant: a queue in which a request waits is in the heap, or waits for something that will wake it: the gate,
// its own open request, the end of a login, or a new start. So a slow host never blocks another, and nothing polls.
import TinyQueue from 'tinyqueue';
import type { Frontier } from '../../frontier/frontier.js';
import { originOfQueue } from '../../frontier/queues.js';
import { hostnameOf, hostOf } from '../../model/url-parts.js';
import type { Claim, HostGate } from '../../politeness/gate.js';

/** What is known of one of the frontier's queues, for as long as that has requests. Each field names its writer. */
export interface HostQueue {
  readonly name: string;
  readonly origin: string;
  /** The scheduler's. */
  dueAt: number;
  /** The scheduler's. */
  claim?: Claim;
  /** `Slots`': how many it holds at the gate. */
  open: number;
  /** `HostMonitor`'s. */
  answered: boolean;
  /** `Refusals`': the last page that the host served. */
  served?: string;
  /** `Lookups`'. */
  lookingUp?: boolean;
  /** `Proxies`': a worker's environment has sent it through a proxy. */
  behindProxy?: true;
  /** The sitemap check's. */
  sitemapsOffered: boolean;
  /** `Robots`': set while robots.txt is being fetched, or fails. `stale`: it stays unreachable, so the old rules hold. */
  robots?: { fetching: boolean; failures: number; notBefore: number; stale: boolean };
}

export const hostnameOfQueue = ({ origin }: HostQueue): string => hostnameOf(hostOf(`${origin}/`));

export class HostScheduler {
  readonly #crawl: () => string;
  readonly #frontier: Frontier;
  readonly #gate: HostGate;
  readonly #nudge: () => void;
  readonly #queues = new Map<string, HostQueue>();
  readonly #touched = new Set<HostQueue>();
  /** An entry counts only while its time is its queue's `dueAt`. */
  #heap = newHeap();
  /** When an earlier process may have had its last response. */
  readonly #assumedResponseAt: number;

  constructor(crawl: () => string, frontier: Frontier, gate: HostGate, nudge: () => void, assumedResponseAt: number) {
    this.#crawl = crawl;
    this.#frontier = frontier;
    this.#gate = gate;
    this.#nudge = nudge;
    this.#assumedResponseAt = assumedResponseAt;
    frontier.onWork = (queue) => this.schedule(this.#queueOf(queue, false), gate.clock());
    // A queue that outlived a restart belongs to a host that has most likely answered.
    for (const queue of frontier.queues()) this.#queueOf(queue, true);
  }

  get now(): number {
    return this.#gate.clock();
  }

  get nextDueAt(): number {
    for (let top = this.#heap.peek(); top; top = this.#heap.peek()) {
      if (top.at === top.queue.dueAt) return top.at;
      this.#heap.pop();
    }
    return Infinity;
  }

  schedule(queue: HostQueue, at: number): void {
    if (at >= queue.dueAt) return;
    queue.dueAt = at;
    this.#heap.push({ at, queue });
  }

  /** Something has changed for every queue: the settings, the login, or the crawl's state. */
  scheduleAll(): void {
    const now = this.#gate.clock();
    for (const queue of this.#queues.values()) this.schedule(queue, now);
  }

  /** Up to `most` of the queues that are due, longest due first, each with the time that it fell due. */
  takeDue(most: number): { queue: HostQueue; at: number }[] {
    const due: { queue: HostQueue; at: number }[] = [];
    const now = this.#gate.clock();
    while (due.length < most && this.nextDueAt <= now) {
      const entry = this.#heap.pop()!;
      entry.queue.dueAt = Infinity;
      this.#touched.add(entry.queue);
      due.push(entry);
    }
    return due;
  }

  claimOf(queue: HostQueue): Claim {
    if (queue.claim) return queue.claim;
    const wake = (): void => {
      this.schedule(queue, this.#gate.clock());
      this.#nudge();
    };
    queue.claim = this.#gate.claim(hostnameOfQueue(queue), wake, this.#crawl());
    queue.claim.assumeResponse(this.#assumedResponseAt);
    return queue.claim;
  }

  /** Forgets the queues that have run empty. */
  tidy(): void {
    for (const queue of this.#touched) {
      if (this.#frontier.has(queue.name) || queue.open > 0) continue;
      queue.claim?.drop();
      queue.dueAt = Infinity;
      if (this.#queues.get(queue.name) === queue) this.#queues.delete(queue.name);
    }
    this.#touched.clear();
  }

  touch(queue: HostQueue): void {
    this.#touched.add(queue);
  }

  /** A crawl that makes no requests no longer binds others to its pace. */
  withdraw(): void {
    for (const queue of this.#queues.values()) {
      queue.claim?.drop();
      Object.assign(queue, { claim: undefined, dueAt: Infinity });
      if (!this.#frontier.has(queue.name)) this.#queues.delete(queue.name);
    }
    this.#heap = newHeap();
  }

  #queueOf(name: string, answered: boolean): HostQueue {
    let queue = this.#queues.get(name);
    if (queue) return queue;
    queue = {
      name,
      origin: originOfQueue(name),
      dueAt: Infinity,
      claim: undefined,
      open: 0,
      answered,
      served: undefined,
      lookingUp: false,
      sitemapsOffered: false,
    };
    this.#queues.set(name, queue);
    return queue;
  }
}

function newHeap(): TinyQueue<{ at: number; queue: HostQueue }> {
  return new TinyQueue<{ at: number; queue: HostQueue }>([], (a, b) => a.at - b.at);
}
