// The one product that a page shows: what it states, checked against what a buyer sees.
import type { JsonValue } from '../../src/model/json.js';
import type { Product } from '../../src/spider/extracted.js';
import { pageLanguage } from './article.js';
import { findTitle, likenessTo } from './article/title.js';
import { isAddress, shownImage } from './image-sources.js';
import { countryOf, currencyOf, mayStandFor } from './product/currency.js';
import { captionedBrand, captionedSku, likelySku, type Sheet, skuInAddress } from './product/details.js';
import { type ShownPrice, shownPrices } from './product/prices.js';
import { namesOf, type Offer, type StatedProduct, statedProduct, statedProducts } from './product/stated.js';
import { availabilityNamed, shownStock } from './product/stock.js';
import { Surroundings } from './product/surroundings.js';
import { parseUrl } from './resolve.js';
import { isObject, type ParsedPage } from './structured.js';
import { Statements, textIn } from './structured/statements.js';
import { VisiblePage } from './visible.js';

/** How many lines before and after the heading are read. */
const [BEFORE, NEAR, AFTER] = [12, 60, 400];
/** The score of a price that is marked as one, or stands right by the heading. */
const SURE = 3;

interface Scored extends ShownPrice {
  readonly score: number;
  /** In lines from the heading. Those above it count more. */
  readonly distance: number;
}

function scored(price: ShownPrice, start: number): Scored {
  const distance = price.line < start ? (start - price.line) * 3 : price.line - start;
  const evidence = (price.isMarked ? 1.5 : 0) + (price.sign ? 0.5 : -0.5) + (price.kind === 'sale' ? 0.3 : 0);
  return { ...price, distance, score: evidence + 3 / (1 + distance / 15) };
}

const isPayable = ({ kind }: ShownPrice): boolean => kind === 'plain' || kind === 'sale';

/** `shown` has the best first. Nothing is returned where the stated price stands. */
function shownPrice(shown: readonly Scored[], offers: readonly Offer[]): Scored | undefined {
  const stated = new Set(offers.flatMap(({ price }) => price ?? []));
  const payable = shown.filter(isPayable);
  const [best] = payable;
  const confirmed = payable.find(({ value }) => stated.has(value));
  const chosen = confirmed ?? best;
  if (!chosen) return undefined;
  if (!confirmed && stated.size > 0) {
    const mention = shown.find(({ value }) => stated.has(value));
    const isReduced =
      mention?.kind === 'old' && chosen.value < mention.value && Math.abs(chosen.line - mention.line) <= 3;
    if (!isReduced && (chosen.score < SURE || chosen.distance > 10)) return undefined;
  }
  if (!confirmed && chosen.score < 2) return undefined;
  // A style sheet may be all that strikes out the price beside the one on sale.
  const lower = payable.find(
    (other) =>
      Math.abs(other.line - chosen.line) <= 2 &&
      other.sign === chosen.sign &&
      other.value < chosen.value &&
      other.value > chosen.value / 5 &&
      (other.kind === 'sale'
        ? chosen.kind === 'plain' || stated.has(other.value)
        : other.line === chosen.line && !confirmed),
  );
  return lower ?? chosen;
}

function skuOf(
  page: ParsedPage,
  { descriptions }: StatedProduct,
  offer: Offer | undefined,
  sheet: Sheet,
): string | undefined {
  const own = textIn(descriptions.map(({ sku }) => sku ?? null));
  const stated = offer?.isChosen ? offer.sku : (own ?? offer?.sku);
  const isShown = stated && sheet.visible.lines.slice(...sheet.span).some(({ text }) => text.includes(stated));
  if (isShown) return stated;
  return (
    captionedSku(sheet) ??
    stated ??
    likelySku(sheet) ??
    textIn(descriptions.map(({ productID }) => productID ?? null))?.match(/^(?:sku: ?)?(\S+)$/i)?.[1] ??
    Statements.of(page).meta('product:retailer_item_id', 'product:sku') ??
    skuInAddress(page)
  );
}

function imageOf(page: ParsedPage, { descriptions }: StatedProduct, name: string): string | undefined {
  const statements = Statements.of(page);
  const addressIn = (image: JsonValue): string | undefined =>
    textIn(isObject(image) ? (image.contentUrl ?? image.url) : image);
  const likeness = likenessTo([name]);
  const described = (): string | undefined => {
    const image = page.document.nodes.find(
      (node) => node.name === 'img' && likeness(node.attribute('alt')?.slice(0, 300) ?? '') > 0.8,
    );
    return image && shownImage((attribute) => image.attribute(attribute));
  };
  const stated = descriptions.flatMap(({ image }) => statements.resolve(image)).map(addressIn);
  const written = [...stated, statements.meta('og:image', 'twitter:image')].find(isAddress) ?? described();
  const url = written && parseUrl(written, page.baseUrl, 'utf-8');
  return url && /^https?:/.test(url) ? url : undefined;
}

/** A product is in stock if any of its variants at that price is. */
function statedAvailability(offers: readonly Offer[], offer: Offer | undefined): string | undefined {
  const namesIn = (some: readonly Offer[]): string[] =>
    some.flatMap(({ availability }) => availabilityNamed(availability) ?? []);
  const names = namesIn(offers.filter(({ price }) => price === offer?.price));
  return names.includes('InStock') ? 'InStock' : (names[0] ?? namesIn(offers)[0]);
}

function currencyFor(page: ParsedPage, sign: string | undefined, stated: string | undefined): string | undefined {
  if (sign === undefined || (stated && mayStandFor(sign, stated))) return stated;
  return currencyOf(sign, countryOf(page.url, pageLanguage(page)));
}

interface Signs {
  /** Structured data describes one product. */
  readonly isDescribed: boolean;
  /** Open Graph calls the page a product's. */
  readonly isDeclared: boolean;
  readonly hasOffer: boolean;
  readonly hasPrice: boolean;
  readonly hasButton: boolean;
  readonly hasCode: boolean;
  readonly hasDetails: boolean;
  /** Other products' prices come first after the heading. */
  readonly leadsWithList: boolean;
}

/** Lists, reviews and services describe themselves as products too, for the stars in search results. */
function isProduct({ isDescribed, leadsWithList, ...signs }: Signs): boolean {
  const count = Object.values(signs).filter(Boolean).length;
  if (leadsWithList && !signs.hasCode && !(isDescribed && signs.hasDetails)) return false;
  return count >= (isDescribed ? 1 : 2);
}

export function productOf(page: ParsedPage): Product | null {
  const statements = Statements.of(page);
  const visible = VisiblePage.of(page.document);
  const names = namesOf(statedProducts(statements));
  const title = findTitle(page, names);
  const heading = title?.element;
  const stated = statedProduct(page, title?.text ?? '', heading);
  const { descriptions, offers } = stated;
  const statedCurrency = offers.find(({ currency }) => currency)?.currency;

  const start = heading ? visible.lineAt(heading) : 0;
  const from = Math.max(start - BEFORE, 0);
  const prices = shownPrices(visible, heading, [from, start + AFTER], statedCurrency);
  const surroundings = new Surroundings(visible, heading, prices);
  const sheet: Sheet = {
    visible,
    heading,
    span: [from, start + AFTER],
    isElsewhere: (node) => surroundings.isElsewhere(node),
  };
  const own = prices.filter(({ node }) => !sheet.isElsewhere(node));
  const ranked = own.map((price) => scored(price, start)).sort((a, b) => b.score - a.score);
  const shown = shownPrice(
    heading ? ranked : ranked.filter(({ value }) => offers.some(({ price }) => price === value)),
    offers,
  );
  const offer =
    offers.find(({ price }) => price !== undefined && price === shown?.value) ??
    offers.find(({ price }) => price !== undefined);
  const stock = shownStock({ ...sheet, span: [from, start + NEAR * 2] });
  const sku = skuOf(page, stated, offer, sheet);

  const statedName = textIn(descriptions.map(({ name }) => name ?? null));
  const brand = captionedBrand(sheet);
  const code = captionedSku(sheet);
  const cards = prices.filter(({ node, line }) => line >= start && surroundings.isInCard(node));
  const signs: Signs = {
    isDescribed: descriptions.length > 0,
    isDeclared: /^(?:og:)?product(?:\.item)?$|:(?:product|item)$/i.test(statements.meta('og:type') ?? ''),
    hasOffer: offer !== undefined,
    hasPrice: shown !== undefined && shown.score >= SURE,
    hasButton: stock.hasButton,
    hasCode: code !== undefined,
    hasDetails: (code === undefined && sku !== undefined) || brand !== undefined || stock.availability === 'OutOfStock',
    leadsWithList: cards.length > 2 && cards[0]!.line - start < NEAR && !(shown && shown.line <= cards[0]!.line),
  };
  if (!isProduct(signs)) return null;

  const isHeading = heading && (!statedName || likenessTo([statedName])(title.text) > 0.5);
  const name = isHeading ? title.text : (statedName ?? title?.text);
  const price = shown?.value ?? offer?.price;
  const sign = shown?.sign ?? ranked.find((one) => one.value === price && one.sign)?.sign;
  const brands = descriptions.flatMap((one) => statements.resolve(one.brand ?? one.manufacturer));
  return {
    name: name ?? null,
    price: price ?? null,
    currency: price === undefined ? null : (currencyFor(page, sign, offer?.currency ?? statedCurrency) ?? null),
    sku: sku ?? null,
    brand: textIn(brands) ?? statements.meta('product:brand', 'og:brand') ?? brand ?? null,
    availability:
      (stock.isCertain ? stock.availability : (statedAvailability(offers, offer) ?? stock.availability)) ?? null,
    image: imageOf(page, stated, name ?? '') ?? null,
  };
}
