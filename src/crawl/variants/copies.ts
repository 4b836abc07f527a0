// Whether a page is a copy of content that its site has shown already. What it declares is never enough by itself
// to call its text known: canonical links are often wrong, and some sites put `noindex` on every page.
import type { Sign } from './site.js';

/** The share of a page's text that may be new where the site itself calls it a copy. */
const LITTLE = 0.02;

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
}

export interface Copy {
  readonly signs: readonly Sign[];
  /** It shows a selection of known content that no page has shown, so another value may show what is not known. */
  readonly selects: boolean;
}

/** Nothing for a page with content of its own. */
export function judgeCopy(page: Comparison): Copy | undefined {
  const declared = (['noindex', 'canonical', 'nofollow'] as const).filter((sign) => page[sign]);
  if (page.sameText)
    return { signs: ['text', ...declared], selects: !page.noindex && !(page.sameTitle && page.isEcho) };
  if (page.noindex) return { signs: declared, selects: !page.sameEntries };
  if (declared.length > 0 && page.sameTitle && page.newLength <= page.length * LITTLE)
    return { signs: declared, selects: !page.isEcho };
  if (page.newLength === 0 || (page.newWording === 0 && page.hasFilters))
    return { signs: ['listing', ...declared], selects: true };
  return undefined;
}
