// The `page` that a step gets. Its methods are bound, so they can be taken apart: `({ css, emit }) => …`.
import { messageOf } from '../../src/model/errors.js';
import type { PageJob } from '../../src/model/job.js';
import type { JsonObject, JsonValue } from '../../src/model/json.js';
import { describeValue, Mistake } from '../../src/spider/mistake.js';
import type { FormFields, Logger, Page, PageLink, Params } from '../../src/spider/page.js';
import type { Selection } from '../../src/spider/selection.js';
import type { Content } from '../page/content.js';
import { formSubmission } from '../page/form.js';
import { imageUrls } from '../page/images.js';
import { toMarkdown } from '../page/markdown.js';
import { parseUrl } from '../page/resolve.js';
import { isSelection, selectDocument } from '../page/selection.js';
import { parseHtml } from '../page/tree/parse-html.js';
import { parseXml } from '../page/tree/parse-xml.js';
import { calling } from './error-text.js';
import type { Effects } from './effects.js';
import { Requests } from './requests.js';

export interface PageResponse {
  readonly url: string;
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Buffer;
}

export class LivePage implements Page {
  readonly url: string;
  readonly requestUrl: string;
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly params: Params;
  readonly #job: PageJob;
  readonly #body: Buffer;
  readonly #content: Content;
  readonly #effects: Effects;
  readonly #requests: Requests;
  #data?: JsonObject;
  #document?: Selection;
  #json?: JsonValue;

  /** What the worker needs of a page, kept off the object that spiders see. */
  static partsOf(page: Page): { effects: Effects; requests: Requests; baseUrl: () => string } {
    const live = page as LivePage;
    return { effects: live.#effects, requests: live.#requests, baseUrl: () => live.#content.baseUrl };
  }

  constructor(job: PageJob, { url, status, headers, body }: PageResponse, content: Content, effects: Effects) {
    this.url = url;
    this.requestUrl = job.requestUrl;
    this.status = status;
    this.headers = headers;
    this.params = effects.runtime.params;
    this.#job = job;
    this.#body = body;
    this.#content = content;
    this.#effects = effects;
    this.#requests = new Requests(effects, { id: job.id, url, options: job.options, base: content });
  }

  /** A copy, so that changing it doesn't change what `next` hands on. */
  get data(): JsonObject {
    return (this.#data ??= JSON.parse(JSON.stringify(this.#job.options.data ?? {})) as JsonObject);
  }

  get depth(): number {
    this.#effects.usedDepth = true;
    return this.#job.depth;
  }

  get type(): string {
    return this.#content.type;
  }

  get charset(): string {
    return this.#content.charset;
  }

  get title(): string | undefined {
    return this.#content.title;
  }

  get text(): string {
    return this.#content.text;
  }

  get bytes(): Buffer {
    return this.#body;
  }

  get log(): Logger {
    return this.#effects.logger();
  }

  readonly json = <Shape>(): Shape => {
    try {
      return (this.#json ??= JSON.parse(this.text) as JsonValue) as Shape;
    } catch (error) {
      throw new Error(`the response (${this.type}) is not JSON: ${messageOf(error)}`);
    }
  };

  readonly css = (selector: string): Selection => this.#root().css(selector);
  readonly xpath = (expression: string): Selection => this.#root().xpath(expression);
  readonly markdown = (): string => toMarkdown(this.#root(), this.#content.baseUrl, { mainContent: true });
  readonly images = (): string[] => imageUrls(this.#root());

  readonly links = (): readonly PageLink[] => {
    const links = this.#content.links();
    return this.#effects.runtime.context.settings.nofollow ? links.filter(({ nofollow }) => !nofollow) : links;
  };

  readonly resolve = (href: string | undefined): string | undefined =>
    typeof href === 'string' ? parseUrl(href, this.#content.baseUrl, this.charset) : undefined;

  readonly emit = (item: unknown, options?: unknown): void => calling('emit', () => this.#effects.emit(item, options));
  readonly report = (value: unknown): void => calling('report', () => this.#effects.report(value));
  readonly follow = (target: unknown, options?: unknown): void =>
    calling('follow', () => this.#requests.follow(target, options));
  readonly next = (target: unknown, options?: unknown): void =>
    calling('next', () => this.#requests.next(target, options));
  readonly download = (target: unknown, options?: unknown): void =>
    calling('download', () => this.#requests.download(target, options));

  readonly submit = (form: unknown, fields: FormFields = {}, options?: unknown): void =>
    calling('submit', () => {
      if (!isSelection(form))
        throw new Mistake(`expected a selection, such as page.css('form'), not ${describeValue(form)}`);
      const { baseUrl, charset } = this.#content;
      this.#requests.submit(formSubmission(form, fields, { url: this.url, baseUrl, charset }), options);
    });

  #root(): Selection {
    return (this.#document ??= selectDocument(
      this.#content.kind === 'xml' ? parseXml(this.text) : parseHtml(this.text),
    ));
  }
}
