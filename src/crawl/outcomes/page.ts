// The outcomes that end a request at once: the page was read, is unchanged, is gone, or lies at a refused address.
import type { Archive } from '../../archive/archive.js';
import { isUnsafeMethod } from '../../model/job.js';
import { LinkReader } from '../../model/links.js';
import { isFilled, type Outcome } from '../../model/outcome.js';
import type { PageContent, PageRecord } from '../../model/records.js';
import { withoutSessionId } from '../../model/session-id.js';
import { hostOf, originOf } from '../../model/url-parts.js';
import type { CrawlConfig } from '../config.js';
import type { Admission } from '../pipeline/admission.js';
import type { PageResult } from '../result.js';
import type { Round } from '../state.js';
import { type Answer, done, failed, type Rule } from './rule.js';
import { movedForGood } from './stand-ins.js';

/** Rounds in which a page is blocked before the next one takes it for gone. */
const BLOCKED_ROUNDS = 2;

const wasBlockedLongEnough = ({ blockedRounds = 0 }: PageRecord): boolean => blockedRounds >= BLOCKED_ROUNDS;

/** A second try in the same round is no further evidence. */
const hasStayedBlocked = (prior: PageRecord, { number, healthy }: Pick<Round, 'number' | 'healthy'>): boolean =>
  healthy && prior.round < number && wasBlockedLongEnough(prior);

/** A step that ran on the archive's copy leaves the variant as it was. */
function variantOf({ job, outcome: { variant }, request, prior }: Answer): Pick<PageContent, 'variant' | 'configured'> {
  if (!job.slot) return { variant: prior?.content?.variant, configured: prior?.content?.configured };
  return { variant, configured: variant && job.config.configuredHeaders(variant.names, request.options) };
}

export function pageRule(now: () => number, archive: Pick<Archive, 'append'>): Rule {
  function contentOf(answer: Answer, { response, output, record }: Outcome & { kind: 'page' }): PageContent {
    const { job, prior } = answer;
    const { variant, configured } = variantOf(answer);
    const { status, type, bytes, etag, lastModified, bodyHash, textHash, look } = response;
    const { items, reports, listing, rules, sitemapDates } = output;
    const earlier = prior?.content;
    const fromArchive = !job.slot || (job.archived !== undefined && bodyHash === earlier?.bodyHash);
    return {
      url: withoutSessionId(job.url, output.session),
      status,
      type,
      bytes,
      etag,
      lastModified,
      bodyHash,
      textHash,
      look,
      checkedAt: job.slot ? now() : (earlier?.checkedAt ?? 0),
      input: job.input,
      variant,
      configured,
      usedDepth: output.usedDepth,
      unmeasuredIn: output.unmeasured && job.config.scopeDigest,
      items,
      linkCount: new LinkReader(output.links).count,
      referrerPolicies: output.referrerPolicies,
      reports,
      listing,
      rules,
      sitemapDates,
      archived: fromArchive ? job.archived : record && archive.append(record),
    };
  }

  return (answer) => {
    const { outcome, request, prior } = answer;
    if (outcome.kind === 'page') {
      const { output, response } = outcome;
      const content = contentOf(answer, outcome);
      const scriptOnly = (response.scriptOnly && !isFilled(output)) || undefined;
      return done({ kind: 'read', request, prior, output, content, scriptOnly });
    }
    if (outcome.kind !== 'unchanged') return undefined;
    const known = prior!.content!;
    const { etag = known.etag, lastModified = known.lastModified } = outcome;
    const content = Object.assign({}, known, { etag, lastModified, checkedAt: now() }, variantOf(answer));
    return done({ kind: 'unchanged', request, prior, confirmed: true, content });
  };
}

export function goneRule(
  config: () => CrawlConfig,
  round: () => Pick<Round, 'number' | 'healthy'>,
  now: () => number,
): Rule {
  return (answer) => {
    const { outcome, request, prior } = answer;
    if (outcome.kind !== 'status' || (outcome.status !== 404 && outcome.status !== 410)) return undefined;
    // The second read at the round's end would come too late for a `done` that waits for the page.
    const isFirstRead = request.failures === undefined && request.putOffIn === undefined;
    if (
      request.tree &&
      prior?.content &&
      outcome.status === 404 &&
      isFirstRead &&
      !isUnsafeMethod(request.options.method)
    )
      return { kind: 'retry', request: { ...request, failures: 1 }, dueAt: now() + config().settings.retryPause };
    // A listing that has grown shorter stops linking its last page. One that still links it is broken.
    const isKnownListingPage =
      request.options.role === 'next' && outcome.status === 404 && prior?.content !== undefined;
    if (isKnownListingPage && !hasStayedBlocked(prior, round()))
      return failed(answer, 'blocked: status 404 for a page that its listing still links');
    return done({ kind: 'gone', request, prior, status: outcome.status });
  };
}

/** A page that stays blocked while the rest of the site answers has gone. One that was never read goes on failing. */
export function stillBlockedRule(
  round: () => Pick<Round, 'number' | 'healthy'>,
  hasAnswered: (origin: string) => boolean,
): Rule {
  return ({ outcome, request, prior }) => {
    if (outcome.kind !== 'blocked' || !(prior?.content ?? prior?.former) || !wasBlockedLongEnough(prior))
      return undefined;
    // The crawl's other sites may be well while this one is not.
    const origin = originOf(request.url);
    const siteAnswers =
      hasAnswered(origin) || (request.parentUrl !== undefined && originOf(request.parentUrl) === origin);
    if (prior.verdict !== 'gone' && !(siteAnswers && hasStayedBlocked(prior, round()))) return undefined;
    const reason = `blocked for ${BLOCKED_ROUNDS + 1} rounds on a healthy site: ${outcome.reason}`;
    return done({ kind: 'gone', request, prior, status: 200, reason });
  };
}

/** A known page that is redirected for now to where crawld may not go, such as a status page, is blocked and not gone. */
export function blockIfDiverted(result: PageResult, round: Pick<Round, 'number' | 'healthy'>): PageResult {
  const { request, prior } = result;
  if (result.kind !== 'skipped' || result.unvisited || !request.hop || !prior?.content) return result;
  // If it led there before, it is the rules that have changed.
  if (movedForGood(request) || prior.content.url === request.hop.url) return result;
  if (hasStayedBlocked(prior, round)) return result;
  return { kind: 'failed', request, prior, error: `blocked: ${result.skip.reason}`, tries: 1 };
}

export function privateAddressRule(
  config: () => CrawlConfig,
  admission: Pick<Admission, 'scopeMayHaveChanged'>,
  startUrlsRead: () => boolean,
): Rule {
  return ({ job, outcome, request, prior }) => {
    if (outcome.kind !== 'error' || outcome.error !== 'private') return undefined;
    // A start URL or a setting may have allowed its host since the job went out, or may be about to.
    if (!startUrlsRead() || config().scope.mayBePrivate(hostOf(job.url))) admission.scopeMayHaveChanged();
    return done({ kind: 'skipped', request, prior, skip: { verdict: 'scope', reason: outcome.message } });
  };
}
