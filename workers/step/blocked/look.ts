// What a page looks like, for the coordinator to compare with how it looked before and with the site's other pages.
import { digest, quickHash } from '../../../src/model/identity.js';
import type { EarlierPage, PageJob } from '../../../src/model/job.js';
import type { JsonObject } from '../../../src/model/json.js';
import { LinkReader } from '../../../src/model/links.js';
import { hasCollapsed, type PageLook, type StepOutput } from '../../../src/model/outcome.js';
import { hostOf, pathOf } from '../../../src/model/url-parts.js';
import type { Content } from '../../page/content.js';

/** A page with more links or text than this has something to say. */
const BARE = { links: 8, characters: 1500, bytes: 256 * 1024 };
/** Caches and trackers append a little after `</html>`. */
const TAIL_BYTES = 4096;
const READ_CHARACTERS = 512 * 1024;

/** Data in a script counts as text, as an app's pages may differ in nothing else. */
const MARKUP =
  /<(script(?![^>]{0,200}json)|style|noscript|template|svg)\b[^]*?(?:<\/\1|$)|<!--[^]*?(?:-->|$)|<[^>]*(?:>|$)/gi;
/** A stand-in may show a request's id, the time or a place in a queue. */
const IDS = /[\w-]{16,}|\b(?=[a-f]{0,15}\d)[\da-f]+\b|\d+/gi;
const OUTSIDE = /^(?:[a-z]+:)?\/\/([^/?#]*)|^(?:mailto|tel|javascript):|^#/i;

/** Short, as it is stored with every page. */
const hash = (text: string): number => (Math.imul(quickHash(text), 0x9e3779b1) >>> 8) + 1;

function withoutAddress(text: string, url: string): string {
  const path = pathOf(url);
  return path.length > 1 ? text.replaceAll(url, '').replaceAll(path, '') : text;
}

function visibleText(content: Content, url: string): string {
  const start = content.text.slice(0, READ_CHARACTERS);
  return withoutAddress((content.kind === 'html' ? start.replace(MARKUP, ' ') : start).replace(/\s+/g, ' '), url);
}

function isWithinSite(href: string, url: string): boolean {
  const outside = OUTSIDE.exec(href);
  return !outside || outside[1] === hostOf(url);
}

/** A value that the first and the last item share may be a heading, which an empty list has too. */
function showsOldItems([first, last]: NonNullable<EarlierPage['items']>, content: Content): boolean {
  const other = last === undefined ? {} : (JSON.parse(last) as JsonObject);
  const values = Object.entries(JSON.parse(first) as JsonObject).flatMap(([field, value]) =>
    typeof value === 'string' && value.length >= 3 && value !== other[field] ? value : [],
  );
  const source = content.text.replace(/\s+/g, ' ');
  return values.some((value) => source.includes(value));
}

/**
 * Short numbers tell the titles of real pages apart. So does a long one that the page's item had before, such as a part
 * number, as long as the item has lost no field.
 */
function titleWithoutIds(title: string, url: string, before: string | undefined, now: string | undefined): string {
  const filled = (json: string): number =>
    Object.values(JSON.parse(json) as JsonObject).filter((value) => value !== null && value !== '').length;
  const known = before !== undefined && now !== undefined && filled(now) >= filled(before) ? before : '';
  return withoutAddress(title, url).replace(/[\w-]{16,}|\d{4,}/g, (id) => (known.includes(id) ? id : ''));
}

export function lookOf(
  { url, earlier }: PageJob,
  content: Content,
  body: Buffer,
  output: StepOutput,
): PageLook | undefined {
  if (content.kind === 'binary') return undefined;
  const bytes = body.length;
  const { count: links, first, last } = content.linkSummary;
  const title = content.title ?? '';
  const ends = links > 0 ? [hash(first!), hash(last!)] : undefined;
  const unclosed =
    (content.kind === 'html' && !/<\/html/i.test(body.toString('latin1', Math.max(0, bytes - TAIL_BYTES)))) ||
    undefined;
  const look = { title: title === '' ? 0 : hash(title.replace(/\d+/g, '')), links, ends, unclosed };
  const lostItems = earlier !== undefined && hasCollapsed(output.items.length, earlier.itemCount);
  const mayBeBare = content.kind === 'html' && links <= BARE.links && bytes <= BARE.bytes;
  const isOther =
    earlier !== undefined &&
    (lostItems ||
      earlier.title !== look.title ||
      bytes < earlier.bytes / 2 ||
      hasCollapsed(new LinkReader(output.links).count, earlier.linkCount));
  if (!mayBeBare && !isOther) return look;

  const text = visibleText(content, url);
  const isBare =
    mayBeBare &&
    text.length <= BARE.characters &&
    !content.refreshes &&
    content.links().filter(({ href }) => isWithinSite(href, url)).length <= 1;
  const heading = titleWithoutIds(title, url, isBare ? undefined : earlier?.items?.[0], output.items[0]?.json);
  return {
    text: digest(`${heading}\n${text.replace(IDS, '')}`),
    bare: isBare || undefined,
    showsOldItems: (lostItems && earlier.items && showsOldItems(earlier.items, content)) || undefined,
    ...look,
  };
}
