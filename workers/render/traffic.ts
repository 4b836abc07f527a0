// The requests of one rendered page. They go through our own fetcher, so the guard, the proxy, TLS settings and limits all hold.
import { messageOf } from '../../src/model/errors.js';
import { LIMITS } from '../../src/model/limits.js';
import type { Settings } from '../../src/model/settings.js';
import { originOf } from '../../src/model/url-parts.js';
import { fetchResponse, type HttpResponse } from '../fetch/fetch.js';
import { ResponseLog } from '../page/responses.js';
import type { Access } from './access.js';
import { cachedAsset } from './asset-cache.js';
import { mayLoad, type Initiator } from './navigation.js';
import type { PausedRequest } from './paused-request.js';
import { Slots } from './slots.js';

const PER_ORIGIN = 6;
const PER_PAGE = 24;
/** Data that has been asked for this long ago is missing, and not just the page's latest poll. */
const OVERDUE_MS = 5000;
const NEVER_LOADED = new Set(['ping', 'prefetch', 'cspviolationreport', 'manifest']);
const CACHED = new Set(['script', 'stylesheet', 'font', 'image']);

/** A content security policy, for what interception can't reach. It holds for the page's frames too. A popup would load a page that the coordinator never saw. */
const NO_POPUPS = 'sandbox allow-scripts allow-same-origin allow-forms allow-modals allow-top-navigation';

const DIRECTIVES = { image: 'img-src', font: 'font-src', media: 'media-src', stylesheet: "style-src 'unsafe-inline'" };

/** The policy for a frame: one of another site runs in another process, whose requests are not intercepted. */
function blocking(kinds: Settings['browserBlock']): string {
  return kinds.map((kind) => `${DIRECTIVES[kind]} data: blob:`).join('; ');
}

function withPolicy(response: HttpResponse, policy: string): HttpResponse {
  const policies = [response.headers['content-security-policy'], policy].filter(Boolean).join(', ');
  return { ...response, headers: { ...response.headers, 'content-security-policy': policies } };
}

export interface LoadedPage {
  readonly url: string;
  readonly response: HttpResponse;
}

export interface TrafficHost {
  /** Whether the crawl's rules let the tab go on to the URL. It waits for the host's rest. */
  admit(url: string, lastPageAt: number): Promise<boolean>;
  /** The page set out for a URL that is the coordinator's to fetch. */
  onRedirect(url: string): void;
  /** A page that the spider's action led to could not be fetched. */
  onFailure(error: unknown): void;
}

export class Traffic {
  readonly access: Access;
  readonly responses = new ResponseLog();
  initiator: Initiator = 'script';
  /** The page that the tab shows. */
  shown: LoadedPage;

  readonly #crawl: string;
  readonly #firstUrl: string;
  readonly #host: TrafficHost;
  readonly #slots = new Slots();
  readonly #originSlots = new Map<string, Slots>();
  /** Requests for data with no good answer, by URL: when each was made, or what went wrong. */
  readonly #unanswered = new Map<string, number | string>();
  #arrived = false;
  #shownAt = performance.now();
  #requests = 0;
  #open = 0;
  #served = 0;

  /** `first` has been fetched already, and answers the tab's first navigation. */
  constructor(crawl: string, first: LoadedPage, access: Access, host: TrafficHost) {
    this.#crawl = crawl;
    this.#firstUrl = first.url;
    this.shown = first;
    this.access = access;
    this.#host = host;
  }

  take(request: PausedRequest): void {
    if (request.isNavigation && !this.#arrived) {
      this.#arrived = true;
      request.answer(withPolicy(this.shown.response, NO_POPUPS));
    } else if (!/^https?:/.test(request.url) || ++this.#requests > LIMITS.browserRequests.value) request.refuse();
    else if (request.isNavigation) void this.#counted(request, () => this.#navigate(request));
    else if (this.#isUnwanted(request)) request.refuse();
    else if (request.hasHiddenBody || request.headers.accept === 'text/event-stream') request.release();
    else void this.#counted(request, async () => request.answer(await this.#subresource(request)));
  }

  /** Nothing while a request is open. Otherwise a number that changes with each request. */
  get idleMark(): number | undefined {
    return this.#open === 0 ? this.#served : undefined;
  }

  /** The first request for data that has failed or is overdue, and why. The page may lack rows for it. */
  get missingData(): string | undefined {
    for (const [url, state] of this.#unanswered) {
      // A query may hold a token.
      const name = url.split('?', 1)[0]!;
      if (typeof state === 'string') return `${name}: ${state}`;
      if (performance.now() - state > OVERDUE_MS) return `${name}: no answer yet`;
    }
    return undefined;
  }

  #isUnwanted({ type, url, headers }: PausedRequest): boolean {
    if (NEVER_LOADED.has(type) || headers['sec-purpose'] !== undefined) return true;
    const isIcon = type === 'other' && (url.endsWith('/favicon.ico') || headers.accept?.startsWith('image/'));
    return isIcon || this.access.settings.browserBlock.some((blocked) => blocked === type);
  }

  async #navigate(request: PausedRequest): Promise<void> {
    const { url, method } = request;
    const { initiator } = this;
    const loads =
      mayLoad(initiator, method, url, this.#firstUrl) &&
      (initiator === 'login' || (await this.#host.admit(url, this.#shownAt)));
    if (!loads) {
      request.refuse();
      // A redirect can't carry a form, so one that may not be sent leaves the page as it is.
      if (method === 'GET') this.#host.onRedirect(url + request.fragment);
    } else if (request.hasHiddenBody) request.release();
    else {
      const response = await this.#fetch(request);
      this.#shownAt = performance.now();
      if (response.status !== 204) this.shown = { url, response };
      request.answer(withPolicy(response, NO_POPUPS));
    }
  }

  async #counted(request: PausedRequest, serve: () => Promise<void>): Promise<void> {
    this.#open++;
    try {
      await serve();
    } catch (error) {
      request.refuse();
      if (request.isNavigation) this.#host.onFailure(error);
    } finally {
      this.#open--;
      this.#served++;
    }
  }

  async #subresource(request: PausedRequest): Promise<HttpResponse> {
    const { url, method, type, headers } = request;
    const origin = originOf(url);
    const ofOrigin = this.#originSlots.get(origin) ?? new Slots();
    this.#originSlots.set(origin, ofOrigin);
    const inTurn = (): Promise<HttpResponse> =>
      ofOrigin.run(PER_ORIGIN, () => this.#slots.run(PER_PAGE, () => this.#fetch(request)));
    if (type === 'document') return withPolicy(await inTurn(), blocking(this.access.settings.browserBlock));
    if (type === 'xhr' || type === 'fetch') {
      const order = this.#requests;
      this.#unanswered.set(url, performance.now());
      const response = await inTurn().catch((error: unknown) => {
        this.#unanswered.set(url, messageOf(error));
        throw error;
      });
      if (response.status >= 500 || response.status === 429) this.#unanswered.set(url, `status ${response.status}`);
      else this.#unanswered.delete(url);
      this.responses.add(order, request, response);
      return response;
    }
    if (method !== 'GET' || !CACHED.has(type)) return inTurn();
    const { allowPrivate } = this.access.jobFor(url).route;
    return cachedAsset([this.#crawl, originOf(this.#firstUrl), allowPrivate, headers.origin, url].join(' '), inTurn);
  }

  #fetch({ url, method, headers, body }: PausedRequest): Promise<HttpResponse> {
    const { access } = this;
    return fetchResponse(
      { url, method, headers: access.headersFor(url, headers), body },
      access.jobFor(url),
      access.settings,
    );
  }
}
