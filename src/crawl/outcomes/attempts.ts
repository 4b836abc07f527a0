// What one try of a request came to, and the list of its tries that `why` shows.
import { LIMITS } from '../../model/limits.js';
import type { OutcomeBody, Outcome } from '../../model/outcome.js';
import type { CrawlRequest } from '../../model/request.js';

const LONGEST_RESULT = 300;
const REDIRECTED = 'redirected';

/** No connection was made, so the fault is the host's and not the request's. */
export const neverConnected = (outcome: OutcomeBody): boolean =>
  outcome.kind === 'error' && (outcome.error === 'unreachable' || outcome.error === 'offline');

export function describeOutcome(outcome: OutcomeBody): string {
  switch (outcome.kind) {
    case 'page':
      return `status ${outcome.response.status}`;
    case 'redirect':
      return `${REDIRECTED} (${outcome.status}) to ${outcome.location}`;
    case 'status':
      return `status ${outcome.status}`;
    case 'blocked':
      return `blocked: ${outcome.reason}`;
    case 'error':
      return outcome.message;
    case 'expired':
      return 'the login had expired';
    case 'lost':
      return 'its thread or worker went away';
    default:
      return outcome.kind;
  }
}

/** The request, with this try added. */
export function withAttempt(request: CrawlRequest, url: string, outcome: Outcome, now: number): CrawlRequest {
  const ms = outcome.timing && Math.round(outcome.timing.tookMs);
  const attempt = { at: now - (ms ?? 0), url, result: describeOutcome(outcome).slice(0, LONGEST_RESULT), ms };
  if (request.attempts) return { ...request, attempts: [...request.attempts, attempt].slice(-LIMITS.attempts.value) };
  // A field added after a spread gives each object a shape of its own, which slows every stage that reads it.
  return { attempts: [attempt], ...request };
}

/** How often it was tried. A redirect continues a try. */
export function triesOf({ attempts = [] }: Pick<CrawlRequest, 'attempts'>): number {
  return attempts.filter(({ result }, i) => !result.startsWith(REDIRECTED) || i === attempts.length - 1).length;
}
