// What the words before and after an amount say of it, in many languages.

/** `regular` is an old price only where a lower one stands beside it. */
export type Wording = 'old' | 'regular' | 'sale' | 'other' | undefined;

const ending = (...words: string[]): RegExp =>
  new RegExp(String.raw`(?:(?<![\p{sc=Latin}\p{sc=Cyrillic}])(?:${words.join('|')}))[\s:：.*]*$`, 'iu');

export const PRICE_WORDS = 'price|preis|prix|precio|prezzo|pre[cç]o|prijs|pris|cena|fiyat';
const PRICE = new RegExp(`${PRICE_WORDS}|hinta|цена|ціна|价|價|価|가격`, 'iu');

const OLD = ending(
  String.raw`was|rrp|msrp|uvp|pvp?r|(?:an)?statt|list price|retail(?: price)?|original(?: price)?(?: was)?|compare at`,
  String.raw`previous(?:ly| price)?|old price|antes|precio anterior|avant|au lieu de|ancien prix|prix (?:conseillé|initial|barré)`,
  String.raw`consigliato|listino|invece di|adviesprijs|vorher|bisher|ord\.? pris|før(?:pris)?|tidigare|stara cena|původní cena`,
  'старая цена|原价|原價|定価|정가',
);
const REGULAR = ending(
  String.raw`reg(?:ular)?(?: price)?|(?:normal|usual) price|m\.?r\.?p|prix (?:habituel|normal)|(?:normal|regulär)(?:er )?preis`,
  'precio (?:habitual|normal|regular)|preço normal|normale prijs|van|cena regularna|běžná cena|обычная цена|通常価格',
);
const SALE = ending(
  'now|sale(?: price)?|special price|our price|current price(?: is)?|jetzt|nur|ahora|por|maintenant|teraz',
);
const DELIVERY =
  'shipping|delivery|postage|versand|lieferung|livraison|env[ií]o|spedizione|frete|portes|verzend|bezorg|dostaw|wysyłk|doprav|fra[kg]t|toimitus|kargo|доставк|送料|运费|배송비';
const OTHER_BEFORE = ending(
  String.raw`(?:sav(?:e|ings?)|over|(?:used|refurbished|rent|trade[- ]in)(?: for)?|above|orders? of|spend|approx\w*|members?(?: price)?|(?:payments?|instal+ments?) of|sparen?|ersparnis|économi\w+|ahorr\w+|risparmi\w*|oszczędz\w+|экономия|скидка)(?: (?:from|up to|of|ab|sie|de|dès|от))?`,
  // "Free delivery from 50 €", but not "Free delivery. Price: 50 €".
  String.raw`\p{L}*(?:${DELIVERY})\p{L}*(?: (?!${PRICE_WORDS})\p{L}+){0,4}`,
  String.raw`\d ?x(?: de)?|ex(?:cl)?\.? (?:vat|tax|btw)|(?:brez|bez|sin|senza|ohne|sem|без) (?:ddv|dph|vat|pdv|iva|mwst|ндс)\S{0,2}`,
  // The lowest price of the last month, which shops in the EU must show.
  String.raw`30 (?:days|tagen?|(?:derniers )?jours|días|dias|giorni|dagen|dagar|dni|dní)(?: \p{L}+){0,2}`,
);
const SIGNED = /(?:^|\s)[+−-]$|^\+ $/;
const OTHER_AFTER =
  /^\s*(?:off\b|shipping|delivery|postage|versand|discount|rabatt|de (?:réduction|descuento)|ex(?:cl)?\.? (?:vat|tax)|HT\b|hors tax|netto|(?:\/|per |a |pro |par |al )\s*(?:mo\b|month|mois|monat|mes\b|mese|мес|(?:1|100)? ?(?:kg|g|ml|l|oz|lit(?:er|re)|count|serving)\b))/i;

export function readWording(before: string, after: string): Wording {
  if (OLD.test(before)) return 'old';
  if (OTHER_BEFORE.test(before) || SIGNED.test(before) || OTHER_AFTER.test(after)) return 'other';
  return REGULAR.test(before) ? 'regular' : SALE.test(before) ? 'sale' : undefined;
}

/** Several words that name no price lead up to the amount, as in "Gift wrap for 3 €". */
export const isPhrase = (before: string): boolean => /\p{L} \p{L}+ \p{L}/u.test(before) && !PRICE.test(before);
