// Reads a page's title, base and links in one pass. This is the hottest code of a crawl.
import { policyNamed, policyOfMeta, type ReferrerPolicy } from '../../../src/model/referrer.js';
import { sourcesOfImage } from '../../../src/model/image-sources.js';
import { AnchorText, anchorText } from './anchor.js';
import { forbidsFollowing, forbidsIndexing, refreshTarget } from './directives.js';
import { TagCursor } from './tags.js';
import { decodeAttribute, tidyText } from './text.js';
import { type ElementHandler, walkElements } from './walk.js';

export interface PageLink {
  /** As the page wrote it, with character references undone. */
  href: string;
  anchor: string;
  nofollow: boolean;
}

/** An href, or where it lies in the bytes. */
type Href = string | readonly [start: number, end: number];

export class LinkScan implements ElementHandler {
  /** Empty without `listsLinks`. */
  readonly links: PageLink[] = [];
  linkCount = 0;
  title: string | undefined = undefined;
  baseHref: string | undefined = undefined;
  /** A robots meta tag says so. */
  nofollow = false;
  noindex = false;
  hasScripts = false;
  /** From a `meta` element. */
  referrerPolicy: ReferrerPolicy | undefined = undefined;
  /** Of the links and pictures that have their own, by their addresses as written. */
  ownPolicies: Map<string, ReferrerPolicy> | undefined = undefined;
  /** A meta refresh leads somewhere. */
  refreshes = false;

  readonly #tag: TagCursor;
  /** The `a` that is open, and its text so far. */
  #link: PageLink | undefined = undefined;
  readonly #text = new AnchorText();
  #first: Href | undefined = undefined;
  #last: Href | undefined = undefined;

  /** `bytes` are UTF-8. `textHash` and `textSize` need `measuresText`. Only counting the links takes half the time. */
  constructor(
    readonly bytes: Buffer,
    xhtml: boolean,
    readonly measuresText: boolean,
    readonly listsLinks = true,
  ) {
    this.#tag = new TagCursor(bytes, measuresText);
    walkElements(this.#tag, xhtml, this);
    this.#endAnchor();
  }

  get firstHref(): string | undefined {
    return this.#first && this.#read(this.#first);
  }

  get lastHref(): string | undefined {
    return this.#last && this.#read(this.#last);
  }

  /** Covers the visible text and the sources of images, but no link's target. */
  get textHash(): number {
    return this.#tag.textHash;
  }

  get textSize(): number {
    return this.#tag.textSize;
  }

  open(isHtml: boolean, textStart = this.#tag.position): void {
    const tag = this.#tag;
    if (tag.name === 'a') {
      this.#endAnchor();
      this.#link = this.#add(tag.spanOf('href') ?? (isHtml ? undefined : tag.spanOf('xlink:href')));
      if (this.#link) tag.onText = this.#collect;
      return;
    }
    if (!isHtml) return;
    switch (tag.name) {
      case 'area':
        this.#add(tag.spanOf('href'), tag.utf8Attribute('alt'));
        break;
      case 'frame':
        this.#add(this.#attribute('src') || undefined, tag.utf8Attribute('title'));
        break;
      case 'iframe':
        if (!tag.has('srcdoc')) this.#add(this.#attribute('src') || undefined, tag.utf8Attribute('title'));
        break;
      case 'img':
        if (this.measuresText) tag.hash(`${tag.attribute('src')} ${tag.attribute('data-src')}`);
        this.#readImagePolicy();
        // It stands in for the text of a link that has none.
        if (this.#link?.anchor === '') this.#link.anchor = anchorText(tag.utf8Attribute('alt') ?? '');
        break;
      case 'title':
        this.title ??= tidyText(tag.slice(textStart, tag.position));
        if (this.measuresText) tag.hash(tag.slice(textStart, tag.position));
        break;
      case 'textarea':
      case 'xmp':
      case 'plaintext':
        if (this.measuresText) tag.hash(tag.slice(textStart, tag.position));
        break;
      case 'base':
        this.baseHref ??= this.#attribute('href');
        break;
      case 'meta':
        this.#readMeta();
        break;
      case 'script':
        this.hasScripts ||= !/json/i.test(tag.attribute('type') ?? '');
        break;
      default:
    }
  }

  close(): void {
    if (this.#tag.name === 'a') this.#endAnchor();
  }

  readonly #collect = (start: number, end: number, literal: boolean): void => {
    if (!this.#text.add(this.bytes, start, end, literal)) this.#endAnchor();
  };

  #endAnchor(): void {
    if (this.#link === undefined) return;
    this.#link.anchor = this.#text.take() || this.#link.anchor;
    this.#link = this.#tag.onText = undefined;
  }

  #attribute(name: string): string | undefined {
    const written = this.#tag.utf8Attribute(name);
    return written && decodeAttribute(written);
  }

  #read(href: Href): string {
    return typeof href === 'string' ? href : decodeAttribute(this.bytes.toString(undefined, href[0], href[1]));
  }

  #add(href: Href | undefined, label?: string): PageLink | undefined {
    if (href === undefined) return undefined;
    const rel = this.#tag.attribute('rel');
    const noreferrer = rel !== undefined && /(?:^|\s)noreferrer(?:$|\s)/i.test(rel);
    const policy = noreferrer ? 'no-referrer' : policyNamed(this.#tag.attribute('referrerpolicy'));
    if (policy) (this.ownPolicies ??= new Map()).set(this.#read(href), policy);
    return this.#list(href, label, rel);
  }

  #list(href: Href, label?: string, rel?: string): PageLink | undefined {
    this.linkCount++;
    this.#first ??= href;
    this.#last = href;
    if (!this.listsLinks) return undefined;
    const nofollow = rel !== undefined && /(?:^|[\s,])nofollow(?:$|[\s,])/i.test(rel);
    const link = { href: this.#read(href), anchor: label === undefined ? '' : anchorText(label), nofollow };
    this.links.push(link);
    return link;
  }

  #readImagePolicy(): void {
    const policy = policyNamed(this.#tag.attribute('referrerpolicy'));
    if (!policy) return;
    for (const url of sourcesOfImage((name) => this.#attribute(name)))
      (this.ownPolicies ??= new Map()).set(url, policy);
  }

  #readMeta(): void {
    const name = this.#tag.attribute('name')?.toLowerCase();
    if (name === 'robots' || name === 'crawld') {
      this.nofollow ||= forbidsFollowing(this.#attribute('content') ?? '');
      this.noindex ||= forbidsIndexing(this.#attribute('content') ?? '');
    }
    if (name === 'referrer')
      this.referrerPolicy = policyOfMeta(this.#attribute('content') ?? '') ?? this.referrerPolicy;
    if (this.refreshes || this.#tag.attribute('http-equiv')?.toLowerCase() !== 'refresh') return;
    const href = refreshTarget(this.#attribute('content') ?? '');
    if (href === undefined) return;
    this.refreshes = true;
    this.#list(href);
  }
}
