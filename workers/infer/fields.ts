// Chooses the columns that are worth a field, and says which is the title, the price, the link and the picture.
import { LIMITS } from '../../src/model/limits.js';
import type { DeclaredField } from '../../src/spider/declared/schema.js';
import type { TreeNode } from '../page/tree/node.js';
import { anyWord, type Box } from './boxes.js';
import { cellOf, cellsIn, chainOf, type Column, coverageOf, extrasIn, isMany, textsIn } from './columns/column.js';
import { fieldFor } from './columns/field.js';
import { PICTURE_FILE } from './columns/images.js';
import { nameOf, type Naming, unusedName } from './columns/names.js';
import { isMoney } from './columns/prices.js';
import { typeOf, type Typing } from './columns/types.js';
import { bestOf, meanOf, sampleOf, shareOf, varietyOf } from './counting.js';
import type { Row } from './records/rows.js';
import { isHeading } from './records/score.js';

export type Role = 'title' | 'price' | 'link' | 'image';

export interface Named extends Naming {
  readonly column: Column;
  readonly typing: Typing;
  readonly role?: Role;
}

export interface Field extends Named {
  readonly rule: DeclaredField;
  /** Values of the column that the rule doesn't find. */
  readonly missed: number;
}

/** Elements that a user has pointed at, by the name that their column is to have. */
export type FieldHints = Readonly<Record<string, readonly TreeNode[]>>;

/** In pixels. */
const LARGEST_ICON = 32;
const TITLE_WORDS = anyWord('title name headline heading subject');
const ACTION =
  /cart|basket|wish-?list|compare|log-?(?:in|out)|sign-?(?:in|up|out)|[?&/](?:share|vote|reply|add|edit|delete|action)\b|#(?:comments?|respond)/i;
/** It introduces a value, and has that value's class. */
const CAPTION =
  /[:：]$|^(?:(?:posted|published|written|filed|tagged)\b[a-z ]{0,8}|by|in|on|tags?|categor(?:y|ies)|author|date|price|reviews?|comments?)$/i;

const shareWith = (column: Column, test: (box: Box) => boolean): number =>
  shareOf(sampleOf(cellsIn(column), 12), (cell) => [...chainOf(cell), ...cell.box.upTo().slice(1, 3)].some(test));
const lengthOf = (column: Column): number => meanOf(textsIn(column), ({ length }) => length);

/** Unlike an icon, which leads to a tool such as the record's history. */
const isPicture = ({ isImage, element }: Box): boolean =>
  isImage && !(Number(element.attribute('width') ?? Infinity) <= LARGEST_ICON);

function linkScore(column: Column): number {
  const urls = textsIn(column);
  const variety = varietyOf(urls);
  if (
    column.kind !== 'link' ||
    variety < 0.25 ||
    coverageOf(column) < 0.4 ||
    shareOf(
      urls,
      (url) =>
        ACTION.test(new URL(url).search + new URL(url).hash) ||
        /\/(?:cart|basket|log-?(?:in|out)|sign-?out|delete|unsubscribe)(?:[/?.]|$)/.test(url),
    ) > 0.5
  )
    return -Infinity;
  const text = meanOf(
    cellsIn(column),
    ({ box }) => Math.min(box.characters, 40) / 40 + (box.all().some(isPicture) ? 0.5 : 0),
  );
  const titled = shareOf(cellsIn(column), ({ box }) =>
    [...box.upTo().slice(0, 3), ...box.all()].some((one) => isHeading(one) || TITLE_WORDS.test(one.words)),
  );
  // Many records may share an author's link, but a title's is its record's own.
  if (variety < 0.6 && titled < 0.5) return -Infinity;
  const named = varietyOf(cellsIn(column).map(({ box }) => box.text.replace(/\P{L}+/gu, '')));
  return 4 * variety + 3 * coverageOf(column) + text + 1.5 * titled + named;
}

function titleScore({ column, typing, name, source }: Named, link: Column | undefined): number {
  if (
    column.kind !== 'text' ||
    isMany(column) ||
    typing.options.type === 'number' ||
    column.attribute ||
    coverageOf(column) < 0.6
  )
    return -Infinity;
  if (shareOf(textsIn(column), (text) => /^\P{L}*(?:[ap]m)?$/iu.test(text)) > 0.5 && !column.hasHeader)
    return -Infinity;
  const variety = varietyOf(textsIn(column));
  const isLinked = shareOf(
    column.cells.map((cells, i) => [cells[0], link?.cells[i]![0]] as const),
    ([cell, own]) => cell && own && [...cell.box.upTo(), ...chainOf(cell)].some(({ url }) => url === own.text),
  );
  const signs =
    3 * shareWith(column, (box) => isHeading(box) || /^(?:dt|figcaption)$/.test(box.tag)) +
    3 * shareWith(column, ({ tag }) => tag === 'h1') +
    2 * shareWith(column, ({ words }) => TITLE_WORDS.test(words)) +
    2 * isLinked +
    shareWith(column, ({ tag }) => tag === 'b' || tag === 'strong');
  const isFirstColumn = column.hasHeader && cellsIn(column).every(({ box }) => box.parent!.children[0] === box);
  const isOther = source === 'usual' || (source === 'label' && !column.hasHeader && !TITLE_WORDS.test(name));
  return variety < (isLinked > 0.5 ? 0.25 : 0.5) ||
    lengthOf(column) > 250 ||
    (signs < 1 && source !== 'none' && !isFirstColumn) ||
    (isOther && signs < 3)
    ? -Infinity
    : signs + 2 * variety + coverageOf(column) - 3 * Number(isOther) - (lengthOf(column) > 120 ? 2 : 0);
}

/** A salary or a prize is found as a price is, and keeps its own name. */
const isPrice = ({ column, name, source }: Named): boolean =>
  column.isPrice === true && (source === 'label' ? /price|amount|cost|from|now|sale/i.test(name) : name !== 'salary');

/** "Add to cart" is on every card, and so may "In stock" be. */
function isData({ column, source, name }: Named): boolean {
  const [texts, coverage] = [textsIn(column), coverageOf(column)];
  if (source === 'label') return true;
  if (column.kind === 'link' || column.kind === 'image' || !texts.some((text) => /[\p{L}\p{N}]/u.test(text)))
    return false;
  if (column.kind === 'old-price') return true;
  if (
    coverage < (source === 'none' ? 0.25 : 0.1) ||
    shareWith(column, ({ tag, words }) => tag === 'button' || /\b(?:btn|button|more link|read ?more)\b/.test(words)) >
      0.5
  )
    return false;
  if (new Set(texts).size > 1) return column.kind !== 'money' || source !== 'none' || coverage > 0.7;
  if (CAPTION.test(texts[0]!)) return false;
  const isLink = shareWith(column, ({ isLink }) => isLink) > 0.5;
  return (
    (source === 'usual' && (!isLink || /author|category|brand|date/.test(name))) ||
    (source === 'own' && coverage < 0.8 && !isLink)
  );
}

/** A link shows "A Light in the …", and has all of it in `title`. A picture may say what no text does. */
function fullTitle(title: Named | undefined, link: Column | undefined, image: Column | undefined): Column | undefined {
  const from = (column: Column, attribute: string): Column => ({
    kind: 'text',
    attribute,
    cells: column.cells.map((cells) =>
      cells
        .map((cell) => ({ ...cell, text: cell.box.element.attribute(attribute)?.trim() ?? '' }))
        .filter(({ text }) => text),
    ),
  });
  if (!title)
    return [image && from(image, 'alt')].find((alt) => alt && coverageOf(alt) > 0.8 && varietyOf(textsIn(alt)) > 0.8);
  const anchors = {
    ...title.column,
    cells: title.column.cells.map((cells) =>
      cells.map((cell) => ({ ...cell, box: chainOf(cell).find(({ isLink }) => isLink) ?? cell.box })),
    ),
  };
  const whole = from(anchors, 'title');
  const stems = title.column.cells.map(([cell]) => cell?.text.replace(/\s*(?:\.\.\.|…)$/, ''));
  const isCut = textsIn(title.column).some((text) => /(?:\.\.\.|…)$/.test(text));
  return link && isCut && stems.every((stem, i) => stem === undefined || whole.cells[i]![0]?.text.startsWith(stem))
    ? whole
    : undefined;
}

/** Where records differ in how they mark their title, or don't mark it, the text of their link serves for all. */
function linkTitle(title: Named | undefined, link: Column | undefined): Column | undefined {
  if (!link || title?.column.hasHeader) return undefined;
  const cells = link.cells.map((own) =>
    own
      .map(({ box }) => cellOf(box, extrasIn(box)))
      .filter(
        ({ text, box }) =>
          /\p{L}/u.test(text) &&
          box.all().filter(({ tag, ownText }) => ownText !== '' && /^(?:div|p|h\d|li)$/.test(tag)).length <= 1 &&
          text.length < 200 &&
          !isMoney(text),
      ),
  );
  const column: Column = { kind: 'text', cells };
  if (!title) return coverageOf(column) > 0.8 && varietyOf(textsIn(column)) > 0.8 ? column : undefined;
  const agrees = title.column.cells.every(([cell], i) => !cell || cell.text === cells[i]![0]?.text);
  return agrees && coverageOf(column) > coverageOf(title.column) ? column : undefined;
}

/** Names and types the columns, and leaves out those that are no data. */
export function nameColumns(columns: readonly Column[], rows: readonly Row[], hints: FieldHints = {}): Named[] {
  const above = new Set(rows.flatMap(([lead]) => (lead.children.length > 0 ? lead.upTo() : lead.upTo().slice(1))));
  const isInRecord = (box: Box): boolean => !above.has(box);
  const all = columns.map((column): Named => {
    if (column.kind === 'link' || column.kind === 'image')
      return { column, typing: { options: {} }, name: column.kind, source: 'none' };
    const typing = typeOf(column, nameOf(column, undefined, isInRecord).name);
    return {
      column,
      typing,
      ...(column.kind === 'old-price'
        ? { name: 'old_price', source: 'usual' }
        : nameOf(column, typing.options.type, isInRecord)),
    };
  });
  const link = bestOf(all, ({ column }) => linkScore(column));
  const image = bestOf(all, ({ column }) =>
    column.kind === 'image' && varietyOf(textsIn(column)) > 0.3 && coverageOf(column) >= 0.2
      ? coverageOf(column) * varietyOf(textsIn(column))
      : -Infinity,
  );
  const title = bestOf(all, (one) => titleScore(one, link?.column));
  const price = all.find(isPrice);
  const linksPicture = link !== undefined && shareOf(textsIn(link.column), (url) => PICTURE_FILE.test(url)) > 0.8;
  const isGoods =
    price !== undefined ||
    (title !== undefined && shareWith(title.column, ({ words }) => /\bname\b/.test(words)) > 0.5);
  const as = (one: Named, role: Role, name: string): Named => ({
    ...one,
    role,
    ...(!one.column.hasHeader && { name, source: 'usual' }),
  });
  const whole = fullTitle(title, link?.column, image?.column) ?? linkTitle(title, link?.column);
  const titleField = whole
    ? { column: whole, typing: { options: {} }, name: title?.name ?? '', source: 'usual' as const }
    : title && {
        ...title,
        typing: title.typing.options.type && !title.column.hasHeader ? { options: {} } : title.typing,
      };
  const titled = titleField && as(titleField, 'title', isGoods ? 'name' : 'title');
  const pointedName = ({ column }: Named): string | undefined =>
    Object.keys(hints).find(
      (name) =>
        column.kind !== 'link' &&
        cellsIn(column).some((cell) => chainOf(cell).some(({ element }) => hints[name]!.includes(element))),
    );
  const rest = all.flatMap((one) => {
    if (one === title) return titled!.column.hasHeader ? titled! : [];
    return one === price
      ? as(one, 'price', 'price')
      : one !== link && one !== image && (isData(one) || pointedName(one))
        ? one
        : [];
  });
  const named = [
    ...(titled && !titled.column.hasHeader ? [titled] : []),
    ...rest,
    ...(image ? [as(image, 'image', linksPicture ? 'thumbnail' : 'image')] : []),
    ...(link ? [as(link, 'link', linksPicture ? 'image' : 'url')] : []),
  ];
  return named.map((one) =>
    pointedName(one) === undefined ? one : { ...one, name: pointedName(one)!, source: 'label' },
  );
}

/** Whether one column says nothing that the other doesn't. */
function repeats({ column }: Named, other: Named): boolean {
  return (
    !column.hasHeader &&
    column.cells.every(
      (cells, i) =>
        cells.length === 0 ||
        cells.map(({ text }) => text).join() === other.column.cells[i]!.map(({ text }) => text).join(),
    )
  );
}

/** Finds each column's rule. `taken` are names in use already. */
export function fieldsFor(
  named: readonly Named[],
  rows: readonly Row[],
  taken: readonly string[] = [],
): { fields: Field[]; notes: string[] } {
  const worth = ({ role, source }: Named): number => (role ? 0 : 1 + ['label', 'usual', 'own', 'none'].indexOf(source));
  const ranked = [...named].sort((a, b) => worth(a) - worth(b));
  const distinct = ranked.filter((one, i) => one.role ?? !ranked.slice(0, i).some((other) => repeats(one, other)));
  const { value: most } = LIMITS.inferredFields;
  const notes =
    distinct.length > most
      ? [`There are ${distinct.length} columns, and only ${most} are taken (limit inferredFields).`]
      : [];
  const fields = new Map<Named, Field>();
  for (const one of distinct.slice(0, most)) {
    const { rule, missed = 0 } = fieldFor(one.column, rows, one.typing) ?? {};
    const name = unusedName(one.name, [...taken, ...[...fields.values()].map((field) => field.name)]);
    if (rule) fields.set(one, { ...one, name, rule, missed });
    else if (one.source !== 'none' || coverageOf(one.column) > 0.5)
      notes.push(`No selector tells ${one.name} from its neighbours in every record, so it is left out.`);
    if (missed > 0) notes.push(`The selector of ${name} misses ${missed} of the values seen, which stay empty.`);
    if (rule && one.typing.doubt) notes.push(`${name} ${one.typing.doubt}.`);
  }
  return { fields: named.flatMap((one) => fields.get(one) ?? []), notes: [...new Set(notes)] };
}
