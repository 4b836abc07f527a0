// The crawl that each stored state was made from. Its URLs name no port: a proxy on loopback answers for their host.
import { anchors, page, startSite } from '../support/site.js';

export const SITE = 'http://books.test';

export const SPIDER = `export default {
  name: 'books',
  start: ['${SITE}/shelf'],
  settings: { delay: 0, hostConcurrency: 1, retries: 0, archive: true },
  steps: {
    shelf: {
      run: (page) => page.follow(page.css('a'), { step: 'book', data: { shelf: page.title } }),
      done: (tree) => tree.emit({ total: tree.reports.reduce((sum, price) => sum + price, 0) }, { key: 'total' }),
    },
    book(page) {
      const price = Number(page.css('b').text());
      page.report(price);
      page.emit({ title: page.title, price, shelf: page.data.shelf }, { key: page.title });
    },
  },
};`;

/** Prices by book, in the state's ended round and in its open one. */
export const FIRST = { a: 1, b: 2, c: 3, d: 4, e: 5, f: 6 };
export const SECOND = { a: 10, b: 2, c: 3, d: 40, e: 5, g: 7 };

/** Gives the environment that leads crawld to the site. Books need the cookie that the shelf sets. */
export async function serveBooks(t, prices) {
  const site = await startSite(t, ({ path, headers }) => {
    const name = path.slice(SITE.length + 1);
    const shelf = page('Shelf', anchors(Object.keys(prices())));
    if (name === 'shelf') return { headers: { 'set-cookie': 'card=1' }, body: shelf };
    if (!(name in prices())) return undefined;
    return headers.cookie === 'card=1' ? page(name, `<b>${prices()[name]}</b>`) : { status: 403 };
  });
  return { site, env: { HTTP_PROXY: site.origin } };
}
