// Fetches pages for a trial, where no coordinator is there to see to robots.txt, redirects and cookies.
import type { Jar } from '../cookies/jar.js';
import type { JobContext, PageJob, Route } from '../model/job.js';
import type { Outcome } from '../model/outcome.js';
import type { CrawlRequest, LinkOptions } from '../model/request.js';
import { hostnameOf, hostOf, originOf, pathOf } from '../model/url-parts.js';
import { paceOf, type HostGate } from '../politeness/gate.js';
import { decideRedirect } from '../politeness/redirect.js';
import { parseRobots, type RobotsRules } from '../politeness/robots.js';
import type { Scope } from '../politeness/scope.js';
import { runAlone, type RunJob } from '../bundle/describe.js';

export interface Visited {
  /** The first URL, and each that a redirect led to. */
  readonly hops: readonly string[];
  readonly outcome: Outcome;
}

const TRIAL_ID = 'trial';

const refusal = (message: string): Outcome => ({ kind: 'error', error: 'limit', message, attempt: '' });

export class TrialVisitor {
  readonly #robots = new Map<string, RobotsRules>();

  constructor(
    private readonly context: JobContext,
    private readonly scope: Scope,
    private readonly jar: Jar,
    private readonly gate: HostGate,
    private readonly run: RunJob,
  ) {}

  /** Runs the step on a page that is at hand, with no network. */
  async replay(url: string, options: LinkOptions, archived: Uint8Array): Promise<Visited> {
    return { hops: [url], outcome: await this.#runPage({ url, requestUrl: url, options, archived }) };
  }

  async visit(requestUrl: string, first: LinkOptions): Promise<Visited> {
    const hops: string[] = [];
    let request: CrawlRequest = { id: TRIAL_ID, url: requestUrl, options: first, depth: 0 };
    for (;;) {
      const { url, options } = request.hop ?? request;
      hops.push(url);
      const outcome = (await this.#refusedByRobots(url)) ?? (await this.#fetch(url, requestUrl, options));
      if (outcome.kind !== 'redirect') return { hops, outcome };
      const decision = decideRedirect(request, outcome, this.context.settings);
      if ('reason' in decision) return { hops, outcome: refusal(decision.reason) };
      request = { ...request, hop: decision.hop };
    }
  }

  async #fetch(url: string, requestUrl: string, options: LinkOptions): Promise<Outcome> {
    const privateHosts = this.scope.mayBePrivate(hostOf(url)) ? [hostOf(url)] : [];
    const browser = { cookies: this.jar.forBrowser(url), privateHosts };
    const page = { url, requestUrl, options, cookie: this.jar.header(url), browser };
    const outcome = await this.#inTurn(url, () => this.#runPage(page));
    this.jar.accept(outcome.cookies ?? []);
    return outcome;
  }

  #runPage(page: Omit<PageJob, 'kind' | 'attempt' | 'context' | 'id' | 'depth' | 'route'>): Promise<Outcome> {
    const context = JSON.stringify(this.context);
    const route = this.#route(page.url, page.options.proxy);
    return runAlone(this.run, (attempt) => ({
      kind: 'page',
      attempt,
      context,
      id: TRIAL_ID,
      depth: 0,
      route,
      ...page,
    }));
  }

  #route(url: string, proxy = this.context.settings.proxy[0]): Route {
    const host = hostOf(url);
    return { allowPrivate: this.scope.mayBePrivate(host), sendCredentials: this.scope.isStartHost(host), proxy };
  }

  /** Waits at the host as a crawl's request would, `Crawl-delay` included. */
  #inTurn(url: string, request: () => Promise<Outcome>): Promise<Outcome> {
    const pace = paceOf(this.context.settings, this.#robots.get(originOf(url))?.crawlDelayMs);
    return this.gate.withSlot(hostnameOf(hostOf(url)), pace, request);
  }

  async #refusedByRobots(url: string): Promise<Outcome | undefined> {
    const { settings } = this.context;
    const origin = originOf(url);
    if (!settings.robots) return undefined;
    if (!this.#robots.has(origin)) {
      const job = { context: JSON.stringify(this.context), url: `${origin}/robots.txt`, route: this.#route(url) };
      const outcome = await this.#inTurn(url, () =>
        runAlone(this.run, (attempt) => ({ kind: 'robots', attempt, restMs: settings.delay ?? 0, ...job })),
      );
      if (outcome.kind === 'error') return { ...outcome, message: `${job.url} is unreachable: ${outcome.message}` };
      if (outcome.kind === 'status' && (outcome.status >= 500 || outcome.status === 429))
        return refusal(`${job.url} is unreachable: status ${outcome.status}`);
      this.#robots.set(origin, parseRobots(outcome.kind === 'robots' ? outcome.text : ''));
    }
    const { allowed, rule, line } = this.#robots.get(origin)!.decide(pathOf(url));
    return allowed ? undefined : refusal(`line ${line} of robots.txt refuses it: ${rule}`);
  }
}
