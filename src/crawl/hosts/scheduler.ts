// The host scheduler: when each of the frontier's queues is next worth a look. Times are on the gate's clock.
//
// Invariant: a queue in which a request waits is in a heap, is new, or waits for something that will wake it: the gate,
// its own open request, the end of a login, or a new start. So a slow host never blocks another, and nothing polls.
//
// A crawl of many hosts visits them: a host that has been served goes before the others, whenever it is due, until it has
// had `visitRequests`. So the hosts in use are as few as keep the crawl busy, and their connections, robots.txt and
// queued requests are still at hand for their next request. In plain rotation, every cache would have lost them.
import TinyQueue from 'tinyqueue';
import type { Frontier } from '../../frontier/frontier.js';
import { HOOK_QUEUE, originOfQueue } from '../../frontier/queues.js';
import { QueueMap } from '../../model/bounded-map.js';
import { LIMITS } from '../../model/limits.js';
import { hostnameOf, hostOf } from '../../model/url-parts.js';
import type { Claim, HostGate } from '../../politeness/gate.js';

/** What is known of one of the frontier's queues, for as long as that has requests. Each field names its writer. */
export interface HostQueue {
  readonly name: string;
  readonly origin: string;
  /** The scheduler's. */
  dueAt: number;
  /** The scheduler's: how many more requests its visit has, or 0 between visits. */
  visitLeft: number;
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
  robots?: { fetching: boolean; failures: number; notBefore: number; hasRules: boolean; stale: boolean };
}

export const hostnameOfQueue = ({ origin }: HostQueue): string => hostnameOf(hostOf(`${origin}/`));

interface Due {
  readonly queue: HostQueue;
  readonly at: number;
}

/** Queues by the time that they fall due. An entry counts only while its time is its queue's `dueAt`. */
class DueHeap {
  readonly #entries = new TinyQueue<Due>([], (a, b) => a.at - b.at);

  get nextAt(): number {
    for (let top = this.#entries.peek(); top; top = this.#entries.peek()) {
      if (top.at === top.queue.dueAt) return top.at;
      this.#entries.pop();
    }
    return Infinity;
  }

  add(queue: HostQueue): void {
    this.#entries.push({ at: queue.dueAt, queue });
  }

  take(now: number): Due | undefined {
    return this.nextAt <= now ? this.#entries.pop() : undefined;
  }
}

export class HostScheduler {
  readonly #crawl: () => string;
  readonly #frontier: Frontier;
  readonly #gate: HostGate;
  readonly #nudge: () => void;
  readonly #queues = new Map<string, HostQueue>();
  readonly #touched = new Set<HostQueue>();
  /** A broad crawl's new queues, with when each fell due. Until its turn comes, that is all the memory that one takes here. */
  readonly #newQueues = new QueueMap<string, number>();
  #visited = new DueHeap();
  #others = new DueHeap();
  /** When an earlier process may have had its last response. */
  readonly #assumedResponseAt: number;

  constructor(crawl: () => string, frontier: Frontier, gate: HostGate, nudge: () => void, assumedResponseAt: number) {
    this.#crawl = crawl;
    this.#frontier = frontier;
    this.#gate = gate;
    this.#nudge = nudge;
    this.#assumedResponseAt = assumedResponseAt;
    frontier.onWork = (name) => this.#gotWork(name);
    // A queue that outlived a restart belongs to a host that has most likely answered.
    for (const queue of frontier.queues()) this.#queueOf(queue, true);
  }

  get now(): number {
    return this.#gate.clock();
  }

  get isBroad(): boolean {
    return this.#queues.size + this.#newQueues.size > LIMITS.visitHosts.value;
  }

  get nextDueAt(): number {
    return Math.min(this.#visited.nextAt, this.#others.nextAt, this.#firstNewAt);
  }

  schedule(queue: HostQueue, at: number): void {
    if (at >= queue.dueAt) return;
    queue.dueAt = at;
    // Hooks finish what has been fetched, so they don't wait for the visits to all other hosts.
    const goesFirst = queue.visitLeft > 0 || (queue.name === HOOK_QUEUE && this.isBroad);
    (goesFirst ? this.#visited : this.#others).add(queue);
  }

  /** Something has changed for every queue: the settings, the login, or the crawl's state. */
  scheduleAll(): void {
    // They came before the new queues, and stay before them.
    const at = Math.min(this.now, this.#firstNewAt);
    for (const queue of this.#queues.values()) this.schedule(queue, at);
  }

  /** Up to `most` of the queues that are due, each with the time that it fell due: the visited first, and the longest due first. */
  takeDue(most: number): Due[] {
    const due: Due[] = [];
    const now = this.#gate.clock();
    for (let entry; due.length < most && (entry = this.#visited.take(now) ?? this.#takeOther(now));) {
      entry.queue.dueAt = Infinity;
      this.#touched.add(entry.queue);
      due.push(entry);
    }
    return due;
  }

  /** The queue is being served. Its visit begins, unless one is under way. */
  visit(queue: HostQueue): void {
    if (queue.visitLeft === 0 && this.isBroad) queue.visitLeft = LIMITS.visitRequests.value;
  }

  /** A request has left the queue. Tells whether the visit goes on, if there is one. */
  countRequest(queue: HostQueue): boolean {
    if (queue.visitLeft === 0 || --queue.visitLeft > 0) return true;
    this.#frontier.rest(queue.name);
    this.schedule(queue, this.#gate.clock());
    return false;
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

  /** Forgets the queues that have run empty, and gives them. */
  tidy(): HostQueue[] {
    const empty = [...this.#touched].filter(({ name, open }) => open === 0 && !this.#frontier.has(name));
    for (const queue of empty) {
      queue.claim?.drop();
      queue.dueAt = Infinity;
      if (this.#queues.get(queue.name) === queue) this.#queues.delete(queue.name);
    }
    this.#touched.clear();
    return empty;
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
    for (const name of this.#newQueues.keys()) if (!this.#frontier.has(name)) this.#newQueues.delete(name);
    [this.#visited, this.#others] = [new DueHeap(), new DueHeap()];
  }

  get #firstNewAt(): number {
    return this.#newQueues.size === 0 ? Infinity : this.#newQueues.get(this.#newQueues.oldestKey!)!;
  }

  #gotWork(name: string): void {
    if (this.#newQueues.has(name)) return;
    if (this.isBroad && name !== HOOK_QUEUE && !this.#queues.has(name)) this.#newQueues.set(name, this.now);
    else this.schedule(this.#queueOf(name, false), this.now);
  }

  #takeOther(now: number): Due | undefined {
    const at = this.#firstNewAt;
    if (at >= this.#others.nextAt) return this.#others.take(now);
    const name = this.#newQueues.oldestKey!;
    this.#newQueues.delete(name);
    return { queue: this.#queueOf(name, false), at };
  }

  #queueOf(name: string, answered: boolean): HostQueue {
    let queue = this.#queues.get(name);
    if (queue) return queue;
    queue = {
      name,
      origin: originOfQueue(name),
      dueAt: Infinity,
      visitLeft: 0,
      claim: undefined,
      open: 0,
      answered,
      served: undefined,
      lookingUp: false,
      sitemapsOffered: false,
      robots: undefined,
    };
    this.#queues.set(name, queue);
    return queue;
  }
}
