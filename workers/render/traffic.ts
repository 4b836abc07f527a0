// The requests of one rendered page. They go through our own fetcher, so the guard, the proxy, TLS settings and limits all hold.
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '../../src/model/limits.js';
import { originOf } from '../../src/model/url-parts.js';
import { fetchResponse, type HttpResponse } from '../fetch/fetch.js';
import type { Access } from './access.js';
import { cachedAsset } from './asset-cache.js';
import { decideNavigation, type Mover } from './navigation.js';
import type { PausedRequest } from './paused-request.js';
import { Slots } from './slots.js';

const PER_ORIGIN = 6;
const PER_PAGE = 24;
const NEVER_LOADED = new Set(['ping', 'prefetch', 'cspviolationreport', 'manifest']);
const CACHED = new Set(['script', 'stylesheet', 'font', 'image']);
const QUIET_CHECK_MS = 25;

export interface LoadedPage {
  readonly url: string;
  readonly response: HttpResponse;
}

export interface TrafficEvents {
  /** The page set out for a URL that is the coordinator's to fetch. */
  onRedirect(url: string): void;
  /** A page that the spider's action led to could not be fetched. */
  onFailure(error: unknown): void;
}

export class Traffic {
  readonly access: Access;
  mover: Mover = 'script';
  /** The page that the tab shows. */
  shown: LoadedPage;

  readonly #crawl: string;
  readonly #firstUrl: string;
  readonly #events: TrafficEvents;
  readonly #slots = new Slots();
  readonly #originSlots = new Map<string, Slots>();
  #arrived = false;
  #requests = 0;
  #open = 0;
  #lastActivity = 0;

  /** `first` has been fetched already, and answers the tab's first navigation. */
  constructor(crawl: string, first: LoadedPage, access: Access, events: TrafficEvents) {
    this.#crawl = crawl;
    this.#firstUrl = first.url;
    this.shown = first;
    this.access = access;
    this.#events = events;
  }

  take(request: PausedRequest): void {
    if (request.isNavigation && !this.#arrived) {
      this.#arrived = true;
      request.answer(this.shown.response);
    } else if (!/^https?:/.test(request.url) || ++this.#requests > LIMITS.browserRequests.value) request.refuse();
    else if (request.isNavigation) this.#navigate(request);
    else if (this.#isUnwanted(request)) request.refuse();
    else if (request.hasHiddenBody || request.headers.accept === 'text/event-stream') request.release();
    else void this.#counted(request, async () => request.answer(await this.#subresource(request)));
  }

  /** Waits until no request has been open for `quietMs`. A page that polls is never quiet, so it waits at most `mostMs`. */
  async quiet(quietMs: number, mostMs: number): Promise<void> {
    const began = performance.now();
    for (let now = began; now - began < mostMs; now = performance.now()) {
      if (this.#open === 0 && now - Math.max(began, this.#lastActivity) >= quietMs) return;
      await sleep(QUIET_CHECK_MS);
    }
  }

  #isUnwanted({ type, url, headers }: PausedRequest): boolean {
    if (NEVER_LOADED.has(type) || headers['sec-purpose'] !== undefined) return true;
    const isIcon = type === 'other' && (url.endsWith('/favicon.ico') || headers.accept?.startsWith('image/'));
    return isIcon || this.access.settings.browserBlock.some((blocked) => blocked === type);
  }

  #navigate(request: PausedRequest): void {
    const { url, method } = request;
    const decision = decideNavigation(this.mover, method, url, this.#firstUrl);
    if (decision !== 'load') {
      request.refuse();
      if (decision === 'redirect') this.#events.onRedirect(url);
    } else if (request.hasHiddenBody) request.release();
    else {
      void this.#counted(request, async () => {
        const response = await this.#fetch(request);
        if (response.status !== 204) this.shown = { url, response };
        request.answer(response);
      });
    }
  }

  async #counted(request: PausedRequest, serve: () => Promise<void>): Promise<void> {
    this.#open++;
    try {
      await serve();
    } catch (error) {
      request.refuse();
      if (request.isNavigation) this.#events.onFailure(error);
    } finally {
      this.#open--;
      this.#lastActivity = performance.now();
    }
  }

  #subresource(request: PausedRequest): Promise<HttpResponse> {
    const { url, method, type, headers } = request;
    const origin = originOf(url);
    const ofOrigin = this.#originSlots.get(origin) ?? new Slots();
    this.#originSlots.set(origin, ofOrigin);
    const inTurn = (): Promise<HttpResponse> =>
      ofOrigin.run(PER_ORIGIN, () => this.#slots.run(PER_PAGE, () => this.#fetch(request)));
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
