// The next page of a listing: what the `Link` header, a feed or an API says it is, or else what a pager shows.
import type { JsonValue } from '../../src/model/json.js';
import { withoutFragment } from '../../src/model/url-parts.js';
import { type Content, headerUrl } from './content.js';
import { HTML_TYPES } from './media-type.js';
import { hasRel } from './next-page/controls.js';
import { nextInPager } from './next-page/pager.js';
import { parseUrl } from './resolve.js';
import type { DocumentNode } from './tree/document.js';

export interface Listing {
  readonly url: string;
  readonly linkHeader: string | undefined;
  readonly content: Content;
  document(): DocumentNode;
  json(): JsonValue;
}

const LINK_VALUE = /<([^<>]*)>((?:"(?:[^"\\]|\\.)*"|[^,"<])*)/g;
const LINK_PARAMETER = /;\s*([\w*-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^;]*))/g;

/** By RFC 8288. A link with an `anchor` is about something other than this page. */
function nextInHeader(header: string): string | undefined {
  for (const [, href, rest] of header.matchAll(LINK_VALUE)) {
    const pairs = [...rest!.matchAll(LINK_PARAMETER)].map(
      ([, name, quoted, bare]) => [name!.toLowerCase(), quoted ?? bare!] as const,
    );
    // Of a repeated parameter, the first counts.
    const parameters = new Map(pairs.reverse());
    if (/(?:^|\s)next(?:\s|$)/i.test(parameters.get('rel') ?? '') && !parameters.get('anchor')) return headerUrl(href!);
  }
  return undefined;
}

const NEXT_KEY = /^(?:@odata\.|hydra:)?next_?(?:page)?_?(?:url|uri|link|href)?$/i;
const PAGING_KEY = /^(?:_?links|_?meta(?:data)?|pag(?:ing|ination|es?)|(?:page_?)?info|(?:hydra:)?view)$/i;

/** Only a URL counts. A cursor or a page number doesn't say which parameter takes it. */
function nextInJson(value: JsonValue, depth = 0): string | undefined {
  if (value === null || typeof value !== 'object' || depth > 2) return undefined;
  const asUrl = (link: JsonValue | undefined): string | undefined => {
    const href = link && typeof link === 'object' && !Array.isArray(link) ? (link.href ?? link.url) : link;
    return typeof href === 'string' && /^(?:https?:\/\/|\/|\?)/.test(href) ? href : undefined;
  };
  if (Array.isArray(value))
    return depth > 0 ? asUrl(value.find((link) => (link as { rel?: unknown } | null)?.rel === 'next')) : undefined;
  for (const [key, member] of Object.entries(value)) {
    const href = NEXT_KEY.test(key) ? asUrl(member) : PAGING_KEY.test(key) ? nextInJson(member, depth + 1) : undefined;
    if (href !== undefined) return href;
  }
  return undefined;
}

/** By RFC 5005. An entry's own links don't count. */
const nextInFeed = ({ nodes }: DocumentNode): string | undefined =>
  nodes
    .find((node) => /(?:^|:)link$/.test(node.name) && hasRel(node, /^next$/) && !/entry$|item$/.test(node.parent!.name))
    ?.attribute('href');

export function nextPageOf(listing: Listing): string | undefined {
  const { url, linkHeader, content } = listing;
  const resolve = (href: string | undefined, base = content.baseUrl): URL | undefined => {
    const absolute = href === undefined ? undefined : parseUrl(href, base, content.charset);
    return absolute && /^https?:/.test(absolute) ? new URL(withoutFragment(absolute)) : undefined;
  };
  const inBody = (): string | undefined => {
    if (content.kind === 'json')
      return content.text.trim() === '' ? undefined : resolve(nextInJson(listing.json()))?.href;
    if (content.kind === 'html' || content.type === HTML_TYPES[1]) return nextInPager(listing.document(), url, resolve);
    return content.kind === 'xml' ? resolve(nextInFeed(listing.document()))?.href : undefined;
  };
  const next = resolve((linkHeader && nextInHeader(linkHeader)) || undefined, url)?.href ?? inBody();
  return next === withoutFragment(url) ? undefined : next;
}
