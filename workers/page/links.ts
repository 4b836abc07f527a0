import { ownRequestId, requestId } from '../../src/model/identity.js';
import { LIMITS } from '../../src/model/limits.js';
import { type Link, type PackedLinks, packLinks } from '../../src/model/links.js';
import type { LinkOptions } from '../../src/model/request.js';
import { routeOf } from '../../src/model/url-parts.js';
import type { ActionSign } from './scan/action-signs.js';
import { copyOf, type DroppedParams, Resolver, type Target } from './resolve.js';

export interface LinkSource {
  /** The id of the page's request. */
  readonly id: string;
  readonly baseUrl: string;
  readonly charset: string;
}

export interface LinkRules extends DroppedParams {
  readonly rewriteUrl?: (url: string) => string | URL | null;
  /** Whether a request may be rendered, so that a route in its fragment makes it a page of its own. */
  readonly keepsRoute?: (options: LinkOptions) => boolean;
  /** Names the URL's parameter that holds the page's session id. */
  readonly sessionIds?: { parameterOf(url: string): string | undefined };
  /** What the page says of a URL, as it is before `rewriteUrl`, for the trap rule `actions`. */
  readonly actionSign?: (url: string, options: LinkOptions) => ActionSign | undefined;
}

function idOf(target: Target, options: LinkOptions): string {
  const { step, role, method, body, dedupeKey, session } = options;
  if ((method ?? body ?? dedupeKey ?? session) !== undefined) return requestId(target.url, options);
  const reader = role === 'download' ? '' : step;
  if (target.reader !== reader) {
    // A digest is a slice, and a set compares slices far more slowly.
    target.id = copyOf(requestId(target.url, options));
    target.reader = reader;
  }
  return target.id;
}

type OptionsByUrl = LinkOptions | ((url: string) => LinkOptions);

const optionsFor = (options: OptionsByUrl, url: string): LinkOptions =>
  typeof options === 'function' ? options(url) : options;

function storedAnchor(anchor: string): string {
  const line = anchor.includes('\n') ? anchor.replace(/\s+/g, ' ').trim() : anchor;
  return line.length > LIMITS.anchorText.value ? line.slice(0, LIMITS.anchorText.value) : line;
}

/** Gathers the requests that one page makes: each once, in order. What other pages have linked to makes no difference. */
export class LinkCollector {
  readonly #page: LinkSource;
  readonly #rules: LinkRules;
  readonly #links: Link[] = [];
  readonly #ids = new Set<string>();
  /** How often each request was made under `dedupe: false`. */
  #occurrences?: Map<string, number>;
  /** Links that share their options also share them with `session` added. */
  #inSession?: Map<LinkOptions, LinkOptions>;
  #resolver?: Resolver;
  /** What `rewriteUrl` has made of the URLs that it changed. */
  #rewrites?: Map<string, string>;

  constructor(page: LinkSource, rules: LinkRules) {
    this.#page = page;
    this.#rules = rules;
  }

  /** Ignores an href that leads to no http(s) URL. Options that depend on the URL are given as a function of it. */
  add(href: string, anchor: string, options: OptionsByUrl): void {
    const linked = this.#target(href);
    const bare = this.#rewritten(linked);
    if (bare === null) return;
    if (bare !== linked) (this.#rewrites ??= new Map<string, string>()).set(linked!.url, bare.url);
    // Most fragments name a place in the page, and parsing each would be a tenth of a crawl's work.
    const route = href.includes('#/') || href.includes('#!') ? routeOf(URL.parse(href, bare.url)?.href ?? '') : '';
    const keepsRoute = route !== '' && this.#rules.keepsRoute?.(optionsFor(options, bare.url + route));
    const target = keepsRoute ? { url: bare.url + route, id: '', reader: undefined } : bare;
    const chosen = this.#withSession(bare.url, optionsFor(options, target.url));
    const id = chosen.dedupe === false ? this.#ownId(idOf(target, chosen)) : idOf(target, chosen);
    if (this.#ids.has(id)) {
      // A step may follow all links, and then some of them on purpose.
      const at = chosen.action ? this.#links.findIndex((link) => link.id === id) : -1;
      if (at >= 0) this.#links[at] = { ...this.#links[at]!, options: chosen };
      return;
    }
    if (this.#links.length === LIMITS.linksPerPage.value) {
      throw new RangeError(`the page makes more than ${LIMITS.linksPerPage.value} requests (limit linksPerPage)`);
    }
    this.#ids.add(id);
    const sign = this.#rules.actionSign?.(linked!.url, chosen);
    const marked = sign?.acts === undefined ? chosen : { ...chosen, acts: sign.acts };
    this.#links.push({ id, url: target.url, anchor: storedAnchor(sign?.text ?? anchor), options: marked });
  }

  /** The absolute http(s) URL, with no fragment, before `rewriteUrl`. */
  resolve(href: string): string | undefined {
    return this.#target(href)?.url;
  }

  /** As `resolve`, but a link that was followed leads where `rewriteUrl` has sent it. */
  targetOf(href: string): string | undefined {
    const url = this.resolve(href);
    return url && (this.#rewrites?.get(url) ?? url);
  }

  /** For each link whose href is a key of `byHref`: its position, and that key's value. */
  positionsOf<Value>(byHref: ReadonlyMap<string, Value>): [number, Value][] {
    const byUrl = new Map([...byHref].map(([href, value]) => [this.targetOf(href), value]));
    return this.#links.flatMap(({ url }, position) => (byUrl.has(url) ? [[position, byUrl.get(url)!]] : []));
  }

  pack(): PackedLinks {
    return packLinks(this.#links);
  }

  #target(href: string): Target | null {
    this.#resolver ??= new Resolver(this.#page.baseUrl, this.#page.charset, this.#rules);
    return this.#resolver.resolve(href);
  }

  #rewritten(target: Target | null): Target | null {
    if (target === null || this.#rules.rewriteUrl === undefined) return target;
    const url = this.#rules.rewriteUrl(target.url);
    if (url === null) return null;
    if (url instanceof URL) return this.#target(url.href);
    if (typeof url !== 'string')
      throw new TypeError(`rewriteUrl gave ${typeof url}. Return a URL, or null to drop it.`);
    return url === target.url ? target : this.#target(url);
  }

  #withSession(url: string, options: LinkOptions): LinkOptions {
    const session = this.#rules.sessionIds?.parameterOf(url);
    if (session === undefined) return options;
    const shared = (this.#inSession ??= new Map<LinkOptions, LinkOptions>());
    if (shared.get(options)?.session !== session) shared.set(options, { ...options, session });
    return shared.get(options)!;
  }

  #ownId(sharedId: string): string {
    const occurrence = (this.#occurrences ??= new Map<string, number>()).get(sharedId) ?? 0;
    this.#occurrences.set(sharedId, occurrence + 1);
    return ownRequestId(sharedId, this.#page.id, occurrence);
  }
}
