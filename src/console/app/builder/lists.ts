// From two elements that are alike to the whole list that they belong to.
import type { PageTree } from '../frame/tree.js';
import { lineOf, matchesOf } from './selectors.js';
import { positionOf, stableClasses, stableId, tagOf } from './traits.js';

export interface List {
  readonly members: readonly Element[];
  /** For each member, the largest element that holds no other. */
  readonly rows: readonly Element[];
}

const sharedClasses = (a: Element, b: Element): string[] =>
  stableClasses(a).filter((name) => b.classList.contains(name));

function areAlike(a: Element, b: Element, strictly: boolean): boolean {
  if (a.localName !== b.localName || (a.localName === 'td' && positionOf(a).css !== positionOf(b).css)) return false;
  const classed = [a, b].filter((element) => stableClasses(element).length > 0).length;
  return sharedClasses(a, b).length > 0 || classed < (strictly ? 1 : 2);
}

export function listOf(a: Element, b: Element, { document, url }: PageTree): List | undefined {
  const [line, other] = [lineOf(a), lineOf(b)];
  if (
    a === b ||
    line.length !== other.length ||
    !line.every((element, level) => areAlike(element, other[level]!, level === 0))
  )
    return undefined;
  // The values of two labels are two fields.
  if (
    a.matches('dd, th + td') &&
    a.closest('dl, table') === b.closest('dl, table') &&
    a.previousElementSibling?.matches('dt, th:not([scope=row]):nth-last-child(2)')
  )
    return undefined;
  const path = line.map((element, level) => {
    const id = element === other[level] && stableId(element, url);
    const classes = sharedClasses(element, other[level]!).map((name) => `.${name}`);
    return id ? `#${id}` : (element.localName === 'td' ? positionOf(element).css : tagOf(element)) + classes.join('');
  });
  const members = matchesOf({ css: path.reverse().join(' > ') }, document);
  if (!members.includes(a) || !members.includes(b)) return undefined;
  let rows = members;
  for (;;) {
    const parents = rows.map((row) => row.parentElement!);
    if (new Set(parents).size < rows.length) return { members, rows };
    rows = parents;
  }
}

/** The list of the element and the nearest one like it, or of the element alone. */
export function listAround(element: Element, tree: PageTree): List {
  for (const ancestor of lineOf(element).slice(1)) {
    for (const other of ancestor.getElementsByTagName(element.localName)) {
      const list = listOf(element, other, tree);
      if (list) return list;
    }
  }
  return { members: [element], rows: [element] };
}
