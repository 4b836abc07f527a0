// The thread's browsers and their tabs. A tab is reused only within one crawl, under the same settings.
import type { Browser } from 'playwright-core';
import type { JobContext } from '../../src/model/job.js';
import { launchChromium } from './launch.js';
import { Slots } from './slots.js';
import { Tab } from './tab.js';

const slots = new Slots();
/** By the path of the program. */
const browsers = new Map<string, Promise<Browser>>();
/** The longest idle first. */
let idleTabs: Tab[] = [];
let busyTabs = 0;
let idleTimer: NodeJS.Timeout | undefined;

export async function withTab<Result>(
  program: string,
  crawl: JobContext,
  use: (tab: Tab) => Promise<Result>,
): Promise<Result> {
  const { browserTabs, threadIdle } = crawl.settings;
  clearTimeout(idleTimer);
  try {
    return await slots.run(browserTabs, async () => {
      busyTabs++;
      let tab: Tab | undefined;
      try {
        tab = takeIdle(crawl) ?? (await Tab.open(await browserAt(program), crawl));
        return await use(tab);
      } finally {
        if (await tab?.reset()) idleTabs.push(tab!);
        busyTabs--;
      }
    });
  } finally {
    if (slots.idle) idleTimer = setTimeout(() => void closeBrowsers(), threadIdle).unref();
  }
}

/** Where the crawl has no idle tab, those of other crawls make room for a new one. */
function takeIdle(crawl: JobContext): Tab | undefined {
  idleTabs = idleTabs.filter((tab) => tab.usable);
  const at = idleTabs.findLastIndex((tab) => tab.crawl === crawl);
  if (at >= 0) return idleTabs.splice(at, 1)[0];
  for (const tab of idleTabs.splice(0, busyTabs + idleTabs.length - crawl.settings.browserTabs)) tab.close();
  return undefined;
}

function browserAt(program: string): Promise<Browser> {
  const known = browsers.get(program);
  if (known) return known;
  const launching = launchChromium(program);
  const forget = (): void => {
    if (browsers.get(program) === launching) browsers.delete(program);
  };
  launching.then((browser) => browser.once('disconnected', forget), forget);
  browsers.set(program, launching);
  return launching;
}

/** An open browser keeps its thread alive. */
export async function closeBrowsers(): Promise<void> {
  const open = [...browsers.values()];
  browsers.clear();
  for (const tab of idleTabs.splice(0)) tab.close();
  await Promise.allSettled(open.map(async (browser) => (await browser).close()));
}
