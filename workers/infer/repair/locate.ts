// Finds the elements of a page that hold an earlier value.
import type { JsonValue } from '../../../src/model/json.js';
import { escapeRegex } from '../../../src/model/regex.js';
import type { DeclaredField } from '../../../src/spider/declared/schema.js';
import { textOf } from '../../../src/spider/declared/template.js';
import { innerTextOf } from '../../page/inner-text.js';
import type { DocumentNode } from '../../page/tree/document.js';
import type { TreeNode } from '../../page/tree/node.js';
import { listOf } from '../../step/declared/place.js';
import { bestOf, commonestOf, groupBy } from '../counting.js';
import { holds } from '../tree.js';
import { isEmpty, isFound, likenessOf, withoutMarkup } from './agreement.js';
import { withoutFormer } from './former.js';
import { innermost, isInFrame, kindOf, type Location, textLengthOf, visibleLength } from './places.js';
import { type Case, elementsOf, readerOf } from './reading.js';

const NOWHERE: Location = { nodes: [], former: [] };
/** Characters that may stand round a value in its element, and round one that a regex picks out. */
const SURROUNDING = 80;
const SURROUNDING_A_REGEX = 2000;
const LONGEST_AFFIX = 30;

/** In its text, or in an attribute such as `datetime`. */
const hasDigit = ({ order, end }: TreeNode, { nodes }: DocumentNode): boolean =>
  nodes
    .slice(order, end + 1)
    .some(({ kind, value, attributes }) =>
      kind === 'text' ? /\p{Nd}/u.test(value) : attributes.some((text) => /\d{4}/.test(text)),
    );

/** Spares reading the elements that are too long or too short to hold a value of this length. */
export function mayHold(
  { attr, type, regex, drop, template }: DeclaredField,
  value: JsonValue,
  document: DocumentNode,
): (node: TreeNode) => boolean {
  if (attr !== undefined) return (node) => node.has(attr);
  if (type === 'url')
    return (node) =>
      node.has('href') || node.has('src') || (node.end - node.order === 1 && document.textOf(node).includes('/'));
  const length = visibleLength(withoutMarkup(textOf(value)));
  const isVerbatim = (type === undefined || type === 'html' || type === 'markdown') && template === undefined;
  const least = isVerbatim && length > 40 ? length / 2 : type === 'date' || type === 'html' ? 0 : 1;
  const most =
    (drop === undefined || drop === '*' ? 1.3 : 3) * length + (regex === undefined ? SURROUNDING : SURROUNDING_A_REGEX);
  return (node) => {
    const own = textLengthOf(node, document);
    return own >= least && own <= most && (type !== 'date' || hasDigit(node, document));
  };
}

/** Less those in the page's head or frame, and those that only hold such a one. */
export function inContent(nodes: readonly TreeNode[]): TreeNode[] {
  const aside = nodes.filter((node) => isInFrame(node) || node.closest('head'));
  return nodes.filter((node) => !aside.some((inner) => holds(node, inner)));
}

/** A number can be read from a whole card too, until that gains another. A currency's code is no further text. */
function closeFitting(nodes: readonly TreeNode[], document: DocumentNode): TreeNode[] {
  const lettersIn = (node: TreeNode): number => document.textOf(node).match(/\p{L}/gu)?.length ?? 0;
  const inner = innermost(nodes);
  return nodes.filter((node) => inner.some((one) => holds(node, one) && lettersIn(node) <= lettersIn(one) + 3));
}

/** The elements of one kind that hold all of a list's members. */
function locateList(
  members: readonly JsonValue[],
  nodes: readonly TreeNode[],
  one: Case,
  read: (node: TreeNode) => JsonValue,
): Location {
  const isComplete = (group: readonly TreeNode[]): boolean =>
    isFound(
      likenessOf(
        [...members],
        group.flatMap((node) => listOf(read(node))),
      ),
    );
  const groups = [...groupBy(innermost(nodes), (node) => kindOf(node, one.scope)).values(), innermost(nodes)];
  return {
    nodes: bestOf(groups.filter(isComplete), ({ length }) => -Math.abs(length - members.length)) ?? [],
    former: [],
  };
}

/** `mayBeFormer`: the field is itself about former values, as one named `oldPrice` is. */
export function locate(name: string, way: DeclaredField, cases: readonly Case[], mayBeFormer: boolean): Location[] {
  const reader = readerOf(way);
  const located = cases.map((one) => {
    const { page, item } = one;
    const earlier = item[name] ?? null;
    if (isEmpty(earlier)) return NOWHERE;
    const members = way.many ? listOf(earlier) : [earlier];
    const read = (scope: TreeNode): JsonValue => reader({ page, scope });
    const tests = members.map((member) => mayHold(way, member, page.document));
    const likenesses = new Map<TreeNode, string>();
    for (const node of elementsOf(one)) {
      if (!tests.some((test) => test(node))) continue;
      const values = way.many ? listOf(read(node)) : [read(node)];
      const found = members.flatMap((member) => values.map((value) => likenessOf(member, value))).find(isFound);
      if (found) likenesses.set(node, found);
    }
    const all = [...likenesses.keys()];
    if (way.many) return locateList(members, all, one, read);
    // An element round the exact value only adds to it.
    const exact = all.filter((node) => likenesses.get(node) === 'same');
    const holding = all.filter((node) => exact.includes(node) || !exact.some((inner) => holds(node, inner)));
    const isPickedOut =
      way.attr === undefined && (way.type === 'number' || way.type === 'date' || way.regex !== undefined);
    return { nodes: isPickedOut ? closeFitting(holding, page.document) : holding, former: [] };
  });
  return mayBeFormer || way.many || way.attr !== undefined ? located : withoutFormer(name, reader, cases, located);
}

/** Regexes for values that have gained fixed words, as in "By Ann Lee" and "Kettle (new)". */
export function regexesFor(name: string, cases: readonly Case[]): string[] {
  const found = cases.flatMap((one) => {
    const value = one.item[name];
    const { document } = one.page;
    if (typeof value !== 'string' || value.length < 2) return [];
    const holding = elementsOf(one).filter(
      (node) =>
        textLengthOf(node, document) <= value.length + 2 * LONGEST_AFFIX && innerTextOf(node, document).includes(value),
    );
    return innermost(holding).flatMap((node) => {
      const [before = '', after = ''] = innerTextOf(node, document).split(value);
      // A word or figure that the value runs into is not round it but part of something else.
      if (before + after === '' || /[\p{L}\p{N}]$/u.test(before) || /^[\p{L}\p{N}]/u.test(after)) return [];
      const [start, end] = [before, after].map((text) => escapeRegex(text).replaceAll(' ', '\\s*'));
      return `^${start}(.+?)${end}$`;
    });
  });
  const commonest = commonestOf(found);
  return commonest !== undefined && found.filter((one) => one === commonest).length >= Math.min(2, cases.length)
    ? [commonest]
    : [];
}
