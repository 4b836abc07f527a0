// The shop: its catalogue and product pages in two designs, and its API.
import { all, layout, pageOf, typed } from './html.js';

const PER_PAGE = 10;

const money = (amount) => amount.toLocaleString('en-US', { style: 'currency', currency: 'USD' });

const FIRST_DESIGN = {
  list: (entries) => `<table id="goods">${entries}</table>`,
  entry: ({ sku, name, shelf, added }) =>
    `<tr><td><a href="/product/${sku}">${name}</a><td>${shelf}<td><time>${added}</time>`,
  product: ({ sku, name, price, tags }) => `<article data-sku="${sku}">
<img src="/images/${sku}.svg" alt="${name}">
<p class="price">${money(price)}</p>
<ul>${all(tags, (tag) => `<li class="tag">${tag}`)}</ul>
</article>`,
};

const SECOND_DESIGN = {
  list: (entries) => `<div class="cards">${entries}</div>`,
  entry: ({ sku, name, shelf, added }) => `<div class="card">
<h2><a href="/product/${sku}">${name}</a></h2>
<span class="place">${shelf}</span> <span class="since">${added}</span>
</div>`,
  product: ({ sku, name, price, tags }) => `<section class="offer" data-sku="${sku}">
<img src="/images/${sku}.svg" alt="${name}">
<p><strong class="amount">${money(price)}</strong></p>
<p>${all(tags, (tag) => `<span class="chip">${tag}</span>`)}</p>
</section>`,
};

const picture = ({ name }, index) =>
  typed(
    'image/svg+xml',
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2" width="96"><title>${name}</title><circle cx="1" cy="1" r="1" fill="hsl(${index * 15} 50% 50%)"/></svg>`,
  );

export function shopPages({ products, redesigned }) {
  const design = redesigned ? SECOND_DESIGN : FIRST_DESIGN;
  const listed = products.filter(({ unlisted, removed }) => !unlisted && !removed);

  function catalog({ query }) {
    const { shown, next } = pageOf(listed, query, PER_PAGE);
    const more = next ? `<a class="next" rel="next" href="/catalog?page=${next}">Next</a>` : '';
    return shown.length > 0 ? layout('Catalogue', design.list(all(shown, design.entry)) + more) : undefined;
  }

  function productPage(product) {
    if (product.removed) return undefined;
    if (product.broken) return { status: 500, body: 'Internal Server Error' };
    return layout(product.name, design.product(product));
  }

  function api({ query }) {
    const { shown, next } = pageOf(listed, query, PER_PAGE);
    const records = shown.map(({ sku, name, price, shelf, tags, added }) => ({ sku, name, price, shelf, tags, added }));
    return typed('application/json', JSON.stringify({ products: records, next: next && `/api/products?page=${next}` }));
  }

  return [
    ['/catalog', catalog],
    ...products.map((product) => [`/product/${product.sku}`, () => productPage(product)]),
    ...products.map((product, index) => [`/images/${product.sku}.svg`, () => picture(product, index)]),
    ['/api/products', api],
  ];
}
