// Under `refresh: auto` a page waits for its host's sitemaps, as they may say that it needn't be asked for.
import type { Frontier } from '../../frontier/frontier.js';
import { isPageRequest, PUT_BACK } from '../../frontier/queues.js';
import type { CrawlConfig } from '../config.js';
import type { Check, QueueFilter } from '../dispatch/check.js';
import type { InFlight } from '../in-flight.js';

/** Puts a page behind the sitemaps once, so one that keeps failing holds nothing up. */
export function sitemapsFirstCheck(config: () => CrawlConfig, frontier: Pick<Frontier, 'steps'>): Check {
  return ({ request }) => {
    const { step } = request.options;
    const { sitemapStep } = config().definition.outline;
    if (sitemapStep === undefined || step === sitemapStep || !frontier.steps[sitemapStep]) return undefined;
    if (config().refreshOf(step) !== 'auto' || !isPageRequest(request)) return undefined;
    if (request.behindSitemaps || request.attempts || request.reread) return undefined;
    return { kind: 'requeue', request: { ...request, behindSitemaps: true }, putBack: true };
  };
}

/** The sitemap's response frees a slot of that queue, which wakes it. */
export function sitemapsFirstFilter(config: () => CrawlConfig, inFlight: Pick<InFlight, 'some'>): QueueFilter {
  return ({ queue, priority }) =>
    priority !== PUT_BACK ||
    !inFlight.some(
      (job) =>
        job.kind === 'page' &&
        job.slot?.queue.name === queue &&
        job.request.options.step === config().definition.outline.sitemapStep,
    );
}
