// What CDNs and bot walls put in the head of a response that stands in for the page. Headers that they add to every
// response, such as `cf-ray` or `x-datadome: protected`, say nothing.
import type { FetchResponse } from '../../../src/spider/spider.js';
import { redirectOf } from '../../fetch/status.js';

interface HeaderSign {
  readonly header: string;
  readonly value: RegExp;
  readonly what: string;
  /** Set where the header also comes with real pages. */
  readonly statuses?: readonly number[];
}

const REFUSALS = [401, 403, 405, 429, 503];

const HEADER_SIGNS: readonly HeaderSign[] = [
  { header: 'cf-mitigated', value: /challenge|block/i, what: 'a Cloudflare challenge' },
  { header: 'x-amzn-waf-action', value: /challenge|captcha|block/i, what: 'an AWS WAF challenge' },
  { header: 'x-vercel-mitigated', value: /challenge|deny|rate.?limit/i, what: 'a Vercel challenge' },
  { header: 'sg-captcha', value: /challenge/i, what: 'a SiteGround challenge' },
  { header: 'x-sucuri-block', value: /./, what: 'a Sucuri block page' },
  { header: 'x-dd-b', value: /^[1-9]/, what: 'a DataDome challenge', statuses: REFUSALS },
  { header: 'x-kpsdk-ct', value: /./, what: 'a Kasada challenge', statuses: [403, 429] },
];

/** Tested on a redirect's URL. */
const REDIRECT_SIGNS: readonly (readonly [RegExp, string])[] = [
  [/^https?:\/\/[^/]+\.queue-it\.net\/.*[?&]c=/, 'a Queue-it waiting room'],
  [/^https?:\/\/wait\.crowdhandler\.com\//, 'a CrowdHandler waiting room'],
  [/^https?:\/\/validate\.perfdrive\.com\//, 'a Radware challenge'],
  [/^https?:\/\/[^/]+\.captcha-delivery\.com\//, 'a DataDome challenge'],
  [/^https?:\/\/[^/]+\/\.well-known\/sgcaptcha\//, 'a SiteGround challenge'],
  [/^https?:\/\/[^/]+\/\.within\.website\/\?redir=/, 'an Anubis challenge'],
  [/^https?:\/\/[^/]+\/(?:sorry\/index\?continue=|showcaptcha\?)/, 'a captcha'],
];

export function headerSign(response: Pick<FetchResponse, 'status' | 'headers'>, url: string): string | undefined {
  const { status, headers } = response;
  for (const { header, value, what, statuses } of HEADER_SIGNS) {
    const given = headers[header];
    if (given !== undefined && value.test(given) && (statuses?.includes(status) ?? true))
      return `${what} (status ${status}, header ${header})`;
  }
  const location = redirectOf(response, url);
  const target = location && REDIRECT_SIGNS.find(([pattern]) => pattern.test(location))?.[1];
  return target && `a redirect to ${target}`;
}
