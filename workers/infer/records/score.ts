// How much a group of boxes looks like the list that its page is for.
import type { Box } from '../boxes.js';
import { isMoney } from '../columns/prices.js';
import { commonestOf, groupBy, meanOf, sampleOf, shareOf, sumOf, varietyOf } from '../counting.js';
import { isInMain, weightOf } from '../regions.js';
import { type Group, shapeLikeness } from './groups.js';
import { isTableFrame } from './headers.js';
import { areTails, boxesIn, isLine, type Row, rowsOf } from './rows.js';

export interface Scored {
  readonly group: Group;
  readonly rows: readonly Row[];
  readonly score: number;
}

const SAMPLE = 24;
const MOST_KINDS = 6;
const LONGEST_TEXT = 300;

export const isHeading = ({ tag }: Box): boolean => /^h[1-6]$/.test(tag);
const textOf = (row: Row): string => row.map(({ text }) => text.slice(0, 200)).join();

/** `/item/17` and `/item/18` have one pattern. */
export function patternOf(url: string): string {
  const { host, pathname, searchParams } = new URL(url);
  const folders = pathname.split('/').filter(Boolean).slice(0, -1);
  return [host, folders.length, folders[0]?.replace(/\d+/g, ''), [...searchParams.keys()][0]].join(' ');
}

/** How many different things a record says. Ten links in a row are one thing, and so are five paragraphs. */
export function kindsIn(row: Row): number {
  const kindOf = (box: Box): string => {
    const place = box.upTo(row[0].parent).find(({ tag }) => /^t[dh]$/.test(tag));
    const cell = place && place !== row[0] ? place.parent!.children.indexOf(place) : '';
    const inProse = box.parent!.ownText.length > 40 && box !== row[0];
    return inProse
      ? ''
      : [box.tag, box.classes[0], box.parent!.tag, box.parent!.classes[0], cell, /^\P{L}*$/u.test(box.ownText)].join();
  };
  const shown = boxesIn(row).filter((box) => box.isImage || /[\p{L}\p{N}]/u.test(box.ownText));
  const kinds = new Set(shown.slice(0, 40).map(kindOf));
  kinds.delete('');
  return Math.min(kinds.size, MOST_KINDS);
}

const urlsOf = (row: Row): string[] => boxesIn(row).flatMap(({ url }) => url ?? []);

/** The share of records with a link that no other has. */
function ownLinkShare(rows: readonly Row[]): number {
  const urls = rows.map((row) => [...new Set(urlsOf(row))]);
  const users = groupBy(urls.flat(), (url) => url);
  return shareOf(urls, (own) => own.some((url) => users.get(url)!.length === 1));
}

/** The parts of a text: headings that link nowhere and what follows them, paragraphs, or whole lists. */
export function areSections(rows: readonly Row[]): boolean {
  const isSection = (row: Row): boolean => {
    const [lead] = row;
    if (/^(?:p|blockquote|pre|ul|ol)$/.test(lead.tag))
      return (
        lead.linkCharacters < 0.3 * lead.characters &&
        kindsIn([lead]) < 3 + Number(lead.classes.length === 0) &&
        !lead.children.some((child) => child.links > 0 && lead.text.startsWith(child.text))
      );
    const boxes = boxesIn(row);
    const heading = boxes
      .find(({ characters, ownText }) => characters > 0 && ownText !== '')
      ?.upTo(lead)
      .find(isHeading);
    const isLinked =
      heading?.upTo(lead).some(({ isLink }) => isLink) ||
      (heading?.linkCharacters ?? 0) > (heading?.characters ?? 0) / 2;
    const isOpen = heading === lead || lead.tag === 'section' || /\b(?:sect(?:ion)?|refsect)/.test(lead.words);
    return (
      heading !== undefined &&
      isOpen &&
      !isLinked &&
      sumOf(boxes, ({ ownText }) => (ownText.length > 60 ? ownText.length : 0)) > 200
    );
  };
  return shareOf(rows, isSection) >= 0.5;
}

/** The blocks of a page's layout share a class, and little else. */
function coherenceOf(rows: readonly Row[]): number {
  const pairs = rows.slice(1).map((row, i) => [row[0], rows[i]![0]] as const);
  const shape = meanOf(pairs, ([a, b]) => shapeLikeness(a, b));
  const size = meanOf(
    pairs,
    ([a, b]) =>
      (1 + Math.min(a.element.end - a.element.order, b.element.end - b.element.order)) /
      (1 + Math.max(a.element.end - a.element.order, b.element.end - b.element.order)),
  );
  return Math.min(1, shape / 0.65) * Math.min(1, size / 0.6);
}

/** The boxes of a section, a row wrapper or a column hold little but further records. */
function wrapsRecords(rows: readonly Row[], groups: readonly Group[]): boolean {
  const tops = new Set(rows.flat());
  const isWithin = (box: Box): boolean => box.upTo().some((outer) => tops.has(outer) && outer !== box);
  const size = (box: Box): number => box.characters + 10 * box.images;
  const whole = sumOf(rows.flat(), size);
  return groups.some((group) => {
    const members =
      group.members.length >= 1.4 * rows.length && isWithin(group.members[group.members.length >> 1]!)
        ? group.members.filter(isWithin)
        : [];
    if (members.length < 1.4 * rows.length || sumOf(members, size) < 0.25 * whole) return false;
    const repeats = members.length / groupBy(members, ({ parent }) => parent).size;
    const inner = repeats >= 1.4 ? rowsOf(members) : [];
    if (sumOf(inner.flat(), size) < 0.65 * whole) return false;
    const sample = sampleOf(inner, SAMPLE);
    const patterns = sample.map((row) => urlsOf(row).slice(0, 1).map(patternOf)[0]);
    const usual = commonestOf(patterns);
    const areLinked =
      usual !== undefined && shareOf(patterns, (one) => one === usual) > 0.7 && ownLinkShare(sample) > 0.7;
    if (/^t[dh]$/.test(members[0]!.tag)) return areLinked;
    return (
      areLinked ||
      ownLinkShare(sample) > 0.9 ||
      meanOf(sample, kindsIn) >= 2.5 ||
      shareOf(sample, ([box]) => box.images) > 0.9
    );
  });
}

/** What the same group shows on a further page too is a menu or a side bar. */
function repeatedShare(first: readonly Row[], others: readonly Row[]): number {
  const seen = new Set(others.slice(0, 500).map((row) => textOf(row) + urlsOf(row)[0]));
  return shareOf(first, (row) => row[0].characters > 0 && seen.has(textOf(row) + urlsOf(row)[0]));
}

export function scoreOf(group: Group, firstPage: Box['page']): Scored | undefined {
  const own = group.members.filter(({ page }) => page === firstPage);
  const mostInOne = Math.max(0, ...[...groupBy(own, ({ parent }) => parent).values()].map(({ length }) => length));
  if (mostInOne < 2) return undefined;
  const rows = rowsOf(group.members);
  const first = rows.filter(([{ page }]) => page === firstPage);
  const sample = sampleOf(first, SAMPLE);
  const having = (test: (box: Box) => boolean): number => shareOf(sample, (row) => boxesIn(row).some(test));
  const kinds = meanOf(sample, kindsIn);
  const linked = ownLinkShare(sample);
  const length = meanOf(sample, (row) =>
    Math.sqrt(
      Math.min(
        LONGEST_TEXT,
        sumOf(row, (box) => box.characters + 15 * box.images),
      ),
    ),
  );
  const [{ tag, parent }] = first[0]!;
  const isTable = tag === 'tr' && kinds >= 2;
  const factors = [
    Math.min(first.length, 40) ** 0.8 * Math.max(1, first.length / 40) ** 0.4 * (first.length === 2 ? 0.6 : 1),
    length * Math.max(kinds, 0.5),
    meanOf(sample, ([box]) => weightOf(box)) * (isInMain(first[0]![0]) ? 1.4 : 1),
    isTable ? 1 : 0.4 + 0.6 * linked,
    1 + 0.3 * having(isHeading) + 0.2 * having(({ isImage }) => isImage),
    1 + 0.6 * having(({ ownText }) => isMoney(ownText)) + 0.3 * having((box) => box.tag === 'time'),
    Math.max(
      0.1,
      varietyOf(
        sample.map(
          (row) =>
            textOf(row) +
            urlsOf(row)[0] +
            boxesIn(row)
              .find((box) => box.isImage)
              ?.element.attributes.join(),
        ),
      ),
    ),
    1 - 0.9 * repeatedShare(sample, rows.slice(first.length)),
    // Paragraphs, and the links in them, are prose.
    (tag === 'p' && meanOf(sample, ([box]) => box.linkCharacters / (box.characters || 1)) < 0.2) ||
    (parent!.ownText.length > 20 * mostInOne && !sample.every(isLine))
      ? 0.2
      : 1,
    /^t[dh]$/.test(tag) && linked < 0.8 ? 0.2 : 1,
    areTails(first) || shareOf(sample, ([box]) => isTableFrame(box)) > 0.5 ? 0.1 : 1,
    areSections(sample) ? 0.3 : 1,
    Math.max(0.15, coherenceOf(sample)),
    // The page's own heading is in no record.
    sample.filter((row) => boxesIn(row).some((box) => box.tag === 'h1')).length === 1 ? 0.3 : 1,
  ];
  return { group, rows, score: factors.reduce((product, factor) => product * factor) };
}

/** The best first. Only the leading ones are tested for being wrappers, as that looks at all below them. */
export function rankGroups(groups: readonly Group[], firstPage: Box['page']): Scored[] {
  const byScore = (a: Scored, b: Scored): number => b.score - a.score;
  const leading = groups
    .flatMap((group) => scoreOf(group, firstPage) ?? [])
    .sort(byScore)
    .slice(0, 30);
  return leading.map((one) => (wrapsRecords(one.rows, groups) ? { ...one, score: one.score / 20 } : one)).sort(byScore);
}
