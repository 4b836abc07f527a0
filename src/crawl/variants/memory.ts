// All that `variants: skip` remembers: the sites, the texts that they have shown, and facts about single URLs.
import { hash } from 'node:crypto';
import type { Store } from '../../model/backend.js';
import { LIMITS } from '../../model/limits.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import { HashSet } from './hash-set.js';
import { Site, type StoredSite } from './site.js';

/** Patterns and parameters in memory, over all sites. Past it the sites that were used longest ago are left to the store. */
const CACHED = 30_000;
/** A site is written once it has had a change for every so many of its patterns. A kill costs it a few samples. */
const PATTERNS_A_CHANGE = 16;

export type Fact =
  /** Of an origin: it is in the store. */
  | 'site'
  /** Of a page: it was judged with this text and these links, was a copy, had `noindex`, and `nofollow` too, had this
   * title, these link texts, led to new content. */
  | 'judged'
  | 'copy'
  | 'noindex'
  | 'dead end'
  | 'title'
  | 'anchors'
  | 'led'
  /** Of a link: it has `nofollow`, was deferred, is the next page of a listing, or is to be fetched for another reason. */
  | 'nofollow'
  | 'deferred'
  | 'pager'
  | 'wanted'
  /** Of a link: a page that is no copy has it in a list, or has it as an option of its own. */
  | 'listed'
  | 'option'
  /** Of a link: it is an option of a list, or narrows down one that may have been cut short. */
  | 'filter'
  | 'narrows'
  /** Of a pattern: a link with this text led to a copy. */
  | 'label'
  /** Of a site: a page at this path was read, this value was tried, a page had these entries, this body. */
  | 'path'
  | 'tried'
  | 'entries'
  | 'body';

/** Of an entry: some page links it, or a page that is no copy does. */
export type EntryFact = 'linked' | 'direct';

/** A page has hundreds of entries. Their ids are digests already, so the first 48 bits serve as their hashes. */
export const entryAt = (ids: Buffer, offset: number): number => ids.readUIntBE(offset, 6);
export const entryOf = (id: string): number => entryAt(Buffer.from(id, 'base64url'), 0);

const entryHash = (fact: EntryFact, entry: number): number => entry * 2 + (fact === 'direct' ? 1 : 0);

const hashOf = (text: string): number => parseInt(hash('sha256', text).slice(0, 13), 16);

export class Memory {
  readonly #draft: Draft;
  readonly #keys: CrawlKeys;
  readonly #facts: HashSet;
  readonly #texts: HashSet;
  /** The least recently used first, each with its size when it was last counted. */
  readonly #sites = new Map<string, { readonly site: Site; size: number }>();
  readonly #changes = new Map<string, number>();
  /** The sites that this turn has changed. */
  readonly #touched = new Set<string>();
  #size = 0;

  private constructor(draft: Draft, keys: CrawlKeys) {
    this.#draft = draft;
    this.#keys = keys;
    this.#facts = new HashSet(draft, keys.variantFacts, LIMITS.variantFacts.value);
    this.#texts = new HashSet(draft, keys.variantTexts, LIMITS.variantFacts.value);
  }

  static async load(store: Store, draft: Draft, keys: CrawlKeys): Promise<Memory> {
    const memory = new Memory(draft, keys);
    await Promise.all([memory.#facts.load(store), memory.#texts.load(store)]);
    return memory;
  }

  /** No page has had any evidence. */
  get isEmpty(): boolean {
    return this.#facts.isEmpty;
  }

  has(fact: Fact, about: string | undefined): boolean {
    return about !== undefined && this.#facts.has(hashOf(`${fact} ${about}`));
  }

  /** Tells whether it is new. */
  add(fact: Fact, about: string): boolean {
    return this.#facts.add(hashOf(`${fact} ${about}`));
  }

  hasEntry(fact: EntryFact, entry: number): boolean {
    return this.#facts.has(entryHash(fact, entry));
  }

  /** Tells whether it is new. */
  addEntry(fact: EntryFact, entry: number): boolean {
    return this.#facts.add(entryHash(fact, entry));
  }

  /** The hashes of one site's texts. */
  textsOf(origin: string): Pick<HashSet, 'has' | 'add'> {
    const salt = (hashOf(origin) % 2 ** 20) * 2 ** 32;
    return { has: (text) => this.#texts.has(salt + text), add: (text) => this.#texts.add(salt + text) };
  }

  /** At once, unless it has to be read. Nothing, if no page of it has had any evidence. */
  find(origin: string): Site | undefined | Promise<Site | undefined> {
    const cached = this.#sites.get(origin);
    if (!cached) return this.has('site', origin) ? this.#read(origin) : undefined;
    this.#sites.delete(origin);
    this.#sites.set(origin, cached);
    return cached.site;
  }

  /** The site, in order to change it. */
  async edit(origin: string): Promise<Site> {
    const site = (await this.find(origin)) ?? this.#cache(origin, new Site());
    this.add('site', origin);
    this.#changes.set(origin, (this.#changes.get(origin) ?? 0) + 1);
    this.#touched.add(origin);
    return site;
  }

  /** It is written in this turn, as to lose the change could lose pages. */
  keep(origin: string): void {
    this.#changes.set(origin, Infinity);
  }

  save(all: boolean): void {
    for (const origin of all ? this.#changes.keys() : this.#touched) {
      const cached = this.#sites.get(origin)!;
      this.#size += cached.site.size - cached.size;
      cached.size = cached.site.size;
      if (all || this.#changes.get(origin)! * PATTERNS_A_CHANGE >= cached.size) this.#write(origin);
    }
    this.#touched.clear();
    for (const [origin, { size }] of this.#sites) {
      if (this.#size <= CACHED) break;
      if (this.#changes.has(origin)) this.#write(origin);
      this.#sites.delete(origin);
      this.#size -= size;
    }
    this.#facts.save();
    this.#texts.save();
  }

  /** Deletes those of the sites that have dropped out of the facts, which bounds their number. */
  prune(origins: readonly string[]): void {
    for (const origin of origins)
      if (!this.has('site', origin)) this.#draft.delete(this.#keys.variantSites.key(origin));
  }

  async #read(origin: string): Promise<Site | undefined> {
    const stored = await this.#draft.getJson<StoredSite>(this.#keys.variantSites.key(origin));
    return stored && this.#cache(origin, new Site(stored));
  }

  #cache(origin: string, site: Site): Site {
    this.#sites.set(origin, { site, size: site.size });
    this.#size += site.size;
    return site;
  }

  #write(origin: string): void {
    this.#draft.putJson(this.#keys.variantSites.key(origin), this.#sites.get(origin)!.site);
    this.#changes.delete(origin);
  }
}
