// Parts of an http(s) URL that the URL standard has already written out. Slicing costs far less than parsing again.

const pathStart = (url: string): number => url.indexOf('/', 8);

/** Most URLs start as the one before did. The same strings also spare each map that they are looked up in a hash. */
let last = { start: 'http:///', host: '', origin: 'http://' };

function authorityOf(url: string): typeof last {
  if (url.startsWith(last.start)) return last;
  const start = url.slice(0, pathStart(url) + 1);
  const authority = url.slice(url.indexOf('//') + 2, pathStart(url));
  const scheme = url.startsWith('https') ? 'https://' : 'http://';
  // A crawl keeps each origin and host. `join` copies, so the two share one string and keep no URL alive.
  const origin = [scheme, authority.slice(authority.lastIndexOf('@') + 1)].join('');
  const parts = { start, host: origin.slice(scheme.length), origin };
  return start === '' ? parts : (last = parts);
}

/** The name and the port, if it is not the default. */
export const hostOf = (url: string): string => authorityOf(url).host;

export function hostnameOf(host: string): string {
  const colon = host.lastIndexOf(':');
  return colon > host.lastIndexOf(']') ? host.slice(0, colon) : host;
}

export const originOf = (url: string): string => authorityOf(url).origin;

/** The path and the query. */
export const pathOf = (url: string): string => url.slice(pathStart(url));

export function withoutFragment(url: string): string {
  const mark = url.indexOf('#');
  return mark < 0 ? url : url.slice(0, mark);
}

/** A fragment that names a view of an app, such as `#/teas` or `#!teas`, or else empty text. `#/` is the page itself. */
export function routeOf(url: string): string {
  const mark = url.indexOf('#');
  return mark >= 0 && /^#(?:!?\/.|![^/])/.test(url.slice(mark)) ? url.slice(mark) : '';
}

export function withoutQuery(url: string): string {
  const mark = url.indexOf('?');
  return mark < 0 ? url : url.slice(0, mark);
}

export type QueryPair = readonly [name: string, value: string];

/** As they are written. Older applications part them with semicolons. A pair with no `=` is a value with no name. */
export function pairsOf(url: string): QueryPair[] {
  const mark = url.indexOf('?');
  const pairs: QueryPair[] = [];
  if (mark < 0) return pairs;
  for (const pair of url.slice(mark + 1).split(url.includes(';') ? /&|;(?=[\w-]+=)/ : '&')) {
    const at = pair.indexOf('=');
    if (pair !== '') pairs.push([pair.slice(0, Math.max(at, 0)), pair.slice(at + 1)]);
  }
  return pairs;
}

export const segmentsOf = (url: string): string[] => withoutQuery(pathOf(url)).split('/').filter(Boolean);
