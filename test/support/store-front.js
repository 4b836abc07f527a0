// A shop whose stock a test can change between rounds: /shelf/N lists five wares, newest first, each at /ware/ID.
import { createHash } from 'node:crypto';
import { page, startSite } from './site.js';

export const ware = (n) => ({ id: `w${n}`, price: n, day: new Date(Date.UTC(2020, 0, n)).toISOString().slice(0, 10) });

export async function storeFront(t, size) {
  const shop = {
    wares: Array.from({ length: size }, (_, i) => ware(size - i)),
    priceTag: 'b',
    linkClass: 'ware',
    broken: new Set(),
  };
  function html(path) {
    const [, kind, id] = path.split('/');
    if (kind === 'shelf') {
      const shown = shop.wares.slice((id - 1) * 5, id * 5);
      const rows = shown.map(
        (one) => `<a class="${shop.linkClass}" href="/ware/${one.id}">${one.id}</a><time>${one.day}</time>`,
      );
      return page(
        `Shelf ${id}`,
        rows.join('') + (shop.wares.length > id * 5 ? `<a rel="next" href="${Number(id) + 1}">on</a>` : ''),
      );
    }
    const one = kind === 'ware' && shop.wares.find((candidate) => candidate.id === id);
    if (!one) return undefined;
    return page(one.id, one.price === null ? 'sold out' : `<${shop.priceTag}>${one.price}</${shop.priceTag}>`);
  }
  const site = await startSite(t, ({ path, headers }) => {
    if (shop.broken.has(path)) return { status: 500 };
    const body = html(path);
    const etag = body && `"${createHash('sha1').update(body).digest('hex')}"`;
    return body && (headers['if-none-match'] === etag ? { status: 304 } : { headers: { etag }, body });
  });

  /** The paths asked for since the last call, sorted. */
  shop.asked = () =>
    site.visits
      .splice(0)
      .flatMap(({ path }) => (path === '/robots.txt' ? [] : [path]))
      .sort();
  shop.spider = ({ next = '{}', shelf = '', step = '', price = 'b', extra = '' } = {}) => `{
    start: ['${site.origin}/shelf/1'],
    steps: {
      shelf: { ${shelf} run(page) {
        const days = page.css('time').texts();
        const dated = { newest: days[0], oldest: days.at(-1) };
        page.follow(page.css('a.ware'), { step: 'ware' });
        page.next(page.css('[rel=next]'), ${next});
        void dated;
      } },
      ware: { ${step} run: (page) => page.emit({ id: page.title, price: page.css('${price}').text() ?? null ${extra} }, { key: page.title }) },
    },
  }`;
  return Object.assign(shop, { site });
}
