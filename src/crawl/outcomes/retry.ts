// Whether a request that went wrong is sent again. `decideRetry` is the only judge of that once it may have been sent.
import type { Archive } from '../../archive/archive.js';
import { isUnsafeMethod } from '../../model/job.js';
import { LIMITS } from '../../model/limits.js';
import type { Log } from '../../model/observer.js';
import type { OutcomeBody } from '../../model/outcome.js';
import type { LinkOptions } from '../../model/request.js';
import type { Settings } from '../../model/settings.js';
import type { CrawlConfig } from '../config.js';
import type { HostMonitor } from '../hosts/monitor.js';
import { describeOutcome, neverConnected } from './attempts.js';
import { failed, type Rule } from './rule.js';

type Failure = Extract<OutcomeBody, { kind: 'status' | 'blocked' | 'error' | 'lost' }>;
type RetryDecision =
  { readonly retry: true; readonly pauseMs: number } | { readonly retry: false; readonly reason: string };

const isFailure = (outcome: OutcomeBody): outcome is Failure =>
  outcome.kind === 'status' || outcome.kind === 'blocked' || outcome.kind === 'error' || outcome.kind === 'lost';

/** The same request may work later. */
export function mayPass(failure: Failure): boolean {
  if (failure.kind === 'lost' || failure.kind === 'blocked') return true;
  if (failure.kind === 'status') return failure.status === 408 || failure.status === 429 || failure.status >= 500;
  return failure.error === 'network' || failure.error === 'timeout' || failure.error === 'browser';
}

/** `failures` counts this one too. */
export function decideRetry(
  failure: Failure,
  failures: number,
  options: Partial<LinkOptions>,
  settings: Settings,
): RetryDecision {
  const reason = describeOutcome(failure);
  if (!mayPass(failure)) return { retry: false, reason };
  const { method, retries = settings.retries, retryPause = settings.retryPause } = options;
  if (isUnsafeMethod(method) && options.retries === undefined) {
    return { retry: false, reason: `${reason} (a ${method} is sent again only if its request sets "retries")` };
  }
  if (failures > retries) return { retry: false, reason };
  return { retry: true, pauseMs: Math.min(retryPause * 2 ** (failures - 1), LIMITS.hostHold.value) };
}

/**
 * A request that never reached its server, or that is safe to repeat and was lost with its thread, costs no retry.
 * If its host can't be reached, the host's health decides when it is tried again, and when it is given up.
 */
export const lostRule: Rule = ({ job, outcome, request }) => {
  const isFree =
    outcome.kind === 'lost'
      ? outcome.unsent === true || !job.slot || !isUnsafeMethod((request.hop ?? request).options.method)
      : neverConnected(outcome);
  return isFree ? { kind: 'lost', request } : undefined;
};

interface Dependencies {
  readonly config: () => CrawlConfig;
  readonly now: () => number;
  readonly log: Log;
  readonly archive: Pick<Archive, 'append'>;
  readonly monitor: Pick<HostMonitor, 'timeToJudge'>;
}

/** The last rule: any other failure is tried again later, or ends the request. */
export function retryRule({ config, now, log, archive, monitor }: Dependencies): Rule {
  return (answer) => {
    const { job, outcome, request } = answer;
    if (!isFailure(outcome)) return undefined;
    const { url, slot } = job;
    const error = outcome.kind === 'error' ? outcome : undefined;
    const failures = (request.failures ?? 0) + 1;
    const decision = decideRetry(outcome, failures, request.hop?.options ?? request.options, config().settings);
    const { result } = request.attempts!.at(-1)!;
    if (decision.retry && slot) {
      const pauseMs = Math.max(decision.pauseMs, error?.error === 'timeout' ? monitor.timeToJudge(slot) : 0);
      log.debug({ url, error: result, pauseMs }, 'trying again');
      return { kind: 'retry', request: { ...request, failures }, dueAt: now() + pauseMs };
    }
    const ref = slot ? error?.record && archive.append(error.record) : job.archived;
    return failed(answer, decision.retry ? result : decision.reason, {
      failedPage: ref && { url, ref },
      outage: mayPass(outcome),
    });
  };
}
