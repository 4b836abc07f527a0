// A shop with a frame round every page: /list/N shows ten teas, each at /tea/ID. `fault(path, usual)` replaces answers.
import { anchors, page, startSite } from './site.js';

const word = (n) => [...String(n)].map((digit) => 'ba ce di fo gu ha ke li mo nu'.split(' ')[digit]).join('');

export const tea = (n) => ({ id: `t${n}`, name: `Green ${word(n)}`, price: 2 * n + 10 });

export const framed = (title, body = '') =>
  page(title, `<nav>${anchors(['/', '/about', '/cart'])}</nav><main>${body}</main>${anchors(['/terms'])}`);

export async function teaShop(t, size) {
  const shop = { teas: Array.from({ length: size }, (_, i) => tea(size - i)), fault: undefined };
  function usual(path) {
    const [, kind, id] = path.split('/');
    if (kind === 'list') {
      const links = shop.teas
        .slice((id - 1) * 10, id * 10)
        .map((one) => `<a class="tea" href="/tea/${one.id}">${one.name}</a>`);
      const more = shop.teas.length > id * 10 ? `<a rel="next" href="${Number(id) + 1}">more</a>` : '';
      return framed(`Teas, page ${id}`, links.join('') + more);
    }
    const one = kind === 'tea' && shop.teas.find((candidate) => candidate.id === id);
    return one ? framed(one.name, `<h1>${one.name}</h1><b class="price">${one.price}</b>`) : undefined;
  }
  const site = await startSite(t, ({ path }) =>
    shop.fault && path !== '/robots.txt' ? shop.fault(path, usual(path)) : usual(path),
  );
  shop.spider = ({ link = 'a.tea', price = '.price', pager = 'next', step = '' } = {}) => `{
    start: ['${site.origin}/list/1'],
    steps: {
      list(page) { page.follow(page.css('${link}'), { step: 'tea' }); page.${pager}(page.css('[rel=next]')); },
      tea: { ${step} types: ['text/html'], run(page) {
        const [id, name, price] = [page.requestUrl.split('/').at(-1), page.css('h1').text() ?? null, Number(page.css('${price}').text()) || (page.css('${price}').length ? 0 : null)];
        page.emit({ id, name, price }, { key: id });
      } },
    },
  }`;
  return Object.assign(shop, { site });
}
