// Repairs rules that read JSON, whose members have been renamed or moved.
import type { JsonObject, JsonValue } from '../../../src/model/json.js';
import type { Agreement } from '../../../src/model/repair.js';
import type { DeclaredField } from '../../../src/spider/declared/schema.js';
import { textOf } from '../../../src/spider/declared/template.js';
import { rawTextOf, readJson } from '../../page/json.js';
import { compileEach } from '../../step/declared/select.js';
import { bestOf, groupBy, sampleOf, sumOf } from '../counting.js';
import { agreementOf, foundOf, isEmpty, likenessOf, whyUnproven } from './agreement.js';
import { agreementOfLists, type Listed, whyNotTheList } from './lists.js';
import type { OpenPage } from './pages.js';
import { type Case, PLACE, readAll } from './reading.js';
import type { Listing } from './records.js';
import { broken, GONE, UNKNOWN, type Verdict, verdictBy } from './verdict.js';

export const JSON_LD = 'script[type="application/ld+json"]';

const MOST_PATHS = 500;
const SAMPLED_CASES = 20;

/** Each value that is no object or list, with its path. A list's members share one. */
function leavesOf(value: JsonValue, path = ''): [path: string, value: JsonValue][] {
  if (typeof value !== 'object' || value === null) return [[path || '.', value]];
  if (Array.isArray(value)) return value.flatMap((member) => leavesOf(member, `${path}[*]`));
  return Object.entries(value).flatMap(([name, member]) => {
    if (/^[\w-]+$/.test(name)) return leavesOf(member, path === '' ? name : `${path}.${name}`);
    return name.includes('"') ? [] : leavesOf(member, `${path}["${name}"]`);
  });
}

/** In a web page, the blocks of JSON-LD. */
function jsonOf({ page, json }: Pick<Case, 'page' | 'json'>): JsonValue[] {
  if (json !== undefined) return [json];
  const texts = page.isJson ? [page.live.text] : [...page.live.css(JSON_LD)].map((block) => rawTextOf(block) ?? '');
  return texts.flatMap((text) => readJson(text, new Set()).values);
}

const pathsIn = (roots: readonly JsonValue[]): string[] =>
  [...new Set(sampleOf(roots, SAMPLED_CASES).flatMap((root) => leavesOf(root).map(([path]) => path)))].slice(
    0,
    MOST_PATHS,
  );

export function repairPath(
  name: string,
  field: DeclaredField,
  cases: readonly Case[],
  old: Agreement,
): Verdict<DeclaredField> {
  if (verdictBy(old).status === 'works') return verdictBy(old);
  const trials = pathsIn(cases.flatMap(jsonOf)).flatMap((path) => {
    const rule = { ...field, path };
    const pairs = readAll(rule, cases).map((now, i) => ({ now, earlier: cases[i]!.item[name] ?? null }));
    const agreement = agreementOf(pairs);
    const isSound =
      !whyUnproven(pairs) &&
      agreement.missing <= agreement.known / 3 &&
      agreement.added <= (cases.length - agreement.known) / 3;
    return isSound ? { rule, pairs, agreement } : [];
  });
  const best = bestOf(trials, ({ agreement }) => foundOf(agreement) + agreement.same);
  if (!best) return verdictBy(old, GONE);
  const areAlike = new Set(best.pairs.map(({ earlier }) => textOf(earlier))).size === 1;
  const rival = trials.find(
    ({ pairs, rule }) =>
      rule !== best.rule && (areAlike || pairs.some(({ now }, i) => likenessOf(best.pairs[i]!.now, now) === 'changed')),
  );
  if (rival) return broken(old, `${best.rule.path} and ${rival.rule.path} both give earlier values`);
  return { status: 'repaired', rule: best.rule, agreement: best.agreement };
}

/** Gives the item with which a record shares the most values that no other item has. */
function finderOf(items: readonly JsonObject[]): (record: JsonValue) => JsonObject | undefined {
  const textsOf = (value: JsonValue): string[] => [
    ...new Set(leavesOf(value).flatMap(([, leaf]) => (isEmpty(leaf) ? [] : textOf(leaf)))),
  ];
  const byText = groupBy(
    items.flatMap((item) => textsOf(item).map((text) => ({ text, item }))),
    ({ text }) => text,
  );
  return (record) => {
    const votes = textsOf(record).flatMap((text) => (byText.get(text)?.length === 1 ? byText.get(text)! : []));
    const weigh = (some: typeof votes): number => sumOf(some, ({ text }) => text.length);
    const best = bestOf(groupBy(votes, ({ item }) => item).values(), weigh);
    return best && weigh(best) > 3 ? best[0]!.item : undefined;
  };
}

/** For an `each` with a path. Its records may also be JSON in a page's script, which is then left as it is. */
export function repairList(
  written: DeclaredField,
  { pages, others }: Listing,
): { verdict: Verdict<DeclaredField>; cases: Case[] } {
  const itemOf = finderOf([...[...pages.values()].flat(), ...others]);
  function recordsOn(page: OpenPage, rule: DeclaredField): JsonValue[] {
    try {
      return compileEach(rule, PLACE)(page.live).map(({ inside }) => inside as JsonValue);
    } catch {
      // What it matches is no longer JSON.
      return [];
    }
  }
  function tryOut(rule: DeclaredField): {
    rule: DeclaredField;
    cases: Case[];
    agreement: Agreement;
    objection?: string;
  } {
    const cases: Case[] = [];
    const lists = [...pages].map(([page, items]): Listed => {
      const records = recordsOn(page, rule).map((json) => ({ page, json, item: itemOf(json) }));
      const known = records.filter((one): one is typeof one & Case => one.item !== undefined);
      cases.push(...known);
      const names = new Set(known.map(({ item }) => JSON.stringify(item)));
      return { had: items.length, known: names, added: records.length - names.size, inFrame: false };
    });
    return { rule, cases, agreement: agreementOfLists(lists), objection: whyNotTheList(lists) };
  }

  const old = tryOut(written);
  if (!old.objection) return { verdict: { status: 'works', agreement: old.agreement }, cases: old.cases };
  if (old.agreement.known === 0 || old.agreement.added >= old.agreement.known / 2)
    return { verdict: UNKNOWN, cases: [] };
  const roots = [...pages.keys()].flatMap((page) => (page.isJson ? jsonOf({ page }) : []));
  const lists = new Set(
    pathsIn(roots).flatMap((path) => [...path.matchAll(/\[\*\]/g)].map(({ index }) => path.slice(0, index + 3))),
  );
  const sound = [...lists].map((path) => tryOut({ path })).filter(({ objection }) => !objection);
  const best = bestOf(sound, ({ agreement: { same, added } }) => same - added);
  if (!best) return { verdict: broken(old.agreement, 'its earlier items no longer stand in the pages'), cases: [] };
  return { verdict: { status: 'repaired', rule: best.rule, agreement: best.agreement }, cases: best.cases };
}
