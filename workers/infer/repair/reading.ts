// Reads a field with the spider's own code, so that types and transforms count, and lists other ways to read it.
import type { JsonObject, JsonValue } from '../../../src/model/json.js';
import type { DeclaredField } from '../../../src/spider/declared/schema.js';
import { selectNodes } from '../../page/selection.js';
import type { TreeNode } from '../../page/tree/node.js';
import { compileField, type Row } from '../../step/declared/field.js';
import { Place } from '../../step/declared/place.js';
import type { Scope } from '../../step/declared/select.js';
import { groupBy } from '../counting.js';
import { elementsBelow, isElement } from '../tree.js';
import type { OpenPage } from './pages.js';

/** One page or record, and what it gave before. */
export interface Case {
  readonly page: OpenPage;
  readonly scope?: TreeNode;
  /** The siblings after the record that belong to it, as a `dd` does to its `dt`. */
  readonly rest?: readonly TreeNode[];
  /** Where the record is JSON. */
  readonly json?: JsonValue;
  readonly item: JsonObject;
}

export type Reader = (at: Pick<Case, 'page' | 'scope' | 'json'>, row?: Row) => JsonValue;

export const PLACE = Place.root([]).at('field');
/** For the rules of a spider in code, whose selectors are not known. */
export const NO_SELECTOR = ':not(*)';

const NO_DATA = /^(?:style|class|srcset|sizes|d|type|rel|role|target|width|height|on.*)$/;
const MOST_ATTRIBUTES = 40;

export function scopeOf({ page, scope, json }: Pick<Case, 'page' | 'scope' | 'json'>): Scope {
  return { page: page.live, inside: scope ? selectNodes(page.document, [scope]) : json };
}

/** With no selector in the field, it reads the scope itself. */
export function readerOf({ required, ...field }: DeclaredField): Reader {
  const read = compileField(field, PLACE, true);
  return (at, row) => read(scopeOf(at), row);
}

/** Records of one page are read together, as their numbers and dates explain each other. */
export function readAll(field: DeclaredField, cases: readonly Case[]): JsonValue[] {
  const read = readerOf(field);
  const rows = new Map(
    [...groupBy(cases, ({ page }) => page)].map(([page, all]) => [page, { scopes: all.map(scopeOf) }]),
  );
  return cases.map((one) => read(one, rows.get(one.page)));
}

export function elementsOf({ page: { document }, scope, rest = [] }: Omit<Case, 'item'>): TreeNode[] {
  return [scope ?? document.root, ...rest].flatMap((top) => [top, ...elementsBelow(top, document)]).filter(isElement);
}

export function attributesIn(cases: readonly Omit<Case, 'item'>[]): string[] {
  const names = cases.flatMap(elementsOf).flatMap(({ attributes }) => attributes.filter((_, i) => i % 2 === 0));
  const byName = [...groupBy(names, (name) => name)].filter(([name]) => !NO_DATA.test(name));
  return byName
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, MOST_ATTRIBUTES)
    .map(([name]) => name);
}

/** All of a rule but its selector. An XPath that ends in an attribute reads that. */
export function optionsOf<Rule extends DeclaredField>({
  css,
  xpath,
  path,
  ...options
}: Rule): Omit<Rule, 'css' | 'xpath' | 'path'> {
  const attr = options.attr ?? /\/@([\w:-]+)$/.exec(xpath ?? '')?.[1];
  return attr === undefined ? options : { ...options, attr };
}

/** The nearest to the written one first. What a reader sees comes before attributes, which a site may leave stale. */
export function waysToRead(field: DeclaredField, cases: readonly Case[], regexes: readonly string[]): DeclaredField[] {
  const written = optionsOf(field);
  const { attr, regex, decimal, order, drop, ...plain } = written;
  const { type } = plain;
  const ways: DeclaredField[] = [
    written,
    { ...plain, regex, decimal, order, drop },
    { ...plain, decimal, order, drop },
  ];
  if (type === 'number')
    ways.push({ ...plain, decimal, drop: 'del, s, strike' }, { ...plain, decimal: ',' }, { ...plain, decimal: '.' });
  if (type === 'date') ways.push({ ...plain, order: 'dmy' }, { ...plain, order: 'mdy' });
  if (type !== 'html' && type !== 'markdown') {
    if (type !== 'url') ways.push({ ...plain, drop: '*' }, ...regexes.map((one) => ({ ...plain, regex: one })));
    for (const name of attributesIn(cases)) ways.push({ ...plain, attr: name, regex }, { ...plain, attr: name });
  }
  return [...new Set(ways.map((way) => JSON.stringify(way, Object.keys(way).sort())))].map(
    (text) => JSON.parse(text) as DeclaredField,
  );
}
