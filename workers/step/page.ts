// The `page` that a step gets. Its methods are bound, so they can be taken apart: `({ css, emit }) => …`.
import { messageOf } from '../../src/model/errors.js';
import type { PageJob } from '../../src/model/job.js';
import type { JsonObject, JsonValue } from '../../src/model/json.js';
import type { Article, Product, StructuredData } from '../../src/spider/extracted.js';
import { describeValue, Mistake } from '../../src/spider/mistake.js';
import type { FormFields, JsonResponse, Logger, Page, PageLink, Params } from '../../src/spider/page.js';
import type { Selection } from '../../src/spider/selection.js';
import { fieldsOf, flag, refuse, scalar } from '../../src/spider/shapes.js';
import { convertDocument, documentTypeOf, unreadable } from '../page/documents.js';
import { type DocumentText, documentText } from '../page/documents/article.js';
import { type ArticleMetadata, metadataOf, NO_METADATA } from '../page/article.js';
import type { Content } from '../page/content.js';
import { formSubmission } from '../page/form.js';
import { imageUrls } from '../page/images.js';
import { rawTextOf, readOneJson } from '../page/json.js';
import { articleMarkdownOf, bodyAsMarkdown, isHtml } from '../page/markdown.js';
import { nextPageOf } from '../page/next-page.js';
import { productOf } from '../page/product.js';
import { parseUrl } from '../page/resolve.js';
import { type KeptResponses, readResponses } from '../page/responses.js';
import { droppedFrom, isSelection, openSelection, selectDocument } from '../page/selection.js';
import { type ParsedPage, readStructured } from '../page/structured.js';
import { parseFragment } from '../page/tree/parse-html.js';
import { parseXml } from '../page/tree/parse-xml.js';
import { calling } from './error-text.js';
import type { Effects } from './effects.js';
import { Requests } from './requests.js';
import { SessionIds } from './session-ids.js';

export interface PageResponse {
  readonly url: string;
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Buffer;
  readonly setCookies?: readonly string[];
  readonly responses?: KeptResponses;
  /** When a response from the archive was fetched. */
  readonly date?: number;
}

const readImageOptions = fieldsOf('option', { largest: flag });

export class LivePage implements Page {
  readonly url: string;
  readonly requestUrl: string;
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly params: Params;
  readonly #job: PageJob;
  readonly #body: Buffer;
  readonly #date?: number;
  readonly #content: Content;
  readonly #effects: Effects;
  readonly #requests: Requests;
  readonly #integers: Set<string>;
  readonly #kept?: KeptResponses;
  #responses?: readonly JsonResponse[];
  #data?: JsonObject;
  #document?: Selection;
  #json?: JsonValue;
  #metadata?: ArticleMetadata;
  #structured?: StructuredData;
  #product?: Product | null;
  #converted?: DocumentText | Error;

  /** What the worker needs of a page, kept off the object that spiders see. */
  static partsOf(page: Page): { effects: Effects; requests: Requests; integers: Set<string>; baseUrl: () => string } {
    const live = page as LivePage;
    return {
      effects: live.#effects,
      requests: live.#requests,
      integers: live.#integers,
      baseUrl: () => live.#content.baseUrl,
    };
  }

  /** Prepares a PDF or DOCX body for `markdown()` and `article()`, under the step's limits. */
  static convertDocument(page: LivePage): Promise<void> | undefined {
    const { runtime } = page.#effects;
    const type = runtime.loaded.mayReadText && documentTypeOf(page.type, page.url, page.headers['content-disposition']);
    if (!type) return undefined;
    const overtime = new AbortController();
    return runtime
      .watch(page.#job.attempt, async () => {
        const converted = await convertDocument(type, page.#body, overtime.signal);
        page.#converted = converted instanceof Error ? converted : documentText(converted, page.url);
      })
      .catch((error: unknown) => {
        // Or it would go on taking time and memory from the thread's other pages.
        overtime.abort();
        throw unreadable(type, error);
      });
  }

  /** Nothing, and a note, for a body that has no Markdown form. */
  static markdownOf(page: Page, options: unknown): string | undefined {
    const live = page as LivePage;
    const file = live.#file();
    if (file) return live.#unlessEmpty(file.markdown());
    const markdown = bodyAsMarkdown(live.#content, live.#body, () => ({
      document: openSelection(live.#root()).document,
      dropped: droppedFrom(live.#root(), options),
    }));
    if (markdown === undefined) {
      const summary = 'a body is neither HTML, plain text, PDF nor DOCX, so it gave no Markdown';
      live.#effects.note(summary, `${summary} (it was sent as ${live.type})`);
    }
    return markdown;
  }

  /** All of `article()` but its body. */
  static metadataOf(page: Page): ArticleMetadata {
    const live = page as LivePage;
    return (live.#metadata ??= live.#file()?.metadata ?? live.#ifHtml(metadataOf) ?? NO_METADATA);
  }

  /** The page's own copy of `structured()`, which must not be changed. */
  static structuredOf(page: Page): StructuredData {
    const live = page as LivePage;
    if (live.#structured) return live.#structured;
    const { data, problems = [] } = live.#ifHtml(readStructured) ?? {};
    for (const [summary, cause] of problems) live.#effects.note(summary, `${summary}: ${cause}`);
    return (live.#structured = data ?? { jsonLd: [], microdata: [], openGraph: {} });
  }

  static receivedAt(page: Page): number {
    return (page as LivePage).#date ?? Date.now();
  }

  constructor(job: PageJob, response: PageResponse, content: Content, effects: Effects) {
    const { url, status, headers, body, date } = response;
    effects.sessionIds = new SessionIds(job, response, content);
    this.url = url;
    this.requestUrl = job.requestUrl;
    this.status = status;
    this.headers = headers;
    this.params = effects.runtime.params;
    this.#job = job;
    this.#body = body;
    this.#date = date;
    this.#kept = response.responses;
    this.#content = content;
    this.#effects = effects;
    const integers = (this.#integers = new Set(job.options.integers));
    this.#requests = new Requests(effects, { id: job.id, url, options: job.options, base: content, integers });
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

  get responses(): readonly JsonResponse[] {
    const effects = this.#effects;
    effects.usedResponses = true;
    return (this.#responses ??= readResponses(this.#kept, this.#integers, (...note) => effects.note(...note)));
  }

  get log(): Logger {
    return this.#effects.logger();
  }

  // A source that is `undefined`, as from a selector that matched nothing, must not stand for the body.
  readonly json = <Shape>(...sources: unknown[]): Shape => {
    if (sources.length === 0) return (this.#json ??= this.#readJson(this.text, `the response (${this.type})`)) as Shape;
    return calling('json', () => {
      const [source, name] = sources;
      const text = isSelection(source) ? rawTextOf(source) : source;
      if (typeof text !== 'string') refuse(text, 'text, or a selection that has matched');
      return this.#readJson(text, 'the text', name === undefined ? name : scalar(name)) as Shape;
    });
  };

  readonly parse = (html: unknown): Selection =>
    calling('parse', () => {
      const text = html ?? '';
      if (typeof text !== 'string') refuse(text, 'text');
      return selectDocument(parseFragment(text), () => this.#content.baseUrl);
    });

  readonly css = (selector: string): Selection => this.#traced(selector, this.#root().css(selector));
  readonly xpath = (expression: string): Selection => this.#traced(expression, this.#root().xpath(expression));
  readonly markdown = (options?: unknown): string =>
    calling('markdown', () => LivePage.markdownOf(this, options) ?? '');
  readonly article = (): Article =>
    calling('article', () => {
      const metadata = LivePage.metadataOf(this);
      const body =
        this.#file()?.body() ??
        this.#ifHtml(({ document, baseUrl }) => articleMarkdownOf(document, baseUrl, metadata.title));
      return { ...metadata, markdown: (body ?? LivePage.markdownOf(this, {})) || null };
    });
  readonly product = (): Product | null =>
    calling('product', () => {
      if (this.#product === undefined) this.#product = this.#ifHtml(productOf) ?? null;
      return this.#product && { ...this.#product };
    });
  readonly structured = (): StructuredData => calling('structured', () => structuredClone(LivePage.structuredOf(this)));
  readonly nextPage = (): string | undefined =>
    calling('nextPage', () =>
      nextPageOf({
        url: this.url,
        linkHeader: this.headers.link,
        content: this.#content,
        document: () => openSelection(this.#root()).document,
        json: () => this.json(),
      }),
    );
  readonly images = (options: unknown = {}): string[] =>
    calling('images', () => imageUrls(this.#root(), readImageOptions(options)));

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

  #traced(selector: string, found: Selection): Selection {
    if (this.#job.traceSelectors) this.#effects.rule(selector, found.length > 0);
    return found;
  }

  #readJson(text: string, what: string, name?: string): JsonValue {
    try {
      return readOneJson(text, this.#integers, name);
    } catch (error) {
      throw new Error(`${what} is not JSON: ${messageOf(error)}`);
    }
  }

  #file(): DocumentText | undefined {
    if (this.#converted instanceof Error) throw this.#converted;
    return this.#converted;
  }

  #unlessEmpty(markdown: string): string | undefined {
    if (markdown === '') this.#effects.note('a PDF or DOCX file has no text, as with a scan, so it gave no Markdown');
    return markdown || undefined;
  }

  #ifHtml<Value>(read: (page: ParsedPage) => Value): Value | undefined {
    if (!isHtml(this.#content, this.#body)) return undefined;
    const { url, headers } = this;
    return read({ document: openSelection(this.#root()).document, url, baseUrl: this.#content.baseUrl, headers });
  }

  #root(): Selection {
    return (this.#document ??= selectDocument(
      this.#content.kind === 'xml' ? parseXml(this.text) : this.#content.tree(),
      () => this.#content.baseUrl,
    ));
  }
}
