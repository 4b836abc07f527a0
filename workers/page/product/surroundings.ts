// What lies round a product's heading: its own part of the page, as against the teasers of other products.
import type { TreeNode } from '../tree/node.js';
import { contains, labelled, type VisiblePage } from '../visible.js';
import type { ShownPrice } from './prices.js';

const ELSEWHERE = labelled(
  'nav|navbar|menu|site (?:header|footer)|contentinfo|related|recommend\\w*|similar|up ?sells?|cross ?sells?|recently|also|accessories|sponsored|bundle|mini ?cart|cart drawer|modal|dialog|popup|filters?|facets?|reviews|comments',
);

function leadsAway(element: TreeNode, { document }: VisiblePage): boolean {
  for (let at = element.order; at <= element.end; at++) {
    const node = document.nodes[at]!;
    if (/^h[2-4]$/.test(node.name) || (node.name === 'a' && /^(?!#|javascript:)./.test(node.attribute('href') ?? '')))
      return true;
  }
  return false;
}

/** As the only result of a search is. */
function isLinkedEntry(element: TreeNode, { document }: VisiblePage): boolean {
  const inner = element.name === 'li' ? document.nodes.slice(element.order, element.end + 1) : [];
  return inner.some(
    (node) =>
      /^h[2-4]$/.test(node.name) &&
      (node.closest('a') ?? inner.find((link) => link.name === 'a' && contains(node, link))),
  );
}

const shapeOf = (element: TreeNode): string =>
  `${element.name} ${/[a-z_-]+/i.exec(element.attribute('class') ?? '')?.[0]}`;

export class Surroundings {
  /** Elements that hold a price and stand beside others of their shape that do, as the cards of a list. */
  readonly #cards = new Set<TreeNode>();

  constructor(
    private readonly visible: VisiblePage,
    private readonly heading: TreeNode | undefined,
    prices: readonly ShownPrice[],
  ) {
    const priced = new Set<TreeNode>();
    for (const { node } of prices) for (const element of this.#outward(node)) priced.add(element);
    const groups = new Map<string, TreeNode[]>();
    for (const element of priced) {
      const key = `${element.parent!.order} ${shapeOf(element)}`;
      groups.set(key, [...(groups.get(key) ?? []), element]);
    }
    for (const group of groups.values()) {
      if (group.length === 1 && heading && isLinkedEntry(group[0]!, visible)) this.#cards.add(group[0]!);
      const cards = group.length > 1 ? group.filter((element) => leadsAway(element, visible)) : [];
      const sizes = cards.map(({ order, end }) => end - order);
      // Two columns of a layout have one shape too, but seldom one size.
      if (cards.length > 2 || (cards.length === 2 && Math.min(...sizes) > Math.max(...sizes) * 0.8))
        for (const card of cards) this.#cards.add(card);
    }
  }

  /** Whether the node is about another product, or about the site. */
  isElsewhere(node: TreeNode): boolean {
    return this.isInCard(node) || this.visible.within(node, ELSEWHERE, this.heading) !== undefined;
  }

  isInCard(node: TreeNode): boolean {
    return this.#outward(node).some((element) => this.#cards.has(element));
  }

  /** The node's ancestors that don't hold the heading. */
  #outward(node: TreeNode): TreeNode[] {
    const found: TreeNode[] = [];
    for (let element = node.parent; element?.parent; element = element.parent) {
      if (this.heading && contains(element, this.heading)) break;
      found.push(element);
    }
    return found;
  }
}
