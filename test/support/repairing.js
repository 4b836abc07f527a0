// Repairs a spider on a real worker thread, with sites that are functions from a path to a body.
import assert from 'node:assert/strict';
import { encodeResponse } from '#src/archive/record.js';
import { workbench } from './workbench.js';

export const ORIGIN = 'http://shop.invalid';

const typeOf = (body) => (/^[[{]/.test(body) ? 'application/json' : 'text/html');

export function repairBench() {
  const load = workbench();

  /** Every request of one round from /, with what its page gave. */
  async function crawl(text, site, file = 'spider.yaml') {
    const spider = await load(text, { file });
    const pages = [{ url: `${ORIGIN}/`, options: { step: spider.outline.steps[0].name }, items: [] }];
    for (const page of pages) {
      const body = site(page.url.slice(ORIGIN.length));
      if (body === undefined || page.options.role === 'download') continue;
      const { items = [], links = [] } = await spider.read(body, {
        url: page.url,
        type: typeOf(body),
        options: page.options,
      });
      page.items = items;
      for (const { url, options } of links) {
        const listing = options.role === 'next' ? { id: '', page: (page.listing?.page ?? 1) + 1 } : undefined;
        if (!pages.some((other) => other.url === url))
          pages.push({ url, options, parent: page.url, listing, items: [] });
      }
    }
    return { spider, pages, items: pages.flatMap(({ items }) => items), urls: pages.map(({ url }) => url) };
  }

  async function repair(text, before, after, { file = 'spider.yaml', sample = 15 } = {}) {
    const { spider, pages } = await crawl(text, before, file);
    const [sampled, items] = [[], {}];
    for (const { url, options, listing, items: own } of pages) {
      const body = options.role === 'download' ? undefined : after(url.slice(ORIGIN.length));
      if (body === undefined || sampled.filter((one) => one.options.step === options.step).length === sample) {
        (items[options.step] ??= []).push(...own);
        continue;
      }
      const headers = { 'content-type': `${typeOf(body)}; charset=utf-8` };
      const archived = encodeResponse({ url, status: 200, headers, body: Buffer.from(body), date: 0 }, []);
      sampled.push({ id: url, url, requestUrl: url, options, depth: 0, archived, items: own, listing });
    }
    const links = pages.map(({ url, options, parent }) => ({ url, ...options, parent, round: 1 }));
    const declared = file.endsWith('.js') ? undefined : { code: text, file };
    const outcome = await spider.run({ kind: 'repair', round: 2, pages: sampled, items, links, declared });
    assert.equal(outcome.kind, 'repaired', outcome.message);
    const rules = Object.fromEntries(outcome.repair.rules.map((one) => [`${one.step}.${one.rule}`, one]));
    return { ...outcome.repair, rules };
  }
  return { crawl, repair };
}
