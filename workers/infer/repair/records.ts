// Repairs an `each`: finds the earlier items in the pages by a value that names them, and the element round each.
import type { JsonObject } from '../../../src/model/json.js';
import type { DeclaredField } from '../../../src/spider/declared/schema.js';
import { textOf } from '../../../src/spider/declared/template.js';
import type { TreeNode } from '../../page/tree/node.js';
import { bestOf, groupBy, sampleOf, shareOf, sumOf, varietyOf } from '../counting.js';
import { type Example, matchesOf, rankSelectors, type Selector } from '../selectors.js';
import { elementBeside, elementsBelow, holds, isElement } from '../tree.js';
import { folded, isEmpty, LONG_TEXT, NO_AGREEMENT } from './agreement.js';
import { agreementOfLists, type Listed, whyNotTheList } from './lists.js';
import { locate, mayHold } from './locate.js';
import type { OpenPage } from './pages.js';
import { isAdvert, isInFrame, likeThose, lineOf, pathOf } from './places.js';
import { type Case, elementsOf, optionsOf, readerOf, waysToRead } from './reading.js';
import { broken, UNKNOWN, type Verdict } from './verdict.js';

export interface Listing {
  /** Each page, with the items that it gave before. */
  readonly pages: ReadonlyMap<OpenPage, readonly JsonObject[]>;
  /** Those of other pages. */
  readonly others: readonly JsonObject[];
  /** The fields that are read inside a record. */
  readonly fields: Readonly<Record<string, DeclaredField>>;
}

export interface Records {
  readonly verdict: Verdict<Selector>;
  /** The records that are known, each with its earlier item. */
  readonly cases: readonly Case[];
}

/** An element that names an item. */
interface Mark {
  readonly page: OpenPage;
  readonly node: TreeNode;
  readonly item: JsonObject;
  readonly name: string;
}

/** An element round a mark that holds no other item's. */
type Holder = Mark & { readonly record: TreeNode };

const MOST_NAMING_FIELDS = 3;
const MOST_SIBLINGS = 6;
const MOST_GROUPS = 6;
const MOST_CANDIDATES = 6;
/** Of each group, to see how many of their items' values they hold. */
const SAMPLED_RECORDS = 12;

function byValue(name: string, items: readonly JsonObject[]): Map<string, JsonObject> {
  const groups = groupBy(
    items.filter((item) => !isEmpty(item[name] ?? null)),
    (item) => folded(textOf(item[name]!)),
  );
  return new Map(
    [...groups].flatMap(([value, [item, ...more]]) => (more.length === 0 ? [[value, item!] as const] : [])),
  );
}

function marksBy(name: string, way: DeclaredField, { pages, others }: Listing): Mark[] {
  const all = [...[...pages.values()].flat(), ...others];
  const known = byValue(name, all);
  const longest = bestOf(known.keys(), ({ length }) => length) ?? '';
  const read = readerOf(way);
  return [...pages].flatMap(([page, items]) => {
    const own = byValue(name, items);
    const tests = ['', longest.slice(0, 80), longest].map((value) => mayHold(way, value, page.document));
    const marks = elementsOf({ page }).flatMap((node) => {
      const value = tests.some((test) => test(node)) ? folded(textOf(read({ page, scope: node }))) : '';
      const item = own.get(value) ?? known.get(value);
      return item ? [{ page, node, item, name: JSON.stringify(item) }] : [];
    });
    return marks.filter(({ node, item }, i) => marks[i + 1]?.item !== item || !holds(node, marks[i + 1]!.node));
  });
}

/** By the field that names the most items. Long values are tried first, as a short figure may stand anywhere. */
function findMarks(listing: Listing): Mark[] | undefined {
  const items = [...listing.pages.values()].flat();
  const naming = Object.entries(listing.fields)
    .filter(([, { many, type }]) => !many && type !== 'html' && type !== 'markdown')
    .map(([name, field]) => {
      const texts = items.map((item) => textOf(item[name] ?? ''));
      const isFit = (text: string): boolean => text.length > 3 && text.length < 2 * LONG_TEXT;
      const isMoving = field.type === 'number' || field.type === 'date';
      return {
        name,
        field,
        variety: varietyOf(texts),
        merit: varietyOf(texts) * (1 + shareOf(texts, isFit)) - (isMoving ? 0.5 : 0),
      };
    })
    .filter(({ variety }) => variety >= 0.5)
    .sort((a, b) => b.merit - a.merit)
    .slice(0, MOST_NAMING_FIELDS);
  if (naming.length === 0) return undefined;
  const cases = [...listing.pages.keys()].map((page) => ({ page, item: {} }));
  const countOf = (marks: readonly Mark[]): number =>
    new Set(marks.flatMap(({ name, node }) => (isInFrame(node) ? [] : name))).size || Math.sign(marks.length);
  /** An item may lack that field, or have a new value in it. */
  const withRest = (marks: Mark[]): Mark[] =>
    naming.reduce((found, { name, field }) => {
      const marked = new Set(found.map(({ item }) => item));
      const rest = new Set(items.filter((item) => !marked.has(item) && typeof item[name] === 'string'));
      if (rest.size === 0 || field.type === 'date') return found;
      const more = marksBy(name, optionsOf(field), listing);
      return [...found, ...more.filter(({ item, page }) => rest.has(item) && listing.pages.get(page)!.includes(item))];
    }, marks);
  let best: Mark[] = [];
  for (const isWritten of [true, false])
    for (const { name, field } of naming) {
      const ways = waysToRead(field, cases, []);
      for (const way of isWritten ? ways.slice(0, 1) : ways.slice(1)) {
        const marks = marksBy(name, way, listing);
        if (countOf(marks) > 1.2 * countOf(best)) best = marks;
        if (countOf(best) >= 0.8 * items.length) return withRest(best);
      }
    }
  return withRest(best);
}

function holdersOf(marks: readonly Mark[]): Holder[] {
  const named = new Map<TreeNode, Mark | 'several'>();
  for (const mark of marks)
    for (const node of lineOf(mark.node)) {
      const other = named.get(node);
      if (other === undefined) named.set(node, mark);
      else if (other !== 'several' && other.item !== mark.item) named.set(node, 'several');
    }
  return [...named].flatMap(([record, mark]) =>
    mark === 'several' || /^(?:html|head|body)$/.test(record.name) ? [] : { ...mark, record },
  );
}

/** The siblings between a record and the next. The last record has as many as the first. */
function casesOf(found: readonly Holder[], all: (page: OpenPage) => readonly TreeNode[]): Case[] {
  return [...groupBy(found, ({ page }) => page)].flatMap(([page, holders]) => {
    const records = new Set(all(page));
    const after = (record: TreeNode): { siblings: TreeNode[]; ends: boolean } => {
      const siblings: TreeNode[] = [];
      let at = elementBeside(record, 'next');
      for (; at && !records.has(at) && siblings.length < MOST_SIBLINGS; at = elementBeside(at, 'next'))
        siblings.push(at);
      return { siblings, ends: at !== null && records.has(at) };
    };
    const gaps = [...records].map(after).flatMap(({ siblings, ends }) => (ends ? siblings.length : []));
    const usual = gaps.length === 0 ? 0 : Math.min(...gaps);
    return holders.map(({ record, item }) => ({
      page,
      scope: record,
      rest: after(record).siblings.slice(0, usual),
      item,
    }));
  });
}

/** How many of its item's values a record holds, on average. Those in its siblings count a little less. */
function valuesHeld(holders: readonly Holder[], { fields }: Listing): number {
  const byPage = groupBy(holders, ({ page }) => page);
  const cases = sampleOf(
    casesOf(holders, (page) => byPage.get(page)!.map(({ record }) => record)),
    SAMPLED_RECORDS,
  );
  const held = Object.entries(fields).flatMap(([name, field]) => {
    const { attr, regex, ...plain } = optionsOf(field);
    const [written, asText] = [optionsOf(field), plain].map((way) => locate(name, way, cases, true));
    return cases.map(({ scope }, i) => {
      const nodes = [...written![i]!.nodes, ...asText![i]!.nodes];
      return nodes.some((node) => holds(scope!, node)) ? 1 : nodes.length > 0 ? 0.9 : 0;
    });
  });
  return sumOf(held, (one) => one) / Math.max(1, cases.length);
}

const itemsAmong = (holders: readonly Holder[]): number =>
  sumOf([...groupBy(holders, ({ page }) => page).values()], (some) => new Set(some.map(({ item }) => item)).size);

/** The kinds of element that may be the records: those that hold the most values, and of those the outer ones first. */
function groupsOf(holders: readonly Holder[], listing: Listing): Holder[][] {
  const groups = [...groupBy(holders, ({ record }) => pathOf(record)).values()];
  const most = Math.max(...groups.map(itemsAmong));
  const scored = groups
    .filter((group) => itemsAmong(group) >= most / 3)
    .map((all) => {
      // A title and a picture may both name the item.
      const group = [...groupBy(all, ({ page, name }) => page.sampled.id + name).values()].map(([first]) => first!);
      const score = group.length * (1 + valuesHeld(group, listing)) * (isInFrame(group[0]!.record) ? 0.5 : 1);
      return { group, score, depth: lineOf(group[0]!.record).length };
    })
    .sort((a, b) => b.score - a.score || a.depth - b.depth);
  const best = scored.filter(({ score }) => score >= 0.98 * scored[0]!.score);
  return best.slice(0, MOST_GROUPS).map(({ group }) => group);
}

/** For each of a page's own items that no record holds, though it stands in the page: the largest element that is its alone. */
function leftOut(records: readonly Holder[], holders: readonly Holder[], { pages }: Listing): Holder[] {
  const taken = new Set(records.map(({ page, name }) => page.sampled.id + name));
  const left = holders.filter(
    ({ page, name, item, node }) =>
      !taken.has(page.sampled.id + name) && pages.get(page)!.includes(item) && !isInFrame(node),
  );
  return [...groupBy(left, ({ page, name }) => page.sampled.id + name).values()].map((some) =>
    bestOf(some, ({ record }) => record.end - record.order)!,
  );
}

/** Tells a new entry, which may be matched, from an advert or a part of the page, which must not be. */
function likeRecords(records: readonly Holder[]): (node: TreeNode, page: OpenPage) => boolean {
  const isAlike = likeThose(records.map(({ record, page }) => ({ node: record, document: page.document })));
  const names = new Set(records.map(({ node, record }) => pathOf(node, record)));
  const hadAdverts = records.some(({ record, page }) => isAdvert(record, page));
  return (node, page) =>
    isAlike({ node, document: page.document }) &&
    [node, ...elementsBelow(node, page.document)].some((inner) => names.has(pathOf(inner, node))) &&
    (hadAdverts || !isAdvert(node, page));
}

function tryOut(
  selector: Selector,
  marks: readonly Mark[],
  holders: readonly Holder[],
  listing: Listing,
): Records & { readonly strangers: number; readonly held: number } {
  const matches = new Map(
    [...listing.pages.keys()].map((page) => [page, matchesOf(selector, page.document).filter(isElement)]),
  );
  const marksOn = groupBy(marks, ({ page }) => page);
  const records = [...matches].flatMap(([page, nodes]) =>
    nodes.flatMap((record) => {
      const mark = marksOn.get(page)?.find(({ node }) => holds(record, node));
      return mark ? { ...mark, record } : [];
    }),
  );
  const known = new Set(records.map(({ record }) => record));
  const isRecord = likeRecords(records);
  const strangers =
    sumOf([...matches], ([page, nodes]) => nodes.filter((node) => !known.has(node) && !isRecord(node, page)).length) +
    records.length -
    itemsAmong(records);
  const lists = [...matches].map(([page, nodes]): Listed => ({
    had: listing.pages.get(page)!.length,
    known: new Set(records.flatMap((one) => (one.page === page ? one.name : []))),
    added: nodes.filter((node) => !known.has(node)).length,
    inFrame: nodes.every(isInFrame),
  }));
  const agreement = agreementOfLists(lists);
  const held = valuesHeld(records, listing);
  const missed = leftOut(records, holders, listing).find((one) => valuesHeld([one], listing) > held / 2);
  const objection =
    whyNotTheList(lists) ??
    (missed && `the best selector misses an entry that still stands on ${missed.page.sampled.url}`);
  const verdict: Verdict<Selector> = objection
    ? broken(agreement, objection)
    : { status: 'repaired', rule: selector, agreement };
  return { verdict, cases: casesOf(records, (page) => matches.get(page)!), strangers, held };
}

function examplesOf(records: readonly Holder[], { pages }: Listing): Example[] {
  const isRecord = likeRecords(records);
  return [...pages.keys()].map((page) => ({
    document: page.document,
    wanted: records.flatMap((one) => (one.page === page ? one.record : [])),
    optional: elementsOf({ page }).filter((node) => isRecord(node, page)),
  }));
}

export function repairRecords(written: Selector, listing: Listing): Records {
  const had = sumOf([...listing.pages.values()], ({ length }) => length);
  const marks = had === 0 ? undefined : findMarks(listing);
  const lost = { ...NO_AGREEMENT, known: had, missing: had };
  if (!marks) {
    const matches = [...listing.pages.keys()].some(({ document }) => matchesOf(written, document).length > 0);
    return {
      verdict: matches || had === 0 ? UNKNOWN : broken(lost, 'no field tells its earlier items apart'),
      cases: [],
    };
  }
  if (marks.length === 0) return { verdict: broken(lost, 'its earlier items no longer stand in the pages'), cases: [] };

  const holders = holdersOf(marks);
  const old = tryOut(written, marks, holders, listing);
  const groups = groupsOf(holders, listing);
  const fits = old.verdict.status === 'repaired' && old.held >= (groups[0] ? valuesHeld(groups[0], listing) : 0) - 0.5;
  const works: Records = { verdict: { status: 'works', agreement: old.verdict.agreement }, cases: old.cases };
  if (fits && old.strangers === 0) return works;

  const trials = groups
    .flatMap((group, rank) => {
      const held = valuesHeld(group, listing);
      const featured = leftOut(group, holders, listing).filter((one) => valuesHeld([one], listing) > held / 2);
      const ranked = rankSelectors(examplesOf([...group, ...featured], listing), 'all').slice(0, MOST_CANDIDATES);
      // An inner element may lack a value that the sample does not show.
      return ranked.map(({ selector, errors, cost }) => ({ selector, errors, cost: cost + rank / 2 }));
    })
    .sort((a, b) => a.errors - b.errors || a.cost - b.cost)
    .slice(0, MOST_CANDIDATES)
    .map(({ selector }) => tryOut(selector, marks, holders, listing));
  const best = trials.find(({ verdict, strangers }) => verdict.status === 'repaired' && strangers === 0);
  if (best && !(fits && best.verdict.agreement.same < old.verdict.agreement.same)) return best;
  if (fits)
    return {
      ...works,
      verdict: { ...works.verdict, note: `${old.strangers} of its matches are unlike the known entries` },
    };
  const note = trials[0]?.verdict.note ?? 'no selector tells its entries from other parts of the pages';
  return { verdict: broken(old.verdict.agreement, note), cases: [] };
}
