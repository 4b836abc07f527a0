import { originOf } from '../../src/model/url-parts.js';

/** What was acting on the page when it set out for another. */
export type Mover = 'script' | 'click' | 'drive' | 'login';

/** Whether the tab may go to the URL itself, which only the spider's own actions may cause. Otherwise the coordinator decides, as of a redirect. */
export function mayLoad(mover: Mover, method: string, url: string, pageUrl: string): boolean {
  if (mover === 'login') return true;
  return originOf(url) === originOf(pageUrl) && (mover === 'drive' || (mover === 'click' && method !== 'GET'));
}
