// Admission has judged each link once. Since then the settings may have changed, or a redirect may have led elsewhere.
import { isPageRequest } from '../../frontier/queues.js';
import type { CrawlRequest } from '../../model/request.js';
import type { Scope, Skip } from '../../politeness/scope.js';
import type { CrawlConfig } from '../config.js';
import { type Check, skipped } from './check.js';

function judge({ parent, hop, options, depth, url }: CrawlRequest, scope: Scope): Skip | undefined {
  if (!hop) return parent === undefined ? undefined : scope.judgeAgain(url, options, depth);
  const skip = parent === undefined ? scope.judgeStartHop(hop.url) : scope.judgeAgain(hop.url, options, depth);
  return skip && { ...skip, reason: `it redirects to ${hop.url}, and ${skip.reason}` };
}

export function scopeCheck(config: () => CrawlConfig): Check {
  return (candidate) => {
    const skip = isPageRequest(candidate.request) ? judge(candidate.request, config().scope) : undefined;
    return skip && skipped(candidate, skip);
  };
}
