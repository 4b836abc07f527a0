// Whether a product can be bought: by what the page states, its button and its words.
import type { TreeNode } from '../tree/node.js';
import { contains, labelled } from '../visible.js';
import type { Sheet } from './details.js';
import type { Offer } from './stated.js';

const AVAILABILITIES =
  'InStock OutOfStock SoldOut PreOrder PreSale BackOrder Discontinued LimitedAvailability InStoreOnly OnlineOnly MadeToOrder Reserved'.split(
    ' ',
  );

const BUY =
  /^(?:\+ ?)?(?:add to (?:shopping |my )?(?:cart|bag|basket|trolley)|buy (?:it )?now|in den (?:warenkorb|einkaufswagen)|jetzt kaufen|ajouter au panier|acheter|(?:añadir|agregar) a(?:l| la) (?:carr|cesta|bolsa)|comprar|adicionar ao (?:carrinho|cesto)|aggiungi al carrello|acquista|(?:toevoegen aan|in) winkel|(?:dodaj )?do koszyka|(?:přidat |vložit )?do košíku|(?:dodaj )?[uv] košaric|kosárba|adaugă în coș|lägg i (?:varu|kund)|l[eæ]gg? i (?:handle)?kurv|lisää ostoskoriin|sepete ekle|(?:добавить )?в корзину|купит[ьи]|(?:додати )?(?:в|до) кошик|προσθήκη στο καλάθι|カートに(?:入れる|追加)|加入购物车|加入購物車|立即[购購][买買]|장바구니 ?담기|구매하기|thêm vào giỏ|[أإ]ضف? ?(?:ة )?إلى|הוספה לסל)/i;
const BUY_LABEL = labelled('add ?to ?(?:cart|bag|basket)|add cart|cart add|buy (?:now|button|btn)|(?:btn|button) buy');
const SOLD_OUT =
  /^(?:(?:currently|temporarily|this (?:item|product) is(?: currently)?|derzeit|leider|actuellement|produ[ict]+o?) )?(?:out of stock|sold out|unavailable|no longer available|ausverkauft|nicht (?:auf lager|verfügbar|lieferbar|vorrätig)|(?:en )?rupture de stock|épuisé|indisponible|agotado|sin stock|no disponible|esgotado|indisponível|esaurito|non disponibile|uitverkocht|niet op voorraad|niedostępny|vyprodáno|slut i lager|u[dt]solgt|tükendi|stokta yok|нет в наличии|немає в наявності|在庫切れ|売り切れ|缺货|售完|품절)/i;
const IN_STOCK =
  /^(?:\d+ )?(?:in stock|auf lager|sofort lieferbar|vorrätig|en stock|disponibilità immediata|em estoque|op voorraad|skladem|[ip]å? lager|na zalogi|stokta var|(?:есть )?в наличии|в наявності|在庫あり|有货)/i;
const HIDDEN = labelled('hidden|hide|d none|badge|template');
const NOTICE_LINES = 24;
const CAPTION = /^[\p{L} ]{4,20}: ?/u;

/** The name that schema.org has for it. */
function availabilityNamed(written: string | undefined): string | undefined {
  const name = written
    ?.slice(written.lastIndexOf('/') + 1)
    .replace(/[\s_-]/g, '')
    .toLowerCase();
  return name === 'oos' ? 'OutOfStock' : AVAILABILITIES.find((known) => known.toLowerCase() === name);
}

/** A product is in stock if any of its variants at that price is. */
export function statedAvailability(offers: readonly Offer[], offer: Offer | undefined): string | undefined {
  const namesIn = (some: readonly Offer[]): string[] =>
    some.flatMap(({ availability }) => availabilityNamed(availability) ?? []);
  const names = namesIn(offers.filter(({ price }) => price === offer?.price));
  return names.includes('InStock') ? 'InStock' : (names[0] ?? namesIn(offers)[0]);
}

export interface ShownStock {
  /** Those to buy with, though they may be turned off. */
  readonly buttons: readonly TreeNode[];
  readonly availability?: 'InStock' | 'OutOfStock';
  /** It outweighs what the page states. */
  readonly isCertain: boolean;
}

export function shownStock({ visible, heading, span, isElsewhere }: Sheet): ShownStock {
  const lines = visible.lines.slice(...span);
  const nodes =
    lines.length > 0
      ? visible.document.nodes.slice(lines[0]!.nodes[0]!.parent!.order, visible.lines[span[1]]?.nodes[0]!.order)
      : [];
  const found = nodes.flatMap((node) => {
    if (!/^(?:button|input|a)$/.test(node.name) || node.end - node.order > 40 || node.attribute('type') === 'hidden')
      return [];
    const text = node.name === 'input' ? (node.attribute('value') ?? '') : visible.textOf(node);
    const buys =
      BUY.test(text) ||
      (node.name !== 'a' && (BUY_LABEL.test(visible.label(node)) || node.attribute('name') === 'add'));
    return buys && !isElsewhere(node) ? { node, isSoldOut: SOLD_OUT.test(text), isOn: !node.has('disabled') } : [];
  });
  const buttons = found.map(({ node }) => node);
  if (found[0]?.isSoldOut && found.every(({ isSoldOut, isOn }) => isSoldOut || !isOn))
    return { buttons, availability: 'OutOfStock', isCertain: true };
  const saying = (words: RegExp): TreeNode[] =>
    lines.flatMap(({ text, nodes: [node] }) =>
      words.test(text.replace(CAPTION, '')) && !(heading && contains(heading, node!)) && !isElsewhere(node!)
        ? node!
        : [],
    );
  if (found.some(({ isOn }) => isOn) || saying(IN_STOCK).length > 0)
    return { buttons, availability: 'InStock', isCertain: false };
  const [notice] = saying(SOLD_OUT);
  // Themes keep a notice ready, and hide it with a style sheet.
  const isCertain =
    notice !== undefined &&
    visible.lineAt(notice) - span[0] < NOTICE_LINES &&
    !visible.within(notice, HIDDEN, heading, 4);
  return { buttons, availability: notice && 'OutOfStock', isCertain };
}
