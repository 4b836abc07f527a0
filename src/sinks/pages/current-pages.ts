// The rows that the state says the page store is to hold, and what must be written to make it so.
import type { Store } from '../../model/backend.js';
import { digest } from '../../model/identity.js';
import type { StoredPage } from '../../model/page-store.js';
import { after, type CrawlKeys } from '../../store/keys.js';
import { parseStored } from '../../store/reading.js';
import type { PageChanges, PageWrite } from './tables.js';

/** Few, as the links and the HTML of one page may take megabytes. */
const PARTS_AT_ONCE = 8;
/** One transaction takes about this many bytes of links and HTML. */
const CHANGES_BYTES = 2 * 2 ** 20;

/** A page whose row differs, and which of its parts do. */
interface Difference extends Omit<PageWrite, 'links' | 'html'> {
  readonly linksDiffer: boolean;
  /** The digest of the HTML to write, `null` to take it out, or nothing to leave it. */
  readonly html?: string | null;
}

/** Whether a row's `digest` is as crawld writes it. One that a user made up is not. */
export const isOwnDigest = (stored: string): boolean => /^[\w-]{16} [\w-]{16} ([\w-]{16})?$/.test(stored);

function differenceOf(page: StoredPage, stored: string | undefined, withHtml: boolean): Difference | undefined {
  const html = (withHtml && page.html) || '';
  const wanted = [digest(JSON.stringify(page)), page.links, html].join(' ');
  if (wanted === stored) return undefined;
  // In HBase, a row that is half written has an empty digest, with which nothing agrees.
  const [, storedLinks, storedHtml] = (stored ?? '  ').split(' ');
  return {
    page,
    digest: wanted,
    isNew: stored === undefined,
    linksDiffer: storedLinks !== page.links,
    html: storedHtml === html ? undefined : html || null,
  };
}

export class CurrentPages {
  readonly #store: Store;
  readonly #keys: CrawlKeys;

  constructor(store: Store, keys: CrawlKeys) {
    this.#store = store;
    this.#keys = keys;
  }

  async rows(urls: readonly string[]): Promise<(StoredPage | undefined)[]> {
    const stored = await this.#store.getMany(urls.map((url) => this.#keys.pageRows.key(digest(url))));
    return stored.map((row) => row && parseStored<StoredPage>(row));
  }

  /** In a fixed order, from the first or after `last`. None at the end. */
  async urlsAfter(last: string | undefined, limit: number): Promise<string[]> {
    const { pageRows } = this.#keys;
    const range = last === undefined ? pageRows.all : after(pageRows.all, pageRows.key(digest(last)));
    return (await this.#store.range(range, limit)).map(([, row]) => parseStored<StoredPage>(row).url);
  }

  /** `stored` has the tables' digests for these URLs. It gives at least one part, which may be empty. */
  async *changes(
    urls: readonly string[],
    stored: ReadonlyMap<string, string>,
    withHtml: boolean,
  ): AsyncGenerator<PageChanges> {
    const rows = await this.rows(urls);
    const removed = urls.filter((_, i) => !rows[i]);
    const differences = rows.flatMap((page) => (page && differenceOf(page, stored.get(page.url), withHtml)) ?? []);
    let [written, size]: [PageWrite[], number] = [[], 0];
    while (differences.length > 0) {
      for (const write of await Promise.all(differences.splice(0, PARTS_AT_ONCE).map((one) => this.#withParts(one)))) {
        if (!write) continue;
        if (size >= CHANGES_BYTES) {
          yield { written, removed: [] };
          [written, size] = [[], 0];
        }
        written.push(write);
        size += (write.links?.length ?? 0) + (write.html?.length ?? 0);
      }
    }
    yield { written, removed };
  }

  /** Nothing if a part has gone: the page has changed again meanwhile, and a later chunk names it. */
  async #withParts({ linksDiffer, html, ...write }: Difference): Promise<PageWrite | undefined> {
    const { pageLinks, pageHtml } = this.#keys;
    const slot = digest(write.page.url);
    const wanted = [
      linksDiffer ? pageLinks.key(slot, write.page.links) : [],
      html ? pageHtml.key(slot, html) : [],
    ].flat();
    const parts = wanted.length > 0 ? await this.#store.getMany(wanted) : [];
    if (parts.includes(undefined)) return undefined;
    return { ...write, links: linksDiffer ? String(parts[0]) : undefined, html: html && String(parts.at(-1)) };
  }
}
