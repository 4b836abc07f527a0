// What a request's step wants done with a response: which statuses it takes, and which bodies it reads or saves.
import type { PageJob } from '../../src/model/job.js';
import {
  isLoginStep,
  LOGIN_REPLY_STEP,
  LOGIN_STEP,
  LOGIN_TEST_STEP,
  type DownloadFilter,
} from '../../src/model/request.js';
import type { CheckedRender, CheckedStep } from '../../src/spider/check.js';
import type { Handler } from '../../src/spider/spider.js';
import type { FetchJob } from '../fetch/send-options.js';
import { isSuccess, showsItsBody } from '../fetch/status.js';
import { fitsTypes } from '../fetch/files/formats.js';
import { documentTypeOf } from '../page/documents.js';
import { declaredType } from '../page/media-type.js';
import { isSitemapXml, mayBeSitemap } from '../page/sitemap-signs.js';
import { expectsNoHtml, hadBody } from './blocked/in-place-of-file.js';
import { reportLoginForm } from './login-reply.js';
import type { Runtime } from './runtime.js';

type Rules = Partial<CheckedStep>;

const SAVE_ALL: DownloadFilter = {};
const LOGGED_OUT_STATUSES = [401, 403, 404, 410];

function rulesFor({ options: { step, role, filter = SAVE_ALL } }: PageJob, runtime: Runtime): Rules {
  if (role === 'download') return { save: () => filter };
  if (step === LOGIN_REPLY_STEP) return { run: reportLoginForm };
  if (step === LOGIN_TEST_STEP) return {};
  // With no `run`, the browser has logged in, and the page is the site's reply.
  return step === LOGIN_STEP
    ? { run: runtime.spider.login?.run ?? reportLoginForm, render: runtime.spider.login?.render }
    : runtime.step(step);
}

export class Handling {
  readonly run?: Handler;
  readonly render?: Exclude<CheckedRender, false>;
  readonly save?: DownloadFilter;
  /** `login.expired`, where it is to be asked. */
  readonly expired?: Handler;
  /** The step's own `blocked`. */
  readonly blocked: Rules['blocked'];
  /** Set where the response may be read as a sitemap. */
  readonly mayBeSitemap?: FetchJob['mayBeSitemap'];
  readonly #job: PageJob;
  readonly #rules: Rules;
  readonly #types?: readonly string[];
  readonly #isDownload: boolean;
  readonly #hasMiddleware: boolean;
  /** Set for a start URL of a spider that reads sitemaps, as it may be one. */
  readonly #startUrl?: string;

  constructor(job: PageJob, runtime: Runtime) {
    const rules = (this.#rules = rulesFor(job, runtime));
    this.#job = job;
    this.#isDownload = job.options.role === 'download';
    this.#hasMiddleware = runtime.spider.middleware !== undefined;
    this.#types = rules.types?.({ params: runtime.params });
    this.run = rules.run;
    this.blocked = rules.blocked;
    const { sitemapStep } = runtime.spider;
    if (sitemapStep !== undefined && job.depth === 0 && !job.options.role && !isLoginStep(job.options.step)) {
      this.#startUrl = job.url;
      this.mayBeSitemap = (contentType) => mayBeSitemap(job.url, declaredType(contentType)?.type ?? '');
      this.run = (page) =>
        (this.#fitsStep(page.type, page.headers['content-disposition']) && !isSitemapXml(page.bytes)
          ? rules
          : runtime.step(sitemapStep)
        ).run?.(page);
    }
    if (job.options.step === sitemapStep) this.mayBeSitemap = () => true;
    // The coordinator has decided whether it renders. The request's options beat the step's.
    const [ofStep, ofRequest] = [rules.render, job.options.render].map((said) => (said === 'auto' ? undefined : said));
    this.render = job.browser && { ...ofStep, ...ofRequest };
    this.save = rules.save?.({ params: runtime.params });
    const isLoggingIn = job.options.step === LOGIN_STEP || job.options.step === LOGIN_REPLY_STEP;
    this.expired = isLoggingIn ? undefined : runtime.spider.login?.expired;
  }

  #accepts(status: number): boolean {
    return isSuccess(status) || (this.#rules.statuses?.includes(status) ?? false);
  }

  /** Whether the step gets this response. */
  takes(status: number, headers: Readonly<Record<string, string>>): boolean {
    return this.#accepts(status) || (!this.#isDownload && showsItsBody(status, headers));
  }

  mayShowExpiry(status: number): boolean {
    return this.expired !== undefined && (this.#accepts(status) || LOGGED_OUT_STATUSES.includes(status));
  }

  reads(type: string, headers: Readonly<Record<string, string>>): boolean {
    if (this.#isDownload) return false;
    return (
      this.#fitsStep(type, headers['content-disposition']) ||
      (this.#startUrl !== undefined && mayBeSitemap(this.#startUrl, type))
    );
  }

  saves(status: number, type: string): boolean {
    return this.save !== undefined && isSuccess(status) && (this.#isDownload || fitsTypes(type, this.save.types));
  }

  /** Decides at the headers. What is read can still be saved or passed over, once its bytes have told its type. */
  choose(status: number, headers: Readonly<Record<string, string>>): 'read' | 'skip' | 'save' {
    if (!this.takes(status, headers)) return this.#hasMiddleware || this.mayShowExpiry(status) ? 'read' : 'skip';
    if (!this.save && !this.#types) return 'read';
    const type = declaredType(headers['content-type'])?.type;
    // A login page can come in place of anything.
    if (this.expired && type === 'text/html') return 'read';
    if (this.blocked !== false && this.#mayStandIn(type, headers)) return 'read';
    if (type === undefined) return this.#isDownload ? 'save' : 'read';
    if (this.saves(status, type)) return 'save';
    if (this.reads(type, headers)) return 'read';
    // The filter looks at the bytes of a file whose label says little.
    return this.save && isSuccess(status) ? 'save' : 'skip';
  }

  #mayStandIn(type: string | undefined, headers: Readonly<Record<string, string>>): boolean {
    return headers['content-length'] === '0' ? hadBody(this.#job) : type === 'text/html' && expectsNoHtml(this.#job);
  }

  #fitsStep(type: string, disposition?: string): boolean {
    if (!this.#types || fitsTypes(type, this.#types)) return true;
    const document = documentTypeOf(type, this.#job.url, disposition);
    return document !== undefined && this.#types.includes(document);
  }
}
