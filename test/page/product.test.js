import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { productOf } from '#workers/page/product.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';
import { SEEDED } from '../support/mutation.js';

const BUTTON = '<button>Add to cart</button>';
const stating = (thing) => `<script type="application/ld+json">${JSON.stringify(thing)}</script>`;
const kettle = (offers, more) => stating({ '@type': 'Product', name: 'Kettle', offers, ...more });
const read = (html, url = 'https://shop.example/kettle') =>
  productOf({ document: parseHtml(html), url, baseUrl: url, headers: {} });
const cards = (...prices) =>
  `<ul>${prices.map((price, i) => `<li><a href="/p/${i}">Pot ${i}</a><p class="price">€${price}</p>${BUTTON}`).join('')}</ul>`;

test('a stated product gives all its values', () => {
  const offer = { price: '19.90', priceCurrency: 'eur', availability: 'https://schema.org/PreOrder' };
  const more = { sku: 7001, brand: { name: 'Acme' }, image: [{ url: '/k.jpg' }] };
  assert.deepEqual(read(`${kettle(offer, more)}<h1>Kettle</h1>`), {
    name: 'Kettle',
    price: 19.9,
    currency: 'EUR',
    sku: '7001',
    brand: 'Acme',
    availability: 'PreOrder',
    image: 'https://shop.example/k.jpg',
  });
});

test('the price is what a buyer pays now', () => {
  const expected = {
    '<del>24,90 €</del> <ins>19,90 €</ins>': 19.9,
    '<p>Was $24.90<p>Now $19.90<p>Save $5.00': 19.9,
    '<p>UVP 24,90 €<p>19,90 €<p>zzgl. Versand 4,90 €': 19.9,
    '<p>Free shipping over $50<p class="price">$19.90': 19.9,
    '<p class="old-price">£24.90<p class="price">£19.90': 19.9,
    '<p class="original-price">£24.90': 24.9,
    '<p class="price">$19<sup>90</sup>': 19.9,
    '<div class="price"><div>19</div><div>90</div><div>zł</div></div>': 19.9,
    '<p class="price">19€90': 19.9,
    '<p>3x de R$ 6,63<p class="price">R$ 19,90': 19.9,
    '<p class="price">€ 1.299,-': 1299,
    '<p class="price">$24.990': 24990,
    '<p class="price">KWD 1.250': 1.25,
    '<p class="price">1 299 ₽': 1299,
    '<p class="price">₹1,29,900': 129900,
    '<p class="price">1,980円（税込）': 1980,
    '<p class="price">19,90 € (3,98 € / kg)': 19.9,
    '<p>Livraison gratuite à partir de 50 €<p>19,90 €': 19.9,
    '<p>Darmowa dostawa od 200 zł<p>19,90 zł': 19.9,
    '<p>Wrapped as a gift for 3 €<p>19,90 €': 19.9,
    '<p>Prix habituel 24,90 €<p>Prix soldé 19,90 €': 19.9,
    '<p>通常価格 2,480円<p>販売価格 1,980円': 1980,
    '<p>Regular price $24.90': 24.9,
    '<p>Najniższa cena z 30 dni: 17,90 zł<p>19,90 zł': 19.9,
    '<p class="price">19,90 € (1 kg = 9,95 €)': 19.9,
    '<p class="price">$19.90 or $4.98 in 4 payments': 19.9,
    '<p class="price">$24.90 $19.90': 19.9,
    [`<p class="price">€19.90</p>${cards(5, 6, 7)}`]: 19.9,
  };
  const got = Object.keys(expected).map((html) => [html, read(`<h1>Kettle</h1>${html}<div>${BUTTON}</div>`)?.price]);
  assert.deepEqual(Object.fromEntries(got), expected);
});

test('a price is read back as each language writes it', () => {
  const shops = {
    'de-DE': 'EUR',
    'fr-FR': 'EUR',
    'en-US': 'USD',
    'en-IN': 'INR',
    'pt-BR': 'BRL',
    'sv-SE': 'SEK',
    'de-CH': 'CHF',
    'pl-PL': 'PLN',
    'tr-TR': 'TRY',
    'cs-CZ': 'CZK',
    'ar-EG': 'EGP',
  };
  const property = fc.property(
    fc.constantFrom(...Object.entries(shops)),
    fc.integer({ min: 1, max: 99_999_999 }),
    ([lang, currency], cents) => {
      const written = new Intl.NumberFormat(lang, { style: 'currency', currency }).format(cents / 100);
      const product = read(`<html lang="${lang}"><h1>Kettle</h1><p>${written}</p>${BUTTON}`);
      assert.deepEqual([product?.price, product?.currency], [cents / 100, currency], written);
    },
  );
  fc.assert(property, SEEDED);
});

test('a stated price gives way to the one by the heading, and to no other', () => {
  const price = (body) => read(`${kettle({ price: 24.9, priceCurrency: 'EUR' })}<h1>Kettle</h1>${body}`).price;
  assert.equal(price('<s>24,90 €</s> 19,90 €'), 19.9);
  assert.equal(price('<p>19,90 €'), 19.9);
  assert.equal(price('<p>Delivery 4,90 €'), 24.9);
  assert.equal(price('<p>Gift wrap for 3 €'), 24.9);
  assert.equal(price(`<div class="related">${cards(5)}</div>`), 24.9);
  assert.equal(price(`${'<p>Boils fast'.repeat(20)}<p class="price">9,90 €`), 24.9);
});

test('the address chooses among variants', () => {
  const hasVariant = [1, 2].map((n) => ({
    '@type': 'Product',
    sku: `K-${n}`,
    offers: { price: n * 10, url: `/kettle?variant=${n}` },
  }));
  const html = `${stating({ '@type': 'ProductGroup', name: 'Kettle', hasVariant })}<h1>Kettle</h1>`;
  const { sku, price } = read(html, 'https://shop.example/kettle?variant=2');
  assert.deepEqual([sku, price], ['K-2', 20]);
});

test('a variant is also told by its path or its price, and has its own code', () => {
  const variants = (...urls) =>
    kettle(
      urls.map((url, n) => ({ url, sku: `K-${n}`, price: 10 + n })),
      { sku: 'K-0' },
    );
  for (const [html, address] of [
    [`${variants('?v=0', '?v=1')}<h1>Kettle</h1>`, '/kettle?utm_source=mail&v=1'],
    [`${variants('/kettle/red', '/kettle/blue')}<h1>Kettle</h1>`, '/kettle/blue'],
    [`${variants('?v=0', '?v=1')}<h1>Kettle</h1><p>$11.00`, '/kettle'],
  ]) {
    const { sku, price } = read(html, `https://shop.example${address}`);
    assert.deepEqual([sku, price], ['K-1', 11], address);
  }
});

test('a shown price is not given a stated currency that its sign rules out', () => {
  const currency = (shown) => read(`${kettle({ price: 5, priceCurrency: 'USD' })}<h1>Kettle</h1><p>${shown}`).currency;
  assert.deepEqual(['£4', '49 kr', '¥700', '$7 AUD', '$6'].map(currency), ['GBP', null, null, 'AUD', 'USD']);
});

test('a code is taken whole', () => {
  for (const code of ['123 456 78', 'AB 1234', 'TEA-TIN', 'tea-tin', 'K_7+B'])
    assert.equal(read(`<h1>Kettle</h1><p>€19.90<p>SKU: ${code}`).sku, code);
});

test('a sign that several countries use needs a country', () => {
  const html = `<html lang="en"><h1>Kettle</h1><p>$19.90</p>${BUTTON}`;
  assert.deepEqual([read(html).currency, read(html, 'https://shop.example.ca/').currency], [null, 'CAD']);
});

test('a code and a brand are found by their captions', () => {
  const captions = [
    '<p>SKU: K-7001',
    '<p>Art.-Nr. K-7001',
    '<table><tr><th>Référence<td>K-7001</table>',
    '<p>Артикул: K-7001',
    '<p>商品番号：K-7001',
  ];
  for (const html of captions) {
    const { sku, brand } = read(`<h1>Kettle</h1><p>€19.90<p>Manufacturer item no: M-1<p>Brand: Acme${html}`);
    assert.deepEqual([sku, brand], ['K-7001', 'Acme'], html);
  }
});

test('a notice that it is sold out beats what is stated, unless it can be bought', () => {
  const stock = (body) => read(`${kettle({ price: 5, availability: 'InStock' })}<h1>Kettle</h1>${body}`).availability;
  assert.equal(stock('<button name="add" disabled>Sold out</button>'), 'OutOfStock');
  assert.equal(stock('<p>Out of stock'), 'OutOfStock');
  assert.equal(stock(`<p>Sold out</p>${BUTTON}`), 'InStock');
});

test('lists, articles and empty pages show no product', () => {
  const teasers = [0, 1, 2].map((i) => ({ '@type': 'Product', name: `Pot ${i}`, offers: { price: i + 5 } }));
  const pages = [
    '',
    `<h1>Kitchen</h1>${cards(5, 6, 7)}`,
    `${stating(teasers)}<h1>Kitchen</h1>${cards(5, 6, 7)}`,
    `${stating(teasers)}<h1>Pots</h1>${cards(5, 6, 7)}`,
    `${stating({ '@type': 'ItemList', itemListElement: [{ item: teasers[0] }] })}<h1>Kitchen</h1>`,
    `${kettle({ '@type': 'AggregateOffer', lowPrice: 5 })}<h1>Kettle</h1>${cards(5, 6, 7)}`,
    `${kettle({ price: 5 }, { sku: 'K-7' })}<h1>Our opening hours</h1>`,
    `<h1>Pots</h1><table>${[5, 6, 7].map((price) => `<tr><td>Pot<td>€${price}<td>${BUTTON}`).join('')}</table>`,
    `<h1>Results</h1><ul><li><h2><a href="/p/1">Pot</a></h2><p class="price">€5</p>${BUTTON}</ul>`,
    '<h1>Tea gets dearer</h1><p>A pound now costs $19.90.',
  ];
  for (const html of pages) assert.equal(read(html), null, html);
});
