// One value of every record, and the boxes that hold it.
import { innerTextOf } from '../../page/inner-text.js';
import type { TreeNode } from '../../page/tree/node.js';
import { anyWord, type Box } from '../boxes.js';
import { shareOf } from '../counting.js';
import { holds } from '../tree.js';

export interface Cell {
  readonly box: Box;
  /** Parts of the box that are not the value, such as an old price. */
  readonly dropped: readonly Box[];
  /** For a link or a picture, its URL. */
  readonly text: string;
  /** Where the value is only this text node of the box. */
  readonly node?: TreeNode;
  /** The box says "Weight: 3 kg", and the value is "3 kg". */
  readonly holdsLabel?: boolean;
}

export interface Column {
  readonly kind: 'text' | 'prose' | 'money' | 'old-price' | 'link' | 'image';
  /** For each record: none, one, or several as for tags. */
  readonly cells: readonly (readonly Cell[])[];
  /** What the page calls it. */
  readonly label?: string;
  /** The label is a table's header. */
  readonly hasHeader?: boolean;
  /** What a buyer pays. */
  readonly isPrice?: boolean;
  /** The value is in this attribute. */
  readonly attribute?: string;
}

const READ_MORE = anyWord('more-link more-text read-more');

export function cellOf(box: Box, parts: readonly Box[] = []): Cell {
  const dropped = [...new Set(parts)].filter(
    (part) => !parts.some((top) => top !== part && holds(top.element, part.element)),
  );
  if (dropped.length === 0) return { box, dropped, text: box.text };
  const write = (node: TreeNode): string => (dropped.some(({ element }) => holds(element, node)) ? '' : node.value);
  return { box, dropped, text: innerTextOf(box.element, box.page.document, write) };
}

/** Text in a box that a field would read, and that is no part of its value: "Continue reading", and what a class hides. */
export function extrasIn(box: Box): Box[] {
  return box.children.flatMap((child) => {
    if (child.hidden) return child.characters > 0 && box.text.includes(child.text) ? child : [];
    return child.characters < Math.min(40, box.characters) && READ_MORE.test(child.words) ? child : extrasIn(child);
  });
}

/** The boxes that show just the cell's text, from the outermost in: `h2`, `a` and `span` of one title. */
export function chainOf({ box, dropped, node }: Cell): Box[] {
  const chain = [box];
  if (box.characters === 0 || node) return chain;
  while (chain[0]!.parent?.characters === box.characters) chain.unshift(chain[0]!.parent);
  const within = (outer: Box): Box | undefined =>
    outer.children.find((one) => !one.hidden && one.characters === box.characters);
  for (
    let inner = within(box);
    inner && dropped.every(({ element }) => holds(inner!.element, element));
    inner = within(inner)
  )
    chain.push(inner);
  return chain;
}

export const isTag = ({ element }: Box): boolean => /\btag\b/.test(element.attribute('rel') ?? '');

export const cellsIn = ({ cells }: Column): Cell[] => cells.flat();
export const textsIn = (column: Column): string[] => cellsIn(column).map(({ text }) => text);
export const coverageOf = ({ cells }: Column): number => shareOf(cells, ({ length }) => length);
export const isMany = ({ cells }: Column): boolean => cells.some(({ length }) => length > 1);
