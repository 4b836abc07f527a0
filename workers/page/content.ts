import { isAscii, isUtf8 } from 'node:buffer';
import { digest } from '../../src/model/identity.js';
import { policyOfHeader, type ReferrerPolicy } from '../../src/model/referrer.js';
import { chooseEncoding } from './charset/choose.js';
import { asUtf8 } from './charset/encodings.js';
import { type ContentKind, declaredType, HTML_TYPES, isFeedOrXml, kindOf, sniffType } from './media-type.js';
import { parseUrl } from './resolve.js';
import { type ActionSign, actionSigns } from './scan/action-signs.js';
import { forbidsFollowing, refreshTarget } from './scan/directives.js';
import { LinkScan, type PageLink } from './scan/links.js';
import type { DocumentNode } from './tree/document.js';
import { parseHtml } from './tree/parse-html.js';

export type { PageLink };

/** With scripts, and no more than this, a page is probably built in the browser. */
const SCRIPT_ONLY = { links: 2, textBytes: 200 };

/** A header's bytes arrive as Latin-1. Bytes that are no UTF-8 go back to the server as they came. */
export function headerUrl(value: string): string {
  const bytes = Buffer.from(value, 'latin1');
  return isUtf8(bytes)
    ? bytes.toString()
    : value.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** A response's body, read as a browser reads it. Each part is worked out when it is first asked for. */
export class Content {
  readonly #bytes: Buffer;
  readonly #headers: Readonly<Record<string, string>>;
  readonly #url: string;
  readonly #expectsHash: boolean;
  readonly #expectsLinks: boolean;
  #type?: string;
  #kind?: ContentKind;
  #charset?: string;
  #utf8?: Buffer;
  #text?: string;
  #scan?: LinkScan;
  #baseUrl?: string;
  #links?: readonly PageLink[];

  /**
   * Header names are in lower case, and repeated headers are joined by commas. `expectsHash` spares `textHash` a second
   * scan, and `expectsLinks` does so for `links`. Neither changes a result.
   */
  constructor(
    bytes: Buffer,
    headers: Readonly<Record<string, string>>,
    url: string,
    expectsHash = false,
    expectsLinks = true,
  ) {
    this.#expectsLinks = expectsLinks;
    this.#expectsHash = expectsHash;
    this.#bytes = bytes;
    this.#headers = headers;
    this.#url = url;
  }

  /** The media type, with no parameters. */
  get type(): string {
    return (this.#type ??=
      declaredType(this.#headers['content-type'])?.type ??
      sniffType(this.#bytes, /^\s*nosniff/i.test(this.#headers['x-content-type-options'] ?? '')));
  }

  /** How the body is read. Feeds are often served as HTML or as plain text. */
  get kind(): ContentKind {
    if (this.#kind) return this.#kind;
    const kind = kindOf(this.type);
    return (this.#kind = kind !== 'xml' && kind !== 'json' && isFeedOrXml(this.#bytes) ? 'xml' : kind);
  }

  /** The Encoding standard's name, in lower case. */
  get charset(): string {
    return (this.#charset ??= chooseEncoding(
      this.#bytes,
      declaredType(this.#headers['content-type'])?.charset,
      this.type,
    ));
  }

  get text(): string {
    return (this.#text ??= this.#asUtf8().toString(isAscii(this.#asUtf8()) ? 'latin1' : 'utf8'));
  }

  /** A new tree of the body, read as HTML. */
  tree(): DocumentNode {
    return parseHtml(this.#asUtf8());
  }

  get title(): string | undefined {
    return this.#scanned()?.title;
  }

  /** What the page's relative links are resolved against. */
  get baseUrl(): string {
    if (this.#baseUrl !== undefined) return this.#baseUrl;
    const href = this.#scanned()?.baseHref;
    const base = href === undefined ? undefined : parseUrl(href, this.#url, this.charset);
    return (this.#baseUrl = base === undefined || /^(?:data|javascript):/.test(base) ? this.#url : base);
  }

  /** The page's referrer policy, and those that its links and pictures have, by their addresses as written. */
  get referrerPolicies(): { page?: ReferrerPolicy; own?: ReadonlyMap<string, ReferrerPolicy> } {
    const scan = this.#scanned();
    return { page: scan?.referrerPolicy ?? policyOfHeader(this.#headers['referrer-policy']), own: scan?.ownPolicies };
  }

  /** The page has scripts and almost no text or links. */
  get scriptOnly(): boolean {
    const scan = this.#scanned();
    if (!scan?.hasScripts || scan.linkCount > SCRIPT_ONLY.links) return false;
    return this.#measured(scan).textSize <= SCRIPT_ONLY.textBytes;
  }

  /** Its scan, if it is HTML. */
  get markup(): Pick<LinkScan, 'noindex' | 'nofollow' | 'bytes'> | undefined {
    return this.#scanned();
  }

  get refreshes(): boolean {
    return this.#scanned()?.refreshes === true;
  }

  /** Those of `a`, `area`, `frame`, `iframe` and meta refresh in document order, then that of the `Refresh` header. */
  links(): readonly PageLink[] {
    if (this.#links) return this.#links;
    const scan = this.#scanned(true);
    const links = scan?.links ?? [];
    const robots = this.#headers['x-robots-tag'];
    const href = this.#refreshHeaderTarget();
    if (href !== undefined) links.push({ href, anchor: '', nofollow: false });
    if (scan?.nofollow || (robots !== undefined && forbidsFollowing(robots))) {
      for (const link of links) link.nofollow = true;
    }
    return (this.#links = links);
  }

  get hasListedLinks(): boolean {
    return this.#links !== undefined;
  }

  /** How many `links` there are, and the first and last one's href. It costs less than the list. */
  get linkSummary(): { count: number; first?: string; last?: string } {
    const { linkCount = 0, firstHref, lastHref } = this.#scanned() ?? {};
    const target = this.#refreshHeaderTarget();
    return { count: linkCount + Number(target !== undefined), first: firstHref ?? target, last: target ?? lastHref };
  }

  /** By URL, as `resolve` gives it. */
  actionSigns(resolve: (href: string) => string | undefined): ReadonlyMap<string, ActionSign> {
    return this.#scanned() ? actionSigns(this.#asUtf8(), this.links(), resolve) : new Map();
  }

  /** The same for two pages that show the same text and pictures, wherever their links lead. */
  textHash(): string {
    const scan = this.#scanned();
    if (!scan) return digest(this.#bytes);
    const { textSize, textHash } = this.#measured(scan);
    return `${textSize.toString(36)}.${(textHash >>> 0).toString(36)}`;
  }

  #asUtf8(): Buffer {
    return (this.#utf8 ??= asUtf8(this.#bytes, this.charset));
  }

  #refreshHeaderTarget(): string | undefined {
    const { refresh } = this.#headers;
    const target = refresh === undefined ? undefined : refreshTarget(headerUrl(refresh));
    // The header is read before any `base` element.
    return target === undefined ? undefined : parseUrl(target, this.#url, this.charset);
  }

  #scanned(needsLinks = false): LinkScan | undefined {
    if (this.#scan ? this.#scan.listsLinks || !needsLinks : !HTML_TYPES.includes(this.type)) return this.#scan;
    const listsLinks = needsLinks || this.#expectsLinks;
    return (this.#scan = new LinkScan(this.#asUtf8(), this.type !== 'text/html', this.#expectsHash, listsLinks));
  }

  #measured(scan: LinkScan): LinkScan {
    return scan.measuresText ? scan : new LinkScan(this.#asUtf8(), this.type !== 'text/html', true, false);
  }
}
