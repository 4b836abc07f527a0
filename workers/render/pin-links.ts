// A rendered page is read as UTF-8 markup at the URL that was fetched. This writes down what its links would lose by that.
import type { Page } from 'playwright-core';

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
export async function pinLinks(page: Page, fetchedUrl: string): Promise<void> {
  await page.evaluate(`(${PIN_LINKS})(${JSON.stringify(fetchedUrl.split('#', 1)[0])})`);
}
