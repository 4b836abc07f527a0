// The trap rule `content`: a chain of pages that all say the same leads nowhere.
// Hashing a page's text has a cost, so it starts only where two pages in a row have equally many links.
import { digest } from '../model/identity.js';
import { LIMITS } from '../model/limits.js';
import type { PageContent } from '../model/records.js';
import type { Likeness } from '../model/request.js';
import type { Skip } from '../politeness/scope.js';
import { withoutSessionId } from '../politeness/session-ids.js';

/** In a chain that branches, a page is a trap only at the end of a run of this length. */
const SHORTEST_RUN = 2;
const MOST_TEXTS = 10_000;
const MOST_SESSION_PAGES = 200_000;

export const wantsTextHash = (likeness: Likeness | undefined): boolean => likeness?.run !== undefined;

/** Items count too, as data may lie in scripts and attributes. The site spider's hold only the URL and depth. */
function sayingOf({ textHash, items, url, usedDepth }: PageContent): string | undefined {
  if (textHash === undefined || usedDepth) return textHash;
  return digest(textHash + items.map(({ json }) => json.replaceAll(url, '')).join());
}

export class SameContent {
  /** For each text met, how many pages have repeated it since one of them last led to a new text. */
  readonly #repeats = new Map<string, number>();
  /** For each page with a session id and each text of it, the URL that gave it first. */
  readonly #sessionPages = new Map<string, string>();

  /** Call this for every page. Pages that look alike but keep leading to new ones are an honest listing. */
  note(inherited: Likeness | undefined, content: PageContent): void {
    const text = inherited?.text === undefined ? undefined : sayingOf(content);
    if (text === undefined || text === inherited!.text || this.#repeats.has(text)) return;
    if (this.#repeats.size >= MOST_TEXTS) this.#repeats.clear();
    this.#repeats.set(text, 0).set(inherited!.text!, 0);
  }

  /** What the page's links inherit, and whether they are a trap. `leadsOn`: it has new links for another step. */
  judge(inherited: Likeness | undefined, content: PageContent, leadsOn: boolean): { likeness: Likeness; trap?: Skip } {
    const links = content.linkCount;
    if (leadsOn || !inherited) return { likeness: { links } };
    const text = sayingOf(content);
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
    if (this.#repeats.size >= MOST_TEXTS) this.#repeats.clear();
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
    if (this.#sessionPages.size < MOST_SESSION_PAGES) this.#sessionPages.set(page, digest(url));
    return false;
  }
}
