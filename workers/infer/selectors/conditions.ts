// The pieces that a CSS selector is built from. Each has a cost: how hard it is to read, and how soon it will break.
import type { DocumentNode } from '../../page/tree/document.js';
import type { TreeNode } from '../../page/tree/node.js';
import { ancestorsOf, elementBeside, elementsBelow, elementsIn, isElement } from '../tree.js';
import { classesOf, kindOfName, type NameKind, stemOf } from './classes.js';
import { cssName, cssValue } from './quoting.js';

/** An element, and the page or record in which a selector would look for it. */
export interface Located {
  readonly element: TreeNode;
  readonly scope: TreeNode;
  readonly document: DocumentNode;
}

/** In the order of a selector: `ancestor parent > sibling + tag.own:filter`. */
export const SLOTS = ['ancestor', 'parent', 'sibling', 'tag', 'own', 'filter'] as const;

export interface Condition {
  readonly slot: (typeof SLOTS)[number];
  /** With its combinator. */
  readonly css: string;
  readonly cost: number;
  test(located: Located): boolean;
}

/** A tag, class or attribute. */
interface Mark {
  readonly css: string;
  readonly cost: number;
  readonly isTag?: boolean;
  test(element: TreeNode): boolean;
}

const NAME_COSTS: Record<NameKind, number> = { meaning: 1, utility: 2.4, state: 5, numbered: 6, generated: 14 };
const POSITION_COST = 6;
const TELLING_TAGS = /^(?:h[1-6]|time|img|article|main|address|figcaption|blockquote|ins|del|d[ltd]|table|tbody|tr)$/;
const NAMING_ATTRIBUTE =
  /^(?:itemprop|property|name|rel|role|scope|headers|slot|data-(?:test.*|qa.*|cy|hook|automation.*|field|label|th|title-?type|role|type|component.*|col(?:umn)?))$/;
const PRESENT_ATTRIBUTE = /^(?:href|datetime|title|itemscope|colspan|id|data-(?!v-)[a-z-]+)$/;
const MOST_CLASSES = 12;
const MOST_ANCESTORS = 10;
/** Of the elements below one, for `:has()`. */
const MOST_INNER = 40;

function marksOfClass(name: string, position: number): Mark[] {
  const kind = kindOfName(name);
  // Of two good names, the short one reads better, and the first is likelier to be the kind than a variant.
  const cost = NAME_COSTS[kind] + name.length / 200 + Math.min(position, 2) / 25;
  const whole: Mark = { css: `.${cssName(name)}`, cost, test: (element) => classesOf(element).includes(name) };
  const stem = kind === 'generated' ? stemOf(name) : undefined;
  if (stem === undefined) return [whole];
  const test = (element: TreeNode): boolean => element.attribute('class')?.includes(stem) ?? false;
  return [whole, { css: `[class*=${cssValue(stem)}]`, cost: 2.5, test }];
}

function marksOfAttribute(name: string, value: string): Mark[] {
  const marks: Mark[] = [];
  const equals = (element: TreeNode): boolean => element.attribute(name) === value;
  if (name === 'id' && /^\S+$/.test(value))
    marks.push({ css: `#${cssName(value)}`, cost: NAME_COSTS[kindOfName(value)] + 0.1, test: equals });
  if (NAMING_ATTRIBUTE.test(name) && value !== '' && value.length <= 40 && !/\d{2}/.test(value))
    marks.push({ css: `[${cssName(name)}=${cssValue(value)}]`, cost: name === 'itemprop' ? 0.9 : 1.6, test: equals });
  if (PRESENT_ATTRIBUTE.test(name)) marks.push({ css: `[${name}]`, cost: 3.5, test: (element) => element.has(name) });
  const start = name === 'id' ? /^[a-z]{3,}[-_]?(?=\d)/i.exec(value)?.[0] : undefined;
  if (start !== undefined)
    marks.push({
      css: `[id^=${cssValue(start)}]`,
      cost: 3,
      test: (element) => !!element.attribute(name)?.startsWith(start),
    });
  const folder = name === 'href' ? /^(?:(?:https?:)?\/\/[^/]+)?(\/[a-z_-]+\/)./i.exec(value)?.[1] : undefined;
  if (folder !== undefined)
    marks.push({
      css: `[href*=${cssValue(folder)}]`,
      cost: 3.2,
      test: (element) => !!element.attribute(name)?.includes(folder),
    });
  return marks;
}

const knownMarks = new WeakMap<TreeNode, Mark[]>();

function marksOf(element: TreeNode): Mark[] {
  let marks = knownMarks.get(element);
  if (marks) return marks;
  const { name, attributes } = element;
  const cost = TELLING_TAGS.test(name) ? 1.2 : name === 'div' || name === 'span' ? 2.6 : 1.5;
  const classes = classesOf(element).flatMap(marksOfClass);
  marks = [
    { css: cssName(name), cost, isTag: true, test: (other) => other.name === name },
    ...classes.sort((a, b) => a.cost - b.cost).slice(0, MOST_CLASSES),
  ];
  for (let i = 0; i < attributes.length; i += 2) marks.push(...marksOfAttribute(attributes[i]!, attributes[i + 1]!));
  knownMarks.set(element, marks);
  return marks;
}

const positions = new WeakMap<TreeNode, { child: number; ofType: number }>();

function positionOf(element: TreeNode): { child: number; ofType: number } {
  if (!positions.has(element)) {
    const counts = new Map<string, number>();
    elementsIn(element.parent!).forEach((sibling, i) => {
      counts.set(sibling.name, (counts.get(sibling.name) ?? 0) + 1);
      positions.set(sibling, { child: i + 1, ofType: counts.get(sibling.name)! });
    });
  }
  return positions.get(element)!;
}

function positionMarks(element: TreeNode): Mark[] {
  const { child, ofType } = positionOf(element);
  // A table's columns do keep their places.
  const cost = /^t[dh]$/.test(element.name) ? 2 : POSITION_COST + Math.min(child, 10) / 5;
  const isLast = (other: TreeNode): boolean => !elementBeside(other, 'next');
  return [
    {
      css: child === 1 ? ':first-child' : `:nth-child(${child})`,
      cost,
      test: (other) => positionOf(other).child === child,
    },
    { css: `:nth-of-type(${ofType})`, cost: cost + 0.1, test: (other) => positionOf(other).ofType === ofType },
    ...(isLast(element) ? [{ css: ':last-child', cost: cost + 0.3, test: isLast }] : []),
  ];
}

/** An element's marks, and its tag at its position. */
function contextMarks(element: TreeNode): Mark[] {
  const marks = marksOf(element);
  const tag = marks[0]!;
  const placed = positionMarks(element).map((at): Mark => ({
    css: tag.css + at.css,
    cost: tag.cost + at.cost,
    test: (other) => tag.test(other) && at.test(other),
  }));
  return [...marks, ...placed];
}

function isBelow({ element, scope }: Located, mark: Mark): boolean {
  for (let at = element.parent; at && at !== scope; at = at.parent) if (mark.test(at)) return true;
  return false;
}

function hasInside({ element, document: { nodes } }: Located, mark: Mark): boolean {
  for (let i = element.order + 1; i <= element.end; i++) if (isElement(nodes[i]!) && mark.test(nodes[i]!)) return true;
  return false;
}

const innerMarks = ({ element, document }: Located): Mark[] =>
  elementsBelow(element, document).slice(0, MOST_INNER).flatMap(marksOf);

const outerElements = ({ element, scope }: Located): TreeNode[] =>
  ancestorsOf(element, scope).filter(({ name }) => name !== 'html' && name !== 'body');

function condition(slot: Condition['slot'], css: string, cost: number, test: Condition['test']): Condition {
  return { slot, css, cost, test };
}

/** What is true of an element that a selector should find. */
export function conditionsFor(wanted: Located): Condition[] {
  const { element, scope } = wanted;
  const outer = outerElements(wanted);
  const [parent] = outer;
  const before = elementBeside(element, 'previous');
  // The far ancestors that count are those that a page names as its parts.
  const named = outer.filter((one, i) => i < MOST_ANCESTORS || one.has('id') || one.name === 'main');
  return [
    ...marksOf(element).map((mark) =>
      condition(mark.isTag ? 'tag' : 'own', mark.css, mark.cost, (at) => mark.test(at.element)),
    ),
    ...positionMarks(element).map((mark) => condition('filter', mark.css, mark.cost, (at) => mark.test(at.element))),
    condition('filter', ':not([class])', 4.5, (at) => !at.element.has('class')),
    ...(element.parent === scope && isElement(scope)
      ? [condition('parent', '> ', 1.5, (at) => at.element.parent === at.scope)]
      : []),
    ...(parent ? contextMarks(parent) : []).map((mark) =>
      condition(
        'parent',
        `${mark.css} > `,
        mark.cost + 0.5,
        ({ element: { parent: above }, scope: top }) => above !== top && mark.test(above!),
      ),
    ),
    ...named.flatMap((ancestor, i) =>
      (i < 4 ? contextMarks(ancestor) : marksOf(ancestor)).map((mark) =>
        condition('ancestor', `${mark.css} `, mark.cost + 0.2 + i / 20, (at) => isBelow(at, mark)),
      ),
    ),
    ...(before ? marksOf(before) : []).map((mark) =>
      condition('sibling', `${mark.css} + `, mark.cost + 3.5, (at) => {
        const sibling = elementBeside(at.element, 'previous');
        return sibling !== null && mark.test(sibling);
      }),
    ),
    ...innerMarks(wanted).map((mark) =>
      condition('filter', `:has(${mark.css})`, mark.cost + 2.8, (at) => hasInside(at, mark)),
    ),
  ];
}

/** What is false of an element that a selector finds and should not. A state, such as `.sponsored`, is just what to rule out. */
export function conditionsAgainst(rival: Located): Condition[] {
  const after = elementBeside(rival.element, 'next');
  const costOf = ({ cost }: Mark): number => (cost >= NAME_COSTS.state && cost < NAME_COSTS.numbered ? 1.5 : cost);
  return [
    ...marksOf(rival.element).map((mark) =>
      condition('filter', `:not(${mark.css})`, costOf(mark) + 2, (at) => !mark.test(at.element)),
    ),
    ...(after ? marksOf(after) : []).map((mark) =>
      condition('filter', `:not(:has(+ ${mark.css}))`, costOf(mark) + 5, (at) => {
        const sibling = elementBeside(at.element, 'next');
        return sibling === null || !mark.test(sibling);
      }),
    ),
    condition('filter', ':not(:first-child)', POSITION_COST - 1, (at) => positionOf(at.element).child !== 1),
    condition('filter', ':not(:last-child)', POSITION_COST + 1, (at) => elementBeside(at.element, 'next') !== null),
    ...outerElements(rival)
      .slice(0, MOST_ANCESTORS)
      .flatMap(marksOf)
      .map((mark) => condition('filter', `:not(${mark.css} *)`, costOf(mark) + 3.2, (at) => !isBelow(at, mark))),
    ...innerMarks(rival).map((mark) =>
      condition('filter', `:not(:has(${mark.css}))`, costOf(mark) + 3, (at) => !hasInside(at, mark)),
    ),
  ];
}
