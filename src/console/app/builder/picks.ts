// What a click on the page does to the spider. Each tool edits the plan and says what it did.
import type { Marks } from '../frame/page-frame.js';
import { hasOwnText, type PageTree } from '../frame/tree.js';
import { counted } from '../wording.js';
import { guessName, guessReading } from './guessing.js';
import { listAround, listOf, type List } from './lists.js';
import type { Field, Plan, Rule, RuleKind } from './plan.js';
import { matchesOf, selectorOfAll, selectorOfLink, selectorOfOne, type Selector } from './selectors.js';

export type Tool = 'field' | RuleKind;

export interface Scene {
  readonly plan: Plan;
  readonly step: string;
  readonly tree: PageTree;
}

const NO_SELECTOR: Selector = { css: undefined, xpath: undefined };

function rowsOf({ plan, step, tree }: Scene): Element[] {
  const each = plan.each(step);
  return each ? matchesOf(each, tree.document) : [];
}

function elementsOf(field: Field, scene: Scene): Element[] {
  if (field.from !== undefined || 'value' in field) return [];
  const scopes = scene.plan.each(scene.step) ? rowsOf(scene) : [scene.tree.document];
  return scopes.flatMap((scope) => matchesOf(field, scope).slice(0, field.many ? undefined : 1));
}

function linksOf(rule: Rule, { document }: PageTree): Element[] {
  const scopes = rule.each
    ? matchesOf(typeof rule.each === 'string' ? { css: rule.each } : rule.each, document)
    : [document];
  return scopes.flatMap((scope) => matchesOf(rule, scope));
}

export function marksOf(scene: Scene): Marks {
  const { plan, step, tree } = scene;
  return new Map([
    ...rowsOf(scene).map((row) => [row, 'row'] as const),
    ...[...plan.fields(step).values()].flatMap((field) =>
      elementsOf(field, scene).map((one) => [one, 'field'] as const),
    ),
    ...(['download', 'follow', 'next'] as const).flatMap((kind) =>
      plan.rules(step, kind).flatMap((rule) => linksOf(rule, tree).map((one) => [one, kind] as const)),
    ),
  ]);
}

function selectorAmong(rows: readonly Element[], element: Element, tree: PageTree): Selector {
  const row = rows.findLast((one) => one.contains(element));
  return row
    ? selectorOfOne(element, row, tree)
    : selectorOfOne(element, tree.document, tree, rows.length > 0 ? 'xpath' : 'css');
}

/** The fields so far are written again, as seen from a row. */
function makeRows({ rows, members }: List, scene: Scene): void {
  const { plan, step, tree } = scene;
  const fields = [...plan.fields(step)].map(([name, field]) => [name, field, elementsOf(field, scene)[0]] as const);
  plan.setEach(step, selectorOfAll(rows, tree, members[0]));
  for (const [name, field, element] of fields) {
    if (element) plan.setField(step, name, { ...field, ...NO_SELECTOR, ...selectorAmong(rows, element, tree) });
  }
}

/** Links that were marked first give the rows for the fields beside them. */
function makeRowsOfLinks(element: Element, scene: Scene): void {
  const { plan, step, tree } = scene;
  const at = plan.carrierOf(step);
  const [first, ...others] = at < 0 || plan.each(step) ? [] : linksOf(plan.rules(step, 'follow')[at]!, tree);
  const list = others.length > 0 && listOf(first!, others.at(-1)!, tree);
  if (!list || !list.rows.some((row) => row.contains(element))) return;
  makeRows(list, scene);
  plan.changeRule(step, 'follow', at, { ...NO_SELECTOR, ...selectorAmong(list.rows, first!, tree) });
}

function widen(name: string, field: Field, list: List, scene: Scene): string {
  const { plan, step, tree } = scene;
  const isOutside = (other: Field): boolean =>
    elementsOf(other, scene).some((element) => !list.rows.some((row) => row.contains(element)));
  const isDetail = plan.steps[0] !== step && [...plan.fields(step).values()].some(isOutside);
  if (!isDetail && plan.handedTo(step) === undefined) {
    makeRows(list, scene);
    return `Found a list of ${counted(list.rows.length, 'row')}. Click more in any row to add columns.`;
  }
  plan.setField(step, name, { ...field, ...NO_SELECTOR, ...selectorOfAll(list.members, tree), many: true });
  return `"${name}" now holds all ${list.members.length} of them.`;
}

/** A word in bold stands for the sentence that it is in. */
function wholeOf(element: Element): Element {
  const parent = element.parentElement;
  const isPart =
    element.matches('b, i, em, strong, mark, acronym, abbr, code, sub, sup') || parent?.matches('a, h1, h2, h3');
  return parent && isPart && !element.matches('img, a') && hasOwnText(parent) ? wholeOf(parent) : element;
}

function pickField(clicked: Element, scene: Scene): string {
  const { plan, step, tree } = scene;
  const element = wholeOf(clicked);
  makeRowsOfLinks(element, scene);
  const fields = [...plan.fields(step)]
    .reverse()
    .map(([name, field]) => [name, field, elementsOf(field, scene)] as const);
  const known = fields.find(([, , elements]) => elements.includes(element));
  if (known) return `That is in the column "${known[0]}" already.`;
  for (const [name, field, [first]] of plan.each(step) ? [] : fields) {
    const list = first && listOf(first, element, tree);
    if (list) return widen(name, field, list, scene);
  }
  const rows = rowsOf(scene);
  const name = plan.addField(step, guessName(element), {
    ...selectorAmong(rows, element, tree),
    ...guessReading(element),
  });
  return `Added the column "${name}".${rows.length > 0 ? '' : ' If it is part of a list, click another one like it.'}`;
}

function linkAt(element: Element): Element {
  const inside = element.querySelectorAll('a[href]');
  const link = element.closest('a[href]') ?? (inside.length === 1 ? inside[0] : undefined);
  if (!link || /^\s*(#|javascript:)/i.test(link.getAttribute('href')!))
    throw new Error('That is no link to another page. Click on a link.');
  return link;
}

function pickLinks(element: Element, scene: Scene): string {
  const { plan, step, tree } = scene;
  const link = linkAt(element);
  if (plan.rules(step, 'follow').some((rule) => linksOf(rule, tree).includes(link)))
    return 'That link is followed already.';
  const [list, handedTo] = [listAround(link, tree), plan.handedTo(step)];
  const all = selectorOfAll(list.members, tree);
  const besideLinks = [...plan.fields(step).values()].some((field) =>
    elementsOf(field, scene).some((one) => list.rows.some((row) => row.contains(one))),
  );
  if (handedTo === undefined && !plan.each(step) && besideLinks && list.rows.length > 1) makeRows(list, scene);
  const rows = rowsOf(scene);
  if (handedTo !== undefined) plan.addRule(step, 'follow', { ...all, step: handedTo });
  else if (rows.length === 0) plan.addDetailStep(step, all);
  else if (rows.some((row) => row.contains(link))) plan.addDetailStep(step, selectorAmong(rows, link, tree));
  // Such as a list's categories: they lead to more lists like this one.
  else plan.addRule(step, 'follow', { ...all, step });
  return `Following ${counted(linksOf(plan.rules(step, 'follow').at(-1)!, tree).length, 'link')}.`;
}

function pickNext(element: Element, { plan, step, tree }: Scene): string {
  plan.addRule(step, 'next', {
    ...plan.rules(step, 'next')[0],
    ...NO_SELECTOR,
    ...selectorOfLink(linkAt(element), tree),
  });
  return 'The spider will go on from page to page, and read each like this one.';
}

function pickDownload(element: Element, { plan, step, tree }: Scene): string {
  const target = element.closest('img, a[href]');
  if (!target) throw new Error('That is no image or link. Click on one.');
  if (plan.rules(step, 'download').some((rule) => linksOf(rule, tree).includes(target)))
    return 'That is saved already.';
  const { members } = listAround(target, tree);
  plan.addRule(step, 'download', {
    ...selectorOfAll(members, tree),
    ...(target.hasAttribute('data-src') && { attr: 'data-src' }),
  });
  return `Saving ${counted(members.length, 'file')} from this page.`;
}

export const PICKS: Record<Tool, (element: Element, scene: Scene) => string> = {
  field: pickField,
  follow: pickLinks,
  next: pickNext,
  download: pickDownload,
};
