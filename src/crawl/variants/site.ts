// What is known of one site's URLs: how they group into patterns, and what each pattern has given.
import { BoundedMap } from '../../model/bounded-map.js';
import { LIMITS } from '../../model/limits.js';
import { pairsOf, pathOf, segmentsOf, withoutQuery } from '../../model/url-parts.js';
import { folderPattern, isIdLike } from '../../model/url-pattern.js';

/** A parameter with more values than this names things. One with fewer may choose what kind of page it is. */
const FEW_VALUES = 24;
const LONGEST_VALUE = 40;
const LONGEST_PATTERN = 300;
const LONGEST_EXAMPLE = 300;
const MOST_PARTS = 32;

/** Why a page counts as a copy of known content. */
export type Sign = 'text' | 'listing' | 'noindex' | 'canonical' | 'nofollow' | 'nothing' | 'gone';

/** Of a pattern, or of all patterns that have one part in common. */
export interface Yield {
  fetched: number;
  /** How many had content of their own. */
  content: number;
  /** How many had been fetched when one last had new content or led to some. */
  newAt: number;
  /** Copies with the title of the page that they are a view of. */
  views: number;
  /** Copies with the same link texts as the page that links them. */
  echoes: number;
  /** Copies that may be pages of their own after all: they have an id, a title and text of their own. */
  alone: number;
  /** How many different texts the links to its copies have had. */
  labels?: number;
  /** Of the copies since `newAt`. */
  signs?: Sign[];
  example?: string;
}

/** How a copy compares with the page that links it. `Yield` counts each. */
export interface Likeness {
  readonly isView?: boolean;
  readonly isEcho?: boolean;
  readonly standsAlone?: boolean;
}

export interface Parameter {
  /** `null` once there are many. */
  values: string[] | null;
  /** How many of its values were tried, and how many of those showed another selection of the known content. */
  tried: number;
  selected: number;
  /** How many pages with it were the first to link new content. */
  led: number;
  /** How many pages have a link that adds it, and how many entries they were the first to link. */
  pages: number;
  entries: number;
}

/** One parameter of a URL with its value, or what a path adds to its linking page's. */
export interface Part {
  /** The keys of its `Parameter` and its `Yield`. */
  readonly parameter: string;
  readonly pattern: string;
  readonly pair: string;
}

export interface Shape {
  readonly pattern: string;
  /** The page that the parts are settings of. */
  readonly base: string;
  readonly parts: readonly Part[];
}

/** The most entries on a page of one path pattern, and on a variant of such a page. */
type Longest = Record<'page' | 'variant', number>;

export interface StoredSite {
  readonly yields: [string, Yield][];
  readonly parameters: [string, Parameter][];
  readonly longest: [string, Longest][];
  readonly indexable: boolean;
  readonly newsIn: number;
}

function bounded<Value>(capacity: number, entries: readonly [string, Value][] = []): BoundedMap<string, Value> {
  const map = new BoundedMap<string, Value>(capacity);
  for (const [key, value] of entries) map.set(key, value);
  return map;
}

/** It also becomes the most recently used. */
function entryOf<Value>(map: Map<string, Value>, key: string, initial: Value): Value {
  const value = map.get(key) ?? initial;
  map.set(key, value);
  return value;
}

/** The parts that the linking page's URL lacks. */
export function partsAdded({ parts }: Shape, from = ''): Part[] {
  const inherited = pairsOf(from).map((pair) => pair.join('='));
  return parts.filter(({ pair }) => !inherited.includes(pair));
}

const cut = (pattern: string): string => pattern.slice(0, LONGEST_PATTERN);

export class Site {
  readonly yields: BoundedMap<string, Yield>;
  readonly parameters: BoundedMap<string, Parameter>;
  readonly #longest: BoundedMap<string, Longest>;
  /** Some page of it has no `noindex`. Until then that says nothing of a page. */
  indexable: boolean;
  /** The last round in which one of its patterns gave something new, or one of its pages had a new entry. */
  newsIn: number;

  constructor(stored?: StoredSite, capacity: number = LIMITS.variantPatterns.value) {
    this.yields = bounded(capacity, stored?.yields);
    this.parameters = bounded(capacity, stored?.parameters);
    this.#longest = bounded(capacity, stored?.longest);
    this.indexable = stored?.indexable ?? false;
    this.newsIn = stored?.newsIn ?? 0;
  }

  get size(): number {
    return 1 + this.yields.size + this.parameters.size + this.#longest.size;
  }

  parameter(key: string): Parameter {
    return entryOf(this.parameters, key, { values: [], tried: 0, selected: 0, led: 0, pages: 0, entries: 0 });
  }

  longestAt(url: string): Longest {
    return entryOf(this.#longest, this.#pathPattern(url, false), { page: 0, variant: 0 });
  }

  /** Takes note of the link's values, and gives its shape. */
  meet(url: string): Shape {
    return this.#queryShape(url, true);
  }

  patternOf(url: string): string {
    return url.includes('?') ? this.#queryShape(url, false).pattern : this.#pathPattern(url, false);
  }

  /** Nothing for a URL that can't be a variant: it has no query, and its path doesn't repeat the linking page's. */
  shapeOf(url: string, from: string | undefined, fromCopy: boolean): Shape | undefined {
    if (url.includes('?')) return this.#queryShape(url, false);
    return from === undefined ? undefined : pathShape(url, from, fromCopy);
  }

  countCopy(shape: Shape, url: string, signs: readonly Sign[], { isView, isEcho, standsAlone }: Likeness = {}): void {
    for (const given of this.#yieldsOf(shape)) {
      given.fetched++;
      if (isView) given.views++;
      if (isEcho) given.echoes++;
      if (standsAlone) given.alone++;
      given.signs = [...new Set([...(given.signs ?? []), ...signs])];
      given.example ??= pathOf(url).slice(0, LONGEST_EXAMPLE);
    }
  }

  countLabel({ pattern }: Shape): void {
    const given = this.yields.get(pattern)!;
    given.labels = (given.labels ?? 0) + 1;
  }

  countContent(shape: Shape, round: number): void {
    for (const given of this.#yieldsOf(shape)) {
      given.fetched++;
      given.content++;
    }
    this.#renew(shape, round);
  }

  /** A copy of this shape was the first to link new content. */
  countLead(shape: Shape, from: string | undefined, round: number): void {
    for (const { parameter } of partsAdded(shape, from)) this.parameter(parameter).led++;
    this.#renew(shape, round);
  }

  toJSON(): StoredSite {
    const { yields, parameters, indexable, newsIn } = this;
    return { yields: [...yields], parameters: [...parameters], longest: [...this.#longest], indexable, newsIn };
  }

  #renew(shape: Shape, round: number): void {
    for (const given of this.#yieldsOf(shape)) {
      given.newAt = given.fetched;
      given.signs = given.example = undefined;
    }
    this.newsIn = round;
  }

  #yieldsOf({ pattern, parts }: Shape): Yield[] {
    const keys = new Set([pattern, ...parts.map((part) => part.pattern)]);
    return [...keys].map((key) =>
      entryOf(this.yields, key, { fetched: 0, content: 0, newAt: 0, views: 0, echoes: 0, alone: 0 }),
    );
  }

  /** The value, or `*` if it is one of many. */
  #generalise(parameter: string, value: string, learn: boolean): string {
    if (value.length > LONGEST_VALUE || /\d/.test(value)) return '*';
    const known = learn ? this.parameter(parameter) : this.parameters.get(parameter);
    if (learn && known!.values?.includes(value) === false && known!.values.push(value) > FEW_VALUES)
      known!.values = null;
    return known?.values === null ? '*' : value;
  }

  #pathPattern(url: string, learn: boolean): string {
    const [folder, last] = folderPattern(url);
    return cut(folder + (isIdLike(last) ? '*' : this.#generalise(cut(folder), last, learn)));
  }

  #queryShape(url: string, learn: boolean): Shape {
    const path = this.#pathPattern(url, learn);
    const shown = new Set<string>();
    const parts = pairsOf(url)
      .slice(0, MOST_PARTS)
      .map(([written, value]): Part => {
        const name = written.replace(/%[\da-f]{2}|\d+/gi, (found) => (found.startsWith('%') ? found : '*'));
        const parameter = cut(`${path}?${name}`);
        const pair = `${name}=${this.#generalise(parameter, value, learn)}`;
        shown.add(pair);
        return { parameter, pattern: cut(`${path} with ${pair}`), pair: `${written}=${value}` };
      });
    return { pattern: cut(`${path}?${[...shown].sort().join('&')}`), base: withoutQuery(url), parts };
  }
}

/**
 * `/tea/print`, linked from `/tea`, has the pattern of all pages' print views. The paths that a copy links, such as
 * `/shop/red/large` from `/shop/red`, may be filters, so each of their segments is a part.
 */
function pathShape(url: string, from: string, fromCopy: boolean): Shape | undefined {
  const [segments, above] = [segmentsOf(url), segmentsOf(from)];
  const [first = '', ...rest] = segments;
  const keepsFirst = above.length > 1 && first === above[0];
  const repeats = segments.includes(above.at(-1)!) && segments.some((segment) => !above.includes(segment));
  if (!repeats && !(fromCopy && keepsFirst && rest.some((segment) => above.includes(segment)))) return undefined;
  const shown = segments.map((segment, i) =>
    (above.includes(segment) && !(i === 0 && keepsFirst)) || /\d/.test(segment) ? '*' : segment,
  );
  const pattern = cut(`/${shown.join('/')}`);
  if (!fromCopy || !keepsFirst) return { pattern, base: url, parts: [{ parameter: pattern, pattern, pair: '' }] };
  const family = cut(`/${first}${'/*'.repeat(rest.length)}`);
  const parts = rest.slice(0, MOST_PARTS).map((pair) => ({ parameter: family, pattern: family, pair }));
  return { pattern, base: `${url.slice(0, -pathOf(url).length)}/${first}`, parts };
}
