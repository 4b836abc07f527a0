// The price that a buyer pays. A sale changes a card's markup, so it is looked for in each record by itself.
import { anyWord, type Box } from '../boxes.js';
import { groupBy, shareOf } from '../counting.js';
import { boxesIn, type Row } from '../records/rows.js';
import { type Cell, cellOf, type Column, coverageOf, extrasIn } from './column.js';
import { amountsIn, isMoney, isOtherAmount, oldPricesIn, sizeOf } from './prices.js';

const REDUCED = anyWord('sale special current final now discounted reduced');
const LEAST_COVERAGE = 0.3;
/** A second amount below this share of the first is a saving or an instalment. */
const DEEPEST_CUT = 0.25;

const isFigure = ({ text }: Box): boolean => !/\p{L}{4}|%/u.test(text);

/** With the cents that stand beside it, and without the old price or the remarks that stand in it. */
function amountAt(box: Box): Cell {
  const { parent } = box;
  const holdsCents = (outer: Box): boolean =>
    outer.characters > box.characters && outer.characters <= box.characters + 3 && isFigure(outer);
  if (parent && holdsCents(parent)) return cellOf(parent, extrasIn(parent));
  return cellOf(box, [
    ...extrasIn(box),
    ...box.children.filter(
      (child) => child.characters > 0 && isMoney(box.ownText) && (isMoney(child.text) || !isFigure(child)),
    ),
  ]);
}

/** Those of a record that may be its price, in the order of the page. */
function candidatesIn(row: Row, isIgnored: (box: Box) => boolean): Cell[] {
  const old = new Set(oldPricesIn(row).flatMap((box) => box.all()));
  const isAmount = (box: Box): boolean => box.characters > 0 && box.characters < 80 && isMoney(box.text);
  const boxes = boxesIn(row);
  // On a record's own page, what stands before its heading or in a link is the price of something else.
  const heading = row[0].tag === 'body' ? boxes.find((box) => box.tag === 'h1' && !isIgnored(box)) : undefined;
  const isOwn = (box: Box): boolean =>
    !heading || (box.element.order > heading.element.order && !box.upTo().some(({ isLink }) => isLink));
  return boxes
    .filter((box) => isMoney(box.ownText) || (isAmount(box) && !box.all().slice(1).some(isAmount)))
    .filter((box) => !old.has(box) && !isIgnored(box) && isOwn(box) && !/^h[12]$/.test(box.tag))
    .map(amountAt)
    .filter((cell) => isMoney(cell.text) && !isOtherAmount(cell.box, cell.text));
}

function priceAmong(amounts: readonly Cell[]): Cell | undefined {
  // An amount within a sentence is the price only if no other stands alone.
  const bare = amounts.filter(({ text }) => (text.match(/\p{L}{2,}/gu)?.length ?? 0) <= 2);
  const [first, second] = bare.length > 0 ? bare : amounts;
  if (!first || !second) return first;
  const [size, other] = [sizeOf(first.text), sizeOf(second.text)];
  const isReduced =
    isFigure(second.box) || REDUCED.test(`${second.box.words} ${second.text.toLowerCase().replace(/\P{L}+/gu, ' ')}`);
  const isNear = first.box
    .upTo()
    .slice(1, 3)
    .some((outer) => outer.characters < 80 && second.box.upTo().includes(outer));
  // "$3/mo" beside "$10" is an instalment.
  const isRate = second.text.includes('/') && !first.text.includes('/');
  return !isRate && other < size && other > DEEPEST_CUT * size && isReduced && isNear ? second : first;
}

const overlap = (a: Cell, b: Cell): boolean => a.box.upTo().includes(b.box) || b.box.upTo().includes(a.box);

const lookOf = ({ box, text }: Cell): string => [box.tag, ...box.classes, text.replace(/\P{L}+/gu, '')].join();

/** A small amount that goes with most prices, such as postage or an instalment, is no price where it stands alone either. */
function pricesAmong(records: readonly Cell[][]): (Cell | undefined)[] {
  const pairs = records.flatMap((amounts) => {
    const price = priceAmong(amounts);
    return amounts.flatMap((other) => (overlap(other, price!) ? [] : { price: price!, other }));
  });
  const priceLooks = new Set(pairs.map(({ price }) => lookOf(price)));
  const companions = new Set(
    [...groupBy(pairs, ({ other }) => lookOf(other))].flatMap(([look, own]) =>
      !priceLooks.has(look) &&
      own.length >= Math.max(2, LEAST_COVERAGE * records.length) &&
      shareOf(own, ({ price, other }) => sizeOf(other.text) < sizeOf(price.text)) > 0.8
        ? look
        : [],
    ),
  );
  return records.map((amounts) => priceAmong(amounts.filter((cell) => !companions.has(lookOf(cell)))));
}

/** The columns with one of them marked as the price, if the records have one. It replaces those that hold only parts of it. */
export function withPrice(
  columns: readonly Column[],
  rows: readonly Row[],
  isIgnored: (box: Box) => boolean,
): readonly Column[] {
  const prices = pricesAmong(rows.map((row) => candidatesIn(row, isIgnored)));
  const found: Column = { kind: 'money', isPrice: true, cells: prices.map((cell) => (cell ? [cell] : [])) };
  if (coverageOf(found) < LEAST_COVERAGE) return columns;
  const isRight = (cell: Cell | undefined, price: Cell | undefined): boolean =>
    price
      ? cell !== undefined &&
        overlap(cell, price) &&
        amountsIn(cell.text) === amountsIn(price.text) &&
        sizeOf(cell.text) === sizeOf(price.text) &&
        cell.text.length <= price.text.length + 8
      : !cell || !isMoney(cell.text);
  const whole = columns.find(
    ({ kind, cells }) => kind === 'money' && cells.every((own, i) => own.length <= 1 && isRight(own[0], prices[i])),
  );
  const isPart = (column: Column): boolean =>
    /money|text/.test(column.kind) &&
    !column.hasHeader &&
    shareOf(
      column.cells.flatMap((own, i) =>
        own.map(
          (cell) => isMoney(cell.text) && prices[i] && (overlap(cell, prices[i]) || cell.text === prices[i].text),
        ),
      ),
      Boolean,
    ) > 0.5;
  if (!whole && columns.some(({ kind, hasHeader }) => kind === 'money' && hasHeader)) return columns;
  const at = whole ? columns.indexOf(whole) : columns.findIndex(isPart);
  const price = whole ? { ...whole, isPrice: true } : found;
  const rest = columns.flatMap((column, i) => (i === at ? price : isPart(column) ? [] : column));
  return at < 0 ? [...rest, price] : rest;
}
