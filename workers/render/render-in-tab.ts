// Renders one page in a tab, within its timeout.
import { setMaxListeners } from 'node:events';
import type { Page } from 'playwright-core';
import type { PageJob } from '../../src/model/job.js';
import type { SetCookie } from '../../src/model/outcome.js';
import { isLoginStep } from '../../src/model/request.js';
import { formatDuration } from '../../src/model/units.js';
import { routeOf, withoutFragment } from '../../src/model/url-parts.js';
import { Deadline } from '../fetch/deadline.js';
import { FetchError, tooLarge } from '../fetch/error.js';
import type { HttpResponse } from '../fetch/fetch.js';
import type { HttpRequest } from '../fetch/request.js';
import type { KeptResponses } from '../page/responses.js';
import { Access } from './access.js';
import { Actions, type Drive } from './actions.js';
import { cookieChanges, giveCookies } from './cookies.js';
import { readMarkup } from './markup.js';
import { admitNavigation } from './navigation.js';
import { browserLost, type Tab } from './tab.js';
import { Traffic, type LoadedPage } from './traffic.js';

type Result =
  | { readonly redirect: string }
  | {
      readonly shown: LoadedPage;
      readonly html: Buffer;
      readonly responses: KeptResponses;
      readonly missingData?: string;
      readonly screenshot?: Buffer;
    };

export type TabResult = Result & { readonly cookies: SetCookie[] };

export async function renderInTab(
  tab: Tab,
  request: HttpRequest,
  response: HttpResponse,
  job: PageJob,
  drive?: Drive,
): Promise<TabResult> {
  const { crawl, settings } = tab.crawl;
  const { options } = job;
  const timeout = options.timeout ?? settings.timeout;
  const context = tab.page.context();
  const requests = new AbortController();
  setMaxListeners(0, requests.signal);

  let onRedirect!: (url: string) => void;
  let onFailure!: (error: unknown) => void;
  const redirected = new Promise<Result>((resolve) => (onRedirect = (redirect) => resolve({ redirect })));
  const failed = new Promise<never>((_, reject) => (onFailure = reject));
  const admit = (to: string, lastPageAt: number): Promise<boolean> => admitNavigation(to, lastPageAt, job, tab.crawl);
  const access = new Access(request, job, settings, requests.signal);
  const url = withoutFragment(request.url) + routeOf(job.url);
  const traffic = (tab.traffic = new Traffic(crawl, { url, response }, access, {
    admit,
    onRedirect,
    onFailure,
  }));
  const actions = new Actions(tab.page, traffic);
  tab.onLost = () => onFailure(browserLost());
  const deadline = new Deadline(timeout, () => {
    onFailure(
      new FetchError(
        'timeout',
        `rendering took longer than timeout (${formatDuration(timeout)}), while ${actions.doing}`,
      ),
    );
  });

  async function build(): Promise<Result> {
    const render = typeof options.render === 'object' ? options.render : {};
    await actions.perform(withoutUserinfo(url), render, drive, isLoginStep(options.step));
    await pinLinks(tab.page, withoutUserinfo(traffic.shown.url));
    const html = await htmlOf(tab.page, settings.maxBody);
    return {
      shown: traffic.shown,
      html,
      responses: traffic.responses.kept(),
      missingData: traffic.missingData,
      screenshot: render.screenshot ? await actions.screenshot() : undefined,
    };
  }

  async function buildWithCookies(): Promise<TabResult> {
    const fromJar = options.cookies === false ? [] : (job.browser?.cookies ?? []);
    const before = await giveCookies(context, fromJar, request.url, request.headers.cookie);
    const result = await Promise.race([redirected, build()]);
    return { ...result, cookies: cookieChanges(before, await context.cookies()) };
  }

  let reusable = false;
  try {
    const result = await Promise.race([failed, buildWithCookies()]);
    // After a redirect the actions may still be running, and a drive function may have changed anything about the tab.
    reusable = 'html' in result && !drive;
    return result;
  } finally {
    deadline.cancel();
    requests.abort();
    if (!reusable) tab.close();
  }
}

/** A page whose own URL holds a password may not call `fetch` with a relative one. */
function withoutUserinfo(url: string): string {
  return Object.assign(new URL(url), { username: '', password: '' }).href;
}

/** Measured in the browser first, so that a page that scripts have blown up is never copied out. */
async function htmlOf(page: Page, maxBody: number): Promise<Buffer> {
  const text = await page.evaluate<string | null>(readMarkup(maxBody));
  const html = text === null ? undefined : Buffer.from(text);
  if (html && html.length <= maxBody) return html;
  throw tooLarge('maxBody', maxBody);
}

/** A rendered page is read as UTF-8 markup at the URL that was fetched. This writes down what its links would lose by that. */
const PIN_LINKS = String.raw`(fetchedUrl) => {
  if (location.href.split('#')[0] !== fetchedUrl && document.head) {
    const base = document.querySelector('base[href]') ?? document.createElement('base');
    base.setAttribute('href', document.baseURI);
    if (!base.isConnected) document.head.append(base);
  }
  if (document.characterSet.startsWith('UTF-')) return;
  for (const link of document.links) {
    if (/\?.*[^\0-\x7f]/s.test(link.getAttribute('href'))) link.setAttribute('href', link.href);
  }
  for (const form of document.querySelectorAll('form:not([accept-charset])')) {
    form.setAttribute('accept-charset', document.characterSet);
  }
}`;

/** Scripts can move a page's address with the History API, and queries and forms go out in the page's own encoding. */
async function pinLinks(page: Page, fetchedUrl: string): Promise<void> {
  await page.evaluate(`(${PIN_LINKS})(${JSON.stringify(withoutFragment(fetchedUrl))})`);
}
