import type { JsonObject } from './json.js';
import type { Referrer } from './referrer.js';

export interface RenderOptions {
  readonly waitFor?: string;
  readonly scroll?: number;
  readonly click?: string;
  /** How often `click` is repeated, at most. */
  readonly times?: number;
  /** Also save a picture of the page, as a download. */
  readonly screenshot?: boolean;
}

/** `auto` renders only where that gives more. */
export type RenderMode = boolean | 'auto';

export interface DownloadFilter {
  /** Media types, such as `image/png` or `image/*`. */
  readonly types?: readonly string[];
  readonly minBytes?: number;
}

/** What a link asks for besides its URL, as plain data: times in milliseconds, `form` and `json` already in `body`. */
export interface LinkOptions {
  readonly step: string;
  /**
   * `next`: the next page of a listing; it keeps its page's depth.
   * `download`: saved to a file and given to no step; exempt from `hosts`, `include` and `maxDepth`.
   * `sitemap`: keeps its page's depth and is exempt from scope.
   */
  readonly role?: 'next' | 'download' | 'sitemap';
  readonly data?: JsonObject;
  /** The large integers in `data` that a site wrote as numbers. A `json` body writes them so again. */
  readonly integers?: readonly string[];
  readonly priority?: number;
  /** Upper case. Left out for GET. */
  readonly method?: string;
  /** Names in lower case. */
  readonly headers?: Readonly<Record<string, string>>;
  readonly cookies?: Readonly<Record<string, string>> | false;
  readonly body?: string;
  /** `body` holds bytes that are no text. */
  readonly bodyEncoding?: 'base64';
  readonly timeout?: number;
  readonly connectTimeout?: number;
  readonly retries?: number;
  readonly retryPause?: number;
  readonly redirects?: number;
  readonly proxy?: string;
  readonly render?: RenderOptions | false | 'auto';
  readonly filter?: DownloadFilter;
  readonly label?: string;
  /** The page is asked for only when this differs from the one that it was last fetched under. */
  readonly version?: string;
  readonly dedupeKey?: string;
  readonly dedupe?: false;
  /** It is meant to act, so the trap rule `actions` lets it pass. */
  readonly action?: true;
  /** How the linking page shows that it acts, for that rule. */
  readonly acts?: string;
  /** The parameter of its URL that the linking page has shown to be a session id. */
  readonly session?: string;
}

/** One try of a request, as `why` shows it. */
export interface Attempt {
  readonly at: number;
  readonly url: string;
  /** `status 503`, `redirected to …`, or the error. */
  readonly result: string;
  readonly ms?: number;
}

/** A place in a listing, which is named by the id of its first page. That page has number 1. */
export interface ListingPosition {
  readonly id: string;
  readonly page: number;
}

/** What the trap rule `content` knows of a request's parent. */
export interface Similarity {
  readonly links: number;
  /** Set once two pages in a row had as many links: from then on their text is compared. */
  readonly run?: number;
  readonly text?: string;
}

/** A request as the frontier stores it. Redirects and retries continue the same request. */
export interface CrawlRequest {
  readonly id: string;
  /** As it was linked. */
  readonly url: string;
  readonly options: LinkOptions;
  readonly depth: number;
  /** The id of the first page that found it. Start URLs, and requests added by hand, have none. */
  readonly parent?: string;
  /** Only under `dedupe: false`, where the default key names it. */
  readonly parentUrl?: string;
  readonly referrer?: Referrer;
  readonly anchor?: string;
  /** Its place among the parent's links. */
  readonly position?: number;
  readonly listing?: ListingPosition;
  /** The nearest ancestor with a `done`, and a path from there that sorts in link order. */
  readonly tree?: { readonly id: string; readonly path: string };
  readonly likeness?: Similarity;
  /** A page above it is unchanged and has `revisitLinks: false`, but a `done` needs its reports: it counts as fresh. */
  readonly keep?: true;
  /** Where redirects have led so far, and what is left of the method, body and headers. */
  readonly hop?: {
    readonly url: string;
    readonly options: LinkOptions;
    readonly count: number;
    readonly referrer?: Referrer;
  };
  /** Tries that went wrong so far. */
  readonly failures?: number;
  readonly attempts?: readonly Attempt[];
  /** The login generation of its first hop. */
  readonly generation?: number;
  /** How often it found the current login expired. */
  readonly expiries?: number;
  /** It answered 404 or 410 under this login generation, and is asked for again under a later one. */
  readonly putOffIn?: number;
  /** It goes without the jar's cookies, as a site shows no login form to someone who is logged in. */
  readonly anonymous?: true;
  /** It was queued again by hand after its `done` had run, which is once a round. */
  readonly doneRan?: true;
  /** It is asked for a second time in its round, before a removal that rests on it. */
  readonly reread?: true;
  /** Under `refresh: auto`: it has made way for the sitemaps. */
  readonly behindSitemaps?: true;
  /** Under `render: 'auto'`: its plain fetch was set aside. It has this kind of page, and the digest of what that gave. */
  readonly unrendered?: { readonly kind: string; readonly gave: string; readonly seemsEmpty: boolean };
  /** It has been moved behind the others, as it is likely to show only known content. */
  readonly deferred?: true;
  /** It is fetched only to learn whether the network is up, or whether its host still serves anything. */
  readonly probe?: true;
  /** Set when this entry runs the step's `done` or `failed` for the request, and fetches nothing. */
  readonly hook?: { readonly name: 'done' } | { readonly name: 'failed'; readonly error: string };
}

/** The step of `login.url`, whose handler is `login.run`. */
export const LOGIN_STEP = '(login)';
/** The step of the requests that `login.run` makes. They run no handler. */
export const LOGIN_REPLY_STEP = '(login reply)';
/** The step of a page that is asked for only to see whether a login has worked. */
export const LOGIN_TEST_STEP = '(login test)';

export const isLoginStep = (step: string): boolean =>
  step === LOGIN_STEP || step === LOGIN_REPLY_STEP || step === LOGIN_TEST_STEP;

/** The request's word beats the step's, and that beats the setting. */
export function renderModeOf(
  { step, role, render }: LinkOptions,
  ofStep: RenderOptions | RenderMode | undefined,
  setting: RenderMode,
): RenderMode {
  if (role === 'download' || role === 'sitemap' || step === LOGIN_REPLY_STEP || step === LOGIN_TEST_STEP) return false;
  const said = render ?? ofStep ?? setting;
  return typeof said === 'object' || said;
}

/** The URL that the request's next try goes to. */
export const currentUrl = (request: CrawlRequest): string => request.hop?.url ?? request.url;
