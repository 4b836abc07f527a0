// Makes jobs. A job carries all that a worker needs, so the worker decides nothing about scope, cookies, credentials or rendering.
import type { Jar } from '../../cookies/jar.js';
import type {
  DoneJob,
  EarlierPage,
  FailedJob,
  LookupJob,
  PageJob,
  RobotsJob,
  Route,
  Validators,
} from '../../model/job.js';
import type { PageRecord } from '../../model/records.js';
import { originFor, type Referrer, refererFor } from '../../model/referrer.js';
import { cappedOptions } from '../../model/operator-caps.js';
import { type CrawlRequest, currentUrl } from '../../model/request.js';
import { hostnameOf, hostOf, originOf, withoutFragment } from '../../model/url-parts.js';
import { isAddress } from '../../politeness/addresses.js';
import type { CrawlConfig } from '../config.js';
import type { AutoChoice, Slot } from '../in-flight.js';
import { sharesCredentials } from '../outcomes/redirect.js';
import { wantsTextHash } from '../pipeline/same-content.js';
import type { TreeSummary } from '../pipeline/trees.js';

const LONGEST_SAMPLE = 2000;

function earlierPage({ content, former }: PageRecord): EarlierPage | undefined {
  if (!content)
    return (
      former && {
        title: former.look?.title,
        bytes: former.bytes,
        itemCount: former.itemCount,
        linkCount: former.linkCount,
      }
    );
  const { look, bytes, items, linkCount } = content;
  const [first, last] = [items[0]?.json, items.length > 1 ? items.at(-1)!.json : undefined];
  const isShort = first !== undefined && first.length + (last?.length ?? 0) <= LONGEST_SAMPLE;
  return { title: look?.title, bytes, itemCount: items.length, linkCount, items: isShort ? [first, last] : undefined };
}

/** With `archived` and no `known`, nothing is fetched. */
interface PageExtras {
  readonly known?: Validators;
  readonly archived?: Uint8Array;
  readonly prior?: PageRecord | null;
  readonly auto?: AutoChoice;
  readonly slot?: Slot;
}

export class Jobs {
  readonly #config: () => CrawlConfig;
  readonly #jar: Pick<Jar, 'header' | 'forBrowser'>;
  readonly #nextAttempt: () => string;

  constructor(config: () => CrawlConfig, jar: Pick<Jar, 'header' | 'forBrowser'>, nextAttempt: () => string) {
    this.#config = config;
    this.#jar = jar;
    this.#nextAttempt = nextAttempt;
  }

  page(request: CrawlRequest, url: string, { known, archived, prior, auto, slot }: PageExtras = {}): PageJob {
    const config = this.#config();
    const options = request.hop?.options ?? request.options;
    const fetches = known !== undefined || archived === undefined;
    const withJar = fetches && options.cookies !== false && !request.anonymous;
    const referrer = this.#referrer(request);
    const acts = options.method !== undefined && options.method !== 'HEAD';
    return {
      kind: 'page',
      attempt: this.#nextAttempt(),
      context: config.jobContext,
      id: request.id,
      url,
      requestUrl: request.url,
      options: config.definition.trusted ? options : cappedOptions(options, config.settings),
      depth: request.depth,
      route: this.#route(request, url, slot),
      cookie: withJar ? this.#jar.header(withoutFragment(url)) : undefined,
      referer: referrer && refererFor(referrer, url),
      origin: referrer && acts ? originFor(referrer, url) : undefined,
      browser:
        fetches && (auto ? auto !== 'plain' : config.renders(options))
          ? { cookies: withJar ? this.#jar.forBrowser(url) : [], privateHosts: this.#privateHosts(url) }
          : undefined,
      known,
      earlier: prior ? earlierPage(prior) : undefined,
      archived,
      archive: (fetches && config.archives(options)) || undefined,
      describeScripts: auto === 'plain' || auto === 'compare' || undefined,
      hashText: wantsTextHash(request.likeness) || undefined,
    };
  }

  lookup(origin: string, request: CrawlRequest): LookupJob {
    const config = this.#config();
    const url = `${origin}/`;
    const route = { ...this.#route(request, url), proxy: config.ownProxy(request) ?? config.settings.proxy[0] };
    return { kind: 'lookup', attempt: this.#nextAttempt(), context: config.jobContext, url, route };
  }

  robots(slot: Slot, request: CrawlRequest, restMs: number): RobotsJob {
    const file = `${slot.queue.origin}/robots.txt`;
    const url = request.probe ? withoutFragment(request.url) : file;
    const { jobContext: context } = this.#config();
    return {
      kind: 'robots',
      attempt: this.#nextAttempt(),
      context,
      url,
      route: this.#route(request, url, slot),
      cookie: url === file ? undefined : this.#jar.header(url),
      restMs,
      privateHosts: this.#privateHosts(url),
    };
  }

  /** The job that runs a `failed`, or with `summary` a `done`. */
  hook(request: CrawlRequest, summary: TreeSummary | undefined): DoneJob | FailedJob {
    const { id, hook, options } = request;
    const { step, data } = options;
    const shared = { attempt: this.#nextAttempt(), context: this.#config().jobContext, id, step, data };
    if (hook?.name === 'failed')
      return { kind: 'failed', ...shared, url: request.url, error: hook.error, integers: request.options.integers };
    return { kind: 'done', ...shared, url: currentUrl(request), ...summary! };
  }

  /** Of a URL that holds a secret, such as an API key, only the origin is told. */
  #referrer(request: CrawlRequest): Referrer | undefined {
    const { settings, secrets } = this.#config();
    const referrer = request.hop?.referrer ?? request.referrer;
    if (!referrer || !settings.referer) return undefined;
    const { url } = referrer;
    return secrets.some((secret) => url.includes(secret)) ? { ...referrer, url: `${originOf(url)}/` } : referrer;
  }

  #route(request: CrawlRequest, url: string, slot?: Slot): Route {
    const { scope } = this.#config();
    const host = hostOf(url);
    return {
      allowPrivate: scope.mayBePrivate(host),
      sendCredentials: scope.isStartHost(host) && (url === request.url || sharesCredentials(request.url, url)),
      proxy: slot?.proxy,
      addresses: isAddress(hostnameOf(host)) ? undefined : slot?.places.addresses,
      keepAliveMs: slot?.keepAliveMs,
    };
  }

  #privateHosts(url: string): string[] {
    const { scope, settings, definition } = this.#config();
    const named = new Set([
      hostOf(url),
      ...definition.startHosts,
      ...settings.hosts.filter((host) => !host.startsWith('*')),
    ]);
    return [...named].filter((host) => scope.mayBePrivate(host));
  }
}
