// Whether a page is a copy of content that its site has shown already. What it declares is never enough by itself
// to call its text known: canonical links are often wrong, and some sites put `noindex` on every page.
import type { Sign } from './site.js';

/** The share of a page's text that may be new where the site itself calls it a copy. */
const LITTLE = 0.02;
/** The least that a table has: new figures, and their share of its text. */
const TABLE = { figures: 8, share: 0.25 };

export interface Comparison {
  /** On a site that has other pages without it. */
  readonly noindex: boolean;
  readonly canonical: boolean;
  /** The link to it has `rel="nofollow"`. */
  readonly nofollow: boolean;
  /** Another page has had all the same text, in whatever order. */
  readonly sameText: boolean;
  /** It has the title of the page that links it, or of its own URL without the query. */
  readonly sameTitle: boolean;
  /** Another page has had the same entries. */
  readonly sameEntries: boolean;
  /** Its links have the same texts as those of the page that links it. */
  readonly isEcho: boolean;
  readonly hasFilters: boolean;
  /** Characters outside its links: all, the new ones, and those that are new beyond numbers and the words of its URL. */
  readonly length: number;
  readonly newLength: number;
  readonly newWording: number;
  /** How many of its runs of text are new only by their numbers and the words of its URL. */
  readonly newFigures: number;
}

export interface Copy {
  readonly signs: readonly Sign[];
  /** It shows a selection of known content that no page has shown, so another value may show what is not known. */
  readonly selects: boolean;
}

/** The title is not enough, as some sites have one for all their pages. */
export const isView = (page: Comparison): boolean => page.sameTitle && page.newLength <= page.length * LITTLE;

/** Its new numbers are its content, and no count of results. */
const isTable = (page: Comparison): boolean =>
  page.newFigures >= TABLE.figures && page.newLength >= page.length * TABLE.share;

/** Nothing for a page with content of its own. */
export function judgeCopy(page: Comparison): Copy | undefined {
  const declared = (['noindex', 'canonical', 'nofollow'] as const).filter((sign) => page[sign]);
  if (page.sameText)
    return { signs: ['text', ...declared], selects: !page.noindex && !(page.sameTitle && page.isEcho) };
  if (page.noindex) return { signs: declared, selects: !page.sameEntries };
  if (declared.length > 0 && isView(page)) return { signs: declared, selects: !page.isEcho };
  if (page.newLength === 0 || (page.newWording === 0 && page.hasFilters && !isTable(page)))
    return { signs: ['listing', ...declared], selects: true };
  return undefined;
}
