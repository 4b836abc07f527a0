// A record is one box, or several in a row: a `dt` and its `dd`, a heading and its paragraphs, two rows of a table.
import type { Box } from '../boxes.js';
import { groupBy, shareOf } from '../counting.js';
import { weightOf } from '../regions.js';

/** The first is what the spider's `each` matches. */
export type Row = readonly [Box, ...Box[]];

const LONGEST_ROW = 6;

export const boxesIn = (row: Row): Box[] => row.flatMap((box) => box.all());

/** A link that begins a line of plain text, as in a server's index of files. */
export function isLine([{ element, isLink, parent }]: Row): boolean {
  const { previous } = element;
  const space = previous?.kind === 'text' ? previous : undefined;
  const before = space?.value.trim() === '' ? space.previous : previous;
  return (
    isLink &&
    (parent!.tag === 'pre'
      ? !previous || previous.value.endsWith('\n') || previous.name === 'hr'
      : parent!.ownText !== '' && (!before || before.name === 'br'))
  );
}

const kindOf = ({ tag, classes }: Box): string => `${tag} ${classes[0] ?? ''}`;

/** Each member with the siblings that follow it, if most members are followed by some. */
export function rowsOf(members: readonly Box[]): Row[] {
  const leads = new Set(members);
  const rows: [Box, ...Box[]][] = [];
  const lasts = new Set<Row>();
  for (const parent of groupBy(members, (box) => box.parent!).keys()) {
    let row: [Box, ...Box[]] | undefined;
    for (const child of parent.children) {
      if (leads.has(child)) rows.push((row = [child]));
      else if (!child.isEmpty && !child.hidden && weightOf(child) >= weightOf(parent)) row?.push(child);
    }
    lasts.add(row!);
  }
  const inner = rows.filter((row) => !lasts.has(row));
  if (shareOf(inner, ({ length }) => length > 1) < 0.6) return rows.map(([lead]) => [lead]);
  // What follows the last record may be anything, such as the pager.
  const usual = new Set(inner.flatMap((row) => row.slice(1).map(kindOf)));
  return rows.map(([lead, ...rest]) => {
    const end = rest.findIndex((box) => !usual.has(kindOf(box)));
    return [lead, ...rest.slice(0, Math.min(LONGEST_ROW - 1, end < 0 ? rest.length : end))];
  });
}

/** Whether these are the later parts of records that begin with another box, as a `dd` is. */
export function areTails(rows: readonly Row[]): boolean {
  const firsts = [...groupBy(rows, ([lead]) => lead.parent).values()].filter(({ length }) => length > 1);
  return (
    shareOf(firsts, (list) => {
      const [lead, ...rest] = list[0]!;
      const before = lead
        .parent!.children.filter(({ isEmpty, element }) => !isEmpty && element.order < lead.element.order)
        .at(-1);
      const isCutShort = list.at(-1)!.length < list[0]!.length;
      return before && rest.length > 0 && isCutShort && kindOf(before) === kindOf(rest.at(-1)!);
    }) > 0.5
  );
}
