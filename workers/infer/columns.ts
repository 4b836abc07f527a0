// The values that records have in common: texts, prices, links and pictures.
import { anyWord, type Box } from './boxes.js';
import { align, type Slot } from './columns/align.js';
import { type Cell, cellOf, cellsIn, chainOf, type Column, coverageOf, extrasIn, textsIn } from './columns/column.js';
import { addressOfImage } from './columns/images.js';
import { labelledColumns } from './columns/labelled.js';
import { withPrice } from './columns/price-column.js';
import { isMoney, NO_PRICE, oldPricesIn } from './columns/prices.js';
import { commonestOf, meanOf, shareOf, varietyOf } from './counting.js';
import { sharesMeaning } from './records/groups.js';
import { cellsOf, headersOf } from './records/headers.js';
import { isLine, type Row } from './records/rows.js';
import { isHeading, patternOf } from './records/score.js';

const PROSE_WORDS = anyWord('content description desc excerpt summary body abstract teaser message text prose rte');
const RATING_WORDS = anyWord('rating stars?');
const PROSE_TAGS = /^(?:p|h[2-6]|ul|ol|blockquote|pre|figure|table)$/;

const hasWords = (text: string): boolean => /[\p{L}\p{N}]/u.test(text);
const isSeparator = ({ children, ownText, isLink, isImage }: Box): boolean =>
  children.length === 0 && !isLink && !isImage && /^[,;|/·•–—-]$/.test(ownText);
const mapSlot = (slot: Slot, read: (box: Box) => Cell | undefined): Cell[][] =>
  slot.map((boxes) => boxes.flatMap((box) => read(box) ?? []).filter(({ text }) => text !== ''));

/** Paragraphs and the like, which are one value however they are built. */
function isProse(box: Box): boolean {
  const paragraphs = box.children.filter(
    ({ tag, classes }) => tag === 'p' && classes.every((name) => /paragraph/.test(name)),
  );
  if (box.tag === 'dd' && paragraphs.length > 0) return true;
  const isPlain = box.children.every(
    (child) => child.tag !== 'h1' && (PROSE_TAGS.test(child.tag) || PROSE_WORDS.test(box.words)),
  );
  const isLong = paragraphs.length >= 2 && meanOf(paragraphs, ({ characters }) => characters) > 60;
  return (
    isPlain &&
    (isLong || (paragraphs.length > 0 && PROSE_WORDS.test(box.words) && box.children.every(({ tag }) => tag === 'p')))
  );
}

function restOfLine(box: Box): Cell[] {
  const node = box.element.next;
  return node?.kind === 'text' && hasWords(node.value)
    ? [{ box, dropped: [], node, text: node.value.replace(/\s+/g, ' ').trim() }]
    : [];
}

class Reader {
  readonly columns: Column[] = [];
  private readonly leads: ReadonlySet<Box>;
  private readonly oldPrices: Box[][];
  private readonly used = new Set<Box>();

  constructor(
    private readonly rows: readonly Row[],
    private readonly isIgnored: (box: Box) => boolean,
  ) {
    this.leads = new Set(rows.map(([lead]) => lead));
    this.oldPrices = rows.map((row) => oldPricesIn(row).filter((box) => !box.upTo().some(isIgnored)));
    for (const box of this.oldPrices.flat()) this.used.add(box);
  }

  readRecords(): void {
    const { rows } = this;
    const headers = rows.every(({ length }) => length === 1) ? headersOf(rows[0]![0]) : undefined;
    if (headers) return this.readTable(headers);
    const labelled = labelledColumns(
      rows.map((row) => row.flatMap((box) => (box.tag === 'tr' ? box.children : box))),
      (box) => this.used.has(box) || this.isIgnored(box),
    );
    for (const box of labelled.used) this.used.add(box);
    this.read(rows.map(([lead]) => [lead]));
    this.readAll(rows.map((row) => row.slice(1)));
    if (rows.every(isLine)) this.addText(rows.map(([box]) => restOfLine(box)));
    for (const column of labelled.columns)
      this.addText(
        column.cells.map((cells) =>
          cells.map((cell) => ((cell.node ?? cell.holdsLabel) ? cell : this.cellOf(cell.box))),
        ),
        column,
      );
    this.addOldPrices();
  }

  private addOldPrices(): void {
    this.columns.push({
      kind: 'old-price',
      cells: this.oldPrices.map((boxes) => boxes.slice(0, 1).map((box) => cellOf(box))),
    });
  }

  private cellOf(box: Box, parts: readonly Box[] = []): Cell {
    const old = box.characters < 200 ? box.all().filter((one) => one !== box && this.used.has(one)) : [];
    return cellOf(box, [...parts, ...old, ...extrasIn(box)]);
  }

  private addText(cells: Cell[][], naming: Pick<Column, 'label' | 'hasHeader'> = {}): void {
    const kind = shareOf(cells.flat(), ({ text }) => isMoney(text)) >= 0.6 ? 'money' : 'text';
    this.columns.push({ kind, cells, label: naming.label, hasHeader: naming.hasHeader });
  }

  private cellSlots(rows: Slot): Slot[] {
    const placed = rows.map(([row]) =>
      (row ? cellsOf(row) : []).flatMap((cell) => [
        cell,
        ...Array<undefined>(Math.min(Math.max(Number(cell.element.attribute('colspan')) || 1, 1), 100) - 1),
      ]),
    );
    const width = Math.min(Math.max(...placed.map(({ length }) => length)), 200);
    return Array.from({ length: width }, (_, i) =>
      placed.map((cells) => (cells[i] && !cells[i].hidden && !this.used.has(cells[i]) ? [cells[i]] : [])),
    );
  }

  private readTable(headers: readonly string[]): void {
    this.cellSlots(this.rows).forEach((slot, i) => {
      const start = this.columns.length;
      this.read(slot);
      const inner = this.columns.splice(start);
      const texts = inner.filter(
        (column) =>
          /text|prose|money/.test(column.kind) && coverageOf(column) > 0.5 && varietyOf(textsIn(column)) > 0.2,
      );
      // A cell that holds a title, an author and a date is three values.
      const isCompound =
        texts.length > 1 &&
        texts.every((column) => chainOf(cellsIn(column)[0]!).some(({ classes }) => classes.length > 0));
      const label = headers[i] || undefined;
      const whole = slot.map((boxes) => boxes.map((box) => this.cellOf(box)));
      if (isCompound || label === undefined) this.columns.push(...inner);
      else {
        if (whole.flat().some(({ text }) => text !== '')) this.addText(whole, { label, hasHeader: true });
        this.columns.push(...inner.filter(({ kind }) => kind === 'link' || kind === 'image'));
      }
    });
    this.addOldPrices();
  }

  private readAll(lists: Slot): void {
    for (const slot of align(lists)) this.read(slot);
  }

  private childSlots(slot: Slot): Slot[] {
    if (slot.flat().every(({ tag }) => tag === 'tr')) return this.cellSlots(slot);
    const counts = (box: Box): boolean =>
      !box.hidden &&
      !this.used.has(box) &&
      !this.isIgnored(box) &&
      (box.isEmpty ? RATING_WORDS.test(box.words) : !isSeparator(box));
    return align(slot.map(([box]) => box?.children.filter(counts) ?? []));
  }

  /** With `withText` off, the text belongs to a column further up. */
  private read(slot: Slot, withText = true): void {
    const boxes = slot.flat();
    if (boxes.length === 0) return;
    const addresses = (kind: 'link' | 'image', addressOf: (box: Box) => string | undefined): void =>
      void this.columns.push({
        kind,
        cells: mapSlot(slot, (box) => ({ box, dropped: [], text: addressOf(box) ?? '' })).map((cells) =>
          cells.slice(0, 1),
        ),
      });
    if (boxes.some(({ isImage }) => isImage))
      addresses('image', (box) => (box.isImage ? addressOfImage(box) : undefined));
    if (slot.some(({ length }) => length > 1)) return withText ? this.readList(slot) : undefined;
    if (boxes.some(({ isLink }) => isLink)) addresses('link', ({ url }) => url);
    if (boxes.every(({ characters, words }) => characters === 0 && RATING_WORDS.test(words)))
      return this.readRating(slot);
    const areLeads = boxes.some((box) => this.leads.has(box));
    if (withText && !areLeads && shareOf(boxes, isProse) >= 0.4)
      return void this.columns.push({ kind: 'prose', cells: mapSlot(slot, (box) => this.cellOf(box)) });
    const children = this.childSlots(slot);
    const apart = withText ? this.readText(slot, children) : [];
    for (const child of children) this.read(child, apart.includes(child));
  }

  /** Makes a column of the slot's own text, if it has any. Gives the children whose text is not part of that. */
  private readText(slot: Slot, children: Slot[]): Slot[] {
    const boxes = slot.flat().filter(({ characters }) => characters > 0);
    const isAmount = (box: Box): boolean => box.characters < 150 && isMoney(this.cellOf(box).text);
    const holdsOthers = (box: Box): boolean =>
      this.leads.has(box) ||
      box.all().some((part) => isHeading(part) || (part.isLink && !/\d/.test(part.text)) || part.tag === 'button');
    const withOwn = boxes.filter(({ ownText }) => hasWords(ownText));
    const hasCaption = (box: Box): boolean =>
      box.children.some(({ text, characters }) => characters > 3 && !/\d/.test(text));
    const captionVaries =
      varietyOf(boxes.map(({ text, characters }) => (characters < 150 ? text.replace(/\P{L}+/gu, '') : ''))) > 0.5;
    if (
      shareOf(
        boxes,
        (box) =>
          isAmount(box) && (box.children.length === 0 || !holdsOthers(box)) && !(captionVaries && hasCaption(box)),
      ) >= 0.6
    ) {
      this.addText(mapSlot(slot, (box) => this.cellOf(box)));
      return [];
    }
    if (withOwn.length === 0) return children;
    const ownRows = slot.flatMap(([box], i) => (box && withOwn.includes(box) ? i : []));
    const wordings = new Set(withOwn.map(({ ownText }) => ownText.replace(/\P{L}+/gu, ' ').trim()));
    const isFreeText = wordings.size > 0.7 * withOwn.length;
    const standsApart = (child: Slot): boolean => {
      const parts = child.flat().filter(({ characters }) => characters > 0);
      const isMarked = (part: Box): boolean =>
        part.classes.length > 0 ||
        part.element.has('rel') ||
        /^(?:time|div|p|ul|h\d)$/.test(part.tag) ||
        part.element.next?.name === 'br' ||
        part.element === part.parent!.element.firstChild ||
        part.parent!.ownText.length < (part.isLink ? 60 : 20);
      // A word that is marked within a sentence is part of it.
      const isInSentence = ({ element, parent }: Box): boolean =>
        (isFreeText || parent!.ownText.length > 60) &&
        /\p{L}.*\p{L}/su.test(element.previous?.value ?? '') &&
        /\p{L}/u.test(element.next?.value ?? '');
      if (shareOf(parts, isInSentence) > 0.2) return false;
      const isInHeading = parts.some((part) => part.parent!.upTo().some(isHeading));
      return !isInHeading && shareOf(ownRows, (i) => child[i]!.length > 0) >= 0.7 && shareOf(parts, isMarked) >= 0.8;
    };
    // "by" and "Posted on" only introduce what follows.
    const onlyIntroduces =
      wordings.size <= Math.min(2, withOwn.length / 2) &&
      withOwn.every((box) => !/\d/.test(box.ownText) && box.children.some(({ characters }) => characters > 0));
    if (onlyIntroduces) return children;
    const apart = children.filter(standsApart);
    const isStray =
      withOwn.length < boxes.length * 0.2 &&
      children.filter((child) => child.flat().some(({ characters }) => characters > 0)).length > 1;
    if (isStray) return children;
    const partsOf = (i: number): Box[] =>
      apart.flatMap((child) => child[i]!).filter(({ characters }) => characters > 0);
    this.addText(
      slot.map((own, i) =>
        own.map((box) => this.cellOf(box, partsOf(i))).filter(({ text }) => hasWords(text) || text.length === 1),
      ),
    );
    return apart;
  }

  /** Tags and the like. Longer things in a run are records of their own, such as comments. */
  private readList(slot: Slot): void {
    const boxes = slot.flat();
    const isSimple = (box: Box): boolean => box.all().filter(({ ownText }) => hasWords(ownText)).length <= 2;
    if (boxes.every(({ characters }) => characters === 0)) this.read(slot.map((run) => run.slice(0, 1)));
    else if (shareOf(boxes, isSimple) > 0.8 && meanOf(boxes, ({ characters }) => characters) < 150)
      this.columns.push({ kind: 'text', cells: mapSlot(slot, (box) => cellOf(box)) });
  }

  /** Stars have no text, but an attribute counts them. */
  private readRating(slot: Slot): void {
    for (const attribute of ['data-rating', 'data-score', 'aria-label', 'title', 'class']) {
      const cells = mapSlot(slot, (box) => ({ box, dropped: [], text: box.element.attribute(attribute) ?? '' }));
      if (new Set(cells.flat().map(({ text }) => text)).size > 1)
        return void this.columns.push({ kind: 'text', cells, attribute, label: 'rating' });
    }
  }
}

/** Whether two columns are one value that variants of the record keep in different places. */
function areOne(a: Column, b: Column): boolean {
  if (
    a.kind !== b.kind ||
    a.label !== b.label ||
    a.cells.some((cells, i) => cells.length > 0 && b.cells[i]!.length > 0)
  )
    return false;
  const [one, other] = [a, b].map((column) => cellsIn(column)[0]!) as [Cell, Cell];
  const [chain, otherChain] = [chainOf(one), chainOf(other)];
  if (a.kind === 'image') return true;
  if (a.kind === 'link') return commonestOf(textsIn(a).map(patternOf)) === commonestOf(textsIn(b).map(patternOf));
  if (a.kind === 'money') return ![one, other].some(({ text, box }) => NO_PRICE.test(`${text} ${box.words}`));
  const bothHave = (test: (box: Box) => boolean): boolean => chain.some(test) && otherChain.some(test);
  const isSameMarkup =
    one.box.tag === other.box.tag && one.box.classes.length > 0 && one.box.classes.join() === other.box.classes.join();
  return (
    isSameMarkup ||
    bothHave(isHeading) ||
    bothHave(({ tag }) => tag === 'time') ||
    chain.some((box) => otherChain.some((part) => sharesMeaning(box, part)))
  );
}

/** In the order of the page. `isIgnored` keeps parts of the records out, such as the menus of whole pages. */
export function findColumns(rows: readonly Row[], isIgnored: (box: Box) => boolean = () => false): readonly Column[] {
  const reader = new Reader(rows, isIgnored);
  reader.readRecords();
  const columns: Column[] = [];
  for (const column of reader.columns.filter((one) => coverageOf(one) > 0)) {
    const at = columns.findIndex((known) => areOne(known, column));
    if (at < 0) columns.push(column);
    else columns[at] = { ...column, cells: column.cells.map((cells, i) => [...cells, ...columns[at]!.cells[i]!]) };
  }
  return withPrice(columns, rows, isIgnored);
}
