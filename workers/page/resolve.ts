// From an href to the URL that a browser would ask for, remembered because a site repeats its links on every page.
import { unescape } from 'node:querystring';
import { matchesGlob } from '../../src/model/glob.js';
import { withoutFragment } from '../../src/model/url-parts.js';
import { encodeQuery, urlEncodingOf } from './charset/encodings.js';

/** Within a site, it is shared by all the pages of a thread that have the link. */
export interface Target {
  /** Absolute, with no fragment. */
  readonly url: string;
  /** The id of a plain GET for `reader`, the last step that asked. */
  id: string;
  reader: string | undefined;
}

const TRACKING =
  /^(?:utm_\w+|[gd]clid|gclsrc|gad_(?:source|campaignid)|[gw]braid|srsltid|_ga|_gl|fbclid|igshid|msclkid|twclid|ttclid|yclid|li_fat_id|mc_[ce]id|mkt_tok|_hsenc|_hsmi|__hs(?:tc|sc|fp)|(?:pk|mtm)_(?:campaign|kwd|keyword|source|medium|content|cid)|vero_id|oly_(?:anon|enc)_id)(?:=|$)/i;

/** The URL standard's parser, which writes a query in the page's own encoding. */
export function parseUrl(href: string, base: string, charset: string): string | undefined {
  const url = URL.parse(href, base);
  if (url === null) return undefined;
  const encoding = urlEncodingOf(charset);
  const query = encoding === 'utf-8' ? undefined : /^[^?#]*\?([^#]*)/.exec(href)?.[1];
  if (query !== undefined && /[^\0-\x7f]/.test(query)) {
    const trimmed = href.includes('#') ? query : query.replace(/(?<![\0- ])[\0- ]+$/, '');
    url.search = `?${encodeQuery(trimmed.replace(/[\t\n\r]/g, ''), encoding)}`;
  }
  return url.href;
}

/** The settings that take parameters out of links. */
export interface DroppedParams {
  readonly dropTracking: boolean;
  readonly dropParams?: readonly string[];
}

/** The other pairs stay exactly as they are written. */
function withoutParams(url: string, { dropTracking, dropParams = [] }: DroppedParams): string {
  const mark = dropTracking || dropParams.length > 0 ? url.indexOf('?') : -1;
  if (mark < 0) return url;
  const isDropped = (pair: string): boolean => {
    const name = pair.split('=', 1)[0]!;
    const fits = (glob: string): boolean => matchesGlob(glob, name) || matchesGlob(glob, unescape(name));
    return (dropTracking && TRACKING.test(pair)) || dropParams.some(fits);
  };
  const query = url.slice(mark + 1);
  // Older applications part their pairs with semicolons.
  const separator = dropParams.length > 0 && /^[^&;]*(?:;[\w-]+=[^&;]*)+$/.test(query) ? ';' : '&';
  const kept = query.split(separator).filter((pair) => !isDropped(pair));
  return kept.length === 0 ? url.slice(0, mark) : url.slice(0, mark + 1) + kept.join(separator);
}

/** `null` remembers an href that leads to no http(s) URL. */
type Memo = Map<string, Target | null>;

/** By what the hrefs in each depend on. When their cost passes the budget, all are dropped. */
const memos = new Map<string, Memo>();
const MEMO_BUDGET = 12 * 2 ** 20;
const ENTRY_COST = 200;
let memoCost = 0;

function charge(characters: number): void {
  memoCost += ENTRY_COST + characters;
  if (memoCost <= MEMO_BUDGET) return;
  memos.clear();
  memoCost = 0;
}

/** A slice keeps alive the whole page that it was cut from. Joining two parts makes a copy, which doesn't. */
export const copyOf = (text: string): string => [text.slice(0, 1), text.slice(1)].join('');

/** A path and query that the URL standard leaves as they are: nothing to escape, and no dot segment. */
const PATH = String.raw`(?:\/(?!\.|%2[eE])[\w.~%!$&'()*+,:;=@-]*){1,32}(?:\?[\w.~%!$&()*+,:;=@/?-]+)?$`;
const PLAIN_PATH = new RegExp(`^${PATH}`);
/** The same of a whole URL. Its host is a name in lower case, with no Punycode, and it has no port. */
const PLAIN_URL = new RegExp(String.raw`^https?:\/\/(?:(?!xn--)[a-z\d-]{1,63}\.){1,8}[a-z]{2,63}${PATH}`);

export class Resolver {
  readonly #base: string;
  readonly #charset: string;
  readonly #dropped: DroppedParams;
  /** The base up to its path's first slash, then each folder down to its own. None for a base that is no http(s) URL. */
  readonly #folders: string[] = [];
  readonly #memos: (Memo | undefined)[] = [];
  readonly #outside: Memo = new Map();
  #self?: Target | null;

  constructor(base: string, charset: string, dropped: DroppedParams) {
    this.#base = base;
    this.#charset = charset;
    this.#dropped = dropped;
    if (!/^https?:\/\//.test(base)) return;
    const path = base.split(/[?#]/, 1)[0]!;
    for (let slash = path.indexOf('/', 8); slash >= 0; slash = path.indexOf('/', slash + 1)) {
      this.#folders.push(path.slice(0, slash + 1));
    }
  }

  /** Nothing for an href that leads to no http(s) URL. */
  resolve(written: string): Target | null {
    const mark = written.indexOf('#');
    if (mark === 0 || written === '') return (this.#self ??= this.#parse('#'));
    // Before a fragment, a space is part of the URL. At the end it isn't.
    const href = mark < 0 || written.charCodeAt(mark - 1) <= 0x20 ? written : written.slice(0, mark);
    if (this.#folders.length === 0) return this.#parse(href);

    const isAbsolute = href.startsWith('https://') || href.startsWith('http://');
    if (isAbsolute ? !href.startsWith(this.#folders[0]!) : href.startsWith('//')) return this.#resolveOutside(href);
    if (isAbsolute || href.startsWith('/')) return this.#recall(this.#folders.length, href, href);
    // `../../a` from one folder and `../a` from its parent share an entry, whose key `/a` no other href there has.
    let climbed = 0;
    while (href.startsWith('../', climbed * 3)) climbed++;
    const level = Math.max(this.#folders.length - 1 - climbed, 0);
    if (climbed > 0) return this.#recall(level, href.slice(climbed * 3 - 1), href);
    const needsWholeBase = href.charCodeAt(0) <= 0x20 || href.startsWith('?') || href.includes(':');
    return needsWholeBase ? this.#parse(href) : this.#recall(level, href, href);
  }

  /** Most links to other sites occur on one page only, and keeping them would cost more than it saves. */
  #resolveOutside(href: string): Target | null {
    let target = this.#outside.get(href);
    if (target === undefined) {
      const url = href.startsWith('/') ? this.#base.slice(0, this.#base.indexOf('/')) + href : href;
      this.#outside.set(href, (target = PLAIN_URL.test(url) ? this.#targetAt(url) : this.#parse(href)));
    }
    return target;
  }

  /** Level `#folders.length` is for the hrefs that depend on the origin at most. */
  #recall(level: number, key: string, href: string): Target | null {
    const memo = (this.#memos[level] ??= this.#memoAt(level));
    let target = memo.get(key);
    if (target === undefined) {
      const own = copyOf(key);
      memo.set(own, (target = this.#join(level, own) ?? this.#parse(href)));
      charge(key.length + (target?.url.length ?? 0));
    }
    return target;
  }

  #memoAt(level: number): Memo {
    const { dropTracking, dropParams = [] } = this.#dropped;
    const name = `${this.#charset} ${dropTracking} ${dropParams.join('&')} ${this.#folders[level] ?? `origin ${this.#folders[0]}`}`;
    let memo = memos.get(name);
    if (memo === undefined) {
      charge(name.length);
      memos.set(name, (memo = new Map<string, Target | null>()));
    }
    return memo;
  }

  /** Does without the parser where joining gives the same. */
  #join(level: number, key: string): Target | undefined {
    const root = this.#folders[0]!;
    const folder = this.#folders[level];
    const path = key.startsWith('/') ? key : folder === undefined ? key.slice(root.length - 1) : `/${key}`;
    // A key that is the whole URL is a copy already.
    if (path.length < key.length) return PLAIN_PATH.test(path) ? this.#targetAt(key) : undefined;
    // Unlike `+`, `join` gives a flat string, which is quicker to read on every page that has the link.
    return PLAIN_PATH.test(path) ? this.#targetAt([(folder ?? root).slice(0, -1), path].join('')) : undefined;
  }

  #parse(href: string): Target | null {
    const parsed = parseUrl(href, this.#base, this.#charset);
    if (parsed === undefined || !(parsed.startsWith('https:') || parsed.startsWith('http:'))) return null;
    return this.#targetAt(withoutFragment(parsed));
  }

  #targetAt(url: string): Target {
    return { url: withoutParams(url, this.#dropped), id: '', reader: undefined };
  }
}
