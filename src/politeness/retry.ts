import { LIMITS } from '../model/limits.js';
import type { Ending } from '../model/outcome.js';
import type { LinkOptions } from '../model/request.js';
import type { Settings } from '../model/settings.js';

export type Mishap = Extract<Ending, { kind: 'status' | 'error' }>;
export type RetryDecision =
  { readonly retry: true; readonly pauseMs: number } | { readonly retry: false; readonly reason: string };

export const describeMishap = (mishap: Mishap): string =>
  mishap.kind === 'status' ? `status ${mishap.status}` : mishap.message;

/** No connection was made, so the fault is the host's and not the request's. */
export const neverConnected = (ending: Ending): boolean =>
  ending.kind === 'error' && (ending.error === 'unreachable' || ending.error === 'offline');

export function isOverload(ending: Ending): boolean {
  return ending.kind === 'status'
    ? ending.status === 429 || ending.status === 503
    : ending.kind === 'error' && ending.error === 'timeout';
}

export function mayPass(mishap: Mishap): boolean {
  if (mishap.kind === 'status') return mishap.status === 408 || mishap.status === 429 || mishap.status >= 500;
  return mishap.error === 'network' || mishap.error === 'timeout' || mishap.error === 'browser';
}

/** `failures` counts this one too. */
export function decideRetry(
  mishap: Mishap,
  failures: number,
  options: Partial<LinkOptions>,
  settings: Settings,
): RetryDecision {
  const reason = describeMishap(mishap);
  if (!mayPass(mishap)) return { retry: false, reason };
  const { method, retries = settings.retries, retryPause = settings.retryPause } = options;
  if ((method === 'POST' || method === 'PATCH') && options.retries === undefined) {
    return { retry: false, reason: `${reason} (a ${method} is sent again only if its request sets "retries")` };
  }
  if (failures > retries) return { retry: false, reason };
  return { retry: true, pauseMs: Math.min(retryPause * 2 ** (failures - 1), LIMITS.hostHold.value) };
}
