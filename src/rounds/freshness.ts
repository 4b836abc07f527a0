// How much work a page needs, given what an earlier round learnt of it.
import type { Validators } from '../model/job.js';
import type { SpiderOutline } from '../model/outline.js';
import type { ArchiveRef, PageContent, PageRecord } from '../model/records.js';
import { type CrawlRequest, currentUrl } from '../model/request.js';
import type { Plan } from './plan.js';

export type Visit =
  /** Give the stored results again. */
  | { readonly way: 'reuse'; readonly content: PageContent }
  /** Run the step on the archived page. */
  | { readonly way: 'rerun'; readonly url: string; readonly archived: ArchiveRef }
  /** Ask the server. With `archived`, the step has to run even if the page is the same. */
  | { readonly way: 'fetch'; readonly known?: Validators; readonly archived?: ArchiveRef };

export const FETCH: Visit = { way: 'fetch' };

export function decideVisit(
  request: CrawlRequest,
  prior: PageRecord | null | undefined,
  plan: Plan,
  inArchive: (ref: ArchiveRef) => boolean,
  now: number,
): Visit {
  const content = prior?.content;
  if (!content) return FETCH;
  const { options } = request;
  const sameInput = content.input === plan.inputOf(options);
  const archived = content.archived && inArchive(content.archived) ? content.archived : undefined;
  if (!sameInput && !archived) return FETCH;

  const young = request.keep === true || now - content.checkedAt < (plan.step(options.step)?.refresh ?? 0);
  if (young && prior.verdict === 'fetched' && !prior.reopened && !request.attempts) {
    return sameInput || !archived ? { way: 'reuse', content } : { way: 'rerun', url: content.url, archived };
  }
  // A 304 would leave the archive without this page.
  if (content.url !== currentUrl(request) || (plan.archives(options) && !archived)) return FETCH;

  // Validators speak of what the server sent to a GET: not of what scripts made of it, nor of a POST's answer.
  const { etag, lastModified, bodyHash } = content;
  const conditional = (request.hop?.options ?? options).method === undefined && !plan.renders(options);
  const known = conditional ? { etag, lastModified, bodyHash } : { bodyHash };
  return sameInput ? { way: 'fetch', known } : { way: 'fetch', known, archived };
}

/** From when a round will ask the server for the page again. `null` is never. */
export function dueAt({ verdict, content, options, at }: PageRecord, outline: SpiderOutline): number | null {
  if (verdict !== 'fetched' || !content) return at;
  const refresh = outline.steps.find(({ name }) => name === options.step)?.refresh ?? 0;
  return refresh === Number.MAX_SAFE_INTEGER ? null : content.checkedAt + refresh;
}
