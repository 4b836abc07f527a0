// A spider in code has no rules to read. They are worked out from what it gave, and it is run to see which still work.
import type { JsonObject, JsonValue } from '../../../src/model/json.js';
import type { Agreement, KnownLink } from '../../../src/model/repair.js';
import type { DeclaredField, DeclaredLinks, DeclaredStep } from '../../../src/spider/declared/schema.js';
import { textOf } from '../../../src/spider/declared/template.js';
import { listOf } from '../../step/declared/place.js';
import { groupBy, sumOf } from '../counting.js';
import { agreementOf, foundOf, isEmpty, ISO_DATE, LONG_TEXT, type Pair } from './agreement.js';
import { agreementOfLists } from './lists.js';
import type { OpenPage, Run } from './pages.js';
import { NO_SELECTOR } from './reading.js';
import type { Finding } from './step.js';
import { verdictBy } from './verdict.js';

function fieldFor(values: readonly JsonValue[]): DeclaredField {
  const members = values.flatMap((value) => listOf(value)).filter((value) => !isEmpty(value));
  const all = (pattern: RegExp): boolean => members.every((value) => typeof value === 'string' && pattern.test(value));
  const isMarkdown = members.some((value) => textOf(value).length >= LONG_TEXT && textOf(value).includes('\n\n'));
  const types = {
    number: members.every((value) => typeof value === 'number'),
    // `type: date` writes times in UTC.
    date: all(ISO_DATE) && all(/^.{10}$|Z$/),
    url: all(/^https?:\/\/\S+$/),
    html: all(/^<\w[^]*>$/),
    markdown: isMarkdown,
  };
  const type = (Object.keys(types) as (keyof typeof types)[]).find((name) => types[name]);
  return { css: NO_SELECTOR, ...(type && { type }), ...(values.some(Array.isArray) && { many: true }) };
}

function fieldsFor(items: readonly JsonObject[]): Record<string, DeclaredField> {
  const names = new Set(items.flatMap(Object.keys));
  return Object.fromEntries([...names].map((name) => [name, fieldFor(items.map((item) => item[name] ?? null))]));
}

function ruleFor(links: readonly KnownLink[]): DeclaredLinks {
  const { step, label, role } = links[0]!;
  const data = role === undefined ? fieldsFor(links.map((link) => link.data ?? {})) : {};
  const byRow = [...groupBy(links, ({ parent }) => parent).values()].some(
    (some) => new Set(some.map((link) => JSON.stringify(link.data))).size > 1,
  );
  const rule = { css: NO_SELECTOR, step, label };
  return Object.keys(data).length === 0 ? rule : { ...rule, data, ...(byRow && { each: NO_SELECTOR }) };
}

/** The step as a YAML spider would write it, with selectors that match nothing. */
export function impliedStep(pages: readonly OpenPage[], links: readonly KnownLink[]): DeclaredStep {
  const sampled = pages.map((page) => page.sampled);
  const fields = fieldsFor(sampled.flatMap(({ items }) => items));
  for (const name of Object.keys(fields)) {
    if (sampled.some(({ options }) => Object.hasOwn(options.data ?? {}, name))) fields[name] = { from: `data.${name}` };
    if (
      sampled.every(({ items, url, requestUrl }) =>
        items.every((item) => item[name] === url || item[name] === requestUrl),
      )
    )
      fields[name] = { from: 'url' };
  }
  const own = links.filter(({ parent }) => sampled.some(({ id }) => id === parent));
  const kindOf = ({ step, label, data, role }: KnownLink): string =>
    JSON.stringify([step, label, role ?? Object.keys(data ?? {}).sort()]);
  const rulesFor = (role: KnownLink['role']): DeclaredLinks[] =>
    [
      ...groupBy(
        own.filter((link) => link.role === role),
        kindOf,
      ).values(),
    ].map(ruleFor);
  const each = sampled.some(({ items }) => items.length > 1) ? NO_SELECTOR : undefined;
  return { each, fields, follow: rulesFor(undefined), download: rulesFor('download'), next: rulesFor('next')[0] };
}

/** Each earlier item with the one that the page now gives in its place: the only one, or the most alike. */
function pairsOf(name: string, runs: readonly Run[]): Pair[] {
  return runs.flatMap(({ page, items }) => {
    const { items: before } = page.sampled;
    if (before.length === 1 && items.length <= 1)
      return { earlier: before[0]![name] ?? null, now: items[0]?.[name] ?? null };
    const values = new Map(items.map((item) => [textOf(item[name] ?? null), item[name] ?? null]));
    const [other = null] = [...values.values()].filter((value) => !isEmpty(value));
    return before.map(({ [name]: earlier = null }) => ({
      earlier,
      now: isEmpty(earlier) ? null : (values.get(textOf(earlier)) ?? other),
    }));
  });
}

function agreementByRun(
  { path }: Finding,
  step: DeclaredStep,
  runs: readonly Run[],
  links: readonly KnownLink[],
): Agreement {
  const [key, index, part, name] = path as [keyof DeclaredStep, string | number, string?, string?];
  if (key === 'fields') return agreementOf(pairsOf(String(index), runs));
  if (key === 'each') {
    const [known, same] = [
      sumOf(runs, ({ page }) => page.sampled.items.length),
      sumOf(runs, ({ page, items }) => Math.min(items.length, page.sampled.items.length)),
    ];
    return { known, same, reformatted: 0, changed: 0, missing: known - same, added: 0 };
  }
  const rule = (key === 'next' ? step.next : (step[key] as DeclaredLinks[])[Number(index)]) as DeclaredLinks;
  const fits = (link: Pick<KnownLink, 'step' | 'role' | 'label'>): boolean =>
    link.step === rule.step && link.label === rule.label && link.role === (key === 'follow' ? undefined : key);
  const known = new Map(links.filter(fits).map((link) => [link.url, link]));
  const given = runs.map((run) => ({ run, made: run.links.filter(({ options }) => fits(options)) }));
  const lists = given.map(({ run, made }) => ({
    had: [...known.values()].filter(({ parent }) => parent === run.page.sampled.id).length,
    known: new Set(made.flatMap(({ url }) => (known.has(url) ? url : []))),
    added: made.filter(({ url }) => !known.has(url)).length,
    inFrame: false,
  }));
  if (part !== 'data') return agreementOfLists(lists);
  return agreementOf(
    given.flatMap(({ made }) =>
      made.flatMap(({ url, options }) => {
        const link = known.get(url);
        return link
          ? { earlier: link.item?.[name!] ?? link.data?.[name!] ?? null, now: options.data?.[name!] ?? null }
          : [];
      }),
    ),
  );
}

/** No selector is offered for what the code still gets right. */
export function checkedByRun(
  finding: Finding,
  step: DeclaredStep,
  runs: readonly Run[],
  links: readonly KnownLink[],
): Finding {
  const agreement = agreementByRun(finding, step, runs, links);
  const byRun = verdictBy(agreement, finding.note);
  const shareOf = (one: Agreement): number => foundOf(one) / Math.max(1, one.known);
  const isBetter =
    finding.status === 'repaired' &&
    (byRun.status !== 'works' || shareOf(finding.agreement) > shareOf(agreement) + 0.1);
  return isBetter || byRun.status === 'unknown' ? finding : { ...byRun, path: finding.path };
}
