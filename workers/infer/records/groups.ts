// Sorts a page's boxes into groups of like ones. The children of a group are sorted together, so cards come into one group
// though they lie in several row wrappers, or on several pages.
import type { Box } from '../boxes.js';
import { bestOf, overlapOf } from '../counting.js';
import { classesOf, kindOfName } from '../selectors/classes.js';
import { isSpannedRecord } from './headers.js';

export interface Group {
  /** In the order of the pages, and of each page. */
  readonly members: readonly Box[];
  readonly below: readonly Group[];
}

const SHAPE_DEPTH = 5;
const SHAPE_SIZE = 80;
/** A box is compared with this many groups, the latest first, and with this many members of each. */
const COMPARED_GROUPS = 24;
const COMPARED_MEMBERS = 3;
const INLINE = /^(?:b|i|em|strong|code|sup|sub|abbr|mark|u)$/;

const shapes = new WeakMap<Box, ReadonlySet<string>>();

/** The tags and classes near its top. */
function shapeOf(box: Box): ReadonlySet<string> {
  const known = shapes.get(box);
  if (known) return known;
  const shape = new Set<string>();
  let level = [box];
  for (let depth = 0; depth < SHAPE_DEPTH && shape.size < SHAPE_SIZE; depth++) {
    for (const parent of level)
      parent.children.slice(0, 30).forEach(({ tag, classes, isEmpty }, i) => {
        if (/^t[dh]$/.test(tag) && depth === 0) shape.add(`cell ${i}`).add(`cell ${i} of ${parent.children.length}`);
        else if (isEmpty || INLINE.test(tag)) return;
        else shape.add(`${parent.tag} ${tag}`);
        if (classes.length > 0 && !isEmpty) shape.add(`.${classes[0]}`);
      });
    level = level.flatMap(({ children }) => children).slice(0, 60);
  }
  shapes.set(box, shape);
  return shape;
}

export const shapeLikeness = (a: Box, b: Box): number => overlapOf(shapeOf(a), shapeOf(b));

export const sharesMeaning = (a: Box, b: Box): boolean =>
  a.classes.some((name) => b.classes.includes(name) && kindOfName(name) === 'meaning');

/** Over 0 for boxes of one kind, and the more the closer. */
function likeness(a: Box, b: Box): number {
  if (a.tag !== b.tag) return 0;
  const [id, classes] = [a.element.attribute('id'), overlapOf(new Set(a.classes), new Set(b.classes))];
  if (a.page !== b.page && id !== undefined && id === b.element.attribute('id')) return 3;
  if (a.tag === 'tr' && isSpannedRecord(a) && isSpannedRecord(b)) return 3;
  const shape = shapeLikeness(a, b);
  const isItem = /^(?:li|dt|dd|article|tbody|ul|ol|dl|h\d)$/.test(a.tag);
  const hasClass = classesOf(a.element).length > 0;
  // Two boxes with nothing below them have only their classes to go by.
  if (shapeOf(a).size + shapeOf(b).size === 0) return classes >= 0.5 || isItem ? 1 + classes : 0;
  const needed =
    classes >= 0.5 && (hasClass || isItem)
      ? isItem
        ? 0
        : 0.2
      : sharesMeaning(a, b)
        ? 0.35
        : classes > 0.3
          ? 0.45
          : 0.6;
  return shape >= needed ? 0.1 + shape + classes : 0;
}

function sortOut(boxes: readonly Box[]): Box[][] {
  const groups: Box[][] = [];
  for (const box of boxes) {
    const closeness = (members: Box[]): number =>
      Math.max(...[...members.slice(0, COMPARED_MEMBERS - 1), members.at(-1)!].map((member) => likeness(member, box)));
    const near = groups.filter(([first]) => first!.tag === box.tag).slice(-COMPARED_GROUPS);
    const closest = bestOf(near, (members) => closeness(members) || -Infinity);
    if (closest) closest.push(box);
    else groups.push([box]);
  }
  return groups;
}

function groupOf(members: readonly Box[]): Group {
  const children = members.flatMap((box) =>
    box.children.filter((child) => !child.isEmpty || child.children.length > 0),
  );
  return { members, below: sortOut(children).map(groupOf) };
}

const groupsBelow = ({ below }: Group): Group[] => below.flatMap((group) => [group, ...groupsBelow(group)]);

export const groupsOf = (bodies: readonly Box[]): Group[] => groupsBelow(groupOf(bodies));
