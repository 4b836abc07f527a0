// Amounts of money, and those among them that a buyer doesn't pay.
import { anyWord, type Box } from '../boxes.js';
import { boxesIn, type Row } from '../records/rows.js';

const CURRENCY = String.raw`(?:\p{Sc}|(?<!\p{L})(?:USD|EUR|GBP|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|RUB|UAH|TRY|TL|INR|JPY|CNY|BRL|MXN|ZAR|AED|Rs|Rp|RM|kr|zł|Kč|Ft|lei|лв|руб|грн|ر\.س|د\.إ|ج\.م|ريال|درهم|تومان|บาท|đ|р(?=\.))(?!\p{L})\.?|[円元원])`;
const AMOUNT = new RegExp(String.raw`${CURRENCY}\s?-?\d|\d(?:[.,][-–])?\s?${CURRENCY}`, 'u');
const LONGEST_PRICE = 60;
const MOST_WORDS = 4;

/** Words beside an amount that is not the price of the thing. */
export const NO_PRICE =
  /\b(?:sav(?:e|ings?)|off|shipping|delivery|postage|deposit|instal+ments?|unit price|versand(?:kosten)?|livraison|envío|spedizione|frete|verzend(?:ing|kosten)|frakt|dostawa|doprava)\b|доставка|送料|运费|運費|배송비|\/\s?(?:kg|100|l\b|oz)/i;

const OLD_WORDS = anyWord(
  'old was before previous regular original compare(?:-at)? list-price rrp msrp uvp streichpreis',
);
const STRUCK_WORDS = anyWord('line-through strike(?:-through)? struck crossed(?:-out)?');

export const isMoney = (text: string): boolean =>
  text.length <= LONGEST_PRICE && AMOUNT.test(text) && (text.match(/\p{L}{2,}/gu)?.length ?? 0) <= MOST_WORDS;

export const amountsIn = (text: string): number => text.match(/\d[\d.,]*/g)?.length ?? 0;

/** A saving, postage or the price of a unit, by what it says or what stands just before it. */
export function isOtherAmount(box: Box, text = box.text): boolean {
  const { parent } = box;
  const isAlone = parent !== undefined && parent.characters < 40 && amountsIn(parent.text) === 1;
  const outer = box
    .upTo()
    .slice(0, 3)
    .filter(({ characters }) => characters < box.characters + 15);
  return NO_PRICE.test(`${isAlone ? parent.text : text} ${outer.map(({ words }) => words).join(' ')}`);
}

export const currencyIn = (text: string): string | undefined => new RegExp(CURRENCY, 'u').exec(text)?.[0];

/** Only to compare the amounts of one record, which are written alike. */
export function sizeOf(text: string): number {
  const [, whole = '', cents = '0'] = /(\d[\d.,' ]*?)(?:[.,](\d\d))?(?![\d.,]*\d)/.exec(text) ?? [];
  return Number(`${whole.replace(/\D/g, '')}.${cents}`);
}

const isStruck = ({ tag, words, element }: Box): boolean =>
  /^(?:del|s|strike)$/.test(tag) || STRUCK_WORDS.test(words) || /line-through/.test(element.attribute('style') ?? '');

/** A "regular" price is an old one only beside a lower one. */
export function oldPricesIn(row: Row): Box[] {
  const amounts = boxesIn(row).filter(
    (box) => box.characters > 0 && box.characters <= LONGEST_PRICE && isMoney(box.text),
  );
  const isUndercut = (box: Box): boolean =>
    amounts.some(
      (other) =>
        !other.upTo().includes(box) &&
        !box.upTo().includes(other) &&
        !isOtherAmount(other) &&
        sizeOf(other.text) < sizeOf(box.text),
    );
  const saysOld = ({ words, text }: Box): boolean =>
    OLD_WORDS.test(words) ||
    /^(?:was|rrp|msrp|uvp|statt|vorher|avant|antes|prima|(?:list|regular|original) price|compared? (?:at|to))\b\D*[\d.,]+\D*$/i.test(
      text,
    );
  const old = amounts.filter((box) => !row.includes(box) && (isStruck(box) || (saysOld(box) && isUndercut(box))));
  const isOld = (box: Box): boolean => box.upTo().some((outer) => old.includes(outer));
  if (amounts.every((box) => isOld(box) || old.some((part) => part.text === box.text))) return [];
  return old.filter((box) => !box.parent!.upTo().some((outer) => old.includes(outer)));
}
