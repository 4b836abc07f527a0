// One worker thread, as the pool sees it.
//
// The thread runs a single long Piscina task, and jobs reach it over a port. As tasks of their own, jobs would cost
// twice as much, and Piscina would start threads for jobs that only wait.
import type { EventLoopUtilization } from 'node:perf_hooks';
import { MessageChannel, type MessagePort, receiveMessageOnPort, type Worker } from 'node:worker_threads';
import type { Piscina } from 'piscina';
import { codeOf, messageOf } from '../model/errors.js';
import type { Job } from '../model/job.js';
import type { Outcome } from '../model/outcome.js';
import { Board, type FromThread, type SeatedJob, type Shift, type ToThread } from '../model/worker-protocol.js';
import { packageFile } from '../model/version.js';

const ENTRY = packageFile('dist/workers/worker.js').href;
const LEAVING_MS = 2000;

export interface Task {
  readonly job: Job;
  readonly settle: (outcome: Outcome) => void;
  /** Asked when the job has had to wait. If it says no, the job ends as `lost`. */
  readonly mayStart?: (() => boolean) | undefined;
}

export interface OpenTask {
  readonly task: Task;
  /** `running`: its code holds the thread. `called`: its code has begun and not ended. */
  readonly activity: 'running' | 'called' | 'waiting';
  /** How long its code was given. It is more than `stepTimeout` where that code waits for crawld's own. */
  readonly limitMs?: number | undefined;
}

export type Fault =
  { readonly kind: 'hang' | 'heap' | 'exit' } | { readonly kind: 'throw' | 'start'; readonly message: string };

export interface ThreadEvents {
  onReady(): void;
  onOutcome(task: Task, outcome: Outcome): void;
  onDeath(fault: Fault, open: readonly OpenTask[]): void;
}

export function faultOf(error: unknown): Fault {
  if (codeOf(error) === 'ERR_WORKER_OUT_OF_MEMORY') return { kind: 'heap' };
  const message = messageOf(error);
  return message.startsWith('worker exited with code') ? { kind: 'exit' } : { kind: 'throw', message };
}

export class Thread {
  ready = false;
  dead = false;
  /** How many jobs it has ended. */
  finished = 0;
  /** The share of the time between the last two samples in which it had something to do. */
  load = 0;
  /** How many jobs it ended in that time. */
  pace = 0;
  /** Samples in a row in which it gave no sign of life. */
  silentSamples = 0;
  /** How much the process has grown in that time. A silent thread can't be asked for its own share. */
  silentGrowth = 0;

  readonly #piscina: Piscina;
  readonly #events: ThreadEvents;
  readonly #port: MessagePort;
  readonly #board = new Board();
  readonly #ending = new AbortController();
  readonly #open = new Map<string, { readonly seat: number; readonly task: Task }>();
  readonly #freeSeats: number[] = [];
  #unsent: SeatedJob[] = [];
  #worker: Worker | undefined;
  #utilization: EventLoopUtilization | undefined;
  #finishedBefore = 0;
  #beats = 0;
  #leastResident = 0;
  #onLeft: (() => void) | undefined;

  constructor(piscina: Piscina, threadMemory: number, events: ThreadEvents) {
    this.#piscina = piscina;
    this.#events = events;
    const { port1, port2 } = new MessageChannel();
    this.#port = port1.on('message', (message: FromThread) => this.#receive(message));
    const shift: Shift = { port: port2, board: this.#board.memory, threadMemory };
    const options = { filename: ENTRY, transferList: [port2] as never, signal: this.#ending.signal };
    // Starting a thread throws when the system has none to give.
    new Promise((resolve) => resolve(piscina.run(shift, options))).catch((error: unknown) => this.end(faultOf(error)));
  }

  get openCount(): number {
    return this.#open.size;
  }

  /** The jobs of one turn of the event loop go in one message. */
  take(task: Task): void {
    const seat = this.#freeSeats.pop() ?? this.#open.size;
    this.#open.set(task.job.attempt, { seat, task });
    if (this.#unsent.push([seat, task.job]) > 1) return;
    queueMicrotask(() => {
      this.#send(this.#unsent);
      this.#unsent = [];
    });
  }

  openTasks(): OpenTask[] {
    const { running } = this.#board;
    return [...this.#open.values()].map(({ seat, task }) => {
      const limitMs = this.#board.openCall(seat);
      return { task, limitMs, activity: seat === running ? 'running' : limitMs === undefined ? 'waiting' : 'called' };
    });
  }

  sample(residentBytes: number): void {
    if (!this.#worker) return;
    const { performance } = this.#worker;
    const utilization = performance.eventLoopUtilization();
    this.load = performance.eventLoopUtilization(utilization, this.#utilization).utilization || 0;
    this.#utilization = utilization;
    this.pace = this.finished - this.#finishedBefore;
    this.#finishedBefore = this.finished;

    const { beats } = this.#board;
    this.silentSamples = beats === this.#beats && this.#open.size > 0 ? this.silentSamples + 1 : 0;
    this.#beats = beats;
    this.#leastResident = this.silentSamples > 0 ? Math.min(this.#leastResident, residentBytes) : residentBytes;
    this.silentGrowth = residentBytes - this.#leastResident;
    if (this.#open.size > 0 && this.silentSamples <= 1) this.#send('check');
  }

  forgetGrowth(): void {
    this.#leastResident = Infinity;
  }

  /** Lets it print what it has left, then ends it. */
  async dismiss(): Promise<void> {
    if (this.ready && !this.dead) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.#onLeft = resolve;
        timer = setTimeout(resolve, LEAVING_MS);
        this.#send('leave');
      });
      clearTimeout(timer);
    }
    this.end({ kind: 'exit' });
  }

  /** Ends it at once. Outcomes that it has sent still count. */
  end(fault: Fault): void {
    if (this.dead) return;
    this.dead = true;
    for (let sent; (sent = receiveMessageOnPort(this.#port));) this.#receive(sent.message as FromThread);
    const open = this.openTasks();
    this.#open.clear();
    this.#port.close();
    this.#ending.abort();
    this.#onLeft?.();
    const message =
      'message' in fault ? fault.message : fault.kind === 'heap' ? 'threadMemory is too small' : 'it exited';
    this.#events.onDeath(this.ready ? fault : { kind: 'start', message }, open);
  }

  #send(message: ToThread): void {
    this.#port.postMessage(message);
  }

  #receive(message: FromThread): void {
    if (message.kind === 'ready') {
      this.#becomeReady(message.threadId);
    } else if (message.kind === 'full') {
      this.end({ kind: 'heap' });
    } else if (message.kind === 'left') {
      this.#onLeft?.();
    } else {
      const { seat, task } = this.#open.get(message.attempt)!;
      this.#open.delete(message.attempt);
      this.#freeSeats.push(seat);
      this.finished++;
      this.#events.onOutcome(task, message);
    }
  }

  #becomeReady(threadId: number): void {
    this.ready = true;
    this.#worker = this.#piscina.threads.find((worker) => worker.threadId === threadId);
    this.#utilization = this.#worker?.performance.eventLoopUtilization();
    this.#events.onReady();
  }
}
