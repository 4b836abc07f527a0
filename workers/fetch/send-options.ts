import type { Route } from '../../src/model/job.js';
import { LIMITS } from '../../src/model/limits.js';
import type { LinkOptions } from '../../src/model/request.js';
import type { Settings } from '../../src/model/settings.js';
import { hostnameOf, hostOf, originOf } from '../../src/model/url-parts.js';
import type { SizeLimit } from './error.js';
import { proxyFromEnvironment } from './net/proxy-choice.js';

export interface FetchJob {
  /** Of the job whose page it is. */
  readonly attempt?: string;
  readonly route: Route;
  readonly options?: Pick<LinkOptions, 'timeout' | 'connectTimeout'>;
  /** Ends the request early. */
  readonly signal?: AbortSignal;
  /** Whether a response of this `Content-Type` may be read as a sitemap. */
  readonly mayBeSitemap?: (contentType: string | undefined) => boolean;
}

export type BodyLimit = readonly [name: SizeLimit, bytes: number];

/** How much of a body is read into memory. A legal sitemap can be larger than a page may be. */
export function bodyLimit(job: FetchJob, { maxBody }: Settings, headers: Readonly<Record<string, string>>): BodyLimit {
  const { value } = LIMITS.sitemapSize;
  return value > maxBody && job.mayBeSitemap?.(headers['content-type']) ? ['sitemapSize', value] : ['maxBody', maxBody];
}

/** All that decides how a request travels. */
export interface SendOptions {
  readonly origin: string;
  readonly proxy: string | undefined;
  readonly allowPrivate: boolean;
  readonly caFile: string | null;
  readonly insecureTls: boolean;
  readonly http2: boolean;
  readonly connectTimeout: number;
  readonly timeout: number;
  readonly keepAliveMs: number;
  readonly signal: AbortSignal | undefined;
}

export function sendOptionsFor(url: string, { route, options, signal }: FetchJob, settings: Settings): SendOptions {
  const origin = originOf(url);
  return {
    origin,
    proxy: route.proxy ?? proxyFromEnvironment(origin),
    allowPrivate: route.allowPrivate,
    caFile: settings.caFile,
    insecureTls: settings.insecureTls,
    http2: settings.http2,
    connectTimeout: options?.connectTimeout ?? settings.connectTimeout,
    timeout: options?.timeout ?? settings.timeout,
    keepAliveMs: route.keepAliveMs ?? Infinity,
    signal,
  };
}

/** For a further URL that a job asks for by itself. What the coordinator granted the job's host is not passed on to others. */
export function derivedRoute(
  job: { readonly url: string; readonly route: Route },
  url: string,
  privateHosts: readonly string[] | undefined,
  settings: Settings,
): Route {
  const host = hostOf(url);
  const named = privateHosts?.some((name) => name === host || name === `${hostnameOf(host)}:*`) ?? false;
  const allowPrivate = settings.privateHosts || named || (job.route.allowPrivate && host === hostOf(job.url));
  return { proxy: job.route.proxy, allowPrivate, sendCredentials: false };
}

/** Requests share a connection only if all that was checked in opening it is the same for both. */
export function connectionKey({ origin, allowPrivate, insecureTls, http2, proxy, caFile }: SendOptions): string {
  return `${+allowPrivate}${+insecureTls}${+http2}${origin} ${proxy ?? ''} ${caFile ?? ''}`;
}

/** An HTTP proxy is handed a plain request whole. Everything else goes through a tunnel. */
export function isForwarded(options: SendOptions): options is SendOptions & { proxy: string } {
  return options.proxy !== undefined && options.proxy.startsWith('http') && options.origin.startsWith('http:');
}
