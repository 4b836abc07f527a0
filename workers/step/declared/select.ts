// The part of a rule that finds things: `css`, `xpath` and `path`, then `attr` and `regex`.
import type { JsonValue } from '../../../src/model/json.js';
import { followJsonPath, parseJsonPath } from '../../../src/spider/declared/json-path.js';
import type { DeclaredField } from '../../../src/spider/declared/schema.js';
import type { Page } from '../../../src/spider/page.js';
import type { Selection } from '../../../src/spider/selection.js';
import { type JsonReading, rawTextOf, readJson } from '../../page/json.js';
import { checkCss, checkXPath, isSelection } from '../../page/selection.js';
import { LivePage } from '../page.js';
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
    if (typeof inside === 'string') return here.run(() => page.parse(inside)[kind](written));
    if (inside !== undefined && !isSelection(inside))
      throw here.mistake('each has found JSON here, so read it with path');
    return here.run(() => (inside ?? page)[kind](written));
  };
}

/** What a rule does if none of the blocks that it matched is JSON. Rows and links must not vanish for that, so theirs fail. */
type IfUnreadable = 'report' | 'fail';

/** The JSON that the matches hold. A block that can't be read is reported, and costs no other. */
function jsonIn(matches: Iterable<Match>, page: Page, place: Place, ifUnreadable: IfUnreadable): JsonReading[] {
  const { effects, integers } = LivePage.partsOf(page);
  const readings = [...matches].map((match): JsonReading =>
    isSelection(match) ? readJson(rawTextOf(match) ?? '', integers) : { values: [match] },
  );
  const noneRead = readings.every(({ values }) => values.length === 0);
  const problem = (readings.find(({ broken }) => broken) ?? (noneRead ? readings[0] : undefined))?.problem;
  if (problem === undefined) return readings;
  const summary = 'what was matched is not JSON';
  if (noneRead && ifUnreadable === 'fail') throw place.mistake(`${summary}: ${problem}`);
  effects.note(`${place.name}: ${summary}`, `${place.name}: ${summary}: ${problem}`);
  return readings;
}

/** Whether the rule stands in JSON, rather than in markup. */
function readsJson({ page, inside }: Scope): boolean {
  if (inside !== undefined) return !isSelection(inside);
  if (/^\s*</.test(page.text)) return false;
  try {
    page.json();
    return true;
  } catch {
    return false;
  }
}

/**
 * With `css` or `xpath` as well, `path` reads the JSON that the matches hold, as in a `script` element. In JSON it is the
 * other way round: they read the HTML that `path` finds.
 */
export function compileSelector(selector: Selector, place: Place, ifUnreadable: IfUnreadable = 'report'): Finder {
  const findNodes = nodeFinder(selector, place);
  if (selector.path === undefined)
    return findNodes ?? (({ page, inside }) => (inside === undefined ? page.xpath('/*') : [inside]));
  const here = place.at('path');
  const path = here.run(() => parseJsonPath(selector.path!));
  const follow = (matches: Iterable<Match>, page: Page): JsonValue[] =>
    jsonIn(matches, page, here, ifUnreadable).flatMap(({ values, named }) => {
      const found = values.flatMap((root) => followJsonPath(path, root));
      // The path may start with the name that a script assigns to.
      return found.length === 0 && named ? followJsonPath(path, named) : found;
    });

  return (scope) => {
    const { page, inside } = scope;
    if (findNodes && !readsJson(scope)) return follow(findNodes(scope), page);
    const found = follow([inside === undefined || path.fromTop ? here.run(() => page.json()) : inside], page);
    return findNodes ? spread(found).flatMap((html) => [...findNodes({ page, inside: html })]) : found;
  };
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
  const find = compileSelector(selector, place, 'fail');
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
