// A redirect continues its request, as a browser would make the next hop.
import type { Archive } from '../../archive/archive.js';
import type { Outcome } from '../../model/outcome.js';
import { redirected } from '../../model/referrer.js';
import { type CrawlRequest, currentUrl, type LinkOptions } from '../../model/request.js';
import type { Settings } from '../../model/settings.js';
import { hostOf, originOf, routeOf } from '../../model/url-parts.js';
import { overlongHost } from '../../politeness/scope.js';
import type { CrawlConfig } from '../config.js';
import { failed, type Rule } from './rule.js';

const CREDENTIAL_HEADER = /^(authorization|proxy-authorization|cookie|host)$/;
const BODY_HEADER = /^content-(type|length|encoding|language|location)$/;

/** Whether credentials meant for one URL may go to another: the same origin, or the same host over TLS. */
export function sharesCredentials(from: string, to: string): boolean {
  return originOf(from) === originOf(to) || (to.startsWith('https:') && hostOf(from) === hostOf(to));
}

function withoutHeaders(options: LinkOptions, names: RegExp): LinkOptions {
  if (!options.headers) return options;
  return {
    ...options,
    headers: Object.fromEntries(Object.entries(options.headers).filter(([name]) => !names.test(name))),
  };
}

/** The request's next hop, or why there is none. */
function decideRedirect(
  request: CrawlRequest,
  { status, location, referrerPolicy }: Outcome & { kind: 'redirect' },
  settings: Settings,
): { readonly hop: CrawlRequest['hop'] } | { readonly reason: string } {
  const count = (request.hop?.count ?? 0) + 1;
  const most = request.options.redirects ?? settings.redirects;
  if (count > most) return { reason: `too many redirects: the setting "redirects" allows ${most}` };
  const overlong = overlongHost(location);
  if (overlong) return { reason: `the redirect is not followed, as ${overlong}` };

  let options = request.hop?.options ?? request.options;
  const { method } = options;
  if (status === 303 ? method !== 'HEAD' : (status === 301 || status === 302) && method === 'POST') {
    options = { ...withoutHeaders(options, BODY_HEADER), method: undefined, body: undefined, bodyEncoding: undefined };
  }
  if (!sharesCredentials(currentUrl(request), location)) {
    options = { ...withoutHeaders(options, CREDENTIAL_HEADER), cookies: options.cookies === false ? false : undefined };
  }
  const before = request.hop?.referrer ?? request.referrer;
  const referrer = before && redirected(before, currentUrl(request), location, referrerPolicy);
  return { hop: { url: location + (routeOf(location) ? '' : routeOf(currentUrl(request))), options, count, referrer } };
}

export function redirectRule(config: () => CrawlConfig, archive: Pick<Archive, 'append'>): Rule {
  return (answer) => {
    const { job, outcome, request } = answer;
    if (outcome.kind !== 'redirect') return undefined;
    if (outcome.record) archive.append(outcome.record);
    const decision = decideRedirect(request, outcome, config().settings);
    if ('reason' in decision) return failed(answer, decision.reason);
    const generation = request.generation ?? job.slot?.generation;
    return { kind: 'redirect', request: { ...request, hop: decision.hop, generation } };
  };
}
