// What robots.txt decides: it is fetched before a host's pages, names sitemaps, and may refuse a request.
import { isPageRequest } from '../../frontier/queues.js';
import { requestId } from '../../model/identity.js';
import { type CrawlRequest, currentUrl } from '../../model/request.js';
import { pathOf, withoutFragment } from '../../model/url-parts.js';
import type { CrawlConfig } from '../config.js';
import { judgeByRobots } from '../hosts/robots-cache.js';
import type { Robots } from '../hosts/robots.js';
import type { Admission } from '../pipeline/admission.js';
import { type Check, skipped } from './check.js';

export function robotsFileCheck(robots: Robots): Check {
  return ({ queue }) => (robots.needsFetch(queue) ? { kind: 'robots' } : undefined);
}

export function robotsRulesCheck(robots: Robots): Check {
  return (candidate) => {
    const rules = robots.rules(candidate.queue);
    const skip = rules && judgeByRobots(rules, pathOf(withoutFragment(currentUrl(candidate.request))));
    return skip && skipped(candidate, skip);
  };
}

/** It decides nothing. The first time that a host's page is asked for, it offers the sitemaps that robots.txt names. */
export function sitemapCheck(config: () => CrawlConfig, robots: Robots, admission: Pick<Admission, 'offer'>): Check {
  async function offer(
    sitemaps: readonly string[],
    origin: string,
    step: string,
    page: CrawlRequest,
  ): Promise<undefined> {
    const options = { step, role: 'sitemap', priority: -1 } as const;
    for (const written of sitemaps) {
      const url = URL.parse(written, origin)?.href.split('#')[0];
      if (url && /^https?:/.test(url))
        await admission.offer({ id: requestId(url, options), url, options, depth: page.depth, parent: page.id });
    }
  }

  return ({ queue, request }) => {
    if (queue.sitemapsOffered || request.options.role !== undefined || !isPageRequest(request)) return undefined;
    queue.sitemapsOffered = true;
    const { settings, definition } = config();
    const { sitemapStep } = definition.outline;
    if (sitemapStep === undefined || !settings.sitemaps || request.depth === settings.maxDepth) return undefined;
    return offer(robots.rules(queue)?.sitemaps ?? [], queue.origin, sitemapStep, request);
  };
}
