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

function processSample(): { at: number; cpuMs: number; mainBusyMs: number } {
  const { user, system } = process.cpuUsage();
  return {
    at: performance.now(),
    cpuMs: (user + system) / 1000,
    mainBusyMs: performance.eventLoopUtilization().active,
  };
}

export class WorkerSet {
  /** Those that get new jobs. */
  #working: Thread[] = [];
  /** Those that only finish what they have, the most recently used last. */
  #spare: Thread[] = [];
  readonly #sizing: Sizing;
  #sampled = processSample();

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
    const coresUsed = this.#sampleCoresUsed();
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

  /** On a machine that others keep busy the process gets little CPU, so a thread that waits for a core counts as using one. */
  #sampleCoresUsed(): number {
    const before = this.#sampled;
    const { at, cpuMs, mainBusyMs } = (this.#sampled = processSample());
    const mainLoad = (mainBusyMs - before.mainBusyMs) / (at - before.at);
    const loads = this.#working.reduce((sum, { load }) => sum + load, mainLoad);
    return Math.max((cpuMs - before.cpuMs) / (at - before.at), loads);
  }

  #grow(): void {
    const thread = this.#spare.pop() ?? (this.#working.length < this.limit ? this.startThread() : undefined);
    if (thread) this.#working.push(thread);
  }
}
