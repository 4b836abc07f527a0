// The product that a page's structured data describes.
import type { JsonObject, JsonValue } from '../../../src/model/json.js';
import { likenessTo } from '../article/title.js';
import { isObject, type ParsedPage } from '../structured.js';
import { listOf, Statements, textIn, type Thing, typesOf } from '../structured/statements.js';
import type { TreeNode } from '../tree/node.js';
import { contains } from '../visible.js';
import { currencyCode } from './currency.js';
import { readPrice } from './prices.js';

export interface Offer {
  readonly price?: number;
  readonly currency?: string;
  readonly sku?: string;
  readonly availability?: string;
  /** It is the variant that the page's address names. */
  readonly isChosen?: boolean;
}

export interface StatedProduct {
  /** The same product may be described more than once. */
  readonly descriptions: readonly JsonObject[];
  /** The most trusted first. */
  readonly offers: readonly Offer[];
}

const PRODUCT = /(?:^| )(?:(?:Individual)?Product(?:Group|Model)?|Car|Vehicle|Motorcycle)(?: |$)/i;
/** These are products where they are offered. */
const WORK = /Book|Game|Application|Album|Movie/;
/** Any other property leads to accessories, the entries of a list and so on. */
const OWN_PATH = /^(?:(?:mainEntity(?:OfPage)?|mainContentOfPage|itemOffered|itemReviewed|about|object|product) ?)*$/i;
const MOST = 200;

const nameOf = ({ values }: Thing): string | undefined => textIn(values.name)?.slice(0, 300);

export const statedProducts = ({ things }: Statements): Thing[] =>
  things
    .filter(
      ({ types, path, values }) => OWN_PATH.test(path) && (PRODUCT.test(types) || (WORK.test(types) && values.offers)),
    )
    .slice(0, MOST);

export const namesOf = (products: readonly Thing[]): string[] => [
  ...new Set(products.flatMap((product) => nameOf(product) ?? [])),
];

/** Where teasers are described too, the page's own product is the one with its title. */
function ownProducts(
  products: readonly Thing[],
  titles: readonly string[],
  heading: TreeNode | undefined,
): readonly Thing[] {
  const { length: count } = namesOf(products);
  if (count <= 1) return products;
  const likeness = likenessTo(titles);
  const scores = products.map((product) =>
    product.element && heading && contains(product.element, heading) ? 1 : likeness(nameOf(product) ?? ''),
  );
  const best = Math.max(...scores);
  const own = products.filter((product, at) => scores[at]! >= best - 0.03 || (scores[at]! > 0.8 && !product.element));
  return best > (count > 3 ? 0.8 : 0.5) ? own : [];
}

function statedPrice(value: JsonValue | undefined, currency: string | undefined): number | undefined {
  const [first] = listOf(value);
  const text = textIn(first) ?? '';
  // The vocabulary asks for a decimal point, so "19.900" is no thousands here.
  const price = /^\d+(?:\.\d+)?$/.test(text) ? Number(text) : readPrice(text, currency);
  // Shops write 0 for "on request".
  return price !== undefined && price > 0 && Number.isFinite(price) ? price : undefined;
}

/** Whether the page's address has all of this one's query, whatever else a campaign has added. */
function hasQueryOf(url: URL, page: URL): boolean {
  return url.search !== '' && [...url.searchParams].every(([name, value]) => page.searchParams.get(name) === value);
}

const isUsed = ({ itemCondition }: JsonObject): boolean =>
  /Used|Refurbished|Damaged/i.test(textIn(itemCondition) ?? '');

/** `seen` bounds the work, since references may lead in a circle. */
function offersIn(holder: JsonObject, page: ParsedPage, seen: JsonObject[], outer: Offer = {}): Offer[] {
  if (seen.length === MOST || seen.includes(holder)) return [];
  seen.push(holder);
  const statements = Statements.of(page);
  const members = (value: JsonValue | undefined): JsonObject[] =>
    statements.resolve(value).filter(isObject).slice(0, MOST);
  const payable = members(holder.priceSpecification).find(
    (one) => !/List|Strike|MSRP|SRP|Regular/i.test(textIn(one.priceType) ?? '') && !one.validForMemberTier,
  );
  const currency =
    currencyCode(textIn(holder.priceCurrency ?? payable?.priceCurrency ?? holder.currency)) ?? outer.currency;
  const here = new URL(page.url);
  const addressOf = ({ url }: JsonObject): URL | null => (textIn(url) ? URL.parse(textIn(url)!, page.url) : null);
  const address = addressOf(holder);
  const own: Offer = {
    price: statedPrice(holder.price, currency) ?? statedPrice(payable?.price, currency),
    currency,
    sku: textIn(holder.sku) ?? outer.sku,
    availability: textIn(holder.availability) ?? outer.availability,
    isChosen: outer.isChosen || (address !== null && hasQueryOf(address, here)),
  };
  const parts = [holder.offers, holder.Offers, holder.offerDetails, holder.hasVariant].flatMap(members);
  const atThisPath = parts.filter((part) => addressOf(part)?.pathname === here.pathname);
  const chosen = parts.length > 1 && atThisPath.length === 1 && !addressOf(atThisPath[0]!)!.search && atThisPath[0];
  const inner = parts
    .toSorted((a, b) => Number(isUsed(a)) - Number(isUsed(b)))
    .flatMap((part) => offersIn(part, page, seen, part === chosen ? { ...own, isChosen: true } : own));
  const price = own.price ?? statedPrice(holder.lowPrice, currency);
  return price !== undefined || inner.length === 0 ? [{ ...own, price }, ...inner] : inner;
}

function openGraphOffers(statements: Statements): Offer[] {
  const currency = currencyCode(statements.meta('product:price:currency', 'og:price:currency'));
  const written = statements.meta('product:sale_price:amount', 'product:price:amount', 'og:price:amount');
  const availability = statements.meta('product:availability', 'og:availability');
  return [{ price: statedPrice(written, currency), currency, availability }];
}

export function statedProduct(
  page: ParsedPage,
  titles: readonly string[],
  heading: TreeNode | undefined,
): StatedProduct {
  const statements = Statements.of(page);
  const descriptions = ownProducts(statedProducts(statements), titles, heading).map(({ values }) => values);
  const loose = statements.things.filter(
    ({ values, path }) => path === '' && /^(?:Aggregate)?Offer$/.test(typesOf(values)),
  );
  const holders = [...descriptions, ...(loose.length === 1 ? [loose[0]!.values] : [])];
  const seen: JsonObject[] = [];
  const offers = holders.flatMap((holder) => offersIn(holder, page, seen));
  const chosen = offers.filter(({ isChosen }) => isChosen);
  return { descriptions, offers: [...(chosen.length > 0 ? chosen : offers), ...openGraphOffers(statements)] };
}
