// Follows a list from page to page, for as long as the next page goes on with it.
import { LIMITS } from '../../src/model/limits.js';
import { withoutFragment } from '../../src/model/url-parts.js';
import type { ParsedPage } from '../page/structured.js';
import { bodyOf } from './boxes.js';
import { findRecords, type RecordHints, type Records } from './records.js';
import { boxesIn, type Row } from './records/rows.js';
import { findSelector } from './selectors.js';

export interface SeenPage extends ParsedPage {
  /** What `nextPage()` gives. */
  readonly next: string | undefined;
}

/** By the URL that was asked for: its page, or why there is none. */
export type Seen = ReadonlyMap<string, SeenPage | string>;

export interface Listing {
  readonly pages: readonly SeenPage[];
  readonly records: Records;
  readonly hasNext: boolean;
  /** A further page that would add evidence. */
  readonly wanted?: string;
  readonly notes: readonly string[];
}

const LOAD_MORE =
  /^(?:(?:load|show|view|see) more\b.{0,20}|more results|mehr (?:laden|anzeigen)|(?:voir|afficher) plus|(?:cargar|ver|mostrar) más|もっと見る|加载更多|показать ещ[её])$/i;
const ONWARD =
  /^(?:(?:next|older|weiter|nächste|suivante?|siguiente|次へ|下一页|далее)(?!\p{L}).{0,10}|.{2,20}(?:>>|[»›→]))$/iu;

const contentOf = (row: Row): string =>
  row.map(({ text }) => text).join() +
  boxesIn(row)
    .flatMap(({ url, isImage, element }) => url ?? (isImage ? element.attributes : []))
    .join();

/** A page that ignores its number shows the same records again, and another kind of page shows none. */
function goesOn(before: Records, after: Records | undefined, page: SeenPage): after is Records {
  if (!after || after.score < before.score / 4) return false;
  const known = new Set(after.rows.filter(([lead]) => lead.page !== page).map(contentOf));
  return after.rows.some((row) => row[0].page === page && !known.has(contentOf(row)));
}

function buttonNotes(page: SeenPage, { rows }: Records): string[] {
  const below = bodyOf(page)
    .all()
    .filter(({ element }) => element.order > rows.at(-1)!.at(-1)!.element.end && !element.has('disabled'));
  const button = below.find((box) => /^(?:button|a)$/.test(box.tag) && LOAD_MORE.test(box.text));
  const css = button && findSelector([{ document: page.document, wanted: [button.element] }])?.css;
  if (css !== undefined)
    return [
      `The button "${button!.text}" may show further rows. To press it, give the step list render: { click: ${JSON.stringify(css)}, times: 100 }.`,
    ];
  const onward = below
    .filter((box) => box.tag === 'button' || box.tag === 'input' || (box.tag === 'a' && !box.isLink))
    .map(({ text, element }) => (element.attribute('value') && text === '' ? element.attribute('value')! : text))
    .find((text) => ONWARD.test(text));
  return onward === undefined
    ? []
    : [`The button "${onward}" may lead to further rows. It is no link, so the spider doesn't follow it.`];
}

export function findListing(first: SeenPage, seen: Seen, hints: RecordHints): Listing | undefined {
  let records = findRecords([first], hints);
  if (!records) return undefined;
  const pages = [first];
  // In a manual, "Next" leads from the contents to their first entry.
  const entries = new Set(
    records.rows.flatMap(boxesIn).flatMap(({ url }) => (url === undefined ? [] : withoutFragment(url))),
  );
  const notes: string[] = [];
  while (pages.length < LIMITS.inferredListPages.value) {
    const { next } = pages.at(-1)!;
    if (next === undefined || entries.has(next) || pages.some(({ url }) => url === next)) break;
    const page = seen.get(next);
    if (page === undefined) return { pages, records, hasNext: true, wanted: next, notes };
    if (typeof page === 'string')
      return { pages, records, hasNext: true, notes: [`The next page, ${next}, could not be read: ${page}.`] };
    const more = findRecords([...pages, page], hints);
    if (!goesOn(records, more, page)) {
      notes.push(`${next} looks like the next page, but shows no further records of this list.`);
      break;
    }
    records = more;
    pages.push(page);
  }
  const hasNext = pages.length > 1;
  return { pages, records, hasNext, notes: hasNext ? notes : [...notes, ...buttonNotes(first, records)] };
}
