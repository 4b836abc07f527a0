// Admission has judged each link once. Since then the settings may have changed, or a redirect may have led elsewhere.
import { isPageRequest } from '../../frontier/queues.js';
import { endsExpiredSession } from '../../model/actions.js';
import type { CrawlRequest } from '../../model/request.js';
import type { Scope, Skip } from '../../politeness/scope.js';
import type { CrawlConfig } from '../config.js';
import { type Check, skipped } from './check.js';

/** What is asked for on purpose may also redirect to an action. */
function judgeHopAsAction({ url, options, parent, anchor }: CrawlRequest, to: string, scope: Scope): Skip | undefined {
  const skip = scope.judgeAction(to, { ...options, acts: undefined }, anchor);
  if (!skip || endsExpiredSession(to)) return undefined;
  return parent === undefined && scope.judgeAction(url, options) ? undefined : skip;
}

function judge(request: CrawlRequest, scope: Scope): Skip | undefined {
  const { parent, hop, options, depth, url, anchor } = request;
  if (!hop) {
    if (parent === undefined) return undefined;
    return scope.judgeAgain(url, options, depth) ?? scope.judgeAction(url, options, anchor);
  }
  const outside = parent === undefined ? scope.judgeStartHop(hop.url) : scope.judgeAgain(hop.url, options, depth);
  const skip = outside ?? judgeHopAsAction(request, hop.url, scope);
  return skip && { ...skip, reason: `it redirects to ${hop.url}, and ${skip.reason}` };
}

export function scopeCheck(config: () => CrawlConfig): Check {
  return (candidate) => {
    const skip = isPageRequest(candidate.request) ? judge(candidate.request, config().scope) : undefined;
    return skip && skipped(candidate, skip);
  };
}
