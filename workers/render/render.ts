import { messageOf } from '../../src/model/errors.js';
import type { JobContext, PageJob } from '../../src/model/job.js';
import type { EmittedItem, SetCookie } from '../../src/model/outcome.js';
import { saveBytes } from '../fetch/download.js';
import { isSuccess } from '../fetch/status.js';
import { FetchError } from '../fetch/error.js';
import { fetchResponse, type HttpResponse } from '../fetch/fetch.js';
import type { HttpRequest } from '../fetch/request.js';
import { Content } from '../page/content.js';
import type { KeptResponses } from '../page/responses.js';
import type { Drive } from './actions.js';
import { locateChromium } from './locate.js';
import { withTab } from './tabs.js';
import { renderInTab, type TabResult } from './render-in-tab.js';

export interface RenderedResponse extends HttpResponse {
  /** It differs from the request's only where the spider's own actions led the tab on. */
  readonly url: string;
  /** All that the page changed, by header or by script. `setCookies` is empty. */
  readonly cookies: SetCookie[];
  /** The screenshot. */
  readonly items: EmittedItem[];
  readonly responses?: KeptResponses;
  readonly missingData?: string;
}

/** The page's source tells nothing of what its scripts will load, so it is always asked for whole. */
const CONDITIONS = /^if-(none-match|modified-since)$/;
/** They are true of the source, not of the page that was built from it. */
const OF_THE_SOURCE = /^(content-(length|encoding)|transfer-encoding|etag|last-modified)$/;

const without = (headers: Record<string, string>, names: RegExp): Record<string, string> =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !names.test(name)));

/** Fetches a URL and, if it answers with a page, lets Chromium build it. Any other answer is returned as it came. */
export async function renderPage(
  request: HttpRequest,
  job: PageJob,
  context: JobContext,
  drive?: Drive,
  wantsBody?: (status: number, headers: Record<string, string>) => boolean,
): Promise<RenderedResponse> {
  const { url } = request;
  const program = locateChromium(context.settings.browser);
  const source = await fetchResponse(
    { ...request, headers: without(request.headers, CONDITIONS) },
    job,
    context.settings,
    wantsBody,
  );
  const page = asPage(source, url);
  if (!page)
    return { ...source, url, setCookies: [], cookies: source.setCookies.map((header) => ({ url, header })), items: [] };

  const rendered = await withTab(program, context, (tab) => renderInTab(tab, request, page, job, drive)).catch(
    (error) => {
      // The flags of a later request's error don't hold for the page, which has been fetched.
      throw error instanceof FetchError
        ? new FetchError(error.kind, error.message)
        : new FetchError('browser', `Chromium failed: ${messageOf(error).split('\n')[0]}`);
    },
  );
  return responseOf(rendered, url, context);
}

/** With the charset that a plain fetch would find, so that both read the same text. */
function asPage(source: HttpResponse, url: string): HttpResponse | undefined {
  if (!isSuccess(source.status) || source.body.length === 0) return undefined;
  const content = new Content(source.body, source.headers, url);
  if (content.kind !== 'html' && content.type !== 'application/xhtml+xml') return undefined;
  return { ...source, headers: { ...source.headers, 'content-type': `${content.type}; charset=${content.charset}` } };
}

async function responseOf(
  rendered: TabResult,
  requestUrl: string,
  { settings }: JobContext,
): Promise<RenderedResponse> {
  const common = { cookies: rendered.cookies, setCookies: [], bodySkipped: false };
  if ('redirect' in rendered) {
    return {
      ...common,
      url: requestUrl,
      status: 303,
      headers: { location: rendered.redirect },
      body: Buffer.alloc(0),
      items: [],
    };
  }
  const { shown, html, responses, missingData, screenshot } = rendered;
  const { url, response } = shown;
  const item = screenshot && (await saveBytes(`${url}#screenshot`, screenshot, 'image/png', url, undefined, settings));
  const headers = { ...without(response.headers, OF_THE_SOURCE), 'content-type': 'text/html; charset=utf-8' };
  return {
    ...common,
    url,
    status: response.status,
    headers,
    body: html,
    responses,
    missingData,
    items: item ? [item] : [],
  };
}
