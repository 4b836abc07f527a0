// How much work a page needs, given what an earlier round learnt of it.
import { isDeepStrictEqual } from 'node:util';
import type { Archive } from '../../archive/archive.js';
import { isPageRequest } from '../../frontier/queues.js';
import { ageOf } from '../../model/clock.js';
import type { ArchivedResponse, ArchiveRef, PageContent } from '../../model/records.js';
import { currentUrl, type LinkOptions } from '../../model/request.js';
import { withoutSessionId } from '../../model/session-id.js';
import { NEVER } from '../../model/setting-types.js';
import type { CrawlConfig } from '../config.js';
import type { AutoRefresh } from '../refresh/auto.js';
import type { Spared } from '../result.js';
import { type Candidate, type Check, type Decision, end } from './check.js';

const FETCH: Decision = { kind: 'fetch' };
const SAME_VERSION: Spared = { by: 'version', reason: 'its version is the same, so not asked for' };

const contentOf = ({ request, prior }: Candidate): PageContent | undefined =>
  prior?.content && isPageRequest(request) ? prior.content : undefined;

const copyOf = ({ archived }: PageContent, archive: Pick<Archive, 'has'>): ArchiveRef | undefined =>
  archived && archive.has(archived) ? archived : undefined;

/** The page gives its stored results again. */
export const reuse = ({ request, prior }: Candidate, content: PageContent, spared?: Spared): Decision =>
  end({ kind: 'unchanged', request, prior, content, confirmed: false, spared });

/** `undefined` if the copy can't be read. */
export async function rerun(
  { url, ref }: ArchivedResponse,
  archive: Pick<Archive, 'read'>,
): Promise<Decision | undefined> {
  const record = await archive.read(ref);
  return record && { kind: 'rerun', url, ref, record };
}

const isFresh = ({ checkedAt }: PageContent, refresh: number, now: number): boolean =>
  refresh === NEVER || ageOf(checkedAt, now) < refresh;

/** The server has said that the page depends on a header which the user has changed since. */
const asksForOtherVariant = (
  { variant, configured }: PageContent,
  options: LinkOptions,
  config: CrawlConfig,
): boolean => variant !== undefined && configured !== config.configuredHeaders(variant.names, options);

/** A page that is still fresh is not asked for. */
export function freshnessCheck(
  config: () => CrawlConfig,
  now: () => number,
  archive: Pick<Archive, 'has' | 'read'>,
  autoRefresh: Pick<AutoRefresh, 'spares'>,
): Check {
  function leaveAlone(candidate: Candidate, content: PageContent, spared?: Spared): ReturnType<Check> {
    const { options } = candidate.request;
    if (asksForOtherVariant(content, options, config())) return undefined;
    if (content.input === config().inputOf(options)) return reuse(candidate, content, spared);
    // Other data, such as a new date on the list, may mean that the page has changed. Only the server can tell.
    if (!isDeepStrictEqual(options.data, candidate.prior?.options.data)) return undefined;
    const ref = copyOf(content, archive);
    return ref && rerun({ url: content.url, ref }, archive);
  }

  return (candidate) => {
    const { request, prior } = candidate;
    const content = contentOf(candidate);
    if (!content || prior?.verdict !== 'fetched' || prior.reopened || request.attempts) return undefined;
    const { version, step } = request.options;
    if (version !== undefined)
      return version === content.version ? leaveAlone(candidate, content, SAME_VERSION) : undefined;
    if (request.keep) return leaveAlone(candidate, content);
    const refresh = config().refreshOf(step);
    if (refresh !== 'auto') return isFresh(content, refresh, now()) ? leaveAlone(candidate, content) : undefined;
    return autoRefresh.spares(request, content).then((spared) => spared && leaveAlone(candidate, content, spared));
  };
}

/** The last check: the server is asked, conditionally where that is safe. */
export function fetchCheck(config: () => CrawlConfig, archive: Pick<Archive, 'has'>): Check {
  return (candidate) => {
    const { request } = candidate;
    const { options } = request;
    const content = contentOf(candidate);
    if (content?.url !== withoutSessionId(currentUrl(request), options.session)) return FETCH;
    // A wider scope may let in variants of this page, which can be judged only by its text.
    const sameScope = content.unmeasuredIn === undefined || content.unmeasuredIn === config().scopeDigest;
    const sameInput = sameScope && content.input === config().inputOf(options);
    const archived = copyOf(content, archive);
    // A 304 would leave the step, or the archive, without this page.
    if (!archived && (!sameInput || config().archives(options))) return FETCH;

    // Validators speak of what the server sent to a GET: not of what scripts made of it, nor of a POST's answer.
    const { etag, lastModified, bodyHash, variant } = content;
    const conditional = (request.hop?.options ?? options).method === undefined && !config().renders(options);
    const known = conditional ? { etag, lastModified, bodyHash, variant } : { bodyHash };
    return { kind: 'fetch', known, archived: sameInput ? undefined : archived };
  };
}
