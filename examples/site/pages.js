// The example site's pages, by path. Each gives HTML, `{status, headers, body}`, or nothing for a 404.
import { account, guide, orders, products, sections, stories } from './data.js';

const PER_PAGE = 10;
const SESSION = 'session=example';

const all = (things, show) => things.map(show).join('\n');
const typed = (type, body) => ({ headers: { 'content-type': type }, body });
const redirect = (location, headers) => ({ status: 303, headers: { location, ...headers } });
const money = (amount) => amount.toLocaleString('en-US', { style: 'currency', currency: 'USD' });

const layout = (title, body) => `<!doctype html>
<html lang="en">
<title>${title}</title>
<nav><a href="/catalog">Catalogue</a> <a href="/news">News</a> <a href="/guide">Guide</a> <a href="/members">Members</a></nav>
<main>
<h1>${title}</h1>
${body}
</main>
<footer>An example site for crawld.</footer>`;

function pageOfProducts(query) {
  const number = Number(query.get('page') ?? 1);
  const shown = number >= 1 ? products.slice((number - 1) * PER_PAGE, number * PER_PAGE) : [];
  return { shown, next: number * PER_PAGE < products.length ? number + 1 : null };
}

function catalog({ query }) {
  const { shown, next } = pageOfProducts(query);
  const row = ({ sku, name, shelf, added }) =>
    `<tr><td><a href="/product/${sku}">${name}</a><td>${shelf}<td><time>${added}</time>`;
  const more = next ? `<a class="next" rel="next" href="/catalog?page=${next}">Next</a>` : '';
  return shown.length > 0 ? layout('Catalogue', `<table id="goods">${all(shown, row)}</table>${more}`) : undefined;
}

const productPage = ({ sku, name, price, tags }) =>
  layout(
    name,
    `<article data-sku="${sku}">
<img src="/images/${sku}.svg" alt="${name}">
<p class="price">${money(price)}</p>
<ul>${all(tags, (tag) => `<li class="tag">${tag}`)}</ul>
</article>`,
  );

const picture = ({ name }, index) =>
  typed(
    'image/svg+xml',
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2" width="96"><title>${name}</title><circle cx="1" cy="1" r="1" fill="hsl(${index * 15} 50% 50%)"/></svg>`,
  );

function api({ query }) {
  const { shown, next } = pageOfProducts(query);
  return typed('application/json', JSON.stringify({ products: shown, next: next && `/api/products?page=${next}` }));
}

function feed({ origin }) {
  const entry = ({ title, path, date }) =>
    `<item><title>${title}</title><link>${origin}${path}</link><pubDate>${new Date(date).toUTCString()}</pubDate></item>`;
  return typed(
    'application/rss+xml',
    `<?xml version="1.0"?>\n<rss version="2.0"><channel><title>Tea news</title>${all(stories, entry)}</channel></rss>`,
  );
}

function sectionPage(section) {
  const own = stories.filter((story) => story.section === section);
  return layout(
    section,
    all(own, ({ path, title }) => `<h2><a href="${path}">${title}</a></h2>`),
  );
}

const storyPage = ({ title, section, date }) =>
  layout(
    title,
    `<time datetime="${date}">${date}</time><article><p>This week's news of <b>${section}</b>.</p></article>`,
  );

function guidePage(index) {
  const more = index + 1 < guide.length ? `<a rel="next" href="/guide/${index + 2}">Read on</a>` : '';
  return layout('How to brew', `<article><p>${guide[index]}</p></article>${more}`);
}

function login({ method, form }) {
  const fits =
    form.get('user') === account.user && form.get('password') === account.password && form.get('check') === 'ok';
  if (method === 'POST') return fits ? redirect('/members', { 'set-cookie': `${SESSION}; HttpOnly` }) : { status: 403 };
  return layout(
    'Log in',
    `<form id="login" method="post"><input type="hidden" name="check" value="ok">
<input name="user"> <input name="password" type="password"> <button>Log in</button></form>`,
  );
}

function members({ cookie }) {
  if (!cookie.includes(SESSION)) return redirect('/login');
  const row = ({ number, sku, quantity }) => `<tr><td>${number}<td>${sku}<td>${quantity}`;
  return layout('Your orders', `<table id="orders">${all(orders, row)}</table>`);
}

export const pages = new Map([
  [
    '/',
    () =>
      layout('The tea shop', '<p>It also has <a href="/feed.xml">a feed</a> and <a href="/api/products">an API</a>.'),
  ],
  ['/robots.txt', () => typed('text/plain', 'User-agent: *\nDisallow: /basket\n')],
  ['/catalog', catalog],
  ...products.map((product) => [`/product/${product.sku}`, () => productPage(product)]),
  ...products.map((product, index) => [`/images/${product.sku}.svg`, () => picture(product, index)]),
  ['/api/products', api],
  ['/feed.xml', feed],
  [
    '/news',
    () =>
      layout(
        'News',
        all(sections, (name) => `<a class="section" href="/news/${name}">${name}</a>`),
      ),
  ],
  ...sections.map((section) => [`/news/${section}`, () => sectionPage(section)]),
  ...stories.map((story) => [story.path, () => storyPage(story)]),
  ...guide.map((_, index) => [index === 0 ? '/guide' : `/guide/${index + 1}`, () => guidePage(index)]),
  ['/login', login],
  ['/members', members],
]);
