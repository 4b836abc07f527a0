// Where an element leads under a rule that makes requests, and other ways in which it might.
import type { JsonObject, JsonValue } from '../../../src/model/json.js';
import type { DeclaredDownload } from '../../../src/spider/declared/schema.js';
import { fillUrl, textOf, unfilledIn } from '../../../src/spider/declared/template.js';
import { largestImages } from '../../page/images.js';
import { LinkCollector } from '../../page/links.js';
import { selectNodes, targetsOf } from '../../page/selection.js';
import type { TreeNode } from '../../page/tree/node.js';
import { captures, compileRegex } from '../../step/declared/select.js';
import { LivePage } from '../../step/page.js';
import { matchesOf, type Selector } from '../selectors.js';
import { isElement } from '../tree.js';
import type { OpenPage } from './pages.js';
import { attributesIn, type Case, elementsOf, optionsOf, PLACE } from './reading.js';

export type LinkRule = Pick<DeclaredDownload, 'css' | 'xpath' | 'path' | 'attr' | 'regex' | 'url' | 'largest'>;

/** A page or a record in which a rule looks for links. */
export type Area = Omit<Case, 'item'> & { readonly item?: JsonObject };

export interface Target {
  readonly area: Area;
  readonly node: TreeNode;
  readonly url: string;
}

const collectors = new WeakMap<OpenPage, LinkCollector>();

/** As the crawl would store it. */
export function addressOf(href: string, page: OpenPage): string | undefined {
  if (!collectors.has(page)) {
    const { effects, baseUrl } = LivePage.partsOf(page.live);
    const source = { id: page.sampled.id, baseUrl: baseUrl(), charset: page.live.charset };
    collectors.set(page, new LinkCollector(source, { dropTracking: effects.runtime.context.settings.dropTracking }));
  }
  return collectors.get(page)!.resolve(href);
}

/** From what a rule's selector found to the addresses that it asks for. */
export function addressesBy({ regex, url }: LinkRule): (found: JsonValue, area: Area) => string[] {
  const pattern = regex === undefined ? undefined : compileRegex(regex, PLACE, 'g');
  return (found, { page, item }) =>
    (pattern ? [...captures(pattern, textOf(found))] : [found]).flatMap((value) => {
      const values = { params: page.live.params, data: { ...page.live.data, ...item }, value };
      if (url === undefined) return addressOf(textOf(value), page) ?? [];
      return unfilledIn(url, values) === undefined ? (addressOf(fillUrl(url, values), page) ?? []) : [];
    });
}

function targetsAmong(rule: LinkRule, areas: readonly Area[], nodesOf: (area: Area) => TreeNode[]): Target[] {
  const addressesOf = addressesBy(rule);
  return areas.flatMap((area) =>
    nodesOf(area).flatMap((node) => {
      const selection = selectNodes(area.page.document, [node]);
      const found = rule.largest
        ? largestImages(selection)
        : rule.attr === undefined
          ? targetsOf(selection).map(({ href }) => href)
          : [selection.attr(rule.attr) || []].flat();
      const element = isElement(node) ? node : node.parent!;
      return found.flatMap((value) => addressesOf(value, area)).map((url) => ({ area, node: element, url }));
    }),
  );
}

/** What the rule asks for. Inside a record, a rule with no selector reads the record itself. */
export const targetsBy = (rule: LinkRule, areas: readonly Area[]): Target[] =>
  targetsAmong(rule, areas, ({ page, scope }) =>
    (rule.css ?? rule.xpath) === undefined ? (scope ? [scope] : []) : matchesOf(rule as Selector, page.document, scope),
  );

/** What it could ask for, with any selector. */
export function allTargets(way: LinkRule, areas: readonly Area[]): Target[] {
  const readsText = (way.url ?? way.regex) !== undefined;
  const mayLead = (node: TreeNode, { page }: Area): boolean =>
    way.attr !== undefined
      ? node.has(way.attr)
      : way.largest
        ? node.name === 'img'
        : node.has('href') || node.has('src') || (node.end - node.order === 1 && (readsText || page.document.isXml));
  return targetsAmong(way, areas, (area) => elementsOf(area).filter((node) => mayLead(node, area)));
}

/** The written way first, then plain links, then attributes such as `data-src`. */
export function waysToLead<Rule extends LinkRule>(rule: Rule, areas: readonly Area[]): Rule[] {
  const written = optionsOf(rule) as Rule;
  const { attr, regex, url, ...plain } = written;
  if (rule.largest) return [written];
  const byAttribute = attributesIn(areas).flatMap((name) => [
    ...((url ?? regex) === undefined ? [] : [{ ...written, attr: name }]),
    ...(name === 'href' || name === 'src' ? [] : [{ ...plain, attr: name }]),
  ]);
  return [written, ...((attr ?? regex ?? url) === undefined ? [] : [plain]), ...byAttribute] as Rule[];
}
