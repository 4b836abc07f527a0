// The threads that take ordinary jobs: as few as the work's CPU needs.
import { availableParallelism } from 'node:os';
import { crc32 } from 'node:zlib';
import { originOf } from '../model/url-parts.js';
import { Sizing } from './sizing.js';
import type { Task, Thread } from './thread.js';

/** A thread that has been silent for this many samples gets no job that another could take. */
const STUCK_SAMPLES = 3;

/** A host's own thread gets its job unless it has this many times as many open as another. Visited hosts are many, so their jobs even out. */
const MOST_IMBALANCE = { visited: 8, other: 1.5 };

const isStuck = (thread: Thread): boolean => thread.silentSamples >= STUCK_SAMPLES;

/** Lower is better. */
const rank = (thread: Thread): number => thread.openCount + (isStuck(thread) ? 2e6 : thread.ready ? 0 : 1e6);

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

export class WorkerSet {
  /** Those that get new jobs. */
  #working: Thread[] = [];
  /** Those that only finish what they have, the most recently used last. */
  #spare: Thread[] = [];
  readonly #sizing: Sizing;
  #sampled = { at: performance.now(), cpuMs: cpuMs() };

  constructor(
    private readonly limit: number,
    private readonly startThread: () => Thread,
  ) {
    // Whoever allows more threads than there are cores doesn't want one kept free.
    this.#sizing = new Sizing(Math.max(availableParallelism(), limit));
  }

  get threads(): Thread[] {
    return [...this.#working, ...this.#spare];
  }

  /** Makes sure that there is a thread. */
  warm(): void {
    if (this.#working.length === 0) this.#grow();
  }

  assign(task: Task): void {
    if (this.#working.every(isStuck)) this.#grow();
    const best = this.#working.reduce((best, thread) => (rank(thread) < rank(best) ? thread : best));
    const own = this.#threadOfHost(task) ?? best;
    const isVisited = 'route' in task.job && task.job.route?.keepAliveMs !== undefined;
    const mostOpen = MOST_IMBALANCE[isVisited ? 'visited' : 'other'] * best.openCount;
    (own.ready && !isStuck(own) && own.openCount <= mostOpen ? own : best).take(task);
  }

  /** To be called after each sample. */
  resize(): void {
    const before = this.#sampled;
    this.#sampled = { at: performance.now(), cpuMs: cpuMs() };
    const coresUsed = (this.#sampled.cpuMs - before.cpuMs) / (this.#sampled.at - before.at);
    // A new thread is busy loading code, which says nothing of the work.
    if (!this.#working.every((thread) => thread.finished > 0)) return;
    const advice = this.#sizing.advise(this.#working, coresUsed);
    if (advice === 'grow') this.#grow();
    if (advice === 'shrink') this.#spare.push(this.#working.pop()!);
  }

  remove(gone: Thread): void {
    this.#working = this.#working.filter((thread) => thread !== gone);
    this.#spare = this.#spare.filter((thread) => thread !== gone);
  }

  /** Connections, TLS sessions and DNS answers stay in the thread that has made them. */
  #threadOfHost({ job }: Task): Thread | undefined {
    const { length } = this.#working;
    if (length === 1 || (job.kind !== 'page' && job.kind !== 'robots' && job.kind !== 'lookup')) return undefined;
    return this.#working[crc32(originOf(job.url)) % length];
  }

  #grow(): void {
    const thread = this.#spare.pop() ?? (this.#working.length < this.limit ? this.startThread() : undefined);
    if (thread) this.#working.push(thread);
  }
}
