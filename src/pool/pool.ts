// Runs jobs in worker threads. Every job gets one outcome, whatever becomes of its thread.
import { Piscina } from 'piscina';
import type { Job } from '../model/job.js';
import type { Log } from '../model/observer.js';
import type { Outcome } from '../model/outcome.js';
import { explain, judge, likeliest, patienceMs, Suspicions } from './fault-attribution.js';
import { WorkerSet } from './worker-set.js';
import { OutcomeBatcher } from './outcome-batcher.js';
import { type Fault, faultOf, type OpenTask, type Task, Thread } from './thread.js';

export interface PoolOptions {
  readonly threads: number;
  readonly threadIdle: number;
  readonly threadMemory: number;
  readonly bundleFolder: string;
  readonly log?: Log | undefined;
}

const SAMPLE_MS = 100;
const YOUNG_GENERATION_MB = 48;
/** A thread with less load mostly waits for responses, so no further outcome is worth waiting for. */
const BATCHING_LOAD = 0.4;
const MB = 2 ** 20;

/**
 * One large allocation past V8's limit ends the whole process, so the pool sees to `threadMemory` well before that.
 * By default this stays just under 2 GB, from where V8 lets a heap gather twice as much garbage.
 */
function hardLimitMb(threadMemory: number): number {
  const allowedMb = Math.ceil(threadMemory / MB);
  return allowedMb + Math.max(allowedMb, 1024) - 1;
}

const lose = ({ job, settle }: Task): void => settle({ kind: 'lost', attempt: job.attempt });

export class Pool {
  readonly #options: PoolOptions;
  readonly #piscina: Piscina;
  readonly #workers: WorkerSet;
  readonly #batcher = new OutcomeBatcher();
  readonly #suspicions = new Suspicions();
  /** Suspects take turns on a thread of their own, which doesn't count against `threads`. */
  readonly #suspects: Task[] = [];
  #isolation: Thread | undefined;
  /** Every live thread, with the timer that ends it while it is idle. */
  readonly #expiries = new Map<Thread, NodeJS.Timeout>();
  /** It runs only while a job is open. */
  #sampler: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(options: PoolOptions) {
    this.#options = options;
    this.#workers = new WorkerSet(options.threads, () => this.#startThread());
    this.#piscina = new Piscina({
      minThreads: 0,
      // The crew keeps to `threads`. Piscina also counts the isolated thread, and those that are leaving.
      maxThreads: 2 * options.threads + 2,
      // Otherwise Piscina freezes a thread's timers and sockets between tasks.
      atomics: 'disabled',
      recordTiming: false,
      workerData: { bundleFolder: options.bundleFolder },
      resourceLimits: {
        maxOldGenerationSizeMb: hardLimitMb(options.threadMemory),
        maxYoungGenerationSizeMb: YOUNG_GENERATION_MB,
      },
    });
    // The error of a thread that never got as far as its task, which would wait in Piscina's queue for ever.
    this.#piscina.on('error', (error) => {
      if (this.#piscina.queueSize === 0) return;
      const starting = [...this.#expiries.keys()].find((thread) => !thread.ready);
      starting?.end(faultOf(error));
    });
  }

  /** Never rejects. `mayStart` is asked if the job has had to wait: if it says no, the job ends as `lost`. */
  readonly run = (job: Job, mayStart?: () => boolean): Promise<Outcome> =>
    new Promise((settle) => this.#dispatch({ job, settle, mayStart }));

  threads(): { busy: number; idle: number } {
    const busy = [...this.#expiries.keys()].filter((thread) => thread.openCount > 0).length;
    return { busy, idle: this.#expiries.size - busy };
  }

  /** Starts a thread ahead of the first job. */
  warm(): void {
    if (!this.#closed) this.#workers.warm();
  }

  /** Jobs that are still open end as `lost`. */
  async close(): Promise<void> {
    this.#refuseJobs();
    await Promise.all([...this.#expiries.keys()].map((thread) => thread.dismiss()));
    await this.#piscina.destroy();
  }

  /** Ends every thread at once, and with them all open requests. `close` is still to be called. */
  abort(): void {
    this.#refuseJobs();
    for (const thread of [...this.#expiries.keys()]) thread.end({ kind: 'exit' });
  }

  #refuseJobs(): void {
    this.#closed = true;
    clearInterval(this.#sampler);
    this.#batcher.release();
    this.#suspects.splice(0).forEach(lose);
  }

  #dispatch(task: Task): void {
    if (this.#closed) return void setImmediate(lose, task);
    this.#sampler ??= setInterval(() => this.#sample(), SAMPLE_MS);
    if (!this.#suspicions.isSuspect(task.job)) return this.#workers.assign(task);
    this.#suspects.push(task);
    this.#isolateNext();
  }

  #isolateNext(): void {
    while (this.#suspects.length > 0 && !this.#isolation?.dead && !this.#isolation?.openCount) {
      const task = this.#suspects.shift()!;
      if (task.mayStart?.() === false) lose(task);
      else (this.#isolation ??= this.#startThread()).take(task);
    }
  }

  #startThread(): Thread {
    const thread = new Thread(this.#piscina, this.#options.threadMemory, {
      onReady: () => this.#expiries.get(thread)?.refresh(),
      onOutcome: (task, outcome) => this.#finish(thread, task, outcome),
      onDeath: (fault, open) => this.#recover(thread, fault, open),
    });
    this.#expiries.set(thread, setTimeout(() => this.#expire(thread), this.#options.threadIdle).unref());
    return thread;
  }

  #expire(thread: Thread): void {
    if (thread.openCount > 0 || !thread.ready) return;
    this.#withdraw(thread);
    void thread.dismiss();
  }

  #withdraw(thread: Thread): void {
    this.#workers.remove(thread);
    if (thread === this.#isolation) this.#isolation = undefined;
  }

  #finish(thread: Thread, task: Task, outcome: Outcome): void {
    this.#suspicions.clear(task.job);
    this.#batcher.add(task, outcome, this.#closed || thread.load < BATCHING_LOAD ? 0 : thread.openCount);
    if (thread.openCount === 0) this.#expiries.get(thread)?.refresh();
    if (thread === this.#isolation) this.#isolateNext();
  }

  #sample(): void {
    const residentBytes = process.memoryUsage.rss();
    for (const thread of this.#expiries.keys()) {
      thread.sample(residentBytes);
      const silentMs = thread.silentSamples * SAMPLE_MS;
      if (thread.silentSamples > 1 && silentMs > patienceMs(thread.openTasks())) thread.end({ kind: 'hang' });
    }
    this.#endHoarder();
    this.#workers.resize();
    if (this.threads().busy > 0) return;
    clearInterval(this.#sampler);
    this.#sampler = undefined;
  }

  /** Every thread that was silent meanwhile shows the same growth, so only the likeliest is ended. */
  #endHoarder(): void {
    const swollen = [...this.#expiries.keys()].filter(({ silentGrowth }) => silentGrowth > this.#options.threadMemory);
    if (swollen.length === 0) return;
    const doing = (wanted: OpenTask['activity']): Thread | undefined =>
      swollen.find((thread) => thread.openTasks().some(({ activity }) => activity === wanted));
    for (const thread of this.#expiries.keys()) thread.forgetGrowth();
    (doing('running') ?? doing('called') ?? swollen[0]!).end({ kind: 'heap' });
  }

  #recover(thread: Thread, fault: Fault, open: readonly OpenTask[]): void {
    const alone = thread === this.#isolation && thread.finished === 0;
    clearTimeout(this.#expiries.get(thread));
    this.#expiries.delete(thread);
    this.#withdraw(thread);
    if (this.#closed) return open.forEach(({ task }) => lose(task));

    if (open.length > 0) this.#options.log?.warn({ cause: fault.kind, jobs: open.length }, 'A worker thread was lost.');
    const suspects = likeliest(open);
    for (const accused of open) {
      const { task } = accused;
      const verdict = fault.kind === 'start' ? 'guilty' : judge(accused, suspects, fault, alone);
      if (verdict === 'guilty') {
        this.#fail(task, fault);
      } else {
        this.#suspicions.note(task.job, verdict);
        // Only the coordinator knows when a host may be asked again.
        if (task.job.kind === 'page' || task.job.kind === 'robots') lose(task);
        else this.#dispatch(task);
      }
    }
    this.#isolateNext();
  }

  #fail({ job, settle }: Task, fault: Fault): void {
    this.#suspicions.clear(job);
    const message = explain(fault, job, this.#options.threadMemory);
    settle({ attempt: job.attempt, kind: 'error', error: fault.kind === 'start' ? 'setup' : 'step', message });
  }
}
