// Runs jobs in Piscina's threads, which it reuses and expires. Every job gets one outcome, whatever becomes of its thread.
import { Piscina } from 'piscina';
import { mostIdleConnections } from '../model/descriptors.js';
import { crawlOf, isUnsafeToRepeat, type Job } from '../model/job.js';
import { LIMITS } from '../model/limits.js';
import type { Log } from '../model/observer.js';
import type { Outcome } from '../model/outcome.js';
import { attribute, explain, likeliest, OWN_CODE_MS, patienceMs, Suspects, waitsInStep } from './fault-attribution.js';
import { hardLimitMb } from './heap-limit.js';
import { OutcomeBatcher } from './outcome-batcher.js';
import { SlowCrawls } from './slow-crawls.js';
import { type Fault, isIrreplaceable, type OpenTask, type Task, Thread, threadForTask } from './thread.js';
import { WorkerSet } from './worker-set.js';

export interface PoolOptions {
  readonly threads: number;
  readonly threadIdle: number;
  readonly threadMemory: number;
  readonly bundleFolder: string;
  readonly log?: Log | undefined;
}

const SAMPLE_MS = 100;
/** The larger saves about 4% of a thread's CPU and takes 20 MB more. A thread gets it if it starts alone. */
const YOUNG_GENERATION_MB = { first: 48, further: 24 };
/** A thread with less load mostly waits for responses, so no further outcome is worth waiting for. */
const BATCHING_LOAD = 0.4;
/** Threads that outlive an uncaught error. They don't count against `threads`. */
const MOST_DRAINING = 8;
/** Threads that only finish their jobs, as a step holds them or was abandoned there. Nor do these. */
const MOST_RETIRED = 16;
const MB = 2 ** 20;
/** A thread may also be silent because it is loading code on a busy machine, while another one takes the memory. */
const DOUBTFUL_GROWTH = 256 * MB;

function lose({ job: { attempt }, settle }: Task, unsent: boolean): void {
  settle(unsent ? { kind: 'lost', attempt, unsent } : { kind: 'lost', attempt });
}

export class Pool {
  readonly #options: PoolOptions;
  readonly #piscina: Piscina;
  readonly #workers: WorkerSet;
  readonly #slowCrawls: SlowCrawls;
  readonly #retired = new Set<Thread>();
  readonly #batcher = new OutcomeBatcher();
  readonly #suspects = new Suspects();
  /** Suspects take turns on a thread of their own, which doesn't count against `threads`. */
  readonly #isolationQueue: Task[] = [];
  #isolation: Thread | undefined;
  readonly #threads = new Set<Thread>();
  /** It runs only while a job is open. */
  #sampler: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(options: PoolOptions) {
    this.#options = options;
    const newSet = (): WorkerSet => new WorkerSet(options.threads, () => this.#startThread());
    this.#workers = newSet();
    this.#slowCrawls = new SlowCrawls(newSet);
    const threads = this.#threads;
    this.#piscina = new Piscina({
      minThreads: 0,
      // Each worker set keeps to `threads`. Piscina also counts the isolated thread, and those that are ending.
      maxThreads: 2 * (options.threads * (1 + LIMITS.slowCrawls.value) + 1 + MOST_DRAINING + MOST_RETIRED),
      concurrentTasksPerWorker: Infinity,
      loadBalancer: threadForTask,
      idleTimeout: options.threadIdle,
      // Otherwise Piscina freezes a thread's timers and sockets between tasks.
      atomics: 'disabled',
      recordTiming: false,
      workerData: { bundleFolder: options.bundleFolder },
      resourceLimits: {
        maxOldGenerationSizeMb: hardLimitMb(options.threadMemory),
        get maxYoungGenerationSizeMb(): number {
          return YOUNG_GENERATION_MB[threads.size === 0 ? 'first' : 'further'];
        },
      },
    });
    this.#piscina.on('workerDestroy', ({ id }: { id: number }) => {
      for (const thread of this.#threads) if (thread.id === id) thread.end({ kind: 'exit' });
    });
    // Each thread hears of its own errors.
    this.#piscina.on('error', () => undefined);
  }

  /** Never rejects. `mayStart` is asked if the job has had to wait: if it says no, the job ends as `lost`. */
  readonly run = (job: Job, mayStart?: () => boolean): Promise<Outcome> =>
    new Promise((settle) => this.#dispatch({ job, settle, mayStart }));

  /** Those of these jobs whose step runs for long end as `lost`. The others finish. */
  readonly interrupt = (attempts: readonly string[]): void => {
    const wanted = new Set(attempts);
    const waiting = this.#isolationQueue.splice(0);
    for (const task of waiting) {
      if (wanted.has(task.job.attempt)) lose(task, true);
      else this.#isolationQueue.push(task);
    }
    for (const thread of this.#threads)
      for (const { task } of thread.openTasks())
        if (wanted.has(task.job.attempt)) task.stopped ??= { sinceMs: 0, inStepMs: 0 };
  };

  threads(): { busy: number; idle: number } {
    const busy = [...this.#threads].filter((thread) => thread.openCount > 0).length;
    return { busy, idle: this.#threads.size - busy };
  }

  /** Starts a thread ahead of the first job. */
  warm(): void {
    if (!this.#closed) this.#workers.warm();
  }

  /** Jobs that are still open end as `lost`. */
  async close(): Promise<void> {
    this.#refuseJobs();
    await Promise.all([...this.#threads].map((thread) => thread.close()));
    await this.#piscina.destroy();
  }

  /** Ends every thread at once, and with them all open requests. `close` is still to be called. */
  abort(): void {
    this.#refuseJobs();
    for (const thread of [...this.#threads]) thread.end({ kind: 'exit' });
  }

  #refuseJobs(): void {
    this.#closed = true;
    clearInterval(this.#sampler);
    this.#batcher.release();
    this.#isolationQueue.splice(0).forEach((task) => lose(task, true));
  }

  #dispatch(task: Task): void {
    if (this.#closed) return void setImmediate(lose, task, true);
    this.#sampler ??= setInterval(() => this.#sample(), SAMPLE_MS);
    if (!this.#suspects.has(task.job)) {
      // A new job is not put behind the long step of another crawl.
      for (const thread of this.#threads) this.#separate(thread, task);
      return (this.#slowCrawls.workersFor(task.job) ?? this.#workers).assign(task);
    }
    this.#isolationQueue.push(task);
    this.#isolateNext();
  }

  #isIsolationFree(): boolean {
    const thread = this.#isolation;
    return !thread || (thread.openCount === 0 && !thread.dead && !thread.isDraining);
  }

  #isolateNext(): void {
    while (this.#isolationQueue.length > 0 && this.#isIsolationFree()) {
      const task = this.#isolationQueue.shift()!;
      if (task.mayStart?.() === false) {
        lose(task, true);
        continue;
      }
      // A new thread holds nothing that an earlier suspect left behind, but it is too costly to give each one its own.
      const used = this.#isolation;
      if (used && (isUnsafeToRepeat(task.job) || this.#suspects.isRepeated(task.job))) {
        this.#withdraw(used);
        void used.close();
      }
      (this.#isolation ??= this.#startThread()).take(task);
    }
  }

  #startThread(): Thread {
    const thread = new Thread(this.#piscina, this.#options.threadMemory, {
      onOutcome: (task, outcome) => this.#finish(thread, task, outcome),
      onDraining: () => this.#drain(thread),
      onEnd: (fault, open) => this.#recover(thread, fault, open),
    });
    this.#threads.add(thread);
    this.#shareIdleConnections();
    return thread;
  }

  #shareIdleConnections(): void {
    for (const thread of this.#threads) thread.allowIdleConnections(mostIdleConnections / this.#threads.size);
  }

  /** It gets no further job, and is closed after its last. */
  #retire(thread: Thread): void {
    if (this.#retired.size >= MOST_RETIRED) return;
    this.#retired.add(thread);
    this.#withdraw(thread);
  }

  /** Frees the other crawls from one whose code holds the thread. `arriving` is about to be given to some thread. */
  #separate(thread: Thread, arriving?: Task): void {
    const stalledMs = thread.stalledSamples * SAMPLE_MS;
    if (stalledMs < LIMITS.threadHold.value) return;
    const open = thread.openTasks();
    const holders = likeliest(open);
    if (holders[0]?.activity !== 'running' && stalledMs < OWN_CODE_MS) return;
    const [holder, another] = new Set(holders.map(({ task }) => crawlOf(task.job)));
    if (holder === undefined || another !== undefined) return;

    const isOther = ({ job }: Task): boolean => crawlOf(job) !== holder;
    if (open.some(({ task }) => isOther(task)) || (arriving && isOther(arriving))) {
      if (!this.#slowCrawls.has(holder))
        this.#options.log?.warn({ crawl: holder }, 'Its steps hold up other crawls, so it gets threads of its own.');
      this.#slowCrawls.note(holder);
      if (this.#workers.threads.includes(thread)) this.#retire(thread);
    } else if (this.#slowCrawls.has(holder)) this.#slowCrawls.note(holder);
    if (arriving || stalledMs < LIMITS.threadWait.value || open.some(isIrreplaceable)) return;
    // Slow crawls that share their threads would only meet again.
    if (new Set(open.map(({ task }) => this.#slowCrawls.workersFor(task.job))).size > 1)
      thread.end({ kind: 'evicted' });
  }

  /** A step that holds its thread ends with that thread. One that only waits is left there, until the rest has ended. */
  #endInterruptedSteps(thread: Thread): void {
    const open = thread.openTasks();
    const graceMs = (atStake: readonly OpenTask[]): number =>
      (atStake.some(isIrreplaceable) ? LIMITS.stopGracePost : LIMITS.stopGrace).value;
    const stalledMs = thread.stalledSamples * SAMPLE_MS;
    for (const job of open) {
      const { task, activity, unsent } = job;
      if (task.stopped === undefined) continue;
      task.stopped.sinceMs += SAMPLE_MS;
      if (activity === 'waiting') continue;
      if (thread.stalledSamples > 1) {
        const isOverdue = Math.min(stalledMs, task.stopped.sinceMs) >= graceMs(open);
        if (isOverdue && likeliest(open).includes(job)) return thread.end({ kind: 'evicted' });
      } else if (waitsInStep(job) && (task.stopped.inStepMs += SAMPLE_MS) >= graceMs([job])) {
        thread.abandon(task);
        lose(task, unsent);
        this.#retire(thread);
        this.#isolateNext();
      }
    }
  }

  #drain(thread: Thread): void {
    this.#withdraw(thread);
    if ([...this.#threads].filter(({ isDraining }) => isDraining).length > MOST_DRAINING) thread.end();
    this.#isolateNext();
  }

  #withdraw(thread: Thread): void {
    for (const workers of [this.#workers, ...this.#slowCrawls.sets]) workers.remove(thread);
    if (thread === this.#isolation) this.#isolation = undefined;
  }

  #finish(thread: Thread, task: Task, outcome: Outcome): void {
    if (outcome.kind !== 'lost') this.#suspects.clear(task.job);
    const { load, openCount } = thread;
    this.#batcher.add(task.settle, outcome, this.#closed || load < BATCHING_LOAD ? 0 : openCount, load);
    if (thread === this.#isolation) this.#isolateNext();
  }

  #sample(): void {
    const residentBytes = process.memoryUsage.rss();
    for (const thread of this.#threads) {
      thread.sample(residentBytes);
      const silentMs = thread.silentSamples * SAMPLE_MS;
      if (thread.silentSamples > 1 && silentMs > patienceMs(thread.openTasks())) thread.end({ kind: 'hang' });
      this.#separate(thread);
      this.#endInterruptedSteps(thread);
    }
    this.#enforceMemoryLimit();
    for (const workers of [this.#workers, ...this.#slowCrawls.sets]) workers.resize();
    for (const thread of this.#slowCrawls.expire()) this.#retire(thread);
    for (const thread of this.#retired) if (thread.openCount === 0 && this.#retired.delete(thread)) void thread.close();
    if (this.threads().busy > 0) return;
    clearInterval(this.#sampler);
    this.#sampler = undefined;
    // What the process takes while nobody samples is no thread's doing.
    for (const thread of this.#threads) thread.forgetGrowth();
  }

  /** Every thread that was silent meanwhile shows the same growth, so only the likeliest is ended. */
  #enforceMemoryLimit(): void {
    const { threadMemory } = this.#options;
    const doing = (wanted: OpenTask['activity']) => (thread: Thread) =>
      thread.openTasks().some(({ activity }) => activity === wanted);
    const grown = [...this.#threads].filter(({ silentGrowth }) => silentGrowth > threadMemory);
    const farGrown = grown.filter(({ silentGrowth }) => silentGrowth > threadMemory + DOUBTFUL_GROWTH);
    const cause = grown.find(doing('running')) ?? farGrown.find(doing('called')) ?? farGrown[0];
    if (!cause) return;
    for (const thread of this.#threads) thread.forgetGrowth();
    cause.end({ kind: 'heap' });
  }

  #recover(thread: Thread, fault: Fault, open: readonly OpenTask[]): void {
    const alone = thread === this.#isolation && thread.finished === 0;
    this.#threads.delete(thread);
    this.#retired.delete(thread);
    this.#shareIdleConnections();
    this.#withdraw(thread);
    if (this.#closed) return open.forEach(({ task, unsent }) => lose(task, unsent));

    // Only a draining thread has masked the secrets in its error.
    const error = thread.isDraining && fault.kind === 'throw' ? fault.message : undefined;
    const isEvicted = fault.kind === 'evicted';
    if (!isEvicted && (open.length > 0 || thread.isDraining))
      this.#options.log?.warn({ cause: fault.kind, error, jobs: open.length }, 'A worker thread was lost.');
    const suspects = likeliest(open);
    for (const openTask of open) {
      const { task, unsent } = openTask;
      const role = isEvicted ? undefined : attribute(openTask, suspects, fault, alone);
      if (role === 'cause') {
        this.#fail(task, fault);
      } else {
        if (role) this.#suspects.note(task.job, role);
        // Only the coordinator knows when a host may be asked again.
        if ('route' in task.job || task.stopped) lose(task, unsent);
        else this.#dispatch(task);
      }
    }
    this.#isolateNext();
  }

  #fail({ job, settle }: Task, fault: Fault): void {
    this.#suspects.clear(job);
    const message = explain(fault, job, this.#options.threadMemory);
    settle({ attempt: job.attempt, kind: 'error', error: fault.kind === 'start' ? 'setup' : 'step', message });
  }
}
