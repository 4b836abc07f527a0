// Goes through the rules of one step, and gives each what the crawl knows of it.
import type { JsonObject } from '../../../src/model/json.js';
import type { KnownLink, RepairEvidence } from '../../../src/model/repair.js';
import type {
  DeclaredField,
  DeclaredLinks,
  DeclaredNext,
  DeclaredSpider,
  DeclaredStep,
} from '../../../src/spider/declared/schema.js';
import type { Path } from '../../../src/spider/mistake.js';
import { asField } from '../../step/declared/field.js';
import { listOf } from '../../step/declared/place.js';
import { hasSelector } from '../../step/declared/select.js';
import { groupBy } from '../counting.js';
import type { Selector } from '../selectors.js';
import { repairField } from './field.js';
import { repairList } from './json.js';
import { type Area, targetsBy } from './link-targets.js';
import { type EarlierLinks, repairLinks } from './links.js';
import { repairPager } from './pager.js';
import type { OpenPage } from './pages.js';
import type { Case } from './reading.js';
import { type Listing, repairRecords } from './records.js';
import { repairTable } from './table.js';
import type { Verdict } from './verdict.js';

export interface Subject {
  readonly name: string;
  readonly steps: DeclaredSpider['steps'];
  readonly pages: readonly OpenPage[];
  readonly evidence: RepairEvidence;
}

/** `path` is the rule's place in its step. */
export type Finding = Verdict & { readonly path: Path };

type Fields = Readonly<Record<string, DeclaredField>>;

interface Requesting {
  readonly path: Path;
  readonly role: KnownLink['role'];
  readonly rule: DeclaredNext;
}

/** The field that stands for the address, where a link's row is looked for. No spider can name its data so. */
const ADDRESS = ' address';

/** A fixed value, or one from the request, does not depend on the page's markup. */
const readsPage = ({ from, value }: DeclaredField): boolean =>
  value === undefined && (from === undefined || /^(?:title|article|product|structured)/.test(from));

function fieldsOf(written: DeclaredStep['fields'] = {}): Fields {
  return Object.fromEntries(
    Object.entries(written)
      .map(([name, field]) => [name, asField(field)] as const)
      .filter(([, field]) => readsPage(field)),
  );
}

function* repairEach(
  written: NonNullable<DeclaredStep['each']>,
  listing: Listing,
  path: Path,
): Generator<Finding, readonly Case[]> {
  const each = asField(written);
  const fields = Object.fromEntries(Object.entries(listing.fields).filter(([, { from }]) => from === undefined));
  const readsJson = each.path !== undefined || [...listing.pages.keys()].some(({ isJson }) => isJson);
  const { verdict, cases } = readsJson
    ? repairList(each, listing)
    : repairRecords(each as Selector, { ...listing, fields });
  yield { ...verdict, path: [...path, 'each'] };
  return cases;
}

function* repairFields(fields: Fields, cases: readonly Case[], path: Path, inEach: boolean): Generator<Finding> {
  for (const [name, field] of Object.entries(fields))
    if (inEach || hasSelector(field) || field.from !== undefined)
      yield { ...repairField(name, field, cases), path: [...path, name] };
}

function* repairItems({ name, steps, pages, evidence }: Subject): Generator<Finding> {
  const step = steps[name]!;
  if (step.table !== undefined) {
    const table = asField(step.table);
    if (table.path === undefined) yield { ...repairTable(table as Selector, step, pages), path: ['table'] };
    return;
  }
  const fields = fieldsOf(step.fields);
  const listing = {
    pages: new Map(pages.map((page) => [page, page.sampled.items])),
    others: evidence.items[name] ?? [],
    fields,
  };
  const cases =
    step.each === undefined
      ? pages.flatMap((page) => page.sampled.items.slice(0, 1).map((item) => ({ page, item })))
      : yield* repairEach(step.each, listing, []);
  yield* repairFields(fields, cases, ['fields'], step.each !== undefined);
}

function requestingRulesOf(step: DeclaredStep): Requesting[] {
  const roles = { follow: undefined, download: 'download', next: 'next' } as const;
  return (['follow', 'download', 'next'] as const).flatMap((key) =>
    listOf<string | DeclaredLinks>(step[key]).map((rule, i) => ({
      path: Array.isArray(step[key]) ? [key, i] : [key],
      role: roles[key],
      rule: typeof rule === 'string' ? { css: rule } : rule,
    })),
  );
}

function mayHaveMade({ role, rule }: Requesting, link: KnownLink, { name, steps }: Subject): boolean {
  const isRouted = role === undefined && steps[link.step]?.match !== undefined;
  const fitsStep = rule.step === undefined ? link.step === name || isRouted : link.step === rule.step;
  const fitsLabel = rule.label === link.label || rule.label?.includes('${') === true;
  const fitsData =
    role !== undefined ||
    Object.keys(rule.data ?? {})
      .sort()
      .join() ===
      Object.keys(link.data ?? {})
        .sort()
        .join();
  return link.role === role && fitsStep && fitsLabel && fitsData;
}

/** The held round may have overwritten a link's data. The item that was made of it still has the earlier values. */
function dataOf({ data = {}, item, step }: KnownLink, { steps }: Subject): JsonObject {
  const copied = Object.entries(steps[step]?.fields ?? {}).flatMap(([name, written]) => {
    const { from = '', required, ...rest } = asField(written);
    const isCopy = from.startsWith('data.') && Object.keys(rest).length === 0 && item && Object.hasOwn(item, name);
    return isCopy ? [[from.slice('data.'.length), item[name]!] as const] : [];
  });
  return { ...data, ...Object.fromEntries(copied) };
}

/** Of the links that a page was the first to find, those of its last round. A listing's first page gathers old ones. */
function ownLinks(links: readonly KnownLink[], { pages, evidence }: Subject): Map<OpenPage, KnownLink[]> {
  const byParent = groupBy(links, ({ parent }) => parent);
  return new Map(
    pages.map((page) => {
      const found = byParent.get(page.sampled.id) ?? [];
      const last = Math.max(0, ...found.map(({ round }) => (round < evidence.round ? round : 0)));
      return [page, found.filter(({ round }) => round >= last)];
    }),
  );
}

function* repairRequests(
  one: Requesting,
  links: readonly KnownLink[],
  subject: Subject,
): Generator<Finding, DeclaredLinks> {
  const { path, role, rule } = one;
  const { pages } = subject;
  const own = ownLinks(links, subject);
  const fields = fieldsOf(rule.data);
  const itemOf = (link: KnownLink): JsonObject => ({ ...dataOf(link, subject), [ADDRESS]: link.url });
  let cases: readonly Case[] = [...own].flatMap(([page, [first]]) => (first ? { page, item: itemOf(first) } : []));
  let areas: readonly Area[] = pages.map((page) => ({ page }));
  let earlier: EarlierLinks = {
    own: new Map([...own].map(([page, some]) => [page, new Set(some.map(({ url }) => url))])),
    known: new Set(links.map(({ url }) => url)),
  };
  if (rule.each !== undefined) {
    const owned = new Set([...own.values()].flat());
    const listing = {
      pages: new Map([...own].map(([page, some]) => [page, some.map(itemOf)])),
      others: links.filter((link) => !owned.has(link)).map(itemOf),
      fields: { [ADDRESS]: { type: 'url' as const, attr: rule.attr }, ...fields },
    };
    areas = cases = yield* repairEach(rule.each, listing, path);
    if (cases.length === 0) earlier = { own: new Map(), known: new Set() };
  }
  const selects =
    (rule.css ?? rule.xpath) !== undefined || (rule.each !== undefined && rule.url === undefined) || rule.auto;
  let repaired = rule;
  if (selects && rule.path === undefined && !pages.some(({ isJson }) => isJson)) {
    const verdict =
      role === 'next' && rule.each === undefined ? repairPager(rule, earlier) : repairLinks(rule, areas, earlier);
    repaired = verdict.rule ?? rule;
    yield { ...verdict, path };
  }
  // A cursor differs from round to round, so it can't be looked for.
  if (role !== 'next') yield* repairFields(fields, cases, [...path, 'data'], rule.each !== undefined);
  return repaired;
}

/** Yields after each rule, so that the thread is free in between. */
export function* repairStep(subject: Subject): Generator<Finding> {
  yield* repairItems(subject);
  const areas = subject.pages.map((page) => ({ page }));
  const urlsBy = (rule: DeclaredLinks): Set<string> =>
    new Set(rule.path === undefined ? targetsBy(rule, areas).map(({ url }) => url) : []);
  const rules = requestingRulesOf(subject.steps[subject.name]!);
  const giving = new Map(rules.map((one) => [one, urlsBy(one.rule)]));
  for (const one of rules) {
    // Where two rules lead to one step, the crawl does not know which made a link. What another still gives is that one's.
    const isAnothers = (link: KnownLink): boolean =>
      !giving.get(one)!.has(link.url) &&
      rules.some((other) => giving.get(other)!.has(link.url) && mayHaveMade(other, link, subject));
    const links = subject.evidence.links.filter((link) => mayHaveMade(one, link, subject) && !isAnothers(link));
    giving.set(one, urlsBy(yield* repairRequests(one, links, subject)));
  }
}
