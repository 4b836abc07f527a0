// What a click on the page does to the spider. Each tool edits the YAML and says what it did.
import type { Marks } from '../frame/page-frame.js';
import { hasOwnText, type PageTree } from '../frame/tree.js';
import { counted } from '../wording.js';
import { guessName, guessReading } from './guessing.js';
import { listAround, listOf, type List } from './lists.js';
import type { Field, SpiderDocument, Rule, RuleKind } from './spider-document.js';
import { matchesOf, selectorOfAll, selectorOfLink, selectorOfOne, type Selector } from './selectors.js';

export type Tool = 'field' | RuleKind;

export interface Scene {
  readonly spider: SpiderDocument;
  readonly step: string;
  readonly tree: PageTree;
}

const NO_SELECTOR: Selector = { css: undefined, xpath: undefined };

function rowsOf({ spider, step, tree }: Scene): Element[] {
  const each = spider.each(step);
  return each ? matchesOf(each, tree.document) : [];
}

function elementsOf(field: Field, scene: Scene): Element[] {
  if (field.from !== undefined || 'value' in field) return [];
  const scopes = scene.spider.each(scene.step) ? rowsOf(scene) : [scene.tree.document];
  return scopes.flatMap((scope) => matchesOf(field, scope).slice(0, field.many ? undefined : 1));
}

function linksOf(rule: Rule, { document }: PageTree): Element[] {
  const scopes = rule.each
    ? matchesOf(typeof rule.each === 'string' ? { css: rule.each } : rule.each, document)
    : [document];
  return scopes.flatMap((scope) => matchesOf(rule, scope));
}

export function marksOf(scene: Scene): Marks {
  const { spider, step, tree } = scene;
  return new Map([
    ...rowsOf(scene).map((row) => [row, 'row'] as const),
    ...[...spider.fields(step).values()].flatMap((field) =>
      elementsOf(field, scene).map((one) => [one, 'field'] as const),
    ),
    ...(['download', 'follow', 'next'] as const).flatMap((kind) =>
      spider.rules(step, kind).flatMap((rule) => linksOf(rule, tree).map((one) => [one, kind] as const)),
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
  const { spider, step, tree } = scene;
  const fields = [...spider.fields(step)].map(([name, field]) => [name, field, elementsOf(field, scene)[0]] as const);
  spider.setEach(step, selectorOfAll(rows, tree, members[0]));
  for (const [name, field, element] of fields) {
    if (element) spider.setField(step, name, { ...field, ...NO_SELECTOR, ...selectorAmong(rows, element, tree) });
  }
}

/** Links that were marked first give the rows for the fields beside them. */
function makeRowsOfLinks(element: Element, scene: Scene): void {
  const { spider, step, tree } = scene;
  const at = spider.carrierOf(step);
  const [first, ...others] = at < 0 || spider.each(step) ? [] : linksOf(spider.rules(step, 'follow')[at]!, tree);
  const list = others.length > 0 && listOf(first!, others.at(-1)!, tree);
  if (!list || !list.rows.some((row) => row.contains(element))) return;
  makeRows(list, scene);
  spider.changeRule(step, 'follow', at, { ...NO_SELECTOR, ...selectorAmong(list.rows, first!, tree) });
}

function widen(name: string, field: Field, list: List, scene: Scene): string {
  const { spider, step, tree } = scene;
  const isOutside = (other: Field): boolean =>
    elementsOf(other, scene).some((element) => !list.rows.some((row) => row.contains(element)));
  const isDetail = spider.steps[0] !== step && [...spider.fields(step).values()].some(isOutside);
  if (!isDetail && spider.handedTo(step) === undefined) {
    makeRows(list, scene);
    return `Found a list of ${counted(list.rows.length, 'row')}. Click more in any row to add columns.`;
  }
  spider.setField(step, name, { ...field, ...NO_SELECTOR, ...selectorOfAll(list.members, tree), many: true });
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
  const { spider, step, tree } = scene;
  const element = wholeOf(clicked);
  makeRowsOfLinks(element, scene);
  const fields = [...spider.fields(step)]
    .reverse()
    .map(([name, field]) => [name, field, elementsOf(field, scene)] as const);
  const known = fields.find(([, , elements]) => elements.includes(element));
  if (known) return `That is in the column "${known[0]}" already.`;
  for (const [name, field, [first]] of spider.each(step) ? [] : fields) {
    const list = first && listOf(first, element, tree);
    if (list) return widen(name, field, list, scene);
  }
  const rows = rowsOf(scene);
  const name = spider.addField(step, guessName(element), {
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
  const { spider, step, tree } = scene;
  const link = linkAt(element);
  if (spider.rules(step, 'follow').some((rule) => linksOf(rule, tree).includes(link)))
    return 'That link is followed already.';
  const [list, handedTo] = [listAround(link, tree), spider.handedTo(step)];
  const all = selectorOfAll(list.members, tree);
  const besideLinks = [...spider.fields(step).values()].some((field) =>
    elementsOf(field, scene).some((one) => list.rows.some((row) => row.contains(one))),
  );
  if (handedTo === undefined && !spider.each(step) && besideLinks && list.rows.length > 1) makeRows(list, scene);
  const rows = rowsOf(scene);
  if (handedTo !== undefined) spider.addRule(step, 'follow', { ...all, step: handedTo });
  else if (rows.length === 0) spider.addDetailStep(step, all);
  else if (rows.some((row) => row.contains(link))) spider.addDetailStep(step, selectorAmong(rows, link, tree));
  // Such as a list's categories: they lead to more lists like this one.
  else spider.addRule(step, 'follow', { ...all, step });
  return `Following ${counted(linksOf(spider.rules(step, 'follow').at(-1)!, tree).length, 'link')}.`;
}

function pickNext(element: Element, { spider, step, tree }: Scene): string {
  spider.addRule(step, 'next', {
    ...spider.rules(step, 'next')[0],
    ...NO_SELECTOR,
    ...selectorOfLink(linkAt(element), tree),
  });
  return 'The spider will go on from page to page, and read each like this one.';
}

function pickDownload(element: Element, { spider, step, tree }: Scene): string {
  const target = element.closest('img, a[href]');
  if (!target) throw new Error('That is no image or link. Click on one.');
  if (spider.rules(step, 'download').some((rule) => linksOf(rule, tree).includes(target)))
    return 'That is saved already.';
  const { members } = listAround(target, tree);
  spider.addRule(step, 'download', {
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
