// Makes jobs. A job carries all that a worker needs, so the worker decides nothing about scope, cookies or credentials.
import type { Jar } from '../cookies/jar.js';
import type { DoneJob, FailedJob, PageJob, RobotsJob, Route, Validators } from '../model/job.js';
import { type CrawlRequest, currentUrl } from '../model/request.js';
import { hostOf } from '../model/url-parts.js';
import { sharesCredentials } from '../politeness/redirect.js';
import { wantsTextHash } from '../rounds/same-content.js';
import { summariseTree } from '../rounds/trees.js';
import type { Workspace } from '../rounds/workspace.js';
import type { Flights } from './flights.js';

export class Jobs {
  readonly jar: Jar;
  readonly #workspace: Workspace;
  readonly #flights: Flights;
  #proxyTurn = 0;

  constructor(workspace: Workspace, flights: Flights, jar: Jar) {
    this.#workspace = workspace;
    this.#flights = flights;
    this.jar = jar;
  }

  /** With `archived` and no `known`, nothing is fetched. */
  page(request: CrawlRequest, url: string, known?: Validators, archived?: Uint8Array): PageJob {
    const { plan } = this.#workspace;
    const options = request.hop?.options ?? request.options;
    const fetches = known !== undefined || archived === undefined;
    const withJar = fetches && options.cookies !== false;
    return {
      kind: 'page',
      attempt: this.#flights.nextAttempt(),
      context: plan.jobContext,
      id: request.id,
      url,
      requestUrl: request.url,
      options,
      depth: request.depth,
      route: this.#route(request, url),
      cookie: withJar ? this.jar.header(url) : undefined,
      browser:
        fetches && plan.renders(options)
          ? { cookies: withJar ? this.jar.forBrowser(url) : [], privateHosts: this.#privateHosts(url) }
          : undefined,
      known,
      archived,
      archive: (fetches && plan.archives(options)) || undefined,
      hashText: wantsTextHash(request.likeness) || undefined,
    };
  }

  robots(origin: string, request: CrawlRequest, restMs: number): RobotsJob {
    const url = `${origin}/robots.txt`;
    const { jobContext: context } = this.#workspace.plan;
    return {
      kind: 'robots',
      attempt: this.#flights.nextAttempt(),
      context,
      url,
      route: this.#route(request, url),
      restMs,
      privateHosts: this.#privateHosts(url),
    };
  }

  /** The job that runs a `done` or a `failed`, or why there can be none. */
  async hook(request: CrawlRequest): Promise<DoneJob | FailedJob | string> {
    const { id, hook, options } = request;
    const { step, data } = options;
    const shared = { attempt: this.#flights.nextAttempt(), context: this.#workspace.plan.jobContext, id, step, data };
    if (hook?.name === 'failed') return { kind: 'failed', ...shared, url: request.url, error: hook.error };
    const summary = await summariseTree(this.#workspace, id);
    return typeof summary === 'string' ? summary : { kind: 'done', ...shared, url: currentUrl(request), ...summary };
  }

  #route(request: CrawlRequest, url: string): Route {
    const { scope, settings, definition } = this.#workspace.plan;
    const host = hostOf(url);
    const { proxy } = settings;
    // A proxy is a host to connect to, which only a trusted spider may name.
    const ownProxy = definition.trusted ? request.options.proxy : undefined;
    return {
      allowPrivate: scope.mayBePrivate(host),
      sendCredentials: scope.isStartHost(host) && (url === request.url || sharesCredentials(request.url, url)),
      proxy: ownProxy ?? (proxy.length > 0 ? proxy[this.#proxyTurn++ % proxy.length] : undefined),
    };
  }

  #privateHosts(url: string): string[] {
    const { scope, settings, definition } = this.#workspace.plan;
    const named = new Set([
      hostOf(url),
      ...definition.startHosts,
      ...settings.hosts.filter((host) => !host.startsWith('*')),
    ]);
    return [...named].filter((host) => scope.mayBePrivate(host));
  }
}
