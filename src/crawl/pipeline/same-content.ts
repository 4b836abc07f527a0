// The trap rule `content`: a chain of pages that all say the same leads nowhere.
// Hashing a page's text has a cost, so it starts only where two pages in a row have equally many links.
import { BoundedMap } from '../../model/bounded-map.js';
import { digest } from '../../model/identity.js';
import { LIMITS } from '../../model/limits.js';
import type { PageContent } from '../../model/records.js';
import type { Similarity } from '../../model/request.js';
import type { Skip } from '../../politeness/scope.js';

/** In a chain that branches, a page is a trap only at the end of a run of this length. */
const SHORTEST_RUN = 2;
const MOST_TEXTS = 10_000;
const MOST_SESSION_PAGES = 200_000;

// Some sites put a new session id into their links on every visit, so that each page has endless URLs.
const SESSION_NAME = String.raw`[\w.-]*(?:sess(?:ion)?(?:[_-]?(?:id|key))?|sid|token|zenid)|s`;
const SESSION_ID = new RegExp(String.raw`([?&;](?:${SESSION_NAME})=)[^&;?/]{6,}|(/\(S\()\w{16,}`, 'gi');

/** Nothing, if the URL has no part that looks like one. Only the page's text can tell whether it is one. */
function withoutSessionId(url: string): string | undefined {
  const bare = url.replace(SESSION_ID, '$1$2');
  return bare === url ? undefined : bare;
}

export const wantsTextHash = (likeness: Similarity | undefined): boolean => likeness?.run !== undefined;

/** Items count too, as data may lie in scripts and attributes. The site spider's hold only the URL and depth. */
function contentHashOf({ textHash, items, url, usedDepth }: PageContent): string | undefined {
  if (textHash === undefined || usedDepth) return textHash;
  return digest(textHash + items.map(({ json }) => json.replaceAll(url, '')).join());
}

export class SameContent {
  /** For each text met, how many pages have repeated it since one of them last led to a new text. */
  readonly #repeats = new BoundedMap<string, number>(MOST_TEXTS);
  /** For each page with a session id and each text of it, the URL that gave it first. */
  readonly #sessionPages = new BoundedMap<string, string>(MOST_SESSION_PAGES);

  /** Call this for every page. Pages that look alike but keep leading to new ones are an honest listing. */
  note(inherited: Similarity | undefined, content: PageContent): void {
    const text = inherited?.text === undefined ? undefined : contentHashOf(content);
    if (text === undefined || text === inherited!.text || this.#repeats.has(text)) return;
    this.#repeats.set(text, 0).set(inherited!.text!, 0);
  }

  /** What the page's links inherit, and whether they are a trap. `leadsOn`: it has new links for another step. */
  judge(
    inherited: Similarity | undefined,
    content: PageContent,
    leadsOn: boolean,
  ): { likeness: Similarity; trap?: Skip } {
    const links = content.linkCount;
    if (leadsOn || !inherited) return { likeness: { links } };
    const text = contentHashOf(content);
    const bareUrl = withoutSessionId(content.url);
    if (bareUrl !== undefined && text !== undefined && this.#isCopy(content.url, digest(`${bareUrl} ${text}`))) {
      const reason = 'trap rule "content": it is linked from a page that was read already under another session id';
      return { likeness: { links }, trap: { verdict: 'trap', rule: 'content', reason } };
    }
    if (text === undefined || text !== inherited.text) {
      // Links that grow with each page may hide a repeated text too, so a first text is always compared once.
      const watch =
        bareUrl !== undefined || links === inherited.links || (text !== undefined && inherited.text === undefined);
      return { likeness: watch ? { links, run: 0, text } : { links } };
    }

    const run = (inherited.run ?? 0) + 1;
    const repeats = (this.#repeats.get(text) ?? 0) + 1;
    this.#repeats.set(text, repeats);
    const likeness = { links, run, text };
    const inChain = Math.min(run, repeats) + 1 >= LIMITS.trapSameContent.value;
    if (!inChain && (run < SHORTEST_RUN || repeats < LIMITS.trapSameContentTotal.value)) return { likeness };
    const reason = `trap rule "content": it is linked from the last of ${run + 1} pages in a row with the same text`;
    return { likeness, trap: { verdict: 'trap', rule: 'content', reason } };
  }

  #isCopy(url: string, page: string): boolean {
    const first = this.#sessionPages.get(page);
    if (first !== undefined) return first !== digest(url);
    this.#sessionPages.set(page, digest(url));
    return false;
  }
}
