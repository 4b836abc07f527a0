// Tells the failures that may lie with one worker's machine from those of the job itself.
import type { Job } from '../model/job.js';
import type { Outcome } from '../model/outcome.js';

/** How long a worker gets no jobs of a class that it has failed. A fault is also logged only once in that time. */
export const EJECTION_MS = 30_000;

export interface WorkerFault {
  /** `setup`: the worker lacks something. `connect`: its network, or the proxy of its environment, is down. */
  readonly kind: 'setup' | 'connect';
  readonly cause: string;
  /** The request is known not to have gone out. */
  readonly unsent: boolean;
}

export function workerFaultOf(job: Job, outcome: Outcome): WorkerFault | undefined {
  if (outcome.kind !== 'error') return undefined;
  const { error, message: cause, timing, unsent = false, atProxy = false } = outcome;
  if (error === 'setup') return { kind: 'setup', cause, unsent: !timing || unsent };
  const usesOwnProxy = 'route' in job && job.route.proxy === undefined && atProxy;
  const isLocal = error === 'offline' || (error === 'unreachable' && usesOwnProxy);
  return isLocal ? { kind: 'connect', cause, unsent: true } : undefined;
}

/** Jobs of one crawl and one class need the same of a worker. So one with no Chromium still gets the plain pages. */
export function classOf(job: Job): string {
  if (job.kind !== 'page' && job.kind !== 'robots') return job.kind;
  const route = `${job.url.startsWith('https') ? 'https' : 'http'} ${job.route.proxy === undefined ? 'direct' : 'proxy'}`;
  if (job.kind === 'robots') return `robots ${route}`;
  const { step, role = 'page', render } = job.options;
  return `${role} ${route} ${job.browser ? 'render' : 'fetch'} ${typeof render === 'object' && render.screenshot ? 'save' : ''} ${step}`;
}
