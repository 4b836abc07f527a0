// The function library of XPath 1.0.
import { localName, namespaceOf, qualifiedName } from '../tree/names.js';
import { inDocumentOrder, type TreeNode } from '../tree/node.js';
import { type Context, type Nodes, toNumber, toText, type Types, type Value } from './values.js';

interface ParameterTypes extends Types {
  /** The first node of a node-set. */
  node: TreeNode | undefined;
  any: Value;
}

export type Parameter = keyof ParameterTypes;

export interface XPathFunction {
  readonly returns: keyof Types;
  readonly parameters: readonly Parameter[];
  /** The last parameter may be left out, may be left out to mean `.`, or may be repeated. */
  readonly last?: 'optional' | 'context' | 'repeats';
  readonly run: (context: Context, ...operands: unknown[]) => Value;
}

function define<Returns extends keyof Types, const Parameters extends readonly Parameter[]>(
  returns: Returns,
  parameters: Parameters,
  run: (context: Context, ...operands: { [I in keyof Parameters]: ParameterTypes[Parameters[I]] }) => Types[Returns],
  last?: XPathFunction['last'],
): XPathFunction {
  return { returns, parameters, run: run as unknown as XPathFunction['run'], last };
}

const SPACE = /[ \t\r\n]+/g;
const SURROGATE = /[\uD800-\uDFFF]/;

/** XPath counts characters, where JavaScript counts UTF-16 units. */
function characters(text: string): string | string[] {
  return SURROGATE.test(text) ? [...text] : text;
}

function substring(text: string, start: number, length?: number): string {
  const from = Math.max(Math.round(start), 1);
  const to = length === undefined ? Infinity : Math.round(start) + Math.round(length);
  if (!(from < to)) return '';
  const part = characters(text).slice(from - 1, to - 1);
  return typeof part === 'string' ? part : part.join('');
}

function substringAfter(text: string, mark: string): string {
  const at = text.indexOf(mark);
  return at < 0 ? '' : text.slice(at + mark.length);
}

function normalizeSpace(text: string): string {
  const spaced = text.replace(SPACE, ' ');
  return spaced.slice(spaced.startsWith(' ') ? 1 : 0, spaced.endsWith(' ') ? -1 : undefined);
}

function translate(text: string, from: string, to: string): string {
  const originals = characters(from);
  const replacements = characters(to);
  let result = '';
  for (const character of text) {
    const at = originals.indexOf(character);
    result += at < 0 ? character : (replacements[at] ?? '');
  }
  return result;
}

function elementsById({ document }: Context, ids: Value): Nodes {
  const text = typeof ids === 'object' ? ids.map((node) => document.textOf(node)).join(' ') : toText(ids);
  return inDocumentOrder(text.split(SPACE).flatMap((id) => document.elementById(id) ?? []));
}

function isLanguage({ node, document }: Context, wanted: string): boolean {
  for (let element: TreeNode | null = node; element; element = element.parent) {
    const language = element.attribute('xml:lang') ?? (document.isXml ? undefined : element.attribute('lang'));
    if (language !== undefined) return `${language.toLowerCase()}-`.startsWith(`${wanted.toLowerCase()}-`);
  }
  return false;
}

function sum({ document }: Context, nodes: Nodes): number {
  return nodes.reduce((total, node) => total + toNumber(document.textOf(node)), 0);
}

// prettier-ignore
export const FUNCTIONS: ReadonlyMap<string, XPathFunction> = new Map(Object.entries({
  last: define('number', [], ({ size }) => size),
  position: define('number', [], ({ position }) => position),
  count: define('number', ['nodes'], (_, nodes) => nodes.length),
  id: define('nodes', ['any'], elementsById),
  'local-name': define('string', ['node'], (_, node) => (node ? localName(node) : ''), 'context'),
  'namespace-uri': define('string', ['node'], (_, node) => (node ? namespaceOf(node) : ''), 'context'),
  name: define('string', ['node'], (_, node) => (node ? qualifiedName(node) : ''), 'context'),

  string: define('string', ['string'], (_, text) => text, 'context'),
  concat: define('string', ['string', 'string'], (_, ...texts) => texts.join(''), 'repeats'),
  'starts-with': define('boolean', ['string', 'string'], (_, text, start) => text.startsWith(start)),
  contains: define('boolean', ['string', 'string'], (_, text, part) => text.includes(part)),
  'substring-before': define('string', ['string', 'string'], (_, text, mark) => text.slice(0, Math.max(text.indexOf(mark), 0))),
  'substring-after': define('string', ['string', 'string'], (_, text, mark) => substringAfter(text, mark)),
  substring: define('string', ['string', 'number', 'number'], (_, text, start, length) => substring(text, start, length), 'optional'),
  'string-length': define('number', ['string'], (_, text) => characters(text).length, 'context'),
  'normalize-space': define('string', ['string'], (_, text) => normalizeSpace(text), 'context'),
  translate: define('string', ['string', 'string', 'string'], (_, text, from, to) => translate(text, from, to)),

  boolean: define('boolean', ['boolean'], (_, value) => value),
  not: define('boolean', ['boolean'], (_, value) => !value),
  true: define('boolean', [], () => true),
  false: define('boolean', [], () => false),
  lang: define('boolean', ['string'], isLanguage),

  number: define('number', ['number'], (_, value) => value, 'context'),
  sum: define('number', ['nodes'], sum),
  floor: define('number', ['number'], (_, value) => Math.floor(value)),
  ceiling: define('number', ['number'], (_, value) => Math.ceil(value)),
  round: define('number', ['number'], (_, value) => Math.round(value)),
}));
