// A shop as applications build them: each list can be filtered, sorted and paged, and each product has other views.
import { page } from './site.js';

const COLOURS = ['red', 'green', 'black', 'white'];
const BRANDS = ['11', '12', '13'];
const SORTS = ['name', 'price', 'newest'];
const PAGE_SIZE = 6;

export const SCHEMES = ['query', 'script', 'path'];
export const SIGNS = ['none', 'noindex', 'dead end', 'canonical', 'wrong canonical', 'nofollow'];
/** With `none`, a long list is cut short, and only its filters lead to the rest. */
export const PAGERS = ['next', 'numbers', 'offset', 'none'];

const wordOf = (n) => [...String(n)].map((digit) => 'bcdfghklmn'[digit] + 'a').join('');

/** `shelves` has each category's number of products. `archived` has the number that only a filter leads to. */
export function catalogue({ scheme, signs, pager, shelves, archived = [], blurbs = false }) {
  const products = shelves.flatMap((size, shelf) =>
    Array.from({ length: size + (archived[shelf] ?? 0) }, (_, n) => ({
      id: shelf * 100 + n,
      shelf,
      colour: COLOURS[n % COLOURS.length],
      brand: BRANDS[n % BRANDS.length],
      status: n < size ? undefined : 'archived',
    })),
  );

  function address(kind, id, options = {}) {
    const pairs = Object.entries(options).filter(([, value]) => value !== undefined);
    const own = { query: [['id', id]], script: [['route', kind], ['id', id]], path: [] }[scheme]; // prettier-ignore
    const path = { query: `/${kind}`, script: '/index.php', path: `/${kind}/${id}` }[scheme];
    const query = new URLSearchParams([...own, ...pairs.sort()]).toString();
    return query ? `${path}?${query}` : path;
  }
  const link = (href, text, rel = '') => `<a href="${href.replaceAll('&', '&amp;')}"${rel}>${text}</a> `;
  const option = (href, text) => link(href, text, signs === 'nofollow' ? ' rel="nofollow"' : '');

  function head(plain, isVariant) {
    if (signs === 'wrong canonical') return '<link rel="canonical" href="/">';
    if (signs === 'canonical') return `<link rel="canonical" href="${plain}">`;
    const robots = { noindex: 'noindex,follow', 'dead end': 'noindex,nofollow' }[signs];
    return robots && isVariant ? `<meta name="robots" content="${robots}">` : '';
  }

  function list(shelf, options) {
    const { colour, brand, status, sort, page: number, start } = options;
    const found = products.filter(
      (one) =>
        one.shelf === shelf &&
        one.status === status &&
        (colour ?? one.colour) === one.colour &&
        (brand ?? one.brand) === one.brand,
    );
    if (sort) found.sort((a, b) => ((a.id * (SORTS.indexOf(sort) + 2)) % 7) - ((b.id * (SORTS.indexOf(sort) + 2)) % 7));
    const at = start ? start / PAGE_SIZE : (number ?? 1) - 1;
    const set = (changes) => address('list', shelf, { ...options, page: undefined, start: undefined, ...changes });
    const pages = Array.from({ length: Math.ceil(found.length / PAGE_SIZE) }, (_, n) => n);
    const turns = {
      next: at + 1 < pages.length ? [link(set({ page: at + 2 }), 'Next')] : [],
      numbers: pages.map((n) => link(set({ page: n + 1 }), n + 1)),
      offset: pages.map((n) => link(set({ start: n * PAGE_SIZE }), n + 1)),
      none: [],
    };
    const entries = found
      .slice(at * PAGE_SIZE, (at + 1) * PAGE_SIZE)
      .map(({ id }) => `<li>${link(address('item', id), wordOf(id))}${blurbs ? `Tastes of ${wordOf(id * 7)}` : ''}`);
    const body = [
      head(address('list', shelf), Object.keys(options).length > 0),
      `${link('/', 'Home')}<h1>Shelf ${wordOf(shelf)}</h1><p>${found.length} products</p>`,
      ...SORTS.map((value) => option(set({ sort: value }), `By ${value}`)),
      ...COLOURS.map((value) => option(set({ colour: value }), value)),
      ...BRANDS.map((value) => option(set({ brand: value }), wordOf(value))),
      option(set({ status: 'archived' }), 'Archived'),
      `<ul>${entries.join('')}</ul>`,
      ...turns[pager],
    ];
    return page(`Shelf ${wordOf(shelf)}`, body.join(''));
  }

  function item({ id, shelf }, options) {
    const views = ['print', 'wide'].map((view) => option(address('item', id, { view }), view));
    const body = `<h1>${wordOf(id)}</h1><p>The story of ${wordOf(id)}.</p>${link(address('list', shelf), 'Back')}`;
    return page(`Product ${id}`, head(address('item', id), options.view !== undefined) + body + views.join(''));
  }

  function routes({ path }) {
    const url = new URL(path, 'http://shop.test');
    const shelfLinks = shelves.map((_, shelf) => link(address('list', shelf), wordOf(shelf)));
    if (path === '/') return page('Home', `<p>Welcome.</p>${shelfLinks.join('')}`);
    const [, first, second] = url.pathname.split('/');
    const { route = first, id = second, ...options } = Object.fromEntries(url.searchParams);
    if (route === 'list') return list(Number(id), options);
    const product = products.find((one) => route === 'item' && one.id === Number(id));
    return product && item(product, options);
  }
  return { routes, products, urlOf: ({ id }) => address('item', id) };
}
