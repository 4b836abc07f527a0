import type { PageJob } from '../../src/model/job.js';
import { isSecretName } from '../../src/model/secrets.js';
import type { Settings } from '../../src/model/settings.js';
import { originOf } from '../../src/model/url-parts.js';
import { derivedRoute, type FetchJob } from '../fetch/send-options.js';
import { ACCEPTED_CODINGS } from '../fetch/http/codings.js';
import type { HttpRequest } from '../fetch/request.js';

/** The browser knows better what these should be for each of its requests. */
const PER_REQUEST = /^(accept|accept-encoding|content-.*|cookie|host|if-.*|origin|range|referer|sec-.*)$/;

/** What the requests of one rendered page may reach, and what they carry there. */
export class Access {
  readonly settings: Settings;
  readonly #job: PageJob;
  readonly #signal: AbortSignal;
  readonly #ownHeaders: Record<string, string>;
  readonly #foreignHeaders: Record<string, string>;

  /** `request` is the page's own, as the spider's middleware left it. */
  constructor(request: HttpRequest, job: PageJob, settings: Settings, signal: AbortSignal) {
    this.settings = settings;
    this.#job = job;
    this.#signal = signal;
    const lasting = (headers: Record<string, string>): [string, string][] =>
      Object.entries(headers).filter(([name]) => !PER_REQUEST.test(name));
    this.#ownHeaders = Object.fromEntries(lasting(request.headers));
    this.#foreignHeaders = Object.fromEntries(lasting(settings.headers).filter(([name]) => !isSecretName(name)));
  }

  jobFor(url: string): FetchJob {
    const job = this.#job;
    const route = derivedRoute(job, url, job.browser?.privateHosts, this.settings);
    return { route, options: job.options, signal: this.#signal };
  }

  /** The crawl's headers over the browser's. Credentials go to the page's own origin only, and a script's own win. */
  headersFor(url: string, fromBrowser: Readonly<Record<string, string>>): Record<string, string> {
    const added = originOf(url) === originOf(this.#job.url) ? this.#ownHeaders : this.#foreignHeaders;
    const headers: Record<string, string> = { ...fromBrowser, ...added, 'accept-encoding': ACCEPTED_CODINGS };
    if (fromBrowser.authorization) headers.authorization = fromBrowser.authorization;
    return headers;
  }
}
