// What tells whether a page only shows known content again: what it declares, and hashes of its text.
// Reading the text takes a second pass, so that is done only for a page that may be a variant or may link one.
import { matchesPath } from '../../src/model/glob.js';
import type { PageJob } from '../../src/model/job.js';
import type { PageEvidence } from '../../src/model/outcome.js';
import type { Settings } from '../../src/model/settings.js';
import { hostOf, pathOf, segmentsOf, withoutFragment } from '../../src/model/url-parts.js';
import type { Content } from './content.js';
import { type DroppedParams, parseUrl, Resolver } from './resolve.js';
import { forbidsFollowing, forbidsIndexing } from './scan/directives.js';
import type { PageLink } from './scan/links.js';
import { TagCursor } from './scan/tags.js';
import { attributeText } from './scan/text.js';
import { hashOf, readText } from './text-runs.js';

const MOST_NOFOLLOW = 500;
const LONGEST_HEAD = 256 * 1024;

const CANONICAL_TAG = /<link\s[^>]{0,2000}?\brel=["']?canonical\b[^>]{0,2000}>/i;
const CANONICAL_HEADER = /<([^>]*)>[^,]{0,200}?;\s*rel="?canonical\b/i;

function canonicalOf(bytes: Buffer, header: string | undefined): string | undefined {
  const named = header && CANONICAL_HEADER.exec(header)?.[1];
  if (named) return named;
  const end = bytes.indexOf('</head>');
  const head = bytes.subarray(0, end < 0 ? LONGEST_HEAD : Math.min(end, LONGEST_HEAD));
  const word = head.indexOf('canonical');
  if (word < 0) return undefined;
  // A head is mostly scripts and styles, and the first mention is mostly the tag.
  const tagWithin = (length: number): string | undefined => CANONICAL_TAG.exec(head.toString('latin1', 0, length))?.[0];
  const written = tagWithin(head.indexOf('>', word) + 1) ?? tagWithin(head.length);
  if (written === undefined) return undefined;
  const tag = new TagCursor(Buffer.from(written, 'latin1'));
  const href = tag.next() ? tag.attribute('href') : undefined;
  return href && attributeText(href);
}

function hasQueryOnSite(href: string, url: string): boolean {
  if (!href.includes('?')) return false;
  const outside = /^(?:https?:)?\/\/([^/?#]*)|^[a-z]+:|^[^?]*#/i.exec(href);
  return !outside || outside[1] === hostOf(url);
}

/** It links a path below its own, such as that of a print view. */
function linksBelow(content: Content, url: string): boolean {
  const last = segmentsOf(url).at(-1);
  const start = `${last}/`;
  return last !== undefined && content.links().some(({ href }) => href.includes(start) && !href.endsWith(start));
}

type Reach = Pick<Settings, 'include' | 'exclude' | 'maxDepth'> & DroppedParams;

/** A forecast, as the coordinator decides what is followed. */
function mayFollowAny(links: readonly PageLink[], content: Content, depth: number, reach: Reach): boolean {
  const { include, exclude, maxDepth } = reach;
  if (depth > (maxDepth ?? Infinity)) return false;
  const resolver = new Resolver(content.baseUrl, content.charset, reach);
  return links.some(({ href }) => {
    const url = resolver.resolve(href)?.url;
    if (url === undefined) return false;
    const fits = (glob: string): boolean => matchesPath(glob, pathOf(url));
    return !exclude.some(fits) && (include.length === 0 || include.some(fits));
  });
}

/** `'out of scope'` for a page that is not read, as it links only variants that the crawl is expected to refuse. */
export function evidenceOf(
  content: Content,
  { url, headers }: { readonly url: string; readonly headers: Readonly<Record<string, string>> },
  { requestUrl, depth }: Pick<PageJob, 'requestUrl' | 'depth'>,
  reach: Reach,
): PageEvidence | 'out of scope' | undefined {
  const { markup } = content;
  if (!markup) return undefined;
  const resolve = (href: string): string | undefined => {
    const target = parseUrl(href, content.baseUrl, content.charset);
    return target && withoutFragment(target);
  };
  const robots = headers['x-robots-tag'];
  const noindex = markup.noindex || (robots !== undefined && forbidsIndexing(robots)) || undefined;
  const written = canonicalOf(markup.bytes, headers.link);
  const named = written && resolve(written);
  // A mirror names another host on every page, which says nothing of its own variants.
  const canonical = named && named !== url && hostOf(named) === hostOf(url) ? named : undefined;
  const links = content.links();
  const withQuery = links.filter(({ href }) => hasQueryOnSite(href, url));
  const mayBeVariant = noindex || canonical !== undefined || url.includes('?') || requestUrl.includes('?');
  if (!mayBeVariant && !(named === url && linksBelow(content, url))) {
    if (withQuery.length === 0) return undefined;
    if (!mayFollowAny(withQuery, content, depth + 1, reach)) return 'out of scope';
  }

  // A page that marks all its links says nothing of any one.
  const marked = links.every(({ nofollow }) => nofollow) ? [] : withQuery.filter(({ nofollow }) => nofollow);
  const nofollow = marked.slice(0, MOST_NOFOLLOW).flatMap(({ href }) => resolve(href) ?? []);
  const deadEnd = (noindex && (markup.nofollow || forbidsFollowing(robots ?? ''))) || undefined;
  return { noindex, deadEnd, canonical, nofollow, title: hashOf(content.title ?? ''), ...readText(markup.bytes, url) };
}
