// From a column to the rule that reads it in every record, and reads nothing in a record that lacks it.
import type { DeclaredField } from '../../../src/spider/declared/schema.js';
import type { TreeNode } from '../../page/tree/node.js';
import type { Box } from '../boxes.js';
import { boxesIn, type Row } from '../records/rows.js';
import { isHeading } from '../records/score.js';
import { type Example, findSelector, matchesOf, rankSelectors, type Selector } from '../selectors.js';
import { elementsBelow } from '../tree.js';
import { type Cell, cellsIn, chainOf, type Column, isMany } from './column.js';
import { imageField } from './images.js';
import { AFTER_LABEL } from './labelled.js';
import { datedBoxOf, type Typing } from './types.js';

/** A telling class that differs from the column in a few records is likelier right than the column is. */
const TRUSTED = { cost: 3, errorShare: 0.1 };

const elementsOf = (boxes: readonly Box[]): TreeNode[] => boxes.map(({ element }) => element);

function exampleOf(column: Column, row: Row, cells: readonly Cell[], typing: Typing): Example {
  const scope = row[0].tag === 'body' ? undefined : row[0].element;
  const { document } = row[0].page;
  if (column.kind === 'link') {
    const links = boxesIn(row).filter(({ isLink }) => isLink);
    const isOwn = ({ url }: Box): boolean => url === cells[0]?.text;
    return {
      document,
      scope,
      wanted: elementsOf(links.filter(isOwn)),
      unwanted: elementsOf(links.filter((link) => !isOwn(link))),
    };
  }
  const hasDrop = cellsIn(column).some(({ dropped }) => dropped.length > 0);
  const nodesOf = (cell: Cell): TreeNode[] => {
    const dated = typing.options.type === 'date' ? datedBoxOf(cell) : undefined;
    if (cell.node ?? dated) return [cell.node ?? dated!.element];
    const isExact = hasDrop || isMany(column) || column.kind === 'image' || column.attribute !== undefined;
    const inner = chainOf(cell).filter((box) => box.text === cell.box.text && box.element.order > row[0].element.order);
    return elementsOf(isExact || inner.length === 0 ? [cell.box] : inner);
  };
  return { document, scope, wanted: cells.flatMap(nodesOf) };
}

function selectorFor(column: Column, rows: readonly Row[], typing: Typing, many: boolean): Selector | undefined {
  const examples = rows.map((row, i) => exampleOf(column, row, column.cells[i]!, typing));
  const ranked = rankSelectors(examples, many ? 'all' : 'first');
  // The only link of these records need not be the only one of the next.
  const heading =
    ranked[0]?.selector.css === 'a' ? cellsIn(column)[0]!.box.upTo(rows[0]![0]).find(isHeading) : undefined;
  const headed = heading && { css: `${heading.tag} a` };
  if (headed && examples.every(({ document, scope, wanted }) => matchesOf(headed, document, scope)[0] === wanted[0]))
    return headed;
  const isFigure = typing.options.type === 'number';
  const trusted = ranked.find(
    ({ cost, errors, wrong }) =>
      cost <= TRUSTED.cost && errors <= TRUSTED.errorShare * cellsIn(column).length && !(isFigure && wrong > 0),
  );
  return (ranked[0]?.errors === 0 ? ranked[0] : trusted)?.selector;
}

/** Empty if nothing is to be dropped, and nothing if no selector can say what. */
function dropFor(column: Column): Pick<DeclaredField, 'drop'> | undefined {
  const cells = cellsIn(column);
  if (cells.every(({ dropped }) => dropped.length === 0)) return {};
  const examples = cells.map(({ box, dropped }): Example => {
    const { document } = box.page;
    const empty = elementsBelow(box.element, document).filter((element) => document.textOf(element).trim() === '');
    return {
      document,
      scope: box.element,
      wanted: elementsOf(dropped),
      optional: [...empty, ...dropped.flatMap(({ element }) => elementsBelow(element, document))],
    };
  });
  const drop = findSelector(examples, 'all')?.css;
  return drop === undefined ? undefined : { drop };
}

export function fieldFor(column: Column, rows: readonly Row[], typing: Typing): DeclaredField | undefined {
  const cells = cellsIn(column);
  // A post of the sample may have one tag, and the next one three.
  const many =
    isMany(column) ||
    (column.kind === 'text' && cells.every(({ box }) => /\btag\b/.test(box.element.attribute('rel') ?? '')));
  const selector = selectorFor(column, rows, typing, many);
  const drop = selector && dropFor(column);
  if (!selector || !drop) return undefined;
  if (column.kind === 'image') return imageField(column, rows, selector);
  if (column.kind === 'link') return { ...selector, type: 'url' };
  return {
    ...selector,
    ...(column.attribute !== undefined && { attr: column.attribute }),
    ...drop,
    ...(cells.some(({ holdsLabel }) => holdsLabel) && { regex: AFTER_LABEL }),
    ...typing.options,
    ...(many && { many }),
  };
}
