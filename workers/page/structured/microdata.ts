// Microdata, by the HTML standard's rules, in the shape of JSON-LD.
import type { JsonObject, JsonValue } from '../../../src/model/json.js';
import { LIMITS } from '../../../src/model/limits.js';
import { innerTextOf } from '../inner-text.js';
import { parseUrl } from '../resolve.js';
import type { DocumentNode } from '../tree/document.js';
import { inDocumentOrder, type TreeNode } from '../tree/node.js';

const URL_ATTRIBUTES = new Map([
  ...['a', 'area', 'link'].map((name) => [name, 'href'] as const),
  ...['audio', 'embed', 'iframe', 'img', 'source', 'track', 'video'].map((name) => [name, 'src'] as const),
  ['object', 'data'],
]);
const VALUE_ATTRIBUTES = new Map([
  ['data', 'value'],
  ['meter', 'value'],
  ['time', 'datetime'],
]);

/** What an item counts for, besides its values. */
const ITEM_SIZE = 200;

const tokensOf = (node: TreeNode, attribute: string): string[] => node.attribute(attribute)?.match(/\S+/g) ?? [];

/** A name that is given again gets a list. */
export function addValue(values: Map<string, JsonValue>, name: string, value: JsonValue): void {
  const known = values.get(name);
  if (Array.isArray(known)) known.push(value);
  else values.set(name, known === undefined ? value : [known, value]);
}

class OverLimit extends Error {}

export class MicrodataReader {
  readonly items: JsonObject[] = [];
  readonly elements = new Map<JsonObject, TreeNode>();
  problem?: string;
  #room = LIMITS.microdataSize.value;

  constructor(
    private readonly document: DocumentNode,
    private readonly baseUrl: string,
  ) {}

  /** Elements come in document order. Themes also give `itemprop` to items that are in no other. */
  addIfTopLevel(element: TreeNode): void {
    if (element.has('itemprop') && this.#isOwned(element)) return;
    try {
      this.items.push(this.#item(element, []));
    } catch (error) {
      if (!(error instanceof OverLimit)) throw error;
      this.problem ??= error.message;
    }
  }

  #isOwned(element: TreeNode): boolean {
    const referenced = this.document.remember(referencedIds, referencedIds);
    for (let node: TreeNode | null = element; node; node = node.parent)
      if ((node !== element && node.has('itemscope')) || referenced.has(node.attribute('id') ?? '')) return true;
    return false;
  }

  #spend(size: number): void {
    if ((this.#room -= size) < 0)
      throw new OverLimit(`the page has over ${LIMITS.microdataSize.value} characters of it (limit microdataSize)`);
  }

  #item(element: TreeNode, outer: readonly TreeNode[]): JsonObject {
    if (outer.length === LIMITS.structuredNesting.value)
      throw new OverLimit(`it is over ${outer.length} levels deep (limit structuredNesting)`);
    this.#spend(ITEM_SIZE);
    const values = new Map<string, JsonValue>();
    for (const type of tokensOf(element, 'itemtype'))
      addValue(values, '@type', type.replace(/^https?:\/\/(?:www\.)?schema\.org\//i, ''));
    if (element.has('itemid')) values.set('@id', element.attribute('itemid')!);
    const path = [...outer, element];
    for (const property of this.#properties(element)) {
      // `itemref` may lead in a circle.
      if (path.includes(property)) continue;
      for (const name of tokensOf(property, 'itemprop')) {
        const value = property.has('itemscope') ? this.#item(property, path) : this.#text(property);
        this.#spend(name.length + (typeof value === 'string' ? value.length + property.end - property.order : 0));
        addValue(values, name, value);
      }
    }
    const item = Object.fromEntries(values);
    this.elements.set(item, element);
    return item;
  }

  #properties(item: TreeNode): TreeNode[] {
    const { document } = this;
    const found: TreeNode[] = [];
    const search = (from: number, to: number): void => {
      for (let at = from; at <= to; at++) {
        const node = document.nodes[at]!;
        this.#spend(1);
        if (node.has('itemprop')) found.push(node);
        if (node.has('itemscope')) at = node.end;
      }
    };
    search(item.order + 1, item.end);
    for (const id of tokensOf(item, 'itemref')) {
      const part = document.elementById(id);
      if (part) search(part.order, part.end);
    }
    return inDocumentOrder(found);
  }

  /** Search engines take `content` from any element, so sites write it there. */
  #text(element: TreeNode): string {
    const stated = element.attribute('content') ?? element.attribute(VALUE_ATTRIBUTES.get(element.name) ?? '');
    if (stated !== undefined) return stated.trim();
    const href = element.attribute(URL_ATTRIBUTES.get(element.name) ?? '');
    return href === undefined ? innerTextOf(element, this.document) : (parseUrl(href, this.baseUrl, 'utf-8') ?? href);
  }
}

const referencedIds = ({ nodes }: DocumentNode): ReadonlySet<string> =>
  new Set(nodes.filter((node) => node.has('itemref')).flatMap((node) => tokensOf(node, 'itemref')));
