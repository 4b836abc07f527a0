// A shop in its first design, and redesigns of it that are full of things to mistake for its values.
import fc from 'fast-check';

const WORDS = 'amber brisk cloud dragon eastern first golden highland iron jade kettle lotus'.split(' ');
const MAKERS = ['Acme', 'Bolt & Sons', "O'Hara", 'Zoë Ltd'];
const PAGE = 8;

const escaped = (text) => text.replaceAll('&', '&amp;');

const good = (n) => ({
  sku: `SK-${100 + n}`,
  name: `${WORDS[n % 12]} ${WORDS[(n * 5 + 1) % 11]} tea`,
  price: n % 7 === 3 ? null : 10 + ((n * 37) % 90) + (n % 4) * 0.25,
  maker: MAKERS[(n * 3 + (n >> 2)) % 4],
  added: new Date(Date.UTC(2024, 0, 3 + 5 * n)).toISOString().slice(0, 10),
  tags: n % 4 === 0 ? null : WORDS.slice(n % 9, (n % 9) + (n % 4)),
});

export const GOODS = Array.from({ length: 29 }, (_, n) => good(n));

const FIELDS = `
    key: sku
    fields:
      sku: .sku
      name: .name
      price: { css: .price, type: number }
      maker: .maker
      added: { css: .added, type: date }
      tags: { css: .tag, many: true }
`;
export const SPIDERS = {
  details: `steps:\n  list:\n    follow: { css: .good a, step: good }\n    next: .onward\n  good:${FIELDS}`,
  list: `steps:\n  list:\n    next: .onward\n    each: .good${FIELDS}`,
};

function siteOf(goods, { card, details, pager, frame }) {
  return (path) => {
    const one = goods.find(({ sku }) => path === `/tea/${sku}`);
    if (one) return frame(one.name, details(one));
    const page = path === '/' ? 1 : Number(/^\/page\/(\d+)$/.exec(path)?.[1]);
    const pages = Math.ceil(goods.length / PAGE);
    return page <= pages
      ? frame(`Teas ${page}`, card(goods.slice((page - 1) * PAGE, page * PAGE)) + pager(page, pages))
      : undefined;
  };
}

function firstValues({ tags, ...values }) {
  const parts = [...Object.entries(values), ...(tags ?? []).map((tag) => ['tag', tag])];
  return parts
    .map(([name, value]) => (value === null ? '' : `<p class="${name}">${escaped(String(value))}</p>`))
    .join('');
}

export const firstDesign = siteOf(GOODS, {
  card: (goods) =>
    goods.map((one) => `<div class="good"><a href="/tea/${one.sku}">See</a>${firstValues(one)}</div>`).join(''),
  details: firstValues,
  pager: (page, pages) => (page < pages ? `<a class="onward" href="/page/${page + 1}">On</a>` : ''),
  frame: (title, body) => `<!doctype html><title>${title}</title>${body}`,
});

const NAMES = ['sku', 'name', 'price', 'maker', 'added', 'tags'];

export const redesigns = fc.record({
  spider: fc.constantFrom('details', 'list'),
  classes: fc.constantFrom('telling', 'utility', 'hashed', 'none'),
  order: fc.shuffledSubarray(NAMES, { minLength: NAMES.length }),
  dropped: fc.subarray(['price', 'maker', 'added', 'tags'], { maxLength: 1 }),
  labels: fc.constantFrom('none', 'inline', 'dl'),
  tag: fc.constantFrom('span', 'div', 'p'),
  money: fc.constantFrom('dollar', 'euro'),
  /** Every so many prices have moved, and the earlier ones may still be shown. */
  movedEvery: fc.constantFrom(2, 3, 6, 100),
  earlierPrice: fc.constantFrom('gone', 'struck', 'worded'),
  newGoods: fc.integer({ min: 0, max: 5 }),
  extras: fc.subarray(['postage', 'related', 'latest', 'advert', 'updated']),
  pager: fc.constantFrom('named', 'numbers', 'arrows'),
});

/** The redesigned site, and the items that a right spider gives on it. */
export function redesigned(design) {
  const { classes, order, dropped, labels, tag, movedEvery, earlierPrice, newGoods, extras } = design;
  const goods = [
    ...Array.from({ length: newGoods }, (_, n) => good(40 + n)),
    ...GOODS.map((one, n) =>
      n % movedEvery === 1 && one.price ? { ...one, price: one.price - 2, was: one.price } : one,
    ),
  ];
  const hashOf = (role) => [...role].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 99991, 7);
  const classOf = (role) =>
    ({
      telling: ` class="product-${role}"`,
      utility: ` class="mt-${hashOf(role) % 3} text-${['sm', 'lg'][hashOf(role) % 2]}"`,
      hashed: ` class="css-${hashOf(role).toString(36)}x1"`,
      none: '',
    })[classes];
  const element = (role, body, name = tag) => `<${name}${classOf(role)}>${body}</${name}>`;
  const money = (value) =>
    design.money === 'dollar' ? `$${value.toFixed(2)}` : `${value.toFixed(2).replace('.', ',')} €`;
  const day = (date) => new Date(date).toLocaleDateString('en-US', { dateStyle: 'long', timeZone: 'UTC' });
  const extra = (name, markup) => (extras.includes(name) ? markup : '');
  const link = (one) => `<a href="/tea/${one.sku}">${one.name}</a>`;

  function labelled(role, body) {
    if (labels === 'dl') return `<dl><dt>${role}</dt><dd>${body}</dd></dl>`;
    return labels === 'inline' ? `<div><b>${role}:</b> ${body}</div>` : body;
  }
  function part(name, one, isCard) {
    const value = one[name];
    if (value === null || dropped.includes(name)) return '';
    if (name === 'name') return element(name, isCard ? link(one) : value, 'h2');
    if (name === 'tags') return labelled(name, element(name, value.map((text) => `<li>${text}</li>`).join(''), 'ul'));
    if (name !== 'price') return labelled(name, element(name, name === 'added' ? day(value) : escaped(value)));
    const earlier =
      one.was &&
      {
        gone: '',
        struck: `<del>${element(name, money(one.was), 'span')}</del>`,
        worded: element('note', `Was ${money(one.was)}`),
      }[earlierPrice];
    return labelled(name, `${earlier ?? ''} ${element(name, money(value))}`);
  }
  const values = (one, isCard) =>
    order.map((name) => part(name, one, isCard)).join('\n') +
    extra('postage', labelled('postage', element('postage', money(4)))) +
    extra('updated', labelled('updated', element('updated', day('2025-03-01'))));
  const related = (one) =>
    [3, 4]
      .map((step) => goods[(goods.indexOf(one) + step) % goods.length])
      .map((other) => element('teaser', link(other) + element('price', money(other.price ?? 9)), 'li'));
  const advert = element(
    'card',
    `<h2><a href="/offer/1">Win a teapot</a></h2><small>Sponsored</small>${element('price', money(1))}`,
    'li',
  );

  function pager(page, pages) {
    const to = (n, text, attributes = '') =>
      n < 1 || n > pages ? '' : `<a href="${n === 1 ? '/' : `/page/${n}`}"${attributes}>${text}</a> `;
    const numbers = Array.from({ length: pages }, (_, i) =>
      i + 1 === page ? `<span>${page}</span> ` : to(i + 1, i + 1),
    ).join('');
    const [back, on] = { named: ['Previous', 'Next'], arrows: ['‹', '›'] }[design.pager] ?? [];
    return element(
      'pager',
      on ? to(page - 1, back, classOf('back')) + numbers + to(page + 1, on, classOf('on')) : numbers,
      'nav',
    );
  }

  const site = siteOf(goods, {
    card: (shown) =>
      element(
        'cards',
        shown
          .map((one, i) => element('card', values(one, true), 'li') + (i === 2 ? extra('advert', advert) : ''))
          .join(''),
        'ol',
      ),
    details: (one) =>
      element('details', values(one, false), 'article') +
      extra('related', element('more', `<ul>${related(one).join('')}</ul>`, 'section')),
    pager,
    frame: (title, body) =>
      `<!doctype html><title>${title} | Tea House</title><h1>Tea House</h1><nav><a href="/about">About</a></nav><main>${body}</main>` +
      extra(
        'latest',
        `<aside><ul>${goods
          .slice(0, 5)
          .map((one) => `<li>${link(one)}</li>`)
          .join('')}</ul></aside>`,
      ),
  });
  return {
    site,
    items: goods.map((one) =>
      Object.fromEntries(NAMES.map((name) => [name, dropped.includes(name) ? null : one[name]])),
    ),
  };
}
