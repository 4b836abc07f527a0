// What records and links have in common: a page had so many of them, and its entries may have moved to other pages since.
import type { Agreement } from '../../../src/model/repair.js';
import { meanOf, sumOf } from '../counting.js';

/** What a rule finds on one page. */
export interface Listed {
  /** How many entries the page had. */
  readonly had: number;
  /** The known ones among the matches, by name. */
  readonly known: ReadonlySet<string>;
  readonly added: number;
  /** All the matches are in a menu, a side column or the footer. */
  readonly inFrame: boolean;
}

export function agreementOfLists(lists: readonly Listed[]): Agreement {
  const same = sumOf(lists, ({ known }) => known.size);
  const missing = sumOf(lists, ({ had, known }) => Math.max(0, had - known.size));
  return {
    known: same + missing,
    same,
    reformatted: 0,
    changed: 0,
    missing,
    added: sumOf(lists, ({ added }) => added),
  };
}

/** Why the matches are not the list. Above all they may be a short list of the latest entries, which every page shows. */
export function whyNotTheList(lists: readonly Listed[]): string | undefined {
  const { known, same, added } = agreementOfLists(lists);
  if (same === 0 || same < added / 3) return `the best selector finds only ${same} known entries, and ${added} others`;
  const filled = lists.filter(({ had }) => had > 0);
  const coverage = meanOf(filled, ({ had, known: found, added: others }) => Math.min(1, (found.size + others) / had));
  const contents = new Set(
    lists.filter(({ known: found }) => found.size > 0).map(({ known: found }) => [...found].sort().join('\n')),
  );
  const mayBeSecondary = contents.size === 1 || lists.every(({ inFrame, known: found }) => inFrame || found.size === 0);
  const needed = !mayBeSecondary ? 0.3 : lists.length === 1 && !lists[0]!.inFrame ? 0.6 : 0.9;
  return filled.length > 0 && coverage < needed
    ? `the best selector finds only ${same} of ${known} earlier entries`
    : undefined;
}
