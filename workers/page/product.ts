// The one product that a page shows.
import type { JsonObject } from '../../src/model/json.js';
import type { Product } from '../../src/spider/extracted.js';
import { type ParsedPage, structuredOf, textIn, urlIn } from './structured.js';
import { readNumber } from './values.js';

export function productOf(page: ParsedPage): Product | null {
  const [product, another] = structuredOf(page).jsonLd.filter((thing) => thing['@type'] === 'Product');
  if (!product || another) return null;
  const offer = ([product.offers].flat()[0] ?? {}) as JsonObject;
  const price = readNumber(textIn(offer.price) ?? '', { data: true });
  return {
    name: textIn(product.name),
    price: 'value' in price ? price.value : null,
    currency: textIn(offer.priceCurrency),
    sku: textIn(product.sku),
    brand: textIn(product.brand),
    availability: textIn(offer.availability)?.replace(/.*\//, '') ?? null,
    image: urlIn([product.image].flat()[0], page),
  };
}
