// Reads a page's title, base and links in one pass. This is the hottest code of a crawl.
import { LIMITS } from '../../../src/model/limits.js';
import { policyNamed, policyOfMeta, type ReferrerPolicy } from '../../../src/model/referrer.js';
import { sourcesOfImage } from '../image-sources.js';
import { forbidsFollowing, forbidsIndexing, refreshTarget } from './directives.js';
import { TAG_NAMES, TagCursor } from './tags.js';
import { attributeText, tidyText } from './text.js';
import { type ElementHandler, walkElements } from './walk.js';

export interface PageLink {
  /** As the page wrote it, with character references undone. */
  href: string;
  anchor: string;
  nofollow: boolean;
}

const ANCHOR_LENGTH = LIMITS.anchorText.value;
/** Room for indentation, references and long characters, and a bound on the work for an `<a>` that is never closed. */
const ANCHOR_BYTES = ANCHOR_LENGTH * 16;

// Patterns for plainly written markup, which is most of a page. They pass it faster than a loop over its bytes does, and
// need no warming up. Whatever they don't match is left to the `TagCursor`. The bounds keep their stacks small.

const ATTRIBUTE = '[a-z-]+="[^"]*"';
/** A start or end tag that has no `TagName`. */
const OTHER_TAG = `</?(?!(?:${TAG_NAMES.join('|')})[ >])[a-z][a-z1-6]*(?:>|(?: ${ATTRIBUTE}){1,16}>)`;

/** Text, and tags that mean nothing to a scan. */
const SKIPPED = `[^<]*(?:${OTHER_TAG}[^<]*){0,256}`;

/** ASCII with no reference, and single spaces between its words. */
const TIDY_TEXT = "[!-%'-;=-~]+(?: [!-%'-;=-~]+){0,32}";
/** A whole `a` element with no `rel` or `referrerpolicy`, and one run of text. */
const LINK =
  `<a(?: (?!href=|re[lf])${ATTRIBUTE}){0,8} href="([ !#-%'-~]*)"(?: (?!re[lf])${ATTRIBUTE}){0,8}>` +
  `(?:${OTHER_TAG}){0,4}(?:(${TIDY_TEXT})|([^<]+))(?:</a>|(?:${OTHER_TAG}){1,4}</a>)`;

/**
 * Always matches. If it ends with a link, it captures the href, which needs no decoding, and then either the text that
 * needs no tidying or the text that does.
 */
const THROUGH_NEXT_LINK = new RegExp(`${SKIPPED}(?:${LINK})?`, 'y');

function anchorText(piece: string): string {
  const text = tidyText(piece);
  return text.length <= ANCHOR_LENGTH ? text : text.slice(0, ANCHOR_LENGTH).replace(/[ \ud800-\udbff]$/, '');
}

export class LinkScan implements ElementHandler {
  readonly links: PageLink[] = [];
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
  #text = '';

  /** `bytes` are UTF-8. `textHash` and `textSize` need `measuresText`. */
  constructor(
    readonly bytes: Buffer,
    xhtml: boolean,
    readonly measuresText: boolean,
  ) {
    this.#tag = new TagCursor(bytes);
    walkElements(this.#tag, xhtml, this);
    this.#endAnchor();
  }

  /** Covers the visible text and the sources of images, but no link's target. */
  get textHash(): number {
    return this.#tag.textHash;
  }

  /** The bytes as Latin-1. */
  get source(): string {
    return this.#tag.source;
  }

  get textSize(): number {
    return this.#tag.textSize;
  }

  open(isHtml: boolean, rawText: string | undefined): void {
    const tag = this.#tag;
    if (tag.name === 'a') {
      this.#endAnchor();
      this.#link = this.#add(tag.attribute('href') ?? (isHtml ? undefined : tag.attribute('xlink:href')));
      if (this.#link) tag.onText = this.#collect;
      return;
    }
    if (!isHtml) return;
    switch (tag.name) {
      case 'area':
        this.#add(tag.attribute('href'), tag.attribute('alt'));
        break;
      case 'frame':
        this.#add(tag.attribute('src') || undefined, tag.attribute('title'));
        break;
      case 'iframe':
        if (tag.attribute('srcdoc') === undefined) this.#add(tag.attribute('src') || undefined, tag.attribute('title'));
        break;
      case 'img':
        tag.hash(`${tag.attribute('src')} ${tag.attribute('data-src')}`);
        this.#readImagePolicy();
        // It stands in for the text of a link that has none.
        if (this.#link?.anchor === '') this.#link.anchor = anchorText(tag.attribute('alt') ?? '');
        break;
      case 'title':
        this.title ??= tidyText(rawText ?? '');
        tag.hash(rawText ?? '');
        break;
      case 'textarea':
      case 'xmp':
      case 'plaintext':
        tag.hash(rawText ?? '');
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

  skim(): void {
    if (this.measuresText || this.#link !== undefined) return;
    const tag = this.#tag;
    THROUGH_NEXT_LINK.lastIndex = tag.position;
    for (let found; (found = THROUGH_NEXT_LINK.exec(tag.source)!)[1] !== undefined;) {
      const text = found[2] ?? found[3]!;
      const isReady = found[2] !== undefined && text.length <= ANCHOR_LENGTH;
      this.links.push({
        href: found[1],
        anchor: isReady ? text : anchorText(text.slice(0, ANCHOR_BYTES)),
        nofollow: false,
      });
    }
    tag.position = THROUGH_NEXT_LINK.lastIndex;
  }

  readonly #collect = (start: number, end: number, literal: boolean): void => {
    const piece = this.#tag.source.slice(start, Math.min(end, start + ANCHOR_BYTES));
    this.#text += literal ? piece.replaceAll('&', '&amp;') : piece;
    if (this.#text.length >= ANCHOR_BYTES) this.#endAnchor();
  };

  #endAnchor(): void {
    if (this.#link === undefined) return;
    this.#link.anchor = anchorText(this.#text) || this.#link.anchor;
    this.#link = this.#tag.onText = undefined;
    this.#text = '';
  }

  #attribute(name: string): string | undefined {
    const written = this.#tag.attribute(name);
    return written && attributeText(written);
  }

  #add(href: string | undefined, label?: string): PageLink | undefined {
    if (href === undefined) return undefined;
    const rel = this.#tag.attribute('rel');
    const nofollow = rel !== undefined && /(?:^|[\s,])nofollow(?:$|[\s,])/i.test(rel);
    const link = { href: attributeText(href), anchor: label === undefined ? '' : anchorText(label), nofollow };
    const noreferrer = rel !== undefined && /(?:^|\s)noreferrer(?:$|\s)/i.test(rel);
    const policy = noreferrer ? 'no-referrer' : policyNamed(this.#tag.attribute('referrerpolicy'));
    if (policy) (this.ownPolicies ??= new Map()).set(link.href, policy);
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
    if (/^(?:robots|crawld)$/i.test(this.#tag.attribute('name') ?? '')) {
      this.nofollow ||= forbidsFollowing(this.#attribute('content') ?? '');
      this.noindex ||= forbidsIndexing(this.#attribute('content') ?? '');
    }
    if (this.#tag.attribute('name')?.toLowerCase() === 'referrer')
      this.referrerPolicy = policyOfMeta(this.#attribute('content') ?? '') ?? this.referrerPolicy;
    if (this.refreshes || this.#tag.attribute('http-equiv')?.toLowerCase() !== 'refresh') return;
    const href = refreshTarget(this.#attribute('content') ?? '');
    if (href === undefined) return;
    this.refreshes = true;
    this.links.push({ href, anchor: '', nofollow: false });
  }
}
