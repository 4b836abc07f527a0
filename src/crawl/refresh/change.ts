// What counts as a change of a page. Its bytes often differ by a token or a clock, so it is judged by what it gives.
import { LinkReader, type PackedLinks } from '../../model/links.js';
import type { PageContent } from '../../model/records.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import type { Entry } from '../pipeline/entry.js';

const gave = ({ items, reports }: PageContent): string => JSON.stringify([items.map(({ json }) => json), reports]);

function idsOf(links: PackedLinks): Buffer {
  const reader = new LinkReader(links);
  return reader.bytes.subarray(0, reader.idOffset(reader.count));
}

/** `undefined` where the page can't be told from other causes: another spider, other data or another depth. */
export async function changeIn(
  { result, links, depth, admitted }: Entry,
  earlier: PageContent,
  draft: Draft,
  keys: CrawlKeys,
): Promise<'none' | 'items' | 'links' | undefined> {
  if (result.kind !== 'read') return 'none';
  const { content, request, prior } = result;
  if (content.input !== earlier.input || (content.usedDepth && depth !== prior?.depth)) return undefined;
  if (gave(content) !== gave(earlier)) return 'items';
  // A sidebar's links change on every page. They matter where the crawl finds other pages through them.
  if (admitted === 0 && !earlier.history?.leads && content.items.length > 0) return 'none';
  if (content.linkCount !== earlier.linkCount) return 'links';
  const [stored] = await draft.getMany([keys.links.key(request.id)]);
  return !stored || !links || idsOf(stored as Buffer).equals(idsOf(links)) ? 'none' : 'links';
}
