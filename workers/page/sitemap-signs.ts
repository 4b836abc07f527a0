// Tells a sitemap that neither robots.txt nor an index has named as one.
import { pathOf } from '../../src/model/url-parts.js';

const XML_TYPE = /^(?:text|application)\/(?:(?:rss|atom|rdf)\+)?xml$/;
const SITEMAP_NAME = /site[-_]?map[^/?]*\.(?:xml|txt|gz)(?:\?|$)|\.xml\.gz(?:\?|$)/i;
const SITEMAP_ROOT = /<(?:[\w-]+:)?(?:urlset|sitemapindex)[\s>]/i;
const PROLOG_BYTES = 2048;

export const hasSitemapName = (url: string): boolean => SITEMAP_NAME.test(url);

/** From the headers alone. Other archives and texts can be large, so they need the name. */
export const mayBeSitemap = (url: string, type: string): boolean => XML_TYPE.test(type) || hasSitemapName(pathOf(url));

/** Whether the root of a sitemap comes before any sign of a web page. Scripts often label sitemaps as HTML. */
export function isSitemapXml(bytes: Buffer): boolean {
  const start = bytes.toString('latin1', 0, PROLOG_BYTES);
  const root = start.search(SITEMAP_ROOT);
  return root >= 0 && !/<(?:!doctype html|html|title|body)\b/i.test(start.slice(0, root));
}

/** Where the root of a sitemap starts, or -1. */
export const sitemapRootIn = (text: string): number => text.search(SITEMAP_ROOT);
