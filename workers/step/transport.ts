// Gets a page job's response: over HTTP or from the browser, through the spider's middleware.
import type { PageJob } from '../../src/model/job.js';
import type { EmittedItem, SetCookie, Timing } from '../../src/model/outcome.js';
import { formatDuration, LONGEST_TIMER_MS } from '../../src/model/units.js';
import type { Variant } from '../../src/model/vary.js';
import { Mistake } from '../../src/spider/mistake.js';
import type { Drive, FetchResponse } from '../../src/spider/spider.js';
import { forVariant, variantOf } from '../fetch/conditional.js';
import { fetchOrSave, requestForFile, type Saved } from '../fetch/download.js';
import { parseHttpDate } from '../../src/model/retry-after.js';
import { fetchResponse } from '../fetch/fetch.js';
import { requestFor, type HttpRequest } from '../fetch/request.js';
import type { KeptResponses } from '../page/responses.js';
import type { Handling } from './handling.js';
import { throughMiddleware } from './middleware.js';
import type { Runtime } from './runtime.js';

type WantsBody = (status: number, headers: Record<string, string>) => boolean;

export interface Received extends FetchResponse {
  /** Where scripts have taken a rendered page. */
  readonly url?: string;
  readonly bodySkipped?: boolean;
  readonly saved?: Saved;
  readonly responses?: KeptResponses;
  /** A request of a rendered page that failed, and why. */
  readonly missingData?: string;
  /** A screenshot. */
  readonly items?: readonly EmittedItem[];
}

/** One job's dealings with the network. Its cookies and timing count however the job ends. */
export class Transport {
  cookies?: SetCookie[];
  variant?: Variant;
  /** How many requests it has begun. Middleware can make several. */
  sends = 0;
  readonly #job: PageJob;
  readonly #runtime: Runtime;
  #began?: number;
  #ended = 0;

  constructor(job: PageJob, runtime: Runtime) {
    this.#job = job;
    this.#runtime = runtime;
  }

  timing(): Timing | undefined {
    if (this.#began === undefined) return undefined;
    return { tookMs: this.#ended - this.#began, sinceMs: performance.now() - this.#ended };
  }

  async receive(handling: Handling): Promise<Received> {
    const { spider, context } = this.#runtime;
    const job = this.#job;
    const request = handling.save ? await requestForFile(job, context.settings) : requestFor(job, context.settings);
    this.#began = performance.now();
    try {
      return await (spider.middleware?.length ? this.#mediate(request, handling) : this.#send(request, handling));
    } finally {
      this.#ended = performance.now();
    }
  }

  /** Middleware has set its headers by now. */
  async #send(request: HttpRequest, handling: Handling): Promise<Received> {
    const { known } = this.#job;
    const response = await this.fetch(forVariant(request, known), handling);
    this.variant = variantOf(request, response, known);
    return response;
  }

  protected async fetch(request: HttpRequest, handling: Handling): Promise<Received> {
    const { mayBeSitemap } = handling;
    const job = mayBeSitemap ? { ...this.#job, mayBeSitemap } : this.#job;
    this.sends++;
    const choose = handling.choose.bind(handling);
    const wantsBody: WantsBody = (status, headers) => choose(status, headers) === 'read';
    // What the browser is not shown can still be saved, but from memory.
    if (handling.render)
      return this.#render(request, job, handling.render, (status, headers) => choose(status, headers) !== 'skip');
    const { context } = this.#runtime;
    const response = await (handling.save
      ? fetchOrSave(request, job, context, choose, handling.save)
      : fetchResponse(request, job, context.settings, wantsBody));
    this.#keepCookies(request.url, response.setCookies, response.headers.date);
    return response;
  }

  async #render(
    request: HttpRequest,
    pageJob: PageJob,
    { drive, ...render }: NonNullable<Handling['render']>,
    wantsBody: WantsBody,
  ): Promise<Received> {
    const { attempt, options } = pageJob;
    const { context, params } = this.#runtime;
    const { renderPage } = await import('../render/render.js');
    let thrown: { error: unknown } | undefined;
    async function driveWatched(this: Runtime, browser: Parameters<Drive>[0]): Promise<void> {
      await this.watch(attempt, () => drive!(browser, { params, data: options.data ?? {} })).catch((error: unknown) => {
        if (!browser.isClosed()) thrown = { error };
        throw error;
      });
    }
    try {
      const job = { ...pageJob, options: { ...options, render } };
      const response = await renderPage(request, job, context, drive && driveWatched.bind(this.#runtime), wantsBody);
      if (options.cookies !== false) (this.cookies ??= []).push(...response.cookies);
      return response;
    } catch (error) {
      // The spider's own error, with its own stack, unless the browser died under it.
      throw thrown && (error as { kind?: string }).kind !== 'browser' ? thrown.error : error;
    }
  }

  /** A fetch has its own time limit, and a large download's is long. So the middleware's clock runs only between fetches. */
  async #mediate(first: HttpRequest, handling: Handling): Promise<Received> {
    const runtime = this.#runtime;
    const { stepTimeout, timeout } = runtime.context.settings;
    const limitMs = Math.min(stepTimeout + timeout, LONGEST_TIMER_MS);
    const setCookies: string[] = [];
    let last: Received | undefined;
    let open = 0;
    let over = false;
    let clock: NodeJS.Timeout | undefined;

    const fetch = async (request: HttpRequest): Promise<FetchResponse> => {
      if (over) throw new Error('next was called after the request had ended');
      open++;
      try {
        const { status, headers, body } = (last = await this.#send(request, handling));
        return { status, headers, body };
      } finally {
        open--;
        if (!over) clock?.refresh();
      }
    };
    const overtime = new Promise<never>((_, reject) => {
      const late = `it gave no response within timeout and stepTimeout (${formatDuration(limitMs)})`;
      clock = setTimeout(() => open === 0 && reject(new Mistake(late, ['middleware'])), limitMs);
    });
    try {
      const chain = (): Promise<FetchResponse> =>
        Promise.race([throughMiddleware(first, fetch, runtime, setCookies), overtime]);
      const answer = await runtime.watch(this.#job.attempt, chain, LONGEST_TIMER_MS);
      this.#keepCookies(first.url, setCookies);
      const ownBody = answer.body.length > 0 || answer.status !== last?.status;
      return { ...last, ...answer, ...(ownBody && { bodySkipped: false, saved: undefined }) };
    } finally {
      over = true;
      clearTimeout(clock);
    }
  }

  #keepCookies(url: string, headers: readonly string[], date?: string): void {
    if (headers.length === 0 || this.#job.options.cookies === false) return;
    const sentAt = parseHttpDate(date);
    (this.cookies ??= []).push(
      ...headers.map((header) => (/expires/i.test(header) ? { url, header, sentAt } : { url, header })),
    );
  }
}
