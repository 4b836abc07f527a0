// From examples of what is wanted to the simplest selector that finds it and is likely to last.
import { openSelection, selectNodes } from '../page/selection.js';
import type { DocumentNode } from '../page/tree/document.js';
import type { TreeNode } from '../page/tree/node.js';
import { sampleOf } from './counting.js';
import { type Example, type Goal, rolesIn, Tally } from './selectors/evidence.js';
import { labelsOf, wordingPath } from './selectors/labels.js';
import { cssName } from './selectors/quoting.js';
import { type Candidate, searchCss } from './selectors/search.js';
import { elementBeside, holds, isElement } from './tree.js';

export type { Example, Goal };

/** As a YAML spider writes it. */
export type Selector =
  { readonly css: string; readonly xpath?: never } | { readonly xpath: string; readonly css?: never };

export interface RankedSelector {
  readonly selector: Selector;
  /** In how many of the examples it is right. */
  readonly agreed: number;
  /** 0 if it is right in all. For a field it counts examples, and otherwise missed and wrong elements. */
  readonly errors: number;
  /** Matches that make it wrong. With none, its errors are only misses. */
  readonly wrong: number;
  /** About 1 for a telling class, 5 for utility classes, over 8 for a position and over 14 for a generated class. */
  readonly cost: number;
}

interface Judged extends RankedSelector {
  readonly matches: readonly (readonly TreeNode[])[];
}

const MOST_ALTERNATIVES = 3;
const MOST_SIBLINGS = 6;
/** The search learns from this many examples at first, and then from those that its selector got wrong too. */
const SEARCHED_EXAMPLES = 40;

/** What a selector finds in a page or a record, as a spider's rule would. */
export function matchesOf({ css, xpath }: Selector, document: DocumentNode, scope = document.root): TreeNode[] {
  const from = selectNodes(document, [scope]);
  const { matches } = openSelection(css === undefined ? from.xpath(xpath) : from.css(css));
  return matches.filter((match) => typeof match === 'object');
}

function judge(selector: Selector, cost: number, examples: readonly Example[], goal: Goal): Judged {
  const tally = new Tally(goal);
  const matches = examples.map((example) => {
    const found = matchesOf(selector, example.document, example.scope);
    tally.add(found.map(rolesIn(example)), example.wanted.length);
    return found;
  });
  const { agreed, wrong, risk } = tally;
  return { selector, agreed, errors: tally.errors(examples.length), cost: cost + risk, wrong, matches };
}

/** The siblings after a record, up to the one that holds a node. */
function siblingsUpTo(node: TreeNode, scope: TreeNode): TreeNode[] {
  const siblings: TreeNode[] = [];
  for (let at = elementBeside(scope, 'next'); at && siblings.length < MOST_SIBLINGS; at = elementBeside(at, 'next')) {
    siblings.push(at);
    if (holds(at, node)) return siblings;
  }
  return [];
}

/** For records of several elements in a row: `+ dd`, `+ tr .score`. */
function searchSiblings(examples: readonly Example[], goal: Goal): Candidate[] {
  const pathOf = (siblings: TreeNode[]): string => siblings.map(({ name }) => `+ ${cssName(name)}`).join(' ');
  const paths = examples.flatMap(({ wanted, scope }) =>
    scope ? wanted.map((node) => pathOf(siblingsUpTo(node, scope))) : [],
  );
  return [...new Set(paths)]
    .filter((path) => path !== '')
    .slice(0, MOST_ALTERNATIVES)
    .flatMap((path) => {
      const moved = examples.flatMap((example) =>
        matchesOf({ css: path }, example.document, example.scope).map((scope) => ({ ...example, scope })),
      );
      const inner = searchCss(moved, goal).map(({ css, cost }) => ({ css: `${path} ${css}`, cost: cost + 1 }));
      // The sibling itself is below its parent, where its own marks can be searched for.
      const own = moved.flatMap((one) =>
        one.wanted.includes(one.scope) ? (one.scope.attribute('class')?.match(/\S+/g) ?? []) : [],
      );
      const classed = [...new Set(own)].slice(0, 6).map((name) => ({ css: `${path}.${cssName(name)}`, cost: 3 }));
      return [{ css: path, cost: 2 }, ...classed, ...inner];
    });
}

function searchXPath(examples: readonly Example[]): { xpath: string; cost: number }[] {
  const found = new Map<string, number>();
  const shown = examples.filter(({ wanted }) => wanted.length > 0);
  for (const { wanted, document, scope } of sampleOf(shown, 4))
    for (const node of wanted.slice(0, 4)) {
      if (node === scope) found.set('.', 1);
      // One example can't tell a label from the value that happens to stand before this one.
      for (const { xpath, isStated } of labelsOf(node, document, scope))
        if (isStated || shown.length > 1) found.set(scope ? xpath : xpath.slice(1), isStated ? 2.3 : 6);
    }
  const byWording = wordingPath(shown.map(({ wanted, document }) => ({ element: wanted.at(-1)!, document })));
  if (byWording !== undefined) found.set(shown[0]!.scope ? byWording : byWording.slice(1), 5.5);
  return [...found].map(([xpath, cost]) => ({ xpath, cost }));
}

const byMerit = (a: Judged, b: Judged): number => a.errors - b.errors || a.cost - b.cost;

function rankSimple(examples: readonly Example[], goal: Goal): Judged[] {
  const judged = new Map<string, Judged>();
  const consider = (selector: Selector, cost: number): void => {
    const text = selector.css ?? selector.xpath;
    if (!judged.has(text)) judged.set(text, judge(selector, cost, examples, goal));
  };
  const ranked = (): Judged[] => [...judged.values()].sort(byMerit);
  const learnFrom = (some: readonly Example[]): void => {
    for (const { css, cost } of [...searchCss(some, goal), ...searchSiblings(some, goal)]) consider({ css }, cost);
  };
  const [shown, missing] = [true, false].map((has) => examples.filter(({ wanted }) => wanted.length > 0 === has));
  const sample = [...sampleOf(shown!, SEARCHED_EXAMPLES), ...sampleOf(missing!, SEARCHED_EXAMPLES / 2)];
  learnFrom(sample);
  for (const { xpath, cost } of searchXPath(examples)) consider({ xpath }, cost);
  const [best] = ranked();
  if (best && best.errors > 0 && sample.length < examples.length) {
    const failed = examples.filter((example) => judge(best.selector, 0, [example], goal).errors > 0);
    learnFrom([...new Set([...sample, ...sampleOf(failed, SEARCHED_EXAMPLES / 2)])]);
  }
  return ranked();
}

/** `.price, .special-price`: adds to a selector that is never wrong, for what it misses. */
function joinAlternatives(ranked: readonly Judged[], examples: readonly Example[], goal: Goal): Judged[] {
  const soundOf = (list: readonly Judged[]): Judged | undefined =>
    list.find(
      ({ wrong, selector, matches }) =>
        wrong === 0 && selector.css !== undefined && matches.some((found) => found.length > 0),
    );
  const joined: Judged[] = [];
  for (
    let last = soundOf(ranked);
    last && last.errors > 0 && joined.length < MOST_ALTERNATIVES - 1;
    last = joined.at(-1)
  ) {
    const { matches, selector, cost } = last;
    const rest = examples.map((example, i) => {
      const found = new Set(matches[i]);
      const isDone = goal === 'first' && found.size > 0;
      const wanted = isDone ? [] : example.wanted.filter((node) => !found.has(node));
      return { ...example, wanted, optional: [...(example.optional ?? []), ...example.wanted] };
    });
    const added = soundOf(rankSimple(rest, goal));
    if (!added) break;
    joined.push(judge({ css: `${selector.css}, ${added.selector.css}` }, cost + added.cost + 2, examples, goal));
  }
  return joined;
}

/**
 * Selectors for the examples, the best first: the fewest errors, then the least cost. Each has been run on every example.
 * With `alternatives: false`, none is a list such as `.a, .b`, which can fit examples that are themselves wrong.
 */
export function rankSelectors(
  examples: readonly Example[],
  goal: Goal = 'first',
  { alternatives = true } = {},
): RankedSelector[] {
  const simple = rankSimple(examples, goal);
  const needsMore = alternatives && simple[0]?.errors !== 0 && examples.some(({ wanted }) => wanted.some(isElement));
  return [...simple, ...(needsMore ? joinAlternatives(simple, examples, goal) : [])]
    .sort(byMerit)
    .map(({ selector, agreed, errors, wrong, cost }) => ({ selector, agreed, errors, wrong, cost }));
}

/** The best selector that is right in every example, if there is one. */
export function findSelector(examples: readonly Example[], goal: Goal = 'first'): Selector | undefined {
  const [best] = rankSelectors(examples, goal);
  return best?.errors === 0 ? best.selector : undefined;
}
