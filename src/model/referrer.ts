// `Referer` and `Origin`, by the Referrer Policy and Fetch standards.
import { originOf, pathOf, withoutFragment } from './url-parts.js';

const POLICIES = [
  'no-referrer',
  'no-referrer-when-downgrade',
  'same-origin',
  'origin',
  'strict-origin',
  'origin-when-cross-origin',
  'strict-origin-when-cross-origin',
  'unsafe-url',
] as const;

export type ReferrerPolicy = (typeof POLICIES)[number];

const DEFAULT_POLICY: ReferrerPolicy = 'strict-origin-when-cross-origin';
/** Older words, which only a `meta` element may use. */
const LEGACY = new Map<string, ReferrerPolicy>([
  ['never', 'no-referrer'],
  ['default', DEFAULT_POLICY],
  ['always', 'unsafe-url'],
  ['origin-when-crossorigin', 'origin-when-cross-origin'],
]);
/** A browser sends only the origin of a longer URL. */
const LONGEST_URL = 4096;

/** The page that a request comes from. */
export interface Referrer {
  readonly url: string;
  /** Left out for the default. */
  readonly policy?: ReferrerPolicy;
  /** An earlier hop was sent no `Referer`, so no later one is. */
  readonly withheld?: true;
  /** Another origin has redirected the request, so its `Origin` is `null`. */
  readonly tainted?: true;
}

/** What a page says of its links. It is kept apart from them, so that their ids and stored form don't depend on it. */
export interface ReferrerPolicies {
  readonly page?: ReferrerPolicy;
  /** Of the links that have their own, by position. */
  readonly links?: Readonly<Record<number, ReferrerPolicy>>;
}

export const policyNamed = (word: string | undefined): ReferrerPolicy | undefined =>
  word === undefined ? undefined : POLICIES.find((policy) => policy === word.trim().toLowerCase());

/** Of several, the last that is known counts. */
export const policyOfHeader = (value: string | undefined): ReferrerPolicy | undefined =>
  value?.split(',').map(policyNamed).findLast(Boolean);

export const policyOfMeta = (content: string): ReferrerPolicy | undefined =>
  LEGACY.get(content.trim().toLowerCase()) ?? policyOfHeader(content);

/**
 * The referrer of each link that a request gave. Most get the same object, which the frontier then stores once.
 * A sitemap is no page to come from. With no `content`, the request failed, and what is tried instead comes from its page.
 */
export function referrersBelow(
  request: { readonly options: { readonly role?: string }; readonly referrer?: Referrer },
  content: { readonly url: string; readonly referrerPolicies?: ReferrerPolicies } | undefined,
): (position: number) => Referrer | undefined {
  if (!content || request.options.role === 'sitemap') return () => (content ? undefined : request.referrer);
  const { url, referrerPolicies: { page, links } = {} } = content;
  const shared = { url, policy: page };
  return (position) => (links?.[position] ? { url, policy: links[position] } : shared);
}

/** Whether the policy tells the target nothing of the page. */
function hides(policy: ReferrerPolicy, url: string, target: string): boolean {
  if (policy === 'no-referrer') return true;
  if (policy === 'same-origin') return originOf(url) !== originOf(target);
  return url.startsWith('https:') && !target.startsWith('https:') && /^strict|downgrade$/.test(policy);
}

/** It holds no user name or password. The crawl's URLs have no fragment. */
export function refererFor({ url, policy = DEFAULT_POLICY, withheld }: Referrer, target: string): string | undefined {
  if (withheld || hides(policy, url, target)) return undefined;
  const origin = originOf(url);
  const onlyOrigin =
    policy === 'origin' || policy === 'strict-origin' || (policy.includes('cross') && origin !== originOf(target));
  return onlyOrigin || url.length > LONGEST_URL ? `${origin}/` : origin + pathOf(withoutFragment(url));
}

/** Only a request that is neither GET nor HEAD has one. */
export function originFor({ url, policy = DEFAULT_POLICY, tainted }: Referrer, target: string): string {
  return tainted || hides(policy, url, target) ? 'null' : originOf(url);
}

/** The referrer after a redirect, whose answer may set a policy. What one hop was not told, no later one is. */
export function redirected(referrer: Referrer, from: string, to: string, policy = referrer.policy): Referrer {
  const sent = refererFor(referrer, from);
  const taints = originOf(from) !== originOf(to) && originOf(from) !== originOf(referrer.url);
  return {
    url: sent ?? referrer.url,
    policy,
    withheld: sent === undefined || undefined,
    tainted: referrer.tainted ?? (taints || undefined),
  };
}
