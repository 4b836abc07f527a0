// Which job has caused a thread to hang or die.
import { BoundedMap } from '../model/bounded-map.js';
import type { Job, JobContext } from '../model/job.js';
import { mask } from '../model/secrets.js';
import { formatDuration, formatSize } from '../model/units.js';
import type { Fault, OpenTask } from './thread.js';

/** A step that ends just past its limit fails by itself, which spares the thread. */
const GRACE_MS = 500;
/** crawld's own code may hold a thread for seconds, as when it loads the browser's library on a busy machine. */
export const OWN_CODE_MS = 10_000;
/** A job that has been lost with this many threads is a suspect, whatever it seemed to be doing. */
const SUSPICIOUS_LOSSES = 3;
const MOST_REMEMBERED = 10_000;

const contextOf = (job: Job): JobContext => JSON.parse(job.context) as JobContext;

/** It waits inside a step. Middleware gets longer than that, as it waits for the request itself. */
export const waitsInStep = ({ task, limitMs = Infinity }: OpenTask): boolean =>
  limitMs <= contextOf(task.job).settings.stepTimeout;

/** The jobs that are most likely to have caused a fault. */
export function likeliest(open: readonly OpenTask[]): readonly OpenTask[] {
  const doing = (wanted: OpenTask['activity']): OpenTask[] => open.filter(({ activity }) => activity === wanted);
  return [doing('running'), doing('called')].find((tasks) => tasks.length > 0) ?? open;
}

/** How long a thread with these jobs may be silent before it counts as hung. */
export function patienceMs(open: readonly OpenTask[]): number {
  const each = likeliest(open).map(({ task, activity, limitMs = Infinity }) => {
    const { stepTimeout } = contextOf(task.job).settings;
    return activity === 'running' ? stepTimeout : Math.min(limitMs, Math.max(stepTimeout, OWN_CODE_MS));
  });
  return Math.max(...each) + GRACE_MS;
}

/**
 * `alone`: the thread never had another job. Short of that, only a loop in sight proves the cause: memory may have been
 * taken, and a timer left behind, by any job.
 */
export function attribute(
  job: OpenTask,
  suspects: readonly OpenTask[],
  fault: Fault,
  alone: boolean,
): 'cause' | 'suspect' | 'unrelated' {
  if (alone || fault.kind === 'start' || (fault.kind === 'hang' && job.activity === 'running')) return 'cause';
  return suspects.includes(job) ? 'suspect' : 'unrelated';
}

export function explain(fault: Fault, job: Job, threadMemory: number): string {
  const { settings, secrets } = contextOf(job);
  switch (fault.kind) {
    case 'hang':
      return `it ran for longer than stepTimeout (${formatDuration(settings.stepTimeout)}) without a pause`;
    case 'heap':
      return `it ran out of memory: it needs more than threadMemory (${formatSize(threadMemory)})`;
    case 'evicted':
      return 'its thread was ended';
    case 'exit':
      return "the spider's code ended its thread, as process.exit() does";
    case 'throw':
      return `the spider's code left an error uncaught: ${mask(fault.message, secrets)}`;
    case 'start':
      return `A worker thread could not start: ${fault.message}`;
  }
}

/** The same for each attempt of one job. */
export function identityOf(job: Job): string {
  return `${job.kind} ${'id' in job ? job.id : ''} ${'url' in job ? job.url : job.context}`;
}

/** Counts the threads that each job was lost with, until it next ends. */
export class Suspects {
  readonly #losses = new BoundedMap<string, number>(MOST_REMEMBERED);

  note(job: Job, role: 'suspect' | 'unrelated'): void {
    this.#losses.set(identityOf(job), this.#lossesOf(job) + (role === 'suspect' ? SUSPICIOUS_LOSSES : 1));
  }

  has(job: Job): boolean {
    return this.#lossesOf(job) >= SUSPICIOUS_LOSSES;
  }

  /** It has probably been lost in isolation too, perhaps to what an earlier suspect left there. */
  isRepeated(job: Job): boolean {
    return this.#lossesOf(job) >= 2 * SUSPICIOUS_LOSSES;
  }

  #lossesOf(job: Job): number {
    return this.#losses.size > 0 ? (this.#losses.get(identityOf(job)) ?? 0) : 0;
  }

  clear(job: Job): void {
    if (this.#losses.size > 0) this.#losses.delete(identityOf(job));
  }
}
