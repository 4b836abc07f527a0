import { LIMITS } from '../model/limits.js';
import type { Outcome } from '../model/outcome.js';
import type { CrawlRequest } from '../model/request.js';
import { describeMishap } from '../politeness/retry.js';

const LONGEST_RESULT = 300;
const REDIRECTED = 'redirected';

function resultOf(outcome: Outcome): string {
  switch (outcome.kind) {
    case 'page':
      return `status ${outcome.response.status}`;
    case 'redirect':
      return `${REDIRECTED} (${outcome.status}) to ${outcome.location}`;
    case 'status':
    case 'error':
      return describeMishap(outcome);
    case 'expired':
      return 'the login had expired';
    case 'lost':
      return 'its thread or worker went away';
    default:
      return outcome.kind;
  }
}

/** The request, with this try added to what `why` shows. */
export function withAttempt(request: CrawlRequest, url: string, outcome: Outcome): CrawlRequest {
  const ms = outcome.timing && Math.round(outcome.timing.tookMs);
  const attempt = { at: Date.now() - (ms ?? 0), url, result: resultOf(outcome).slice(0, LONGEST_RESULT), ms };
  if (request.attempts) return { ...request, attempts: [...request.attempts, attempt].slice(-LIMITS.attempts.value) };
  // A field added after a spread gives each object a shape of its own, which slows every stage that reads it.
  return { attempts: [attempt], ...request };
}

/** How often it was tried. A redirect continues a try. */
export function triesOf({ attempts = [] }: CrawlRequest): number {
  return attempts.filter(({ result }, i) => !result.startsWith(REDIRECTED) || i === attempts.length - 1).length;
}
