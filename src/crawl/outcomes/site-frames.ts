// Whether a site's pages have a frame, told by a first or last link that most of them share.
import { BoundedMap } from '../../model/bounded-map.js';
import type { PageLook } from '../../model/outcome.js';

const MOST_SITES = 10_000;
const FEWEST_PAGES = 3;
const MOST_OF_THEM = 0.6;

/** A majority vote in constant space, for the first link and for the last. */
interface Votes {
  pages: number;
  readonly ends: { link: number; lead: number; votes: number }[];
}

export class SiteFrames {
  readonly #sites = new BoundedMap<string, Votes>(MOST_SITES);

  learn(origin: string, look: PageLook | undefined): void {
    if (!look) return;
    let site = this.#sites.get(origin);
    if (!site) this.#sites.set(origin, (site = { pages: 0, ends: [0, 1].map(() => ({ link: 0, lead: 0, votes: 0 })) }));
    site.pages++;
    site.ends.forEach((end, i) => {
      const link = look.ends?.[i] ?? 0;
      if (link !== end.link && end.lead === 0) Object.assign(end, { link, votes: 0 });
      end.lead += link === end.link ? 1 : -1;
      if (link === end.link) end.votes++;
    });
  }

  /** The site has a frame, and this page shows none of it. */
  isMissing(origin: string, { ends }: PageLook): boolean {
    const site = this.#sites.get(origin);
    const needed = Math.max(FEWEST_PAGES, MOST_OF_THEM * (site?.pages ?? 0));
    const frame = site?.ends.filter(({ link, votes }) => link !== 0 && votes >= needed) ?? [];
    return frame.length > 0 && !frame.some(({ link }) => ends?.includes(link));
  }
}
