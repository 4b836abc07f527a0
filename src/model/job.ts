// What the coordinator sends to a worker. Plain data, so that it can cross threads and machines.
import type { Brief, FetchedPage } from './inference.js';
import type { JsonObject, JsonValue } from './json.js';
import type { PageCapture } from './page-store.js';
import type { RepairEvidence } from './repair.js';
import type { LinkOptions } from './request.js';
import type { Settings } from './settings.js';
import type { Variant } from './vary.js';

/** What all jobs of a crawl share. */
export interface JobContext {
  readonly crawl: string;
  /** The bundle's hash. */
  readonly bundle: string;
  /** With paths made absolute. */
  readonly settings: Settings;
  readonly params: Readonly<Record<string, string>>;
  /** Values to mask in logs, errors and the archive. */
  readonly secrets: readonly string[];
  /** Some step has `refresh: auto`, so the dates of sitemaps are wanted. */
  readonly hasAutoRefresh?: boolean;
  /** Set for a crawl with a page store. */
  readonly capture?: PageCapture;
}

interface JobBase {
  /** Names this try, never used twice. The outcome repeats it, so that a late one is ignored. */
  readonly attempt: string;
  /** A `JobContext` as JSON. Text is cheap to copy, and a worker parses each text once. */
  readonly context: string;
}

/** How to reach the URL. The coordinator has decided each of these. */
export interface Route {
  /** The host may resolve to a loopback, private or link-local address. */
  readonly allowPrivate: boolean;
  /** `basicAuth`, and `Authorization` and `Cookie` from the `headers` setting, may be sent. */
  readonly sendCredentials: boolean;
  /** From the request or the `proxy` setting. With none, the worker's environment decides. */
  readonly proxy?: string;
  /** The addresses that the request is counted against, where its host is a name. */
  readonly addresses?: readonly string[];
  /** During a visit: how long after its response the connection is worth keeping, besides the time that the response took. */
  readonly keepAliveMs?: number;
}

/** Whether the proxy is handed the host's name. With `socks5://`, crawld looks it up first where the guard needs the address. */
export const proxyResolves = (proxy: string, allowPrivate: boolean): boolean =>
  allowPrivate || !proxy.startsWith('socks5:');

/** What an earlier round learnt of the page. If it still holds, the outcome is `unchanged` and no step runs. */
export interface Validators {
  readonly etag?: string;
  readonly lastModified?: string;
  readonly bodyHash: string;
  /** Set where the response had `Vary`. */
  readonly variant?: Variant;
}

/** Enough of what the page was for the worker to notice that it has changed a lot. */
export interface EarlierPage {
  /** As in `PageLook`. */
  readonly title?: number;
  readonly bytes: number;
  readonly itemCount: number;
  readonly linkCount: number;
  /** The first item and the last, as JSON, if they are short. */
  readonly items?: readonly [first: string, last?: string];
}

export interface BrowserCookie {
  readonly name: string;
  readonly value: string;
  /** With a leading dot if subdomains get it too. */
  readonly domain: string;
  readonly path: string;
  readonly secure: boolean;
  readonly httpOnly: boolean;
}

/** Fetch one URL, with no redirect followed, and run its step. */
export interface PageJob extends JobBase {
  readonly kind: 'page';
  /** The request's id: the parent of its links under `dedupe: false`. */
  readonly id: string;
  readonly url: string;
  /** The URL before any redirect. */
  readonly requestUrl: string;
  readonly options: LinkOptions;
  readonly depth: number;
  readonly route: Route;
  /** The jar's `Cookie` header for this URL. `options.cookies` is still to be applied. */
  readonly cookie?: string;
  /** `Referer` and `Origin`, where the request comes from a page. */
  readonly referer?: string;
  readonly origin?: string;
  /** Set exactly when the page is to be rendered: the jar's cookies, and the hosts that subresources may reach though they are private. */
  readonly browser?: { readonly cookies: readonly BrowserCookie[]; readonly privateHosts: readonly string[] };
  readonly known?: Validators;
  readonly earlier?: EarlierPage;
  /**
   * The page from the archive, as a gzipped WARC record. With `known`, the step runs on it if the server answers 304,
   * and an equal body hash doesn't make the page unchanged. Without `known`, the step runs on it and nothing is fetched.
   */
  readonly archived?: Uint8Array;
  /** Return the response and its request as WARC records. */
  readonly archive?: true;
  /** Return what its scripts look like, for `render: 'auto'`. */
  readonly describeScripts?: true;
  /** Return each selector that the step uses on the page as one of its `rules`. */
  readonly traceSelectors?: true;
  /** Return the hash of the page's text, for the trap rule `content`. */
  readonly hashText?: true;
}

/** Find the addresses of the URL's host. */
export interface LookupJob extends JobBase {
  readonly kind: 'lookup';
  readonly url: string;
  readonly route: Route;
}

/** Fetch robots.txt, or the page that a probe asks for, following its redirects. */
export interface RobotsJob extends JobBase {
  readonly kind: 'robots';
  readonly url: string;
  readonly route: Route;
  /** For a page: the jar's `Cookie` header. */
  readonly cookie?: string;
  /** How long to rest before following a redirect. */
  readonly restMs: number;
  /** The hosts that a redirect may reach though they are private. */
  readonly privateHosts?: readonly string[];
}

/** Turn start URLs into links: the given ones, or else the next batch of the spider's own. */
export interface StartJob extends JobBase {
  readonly kind: 'start';
  readonly urls?: readonly string[];
  /** The given URLs go to the step whose `match` fits, as links do. Where none does, their step is empty. */
  readonly routed?: true;
  /** How many of the spider's start entries to pass over. */
  readonly offset: number;
  /** Tells one reading of `start` from the next, so that a thread can keep its place in a lazy one. */
  readonly round: number;
}

interface HookJobBase extends JobBase {
  readonly id: string;
  readonly step: string;
  readonly url: string;
  readonly data?: JsonObject;
}

export interface DoneJob extends HookJobBase {
  readonly kind: 'done';
  readonly reports: readonly JsonValue[];
  readonly succeeded: number;
  readonly failed: number;
}

export interface FailedJob extends HookJobBase {
  readonly kind: 'failed';
  readonly error: string;
  /** As in the failed request's options. */
  readonly integers?: readonly string[];
}

/** Infer a spider from these pages, with no network. The first is the list. */
export interface InferJob extends JobBase {
  readonly kind: 'infer';
  readonly brief: Brief;
  readonly pages: readonly FetchedPage[];
}

/** Load and validate the spider, with no network. */
export interface DescribeJob extends JobBase {
  readonly kind: 'describe';
  /** Params that weren't given are listed in the outline instead of refused. */
  readonly lenient?: true;
}

/** Find new selectors for the spider, with no network. */
export interface RepairJob extends JobBase, RepairEvidence {
  readonly kind: 'repair';
  /** Left out for a spider in code. */
  readonly declared?: { readonly code: string; readonly file: string };
}

export type Job = PageJob | LookupJob | RobotsJob | StartJob | DoneJob | FailedJob | DescribeJob | InferJob | RepairJob;

/** Sending it twice may act twice, so it matters whether it has gone out. */
export const isUnsafeMethod = (method: string | undefined): boolean => method === 'POST' || method === 'PATCH';

export const isUnsafeToRepeat = (job: Job): boolean => job.kind === 'page' && isUnsafeMethod(job.options.method);

export const crawlOf = (job: Job): string => (JSON.parse(job.context) as JobContext).crawl;
