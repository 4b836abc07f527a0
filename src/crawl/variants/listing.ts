// A page's links, read as a listing: its entries, its pager, and the links that narrow it down.
import { digest, quickHash } from '../../model/identity.js';
import type { Link, LinkReader } from '../../model/links.js';
import { originOf, pairsOf, segmentsOf, withoutQuery } from '../../model/url-parts.js';
import { entryAt } from './memory.js';
import type { Site } from './site.js';

/** So many links of one pattern, each with a text of its own, are a list of things and no buttons. */
export const SHORTEST_LIST = 5;
const NEXT =
  /^[\s›»→>⟩❯▶]+$|\b(?:next|older|more|weiter|nächste|ältere|suivante?|siguiente|próxim[ao]|successiv[ao]|volgende|następna)\b|след|далее|次|下一|다음/iu;

type Labelled = Pick<Link, 'url' | 'anchor'>;

export interface Listing {
  /** The links to pages that are no views of this one, each as its `entryAt`. */
  readonly entries: readonly number[];
  /** The links that may be entries: their patterns are new, and they repeat nothing of its URL. */
  readonly untried: readonly number[];
  /** The digest of its links' texts, in whatever order. */
  readonly anchors: string;
  /** The links to its next page. */
  readonly pager: readonly Labelled[];
  /** The links that keep all its parameters and add one. */
  readonly narrowing: readonly Labelled[];
  /** The links with a query that stand in a list. */
  readonly listed: readonly Labelled[];
  /** Its links keep a parameter of its own and change at least two others, as filters and sort orders do. */
  readonly hasFilters: boolean;
}

/** By name. A path's segments are named by their places. */
function settingsOf(url: string): Map<string, string> {
  const settings = new Map(segmentsOf(url).map((segment, i) => [`/${i}`, segment]));
  for (const [name, value] of pairsOf(url))
    settings.set(name, settings.has(name) ? `${settings.get(name)},${value}` : value);
  return settings;
}

/** By its text, or as its number is the page's plus one. An offset has a text that is another number. */
function leadsOn(anchor: string, value: string, before: string | undefined): boolean {
  if (anchor.length < 30 && NEXT.test(anchor)) return true;
  const digits = /^\D{0,5}(\d+)(?:\.\w+)?$/.exec(value)?.[1];
  if (digits === undefined) return false;
  const step = Number(digits) - Number(/\d+/.exec(before ?? '')?.[0] ?? 1);
  return step === 1 || (step >= 0 && /^\d+$/.test(anchor) && anchor !== digits);
}

/** The digest of these numbers, in this order. */
export const digestOf = (numbers: Float64Array): string => digest(new Uint8Array(numbers.buffer));

export function readListing(site: Site, url: string, links: LinkReader): Listing {
  const own = settingsOf(url);
  const [origin, path, last] = [originOf(url), withoutQuery(url), segmentsOf(url).at(-1)];
  const below = `${path.replace(/\/$/, '')}/`;
  const folder = path.slice(0, path.lastIndexOf('/', path.length - 2) + 1);
  const isNumbered = /^(?:page-?)?\d+$/.test(last ?? '');
  const [entries, untried, pager, narrowing]: [number[], number[], Labelled[], Labelled[]] = [[], [], [], []];
  const lists = new Map<string, Labelled[]>();
  const filters = new Set<string>();
  const ownPairs = pairsOf(url);
  const ownValues = new Set([last, ...ownPairs.map(([, value]) => value)]);
  const texts = new Set<number>();
  for (let position = 0; position < links.count; position++) {
    const link = { url: links.urlAt(position), anchor: links.anchorAt(position) };
    texts.add(quickHash(link.anchor));
    if (originOf(link.url) !== origin || link.url === url) continue;
    const entry = entryAt(links.bytes, links.idOffset(position));
    const shape = link.url.includes('?') ? site.meet(link.url) : undefined;
    if (shape && !lists.has(shape.pattern)) lists.set(shape.pattern, []);
    if (shape) lists.get(shape.pattern)!.push(link);
    const repeatsLast = last !== undefined && link.url.includes(last) && segmentsOf(link.url).includes(last);
    const isPlain = !shape && (!repeatsLast || link.url.startsWith(below));
    const samePath = withoutQuery(link.url) === path;
    const isOwnPage = samePath && pairsOf(link.url).every(([name, value]) => own.get(name) === value);
    const given = shape && site.yields.get(shape.pattern);
    if (!isOwnPage && (isPlain || given?.content)) entries.push(entry);
    const isUntried = shape && !given && (!samePath || ownPairs.length > 0);
    if (isUntried && !pairsOf(link.url).some(([, value]) => ownValues.has(value))) untried.push(entry);

    if (!samePath && !link.url.startsWith(isNumbered ? folder : below)) continue;
    const settings = settingsOf(link.url);
    const changed = [...settings].filter(([name, value]) => own.get(name) !== value);
    const keepsAll = [...own.keys()].every((name) => settings.has(name));
    const [name, value] = changed.at(-1) ?? [];
    if (name === undefined) continue;
    // The first page's pager may spell out its defaults, such as the sort order.
    const turnsPage = changed.some(([other, to]) => leadsOn(link.anchor, to, own.get(other)));
    if (keepsAll && turnsPage && (changed.length === 1 || !changed.some(([other]) => own.has(other)))) pager.push(link);
    else if (samePath && keepsAll && changed.length === 1 && (!own.has(name) || value!.includes(own.get(name)!)))
      narrowing.push(link);
    if (samePath && ownPairs.some(([other, kept]) => settings.get(other) === kept)) filters.add(name);
  }
  const listed = [...lists.values()].filter((list) => new Set(list.map(({ anchor }) => anchor)).size >= SHORTEST_LIST);
  const anchors = digestOf(new Float64Array(texts).sort());
  return { entries, untried, anchors, pager, narrowing, listed: listed.flat(), hasFilters: filters.size >= 2 };
}
