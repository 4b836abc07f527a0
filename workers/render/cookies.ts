// The crawl's cookies go into the tab before a page, and what has changed comes back after it.
import type { BrowserContext, Cookie } from 'playwright-core';
import type { BrowserCookie } from '../../src/model/job.js';
import type { SetCookie } from '../../src/model/outcome.js';

/** The jar's cookies, and those that the request's `Cookie` header has besides. Returns what the browser then holds. */
export async function giveCookies(
  context: BrowserContext,
  fromJar: readonly BrowserCookie[],
  url: string,
  header = '',
): Promise<Cookie[]> {
  const inJar = new Set(fromJar.map(({ name, value }) => `${name}=${value}`));
  const extra = header
    .split('; ')
    .filter((pair) => pair.includes('=') && !inJar.has(pair))
    .map((pair) => ({
      name: pair.slice(0, pair.indexOf('=')),
      value: pair.slice(pair.indexOf('=') + 1),
      domain: new URL(url).hostname,
      path: '/',
    }));
  // The jar holds bytes, and the browser takes text.
  const cookies = [...fromJar, ...extra].map((cookie) => ({
    ...cookie,
    value: Buffer.from(cookie.value, 'latin1').toString(),
  }));
  if (cookies.length === 0) return [];
  // One cookie that Chromium dislikes spoils the whole call.
  await context
    .addCookies(cookies)
    .catch(() => Promise.allSettled(cookies.map((cookie) => context.addCookies([cookie]))));
  return context.cookies();
}

const placeOf = ({ name, domain, path }: Cookie): string => `${domain}\n${path}\n${name}`;

/** As `Set-Cookie` headers. Cookies that didn't change are left out, as another page may have renewed them meanwhile. */
export function cookieChanges(before: readonly Cookie[], after: readonly Cookie[]): SetCookie[] {
  const earlier = new Map(before.map((cookie) => [placeOf(cookie), cookie]));
  const changed = after.filter((cookie) => {
    const was = earlier.get(placeOf(cookie));
    return was?.value !== cookie.value || was.expires !== cookie.expires;
  });
  const remaining = new Set(after.map(placeOf));
  const removed = before
    .filter((cookie) => !remaining.has(placeOf(cookie)))
    .map((cookie) => ({ ...cookie, expires: 0 }));
  return [...changed, ...removed].map(asSetCookie);
}

function asSetCookie({ name, value, domain, path, expires, secure, httpOnly }: Cookie): SetCookie {
  const host = domain.replace(/^\./, '');
  const parts = [`${name}=${value}`, `Path=${path}`];
  if (host !== domain) parts.push(`Domain=${host}`);
  if (expires >= 0) parts.push(`Expires=${new Date(expires * 1000).toUTCString()}`);
  if (secure) parts.push('Secure');
  if (httpOnly) parts.push('HttpOnly');
  return { url: `${secure ? 'https' : 'http'}://${host}/`, header: Buffer.from(parts.join('; ')).toString('latin1') };
}
