import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser, CDPSession, Page } from 'playwright-core';
import type { JobContext } from '../../src/model/job.js';
import { FetchError } from '../fetch/error.js';
import { Gateway } from './gateway.js';
import { PausedRequest } from './paused-request.js';
import type { Traffic } from './traffic.js';

const VIEWPORT = { width: 1280, height: 900 };
/** A renderer's memory grows with the pages that it has shown. */
const MOST_PAGES = 100;
const RESET_MS = 5000;
const OPEN_MS = 60_000;

export const browserLost = (): FetchError => new FetchError('browser', 'Chromium crashed or was killed');

/** A page in a browser context of its own, which shares no cookies, storage or cache with any other. */
export class Tab {
  readonly crawl: JobContext;
  readonly page: Page;
  /** Gets the tab's requests. While there is none, they are refused. */
  traffic: Traffic | undefined;
  /** Called if the page or the browser goes away. */
  onLost: (() => void) | undefined;

  readonly #gateway: Gateway;
  #pages = 0;
  #usable = true;

  private constructor(crawl: JobContext, page: Page, gateway: Gateway) {
    this.crawl = crawl;
    this.page = page;
    this.#gateway = gateway;
    const lost = (): void => {
      this.onLost?.();
      this.close();
    };
    page.once('crash', lost).once('close', lost);
    page.setDefaultTimeout(0);
  }

  static async open(browser: Browser, crawl: JobContext): Promise<Tab> {
    const { userAgent, insecureTls } = crawl.settings;
    let tab = undefined as Tab | undefined;
    const gateway = await Gateway.open(() => tab?.traffic?.access);
    try {
      return await whileResponsive(browser, async () => {
        const context = await browser.newContext({
          userAgent,
          viewport: VIEWPORT,
          proxy: gateway.asProxy,
          ignoreHTTPSErrors: insecureTls,
          serviceWorkers: 'block',
          acceptDownloads: false,
        });
        tab = new Tab(crawl, await context.newPage(), gateway);
        await gateway.introduce(tab.page);
        await tab.#intercept(await context.newCDPSession(tab.page));
        return tab;
      });
    } catch (error) {
      tab?.close();
      gateway.close();
      throw error;
    }
  }

  get usable(): boolean {
    return this.#usable;
  }

  /** Playwright's own routing passes over redirects and waives CORS, so this asks Chromium directly. */
  async #intercept(session: CDPSession): Promise<void> {
    const { frameTree } = await session.send('Page.getFrameTree');
    session.on('Fetch.requestPaused', (event) => {
      const request = new PausedRequest(session, event, frameTree.frame.id);
      if (this.traffic) this.traffic.take(request);
      else request.refuse();
    });
    await session.send('Fetch.enable');
  }

  /** Makes it ready for another page, and says whether it is. Otherwise it is closed. */
  async reset(): Promise<boolean> {
    this.traffic = this.onLost = undefined;
    this.#gateway.hangUp();
    if (this.#usable && ++this.#pages < MOST_PAGES) {
      const blank = this.page.goto('about:blank').then(() => this.page.context().clearCookies());
      const cleared = blank.then(() => true).catch(() => false);
      if (await Promise.race([cleared, sleep(RESET_MS, false, { ref: false })])) return true;
    }
    this.close();
    return false;
  }

  close(): void {
    if (!this.#usable) return;
    this.#usable = false;
    this.#gateway.close();
    this.page
      .context()
      .close()
      .catch(() => {});
  }
}

/** Some of Playwright's calls never settle if the browser dies under them. One that has frozen is closed, so that the retry gets another. */
function whileResponsive<Result>(browser: Browser, work: () => Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const fail = (error: Error): void => {
      stopWatching();
      reject(error);
    };
    const onLost = (): void => fail(browserLost());
    const timer = setTimeout(() => {
      fail(new FetchError('browser', 'Chromium stopped responding'));
      browser.close().catch(() => {});
    }, OPEN_MS);
    function stopWatching(): void {
      clearTimeout(timer);
      browser.off('disconnected', onLost);
    }
    browser.on('disconnected', onLost);
    work().finally(stopWatching).then(resolve, reject);
  });
}
