// Runs one rule for a field on the known pages or records, and looks for reasons not to trust it.
import type { JsonValue } from '../../../src/model/json.js';
import type { Agreement } from '../../../src/model/repair.js';
import type { DeclaredField } from '../../../src/spider/declared/schema.js';
import { textOf } from '../../../src/spider/declared/template.js';
import type { TreeNode } from '../../page/tree/node.js';
import { wordsOf } from '../boxes.js';
import { matchesOf, type Selector } from '../selectors.js';
import { elementsIn, isElement } from '../tree.js';
import {
  agreementOf,
  folded,
  isEmpty,
  isFigure,
  isFound,
  type Likeness,
  likenessOf,
  LONG_TEXT,
  whyUnproven,
} from './agreement.js';
import { inContent } from './locate.js';
import { innermost, likeThose, type Location, type Spot, wordsIn } from './places.js';
import { type Case, readAll } from './reading.js';

/** What one rule gives in one case. */
export interface Result extends Location {
  readonly of: Case;
  readonly earlier: JsonValue;
  readonly now: JsonValue;
  readonly likeness: Likeness;
  readonly match?: TreeNode;
  /** The selector's further matches, which are not read. */
  readonly later: readonly TreeNode[];
}

export interface Trial {
  readonly field: DeclaredField;
  readonly results: readonly Result[];
  readonly agreement: Agreement;
  readonly cost: number;
  /** Why its agreement may be chance. */
  readonly unproven?: string;
  /** Why it is not to be used. */
  readonly objection?: string;
}

/** From this cost on, a selector rests on positions or on names that won't last. */
const FRAGILE = 8;

const spotOf = ({ page: { document }, scope }: Case, node: TreeNode): Spot => ({ node, document, scope });
export const isRight = ({ likeness, former, nodes, match }: Result): boolean =>
  former.length > 0 ? nodes.includes(match!) : isFound(likeness);
export const urlOf = ({ of }: Result): string => of.page.sampled.url;

function resultsOf(
  name: string,
  field: DeclaredField,
  cases: readonly Case[],
  locations: readonly Location[],
): Result[] {
  const values = readAll(field, cases);
  const isPlain = field.path === undefined && (field.css ?? field.xpath) !== undefined;
  return cases.map((one, i) => {
    const [earlier, now] = [one.item[name] ?? null, values[i]!];
    const [first, ...later] = isPlain ? matchesOf(field as Selector, one.page.document, one.scope) : [];
    const match = first && !isElement(first) ? first.parent! : first;
    return { ...locations[i]!, of: one, earlier, now, likeness: likenessOf(earlier, now), match, later };
  });
}

/** As where a title has gained a badge. */
const isPadded = ({ earlier, now, match }: Result): boolean =>
  typeof earlier === 'string' &&
  earlier.length < LONG_TEXT &&
  textOf(now).includes(earlier) &&
  elementsIn(match!).length > 0;

function isCutShort({ earlier, now }: Result): boolean {
  const start = /^(.+?)\s*\[?(?:…|\.\.\.)\]?$/s.exec(textOf(now))?.[1];
  return start !== undefined && folded(textOf(earlier)).startsWith(folded(start));
}

/**
 * The word, such as "Was" or "Save", of a figure that was read though a later match is worded as the right ones are.
 */
export function strayWordOf(results: readonly Result[]): (result: Result) => string | undefined {
  const usual = new Set(
    results.flatMap((one) => (isRight(one) && one.match ? wordsIn(one.match, one.of.page.document) : [])),
  );
  return (one) => {
    const { match, later, former, earlier, of } = one;
    if (!match || isRight(one) || !isFigure(earlier)) return undefined;
    const newWordIn = (node: TreeNode): string | undefined =>
      wordsIn(node, of.page.document).find((word) => !usual.has(word));
    const isBetter = (node: TreeNode): boolean =>
      node.parent === match.parent && /\d/.test(of.page.document.textOf(node)) && !newWordIn(node);
    return former.includes(match) || later.some(isBetter) ? newWordIn(match) : undefined;
  };
}

/** A value that has moved on stands where the others do. One that stands elsewhere is some other value. */
export function whyAstray(name: string, results: readonly Result[]): string | undefined {
  const right = results.filter((one) => isRight(one) && one.match);
  const isUsual = likeThose(right.map(({ of, match }) => spotOf(of, match!)));
  const differing = results.filter((one) => !isRight(one) && !isEmpty(one.now) && one.match);
  const isNeighbours = ({ of, now }: Result): boolean =>
    textOf(now).length > 2 &&
    Object.entries(of.item).some(
      ([other, value]) => other !== name && value === now && !right.some((one) => one.of.item[other] === one.now),
    );
  const strayWord = strayWordOf(results);
  const astray = differing.find(
    (one) =>
      !isUsual(spotOf(one.of, one.match!)) ||
      (!Array.isArray(one.now) && one.nodes.some((node) => isUsual(spotOf(one.of, node)))) ||
      isNeighbours(one) ||
      strayWord(one) !== undefined ||
      isPadded(one) ||
      isCutShort(one),
  );
  return astray && `the best selector reads something else on ${urlOf(astray)}`;
}

function whyUnsafe(results: readonly Result[], { known, added, missing }: Agreement, cost: number): string | undefined {
  const stale = results.find(({ former, match }) => former.includes(match!));
  if (stale) return `the best selector reads a former value on ${urlOf(stale)}`;
  const overlooked = results.filter((one) => !isRight(one) && inContent(one.nodes).length > 0);
  const lost = overlooked.filter(({ now }) => isEmpty(now));
  if (overlooked.length > known / 5 || lost.length > known / 50)
    return `the best selector misses ${overlooked.length} earlier values that still stand in the pages, as on ${urlOf(overlooked[0]!)}`;
  const unread = results.filter(
    ({ likeness, earlier, match, of }) =>
      likeness === 'missing' && isFigure(earlier) && match && /\d/.test(of.page.document.textOf(match)),
  );
  if (unread.length > known / 50) return `the best selector finds no single figure on ${urlOf(unread[0]!)}`;
  if (missing > known / 3) return `the best selector finds nothing for ${missing} of ${known} earlier values`;
  if (added > (cost < FRAGILE ? (results.length - known) / 3 : 0))
    return `the best selector gives values where there were none, as on ${urlOf(results.find(({ likeness }) => likeness === 'added')!)}`;
  return undefined;
}

export const isNamed = (name: string, { css, xpath, attr }: DeclaredField): boolean =>
  wordsOf(name).some((word) => word.length > 2 && wordsOf(`${css ?? xpath} ${attr ?? ''}`).includes(word));

export const areAlike = (results: readonly Result[]): boolean =>
  new Set(results.map(({ earlier }) => textOf(earlier))).size === 1;

/** Where all the earlier values are one, any fixed text of that wording would fit. */
function whyAmbiguous(name: string, field: DeclaredField, results: readonly Result[]): string | undefined {
  if (!areAlike(results) || isNamed(name, field)) return undefined;
  const isOnlyPlace = ({ nodes, match, earlier }: Result): boolean =>
    match !== undefined &&
    inContent(nodes).includes(match) &&
    textOf(earlier).length >= 3 &&
    (field.many === true || match.name === 'h1' || innermost(inContent(nodes)).length === 1);
  return results.some(isOnlyPlace)
    ? undefined
    : 'all its earlier values are the same, so they do not show which element is meant';
}

export function tryOut(
  name: string,
  field: DeclaredField,
  cost: number,
  cases: readonly Case[],
  locations: readonly Location[],
): Trial {
  const results = resultsOf(name, field, cases, locations);
  const agreement = agreementOf(results);
  const unproven = whyUnproven(results.filter(({ former }) => former.length === 0));
  const objection =
    unproven ?? whyUnsafe(results, agreement, cost) ?? whyAstray(name, results) ?? whyAmbiguous(name, field, results);
  return { field, results, agreement, cost, unproven, objection };
}
