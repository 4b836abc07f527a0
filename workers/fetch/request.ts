import type { PageJob, Route } from '../../src/model/job.js';
import type { Settings } from '../../src/model/settings.js';
import { withoutFragment } from '../../src/model/url-parts.js';
import { ACCEPTED_CODINGS } from './http/codings.js';

export interface HttpRequest {
  url: string;
  method: string;
  /** Names in lower case. */
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

const ACCEPT_PAGE = 'text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8';

export const basicCredentials = (pair: string | Buffer): string => `Basic ${Buffer.from(pair).toString('base64')}`;

/** The headers that the settings give a request. Credentials are among them only where the route allows it. */
export function headersFromSettings(settings: Settings, route: Pick<Route, 'sendCredentials'>): Record<string, string> {
  if (!route.sendCredentials) {
    const { authorization, cookie, ...others } = settings.headers;
    return { 'user-agent': settings.userAgent, ...others };
  }
  const headers: Record<string, string> = { 'user-agent': settings.userAgent, ...settings.headers };
  if (settings.basicAuth !== null) headers.authorization ??= basicCredentials(settings.basicAuth);
  return headers;
}

/** A GET that is no page of the crawl. */
export function plainRequest(url: string, route: Route, settings: Settings): HttpRequest {
  const headers = { accept: '*/*', 'accept-encoding': ACCEPTED_CODINGS, ...headersFromSettings(settings, route) };
  return { url, method: 'GET', headers };
}

export function requestFor(job: PageJob, settings: Settings): HttpRequest {
  const { options, known } = job;
  const headers: Record<string, string> = {
    accept: options.role === 'download' ? '*/*' : ACCEPT_PAGE,
    'accept-encoding': ACCEPTED_CODINGS,
    ...headersFromSettings(settings, job.route),
    ...options.headers,
  };
  if (job.referer !== undefined) headers.referer ??= job.referer;
  if (job.origin !== undefined) headers.origin ??= job.origin;
  const cookie = cookieHeader(job, headers.cookie);
  if (cookie) headers.cookie = cookie;
  else if ('cookie' in headers) delete headers.cookie;

  const method = options.method ?? 'GET';
  if (known && method === 'GET') {
    if (known.etag) headers['if-none-match'] ??= known.etag;
    if (known.lastModified) headers['if-modified-since'] ??= known.lastModified;
  }
  const request: HttpRequest = { url: withoutFragment(job.url), method, headers };
  if (options.body !== undefined) {
    request.body = options.bodyEncoding === 'base64' ? Buffer.from(options.body, 'base64') : options.body;
  }
  return request;
}

const nameOf = (pair: string): string => pair.split('=', 1)[0]!.trim();

/** The jar's cookies, then a written `Cookie` header, then the request's own pairs. Of one name, the later wins. */
function cookieHeader({ cookie, options }: PageJob, written: string | undefined): string | undefined {
  if (options.cookies === false) return options.headers?.cookie;
  if (written === undefined && options.cookies === undefined) return cookie;
  const own = Object.entries(options.cookies ?? {}).map(([name, value]) => `${name}=${value}`);
  const layers = [cookie?.split('; ') ?? [], written?.split(/;\s*/).filter(Boolean) ?? [], own];
  return layers
    .reduce((earlier, later) => {
      const replaced = new Set(later.map(nameOf));
      return [...earlier.filter((pair) => !replaced.has(nameOf(pair))), ...later];
    })
    .join('; ');
}
