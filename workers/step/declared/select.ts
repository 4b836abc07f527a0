// The part of a rule that finds things: `css`, `xpath` and `path`, then `attr` and `regex`.
import { messageOf } from '../../../src/model/errors.js';
import type { JsonValue } from '../../../src/model/json.js';
import { followJsonPath, parseJsonPath } from '../../../src/spider/declared/json-path.js';
import type { DeclaredField } from '../../../src/spider/declared/schema.js';
import type { Page } from '../../../src/spider/page.js';
import type { Selection } from '../../../src/spider/selection.js';
import { checkCss, checkXPath, isSelection, openSelection } from '../../page/selection.js';
import type { Place } from './place.js';

/** One node of the page's tree, or one value of its JSON. */
export type Match = Selection | JsonValue;

/** What a rule reads: the whole page, or one match of an `each`. */
export interface Scope {
  readonly page: Page;
  readonly inside?: Match;
}

export type Finder = (scope: Scope) => Iterable<Match>;
export type Selector = Pick<DeclaredField, 'css' | 'xpath' | 'path'>;

export const hasSelector = ({ css, xpath, path }: Selector): boolean => (css ?? xpath ?? path) !== undefined;

function nodeFinder({ css, xpath }: Selector, place: Place): ((scope: Scope) => Selection) | undefined {
  if (css !== undefined && xpath !== undefined) throw place.mistake('give css or xpath, not both');
  const written = css ?? xpath;
  if (written === undefined) return undefined;
  const kind = css === undefined ? 'xpath' : 'css';
  const here = place.at(kind);
  if (kind === 'css' && /^(\.{0,2}\/|\(\/)/.test(written))
    throw here.mistake(`${written} looks like XPath. Write { xpath: … }`);
  here.run(() => (kind === 'css' ? checkCss : checkXPath)(written));
  return ({ page, inside }) => {
    if (inside !== undefined && !isSelection(inside))
      throw here.mistake('each has found JSON here, so read it with path');
    return here.run(() => (inside ?? page)[kind](written));
  };
}

/** With `css` or `xpath` as well, `path` reads the JSON that the matches hold, as in a `script` element. */
export function compileSelector(selector: Selector, place: Place): Finder {
  const findNodes = nodeFinder(selector, place);
  if (selector.path === undefined)
    return findNodes ?? (({ page, inside }) => (inside === undefined ? page.xpath('/*') : [inside]));
  const here = place.at('path');
  const path = here.run(() => parseJsonPath(selector.path!));

  function jsonIn(match: Match): JsonValue {
    if (!isSelection(match)) return match;
    try {
      return JSON.parse(rawTextOf(match)) as JsonValue;
    } catch (error) {
      throw here.mistake(`what was matched is not JSON: ${messageOf(error)}`);
    }
  }
  return (scope) => {
    const { page, inside } = scope;
    const roots = findNodes
      ? [...findNodes(scope)]
      : [inside === undefined || path.fromTop ? here.run(() => page.json()) : inside];
    return roots.flatMap((root) => followJsonPath(path, jsonIn(root)));
  };
}

/** `text()` collapses white space, which would change the strings inside JSON. */
function rawTextOf(selection: Selection): string {
  const {
    document,
    matches: [match = ''],
  } = openSelection(selection);
  return typeof match === 'string' ? match : document.textOf(match);
}

/** Where several things are wanted, a JSON list stands for its members. */
export const spread = (matches: Iterable<Match>): Match[] =>
  [...matches].flatMap((match): Match[] =>
    Array.isArray(match) ? match.filter((member) => member !== null) : [match],
  );

export function compileEach(written: string | Selector | undefined, place: Place): (page: Page) => Scope[] {
  if (written === undefined) return (page) => [{ page }];
  const selector = typeof written === 'string' ? { css: written } : written;
  if (!hasSelector(selector)) throw place.mistake('give css, xpath or path');
  const find = compileSelector(selector, place);
  return (page) => spread(find({ page })).map((inside) => ({ page, inside }));
}

/** A leading `(?i)` makes it ignore case. One that backtracks without end is stopped by `stepTimeout`. */
export function compileRegex(written: string, place: Place, flags = ''): RegExp {
  const [, options = '', source = ''] = /^(?:\(\?([ims]+)\))?([^]*)$/.exec(written) ?? [];
  try {
    return new RegExp(source, `${options}${flags}u`);
  } catch {
    // Unicode mode refuses harmless escapes such as `\-`, which people do write.
    return place.run(() => new RegExp(source, options + flags));
  }
}

/** Each match of a global regex: its first group that took part, or else all of it. */
export function* captures(regex: RegExp, text: string): Generator<string> {
  for (const [whole, ...groups] of text.matchAll(regex)) yield groups.find((group) => group !== undefined) ?? whole;
}
