// One cookie, and the rules of RFC 6265 for taking it and sending it, as browsers apply them.
import { createRequire } from 'node:module';
import { isIP } from 'node:net';
import type * as ToughCookie from 'tough-cookie';
import { LIMITS } from '../model/limits.js';

export interface Cookie {
  /** Name and value hold the header's bytes as Latin-1. */
  readonly name: string;
  readonly value: string;
  readonly domain: string;
  /** Subdomains don't get it. */
  readonly hostOnly: boolean;
  readonly path: string;
  readonly secure: boolean;
  readonly httpOnly: boolean;
  /** Epoch milliseconds. Left out for a session cookie, which lasts as long as the crawl. */
  readonly expires?: number;
}

const LONGEST_LIFE_MS = 400 * 86_400_000;

let loaded: typeof ToughCookie | undefined;
const toughCookie = (): typeof ToughCookie =>
  (loaded ??= createRequire(import.meta.url)('tough-cookie') as typeof ToughCookie);

const isAddress = (hostname: string): boolean => hostname.startsWith('[') || isIP(hostname) !== 0;

/** Browsers trust this machine as they trust HTTPS. */
export function isSecure({ protocol, hostname }: URL): boolean {
  return protocol === 'https:' || /(?:^|\.)localhost$|^127\.\d+\.\d+\.\d+$|^\[::1\]$/.test(hostname);
}

/** The domains whose cookies a host may get: itself, then each parent. */
export function domainsOf(hostname: string): string[] {
  if (isAddress(hostname)) return [hostname];
  return hostname.split('.').map((_, index, labels) => labels.slice(index).join('.'));
}

export const pathMatches = (cookiePath: string, path: string): boolean => toughCookie().pathMatch(path, cookiePath);

/** Whether it is small enough, and can be written in a header. */
export function isSendable({ name, value }: Pick<Cookie, 'name' | 'value'>): boolean {
  const pair = name + value;
  return pair !== '' && pair.length <= LIMITS.cookieSize.value && !/[^\t\x20-\x7e\x80-\xff]/.test(pair);
}

function scopeOf(asked: string | null, hostname: string): Pick<Cookie, 'domain' | 'hostOnly'> | undefined {
  if (asked === null) return { domain: hostname, hostOnly: true };
  if (!domainsOf(hostname).includes(asked)) return undefined;
  const shareable =
    !isAddress(asked) && toughCookie().getPublicSuffix(asked, { allowSpecialUseDomain: true, ignoreError: true });
  if (shareable) return { domain: asked, hostOnly: false };
  return asked === hostname ? { domain: hostname, hostOnly: true } : undefined;
}

function keepsItsPrefix({ name, secure, hostOnly, path }: Cookie): boolean {
  if (/^__host-/i.test(name)) return secure && hostOnly && path === '/';
  return secure || !/^__secure-/i.test(name);
}

// `String.trim` would also take byte A0, which ends many UTF-8 characters.
const trimBlanks = (text: string): string => text.replace(/^[ \t]+|(?<![ \t])[ \t]+$/g, '');

/** The cookie that a `Set-Cookie` header from `url` sets, or nothing where a browser would ignore it. */
export function parseSetCookie(header: string, url: URL, now: number, sentAt = now): Cookie | undefined {
  const pair = header.split(';', 1)[0]!;
  const equals = pair.indexOf('=');
  const name = trimBlanks(pair.slice(0, Math.max(equals, 0)));
  const value = trimBlanks(pair.slice(equals + 1));
  if (!isSendable({ name, value })) return undefined;

  // The library reads only the attributes, as it refuses pairs that browsers take.
  const attributes = toughCookie().Cookie.parse(`a=b${header.slice(pair.length)}`);
  const scope = attributes && scopeOf(attributes.domain, url.hostname);
  if (!scope || (attributes.secure && !isSecure(url))) return undefined;
  const expiry = attributes.isPersistent() ? attributes.expiryTime(new Date(sentAt)) : undefined;
  const cookie: Cookie = {
    name,
    value,
    ...scope,
    path: attributes.path ?? toughCookie().defaultPath(url.pathname),
    secure: attributes.secure,
    httpOnly: attributes.httpOnly,
    expires: expiry === undefined ? undefined : now + Math.min(expiry - sentAt, LONGEST_LIFE_MS),
  };
  return keepsItsPrefix(cookie) ? cookie : undefined;
}
