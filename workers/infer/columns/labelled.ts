// Values that stand beside a label, such as "Weight". They are matched by it, wherever they stand in their record.
import type { TreeNode } from '../../page/tree/node.js';
import type { Box } from '../boxes.js';
import { groupBy } from '../counting.js';
import { isHeading } from '../records/score.js';
import { labelBefore, labelInside } from '../selectors/labels.js';
import { type Cell, cellOf, type Column, extrasIn, isTag } from './column.js';

interface Pair {
  readonly record: number;
  readonly label: string;
  readonly cell: Cell;
  readonly boxes: readonly Box[];
  /** "Tags: a, b" is no pair, and so neither is "Tags: a". */
  readonly isList?: boolean;
}

/** Takes the label off a value's text. */
export const AFTER_LABEL = '[:：]\\s*(.+)';
const LONGEST_VALUE = 200;
const LEAST_SHARE = 0.25;

function pairsIn(box: Box, record: number, isIgnored: (box: Box) => boolean): Pair[] {
  if (box.hidden || isIgnored(box) || isHeading(box)) return [];
  const { document } = box.page;
  const boxOf = (node: TreeNode | undefined): Box | undefined => box.children.find(({ element }) => element === node);
  const pairs: Pair[] = [];
  for (const node of box.children.length > 0 ? box.element.children() : []) {
    const value = boxOf(node);
    const text = value
      ? value.hidden || value.characters > LONGEST_VALUE
        ? ''
        : value.text
      : node.kind === 'text'
        ? node.value.replace(/\s+/g, ' ').trim()
        : '';
    const [label] = /[\p{L}\p{N}]/u.test(text) && text.length <= LONGEST_VALUE ? labelBefore(node, document) : [];
    const named = boxOf(label?.node);
    if (!label?.isStated || !named || named.links > 0 || !isLabel(named, value) || (value && isIgnored(value)))
      continue;

    const isAll = named.characters + text.replaceAll(' ', '').length >= box.characters - 1;
    const ofText = isAll && new RegExp(AFTER_LABEL).exec(box.text)?.[1] === text ? { holdsLabel: true } : { node };
    const cell = value ? cellOf(value, extrasIn(value)) : { box, dropped: [], text, ...ofText };
    pairs.push({
      record,
      label: label.text,
      cell,
      isList: value?.isLink ? box.links > 1 : value?.children.some(isTag),
      boxes: isAll ? [box] : value ? [named, value] : [named],
    });
  }
  const taken = new Set(pairs.flatMap(({ boxes }) => boxes));
  if (taken.has(box)) return pairs;
  const inner = box.children.flatMap((child) => (taken.has(child) ? [] : pairsIn(child, record, isIgnored)));
  const isPlain =
    pairs.length + inner.length === 0 &&
    box.characters <= LONGEST_VALUE &&
    !box.isLink &&
    (box.children.length <= 1 || box.children.every(({ isLink }) => isLink));
  const [label] = isPlain && /[:：]/.test(box.ownText) ? labelInside(box.element, document) : [];
  const text = label && new RegExp(AFTER_LABEL).exec(box.text)?.[1];
  if (!text || text.startsWith('//')) return [...pairs, ...inner];
  return [
    {
      record,
      label: label.text,
      cell: { box, dropped: [], text, holdsLabel: true },
      boxes: [box],
      isList: box.links > 1,
    },
  ];
}

/** Classes such as `label` and `term` are on badges and categories too. */
function isLabel(box: Box, value: Box | undefined): boolean {
  if (/^(?:dt|th|td)$/.test(box.tag)) return true;
  if (/^\d/.test(box.text)) return false;
  if (/[:：]\s*$/.test(box.text + (box.element.next?.value ?? ''))) return true;
  const isTwin = value?.tag === box.tag && value.classes.join() === box.classes.join();
  return (
    !isTwin &&
    !/\d/.test(box.text) &&
    box.parent!.children.length <= 2 &&
    box.classes.some((name) => /(?:label|key)$/i.test(name))
  );
}

/** `used` are the boxes that these columns and their labels take up. */
export function labelledColumns(
  records: readonly (readonly Box[])[],
  isIgnored: (box: Box) => boolean,
): { columns: Column[]; used: Box[] } {
  const pairs = records.flatMap((boxes, record) => boxes.flatMap((box) => pairsIn(box, record, isIgnored)));
  const byLabel = [...groupBy(pairs, ({ label }) => label)].flatMap(([label, own]) => {
    const byRecord = groupBy(own, ({ record }) => record);
    const isCommon = byRecord.size >= Math.max(2, LEAST_SHARE * records.length);
    // A pair in a `dl` or a table is a fact even where it is rare.
    const isFact = own.every(({ cell }) => /^(?:dd|td)$/.test(cell.box.tag));
    // A label with several values in one record belongs to its parts, as "Since" does to each method of a class.
    const isOfParts = [...byRecord.values()].some((same) => new Set(same.map(({ cell }) => cell.text)).size > 1);
    return (isCommon || isFact) && !isOfParts && !own.some(({ isList }) => isList) ? { label, byRecord, own } : [];
  });
  return {
    columns: byLabel.map(({ label, byRecord }) => ({
      kind: 'text',
      label,
      cells: records.map(
        (_, i) =>
          byRecord
            .get(i)
            ?.slice(0, 1)
            .map(({ cell }) => cell) ?? [],
      ),
    })),
    used: byLabel.flatMap(({ own }) => own.flatMap(({ boxes }) => boxes)),
  };
}
