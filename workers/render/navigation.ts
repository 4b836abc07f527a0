import { originOf } from '../../src/model/url-parts.js';

/** What was acting on the page when it set out for another. */
export type Mover = 'script' | 'click' | 'drive' | 'login';

/**
 * `redirect`: the coordinator gets the URL as a redirect, and so applies scope, robots.txt and politeness to it.
 * `load`: the tab goes there itself, which only the spider's own actions may cause.
 * `refuse`: the tab stays where it is, as a redirect can't carry a form.
 */
export function decideNavigation(
  mover: Mover,
  method: string,
  url: string,
  pageUrl: string,
): 'redirect' | 'load' | 'refuse' {
  if (mover === 'login') return 'load';
  const sameOrigin = originOf(url) === originOf(pageUrl);
  if (sameOrigin && mover === 'drive') return 'load';
  if (method === 'GET') return 'redirect';
  return sameOrigin && mover === 'click' ? 'load' : 'refuse';
}
