// One of Piscina's threads, as the pool sees it: its open jobs, its load and its health.
import { setMaxListeners } from 'node:events';
import type { EventLoopUtilization } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { MessageChannel, type MessagePort, receiveMessageOnPort, type Worker } from 'node:worker_threads';
import { Piscina, type PiscinaTask } from 'piscina';
import { codeOf, messageOf } from '../model/errors.js';
import { isUnsafeToRepeat, type Job } from '../model/job.js';
import type { Outcome } from '../model/outcome.js';
import { packageFile } from '../model/version.js';
import { type SlottedJobs, type ThreadMessage, type ThreadSetup, ThreadStatus } from '../model/worker-protocol.js';
import { withOwnHeapLimit } from './heap-limit.js';

const ENTRY = packageFile('dist/workers/entry.cjs').href;
const FLUSH_MS = 2000;

export interface Task {
  readonly job: Job;
  readonly settle: (outcome: Outcome) => void;
  /** Asked when the job has had to wait. If it says no, the job ends as `lost`. */
  readonly mayStart?: (() => boolean) | undefined;
  /** Set once its crawl has been stopped: how long ago that was, and for how much of that it has waited in a step. */
  stopped?: { sinceMs: number; inStepMs: number };
}

export interface OpenTask {
  readonly task: Task;
  /** `running`: its code holds the thread. `called`: its code has begun and not ended. */
  readonly activity: 'running' | 'called' | 'waiting';
  /** How long its code was given. It is more than `stepTimeout` where that code waits for crawld's own. */
  readonly limitMs?: number | undefined;
  /** Its request has not gone out. */
  readonly unsent: boolean;
}

export type Fault =
  /** `evicted`: the pool ended it for a stop or for other crawls, and no job is to blame. */
  | { readonly kind: 'hang' | 'heap' | 'exit' | 'evicted' }
  | { readonly kind: 'throw' | 'start'; readonly message: string };

export interface ThreadEvents {
  onOutcome(task: Task, outcome: Outcome): void;
  /** It must get no further job, and lives on only for requests that can't be sent again. */
  onDraining(): void;
  onEnd(fault: Fault, open: readonly OpenTask[]): void;
}

interface OpenJob {
  readonly slot: number;
  readonly task: Task;
}

/** It has been sent, and can't be sent again. */
export const isIrreplaceable = ({ task, unsent }: OpenTask): boolean => isUnsafeToRepeat(task.job) && !unsent;

function faultOf(error: unknown): Fault {
  return codeOf(error) === 'ERR_WORKER_OUT_OF_MEMORY' ? { kind: 'heap' } : { kind: 'throw', message: messageOf(error) };
}

/** Piscina's load balancer: each task names its thread. A new thread's first task finds none, so Piscina starts one. */
export function threadForTask<Candidate extends { id: number }>(
  task: PiscinaTask,
  workers: Candidate[],
): Candidate | null {
  const { id } = (task as unknown as Record<symbol, Thread>)[Piscina.queueOptionsSymbol]!;
  return workers.find((worker) => worker.id === id) ?? null;
}

export class Thread {
  /** Its `threadId`. */
  id: number | undefined;
  ready = false;
  dead = false;
  /** How many jobs it has ended. */
  finished = 0;
  /** The share of the time between the last two samples in which it had something to do. */
  load = 0;
  /** Samples in a row in which it gave no sign of life. */
  silentSamples = 0;
  /** Samples in a row in which its event loop did not turn. */
  stalledSamples = 0;
  /** How much the process has grown in that time. A silent thread can't be asked for its own share. */
  silentGrowth = 0;

  readonly #piscina: Piscina;
  readonly #events: ThreadEvents;
  readonly #port: MessagePort;
  readonly #status = new ThreadStatus();
  /** Piscina ends the thread of a task that is aborted. */
  readonly #ending = new AbortController();
  readonly #open = new Map<string, OpenJob>();
  readonly #freeSlots: number[] = [];
  #batch: SlottedJobs = [];
  /** The first uncaught error, and the attempts that may have thrown one. */
  #uncaught: { readonly fault: Extract<Fault, { message: string }>; readonly suspects: Set<string> } | undefined;
  #worker: Worker | undefined;
  #utilization: EventLoopUtilization | undefined;
  #heartbeats = 0;
  #checks = 0;
  #slotCount = 0;
  #leastResident = Infinity;

  constructor(piscina: Piscina, threadMemory: number, events: ThreadEvents) {
    this.#piscina = piscina;
    this.#events = events;
    setMaxListeners(0, this.#ending.signal);
    const { port1, port2 } = new MessageChannel();
    this.#port = port1.on('message', (message: ThreadMessage) => this.#receive(message));
    this.#start({ port: port2, status: this.#status.memory, threadMemory }).catch(this.#onError);
  }

  get isDraining(): boolean {
    return this.#uncaught !== undefined;
  }

  get openCount(): number {
    return this.#open.size;
  }

  /** The jobs of one turn of the event loop go in one task, which costs less than a task for each. */
  take(task: Task): void {
    const slot = this.#freeSlots.pop() ?? this.#slotCount++;
    this.#status.reset(slot);
    this.#open.set(task.job.attempt, { slot, task });
    if (this.#batch.push([slot, task.job]) === 1 && this.ready) queueMicrotask(() => this.#sendBatch());
  }

  openTasks(): OpenTask[] {
    const { running } = this.#status;
    return [...this.#open.values()].map(({ slot, task }) => {
      const limitMs = this.#status.openCall(slot);
      const activity = slot === running ? 'running' : limitMs === undefined ? 'waiting' : 'called';
      return { task, limitMs, activity, unsent: this.#status.isUnsent(slot) };
    });
  }

  sample(residentBytes: number): void {
    if (!this.ready || !this.#worker) return;
    const { performance } = this.#worker;
    const utilization = performance.eventLoopUtilization();
    this.load = performance.eventLoopUtilization(utilization, this.#utilization).utilization || 0;
    this.#utilization = utilization;

    const { heartbeats, checks } = this.#status;
    this.stalledSamples = checks === this.#checks && this.#open.size > 0 ? this.stalledSamples + 1 : 0;
    this.#checks = checks;
    this.silentSamples = heartbeats === this.#heartbeats && this.#open.size > 0 ? this.silentSamples + 1 : 0;
    this.#heartbeats = heartbeats;
    this.#leastResident = this.silentSamples > 0 ? Math.min(this.#leastResident, residentBytes) : residentBytes;
    this.silentGrowth = residentBytes - this.#leastResident;
    if (this.#open.size > 0 && this.silentSamples <= 1) this.#port.postMessage('check');
  }

  allowIdleConnections(count: number): void {
    this.#status.idleAllowed = count;
    if (this.ready) this.#port.postMessage('check');
  }

  /** The job's outcome is no longer waited for. Its code may go on, so its slot is not used again. */
  abandon({ job }: Task): void {
    this.#open.delete(job.attempt);
  }

  forgetGrowth(): void {
    this.#leastResident = Infinity;
  }

  /** Lets it print what it has left, then ends it. */
  async close(): Promise<void> {
    this.#status.close();
    if (this.ready && !this.dead) {
      const flushed = this.#run('flushOutput', {}).catch(() => undefined);
      await Promise.race([flushed, sleep(FLUSH_MS, undefined, { ref: false })]);
    }
    this.end({ kind: 'exit' });
  }

  /** Ends it at once. Outcomes that it has sent still count. Without a fault, it ends for its uncaught error. */
  end(fault: Fault = this.#uncaught!.fault): void {
    if (this.dead) return;
    this.dead = true;
    this.#status.close();
    for (let sent; (sent = receiveMessageOnPort(this.#port));) this.#receive(sent.message as ThreadMessage);
    // What counts for an uncaught error is what each job was doing when it was thrown.
    const suspects = fault === this.#uncaught?.fault ? this.#uncaught.suspects : undefined;
    const open = this.openTasks().map((job): OpenTask =>
      suspects ? { ...job, activity: suspects.has(job.task.job.attempt) ? 'called' : 'waiting' } : job,
    );
    this.#open.clear();
    this.#port.removeAllListeners('message').close();
    this.#ending.abort();
    // It may have had no task to abort.
    void this.#worker?.terminate();
    const message =
      'message' in fault ? fault.message : fault.kind === 'heap' ? 'threadMemory is too small' : 'it exited';
    this.#events.onEnd(this.ready ? fault : { kind: 'start', message }, open);
  }

  readonly #onError = (error: unknown): void => this.end(faultOf(error));

  #run(name: string, input: object, transferList: MessagePort[] = []): Promise<unknown> {
    // Piscina starts a further thread for each task that finds its queue in use, but queues abortable tasks apart.
    const options = { filename: ENTRY, name, transferList: transferList as never, signal: this.#ending.signal };
    return this.#piscina.run({ ...input, [Piscina.queueOptionsSymbol]: this }, options);
  }

  async #start(setup: ThreadSetup): Promise<void> {
    const others = new Set(this.#piscina.threads);
    let fits!: Promise<unknown>;
    this.#worker = withOwnHeapLimit(() => {
      fits = this.#run('setUp', setup, [setup.port]);
      return this.#piscina.threads.find((worker) => !others.has(worker));
    });
    if (!this.#worker) {
      fits.catch(() => undefined);
      throw new Error('too many earlier ones have yet to end');
    }
    this.id = this.#worker.threadId;
    // Before Piscina's own listeners, which tell of every end alike.
    this.#worker.prependListener('error', this.#onError).prependListener('exit', () => this.end({ kind: 'exit' }));
    if (!(await fits)) return this.end({ kind: 'heap' });
    this.ready = true;
    this.#utilization = this.#worker.performance.eventLoopUtilization();
    this.#sendBatch();
  }

  #sendBatch(): void {
    const jobs = this.#batch;
    this.#batch = [];
    if (jobs.length > 0) this.#run('runBatch', { jobs }).catch(this.#onError);
  }

  #receive(message: ThreadMessage): void {
    if (message.kind === 'full') return this.end({ kind: 'heap' });
    if (message.kind === 'uncaught') {
      this.#uncaught ??= { fault: { kind: 'throw', message: message.message }, suspects: new Set() };
      for (const attempt of message.suspects) this.#uncaught.suspects.add(attempt);
    } else {
      this.#finish(message);
    }
    if (!this.#uncaught || this.dead) return;
    if (!this.openTasks().some(isIrreplaceable)) this.end();
    else if (message.kind === 'uncaught') this.#events.onDraining();
  }

  #finish(outcome: Outcome): void {
    const { attempt } = outcome;
    const open = this.#open.get(attempt);
    if (!open) return;
    // The error may have cut its work short. So it stays open, to be run again alone, or fails if it can't be repeated.
    const cutBy = this.#uncaught?.suspects.has(attempt) ? this.#uncaught.fault : undefined;
    if (cutBy && !isUnsafeToRepeat(open.task.job)) return;
    this.#open.delete(attempt);
    this.#freeSlots.push(open.slot);
    this.finished++;
    if (!cutBy) return this.#events.onOutcome(open.task, outcome);
    const message = `the spider's code left an error uncaught while this step ran: ${cutBy.message}`;
    const { timing, cookies, logs } = outcome;
    this.#events.onOutcome(open.task, { attempt, timing, cookies, logs, kind: 'error', error: 'step', message });
  }
}
