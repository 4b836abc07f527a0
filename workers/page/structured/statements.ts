// All that a page states about itself, in one form: schema.org's things, and `meta` elements.
import type { JsonObject, JsonValue } from '../../../src/model/json.js';
import { isObject, type ParsedPage, readStructured } from '../structured.js';
import { entities } from '../tree/library.js';
import type { TreeNode } from '../tree/node.js';

/** An object of JSON-LD or microdata. */
export interface Thing {
  readonly values: JsonObject;
  /** Without their vocabulary, and joined by spaces. */
  readonly types: string;
  /** The properties that lead to it from the top, joined by spaces. */
  readonly path: string;
  /** For microdata. */
  readonly element?: TreeNode;
}

export const listOf = (value: JsonValue | undefined): JsonValue[] =>
  value === undefined || value === null ? [] : Array.isArray(value) ? value : [value];

export const typesOf = (values: JsonObject): string =>
  listOf(values['@type'] ?? values.type)
    .map((type) => (typeof type === 'string' ? type.slice(type.search(/[^/:#]{0,100}$/)) : ''))
    .join(' ');

/** Templates escape text once too often, and leave markup in it. */
function tidy(written: string): string {
  let text = written;
  for (let times = 0; times < 2 && /&#?\w+;/.test(text); times++) text = entities().decodeHTMLStrict(text);
  return text
    .replace(/<\/?(?:br|p|div|li|ul)(?: [^<>]*|\/)?>/gi, ' ')
    .replace(/<\/?(?:a|b|i|em|strong|span|su[bp])(?: [^<>]*)?>/gi, '')
    .replace(/\s+/g, ' ')
    .trim();
}

/** The first text in a value. That of an object is its name. */
export function textIn(value: JsonValue | undefined): string | undefined {
  for (const member of listOf(value)) {
    if (typeof member === 'number') return String(member);
    const text =
      typeof member === 'string' ? tidy(member) : isObject(member) && textIn(member['@value'] ?? member.name);
    if (text && !/^(?:null|undefined|none|n\/a|-+|\{\{.*\}\})$/i.test(text)) return text;
  }
  return undefined;
}

export class Statements {
  /** In document order, those of JSON-LD first. */
  readonly things: Thing[] = [];
  readonly title?: string;
  readonly canonical?: string;
  readonly #metas = new Map<string, string[]>();
  readonly #byId = new Map<string, JsonObject>();

  static of(page: ParsedPage): Statements {
    return page.document.remember(Statements, () => new Statements(page));
  }

  private constructor(page: ParsedPage) {
    const { document } = page;
    const { data, elements } = readStructured(page);
    this.#gather([data.jsonLd, data.microdata], '', elements);
    for (const node of document.nodes) {
      if (node.name === 'meta') this.#addMeta(node);
      else if (node.name === 'title' && node.language === 'html') this.title ??= textIn(document.textOf(node));
      else if (node.name === 'link' && node.attribute('rel') === 'canonical') this.canonical ??= node.attribute('href');
    }
  }

  /** The contents of the `meta` elements of these names, in the order of the names. */
  metas(...names: string[]): string[] {
    return names.flatMap((name) => this.#metas.get(name) ?? []).flatMap((content) => textIn(content) ?? []);
  }

  meta(...names: string[]): string | undefined {
    return this.metas(...names)[0];
  }

  /** A property's values, where a reference gives the object that it names. */
  resolve(value: JsonValue | undefined): JsonValue[] {
    return listOf(value).map((member) => {
      const id = isObject(member) ? member['@id'] : member;
      const named = typeof id === 'string' ? this.#byId.get(id) : undefined;
      return named && isObject(member) ? { ...named, ...member } : (named ?? member);
    });
  }

  #addMeta(node: TreeNode): void {
    const content = node.attribute('content');
    if (!content) return;
    for (const attribute of ['name', 'property', 'itemprop', 'http-equiv']) {
      const name = node.attribute(attribute)?.trim().toLowerCase();
      // In the body, a property belongs to some part of the page.
      if (!name || (attribute === 'itemprop' && node.parent?.name !== 'head')) continue;
      const known = this.#metas.get(name);
      if (known) known.push(content);
      else this.#metas.set(name, [content]);
    }
  }

  #gather(value: JsonValue, path: string, elements: ReadonlyMap<JsonObject, TreeNode>): void {
    if (Array.isArray(value)) for (const member of value) this.#gather(member, path, elements);
    if (!isObject(value)) return;
    const types = typesOf(value);
    if (types) this.things.push({ values: value, types, path, element: elements.get(value) });
    const id = value['@id'];
    if (typeof id === 'string' && Object.keys(value).length > Object.keys(this.#byId.get(id) ?? {}).length)
      this.#byId.set(id, value);
    for (const [name, member] of Object.entries(value))
      if (typeof member === 'object') this.#gather(member, path ? `${path} ${name}` : name, elements);
  }
}
