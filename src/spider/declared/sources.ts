// What a field's `from` may name.
import type { Article, Product, StructuredData } from '../extracted.js';

export const PAGE_FACTS = ['url', 'requestUrl', 'title', 'status', 'depth'] as const;

export const EXTRACTED_FIELDS = {
  article: ['title', 'author', 'date', 'description', 'language', 'markdown'] satisfies (keyof Article)[],
  product: ['name', 'price', 'currency', 'sku', 'brand', 'availability', 'image'] satisfies (keyof Product)[],
  structured: ['jsonLd', 'microdata', 'openGraph'] satisfies (keyof StructuredData)[],
};

/** Those with a fixed name, for editors to offer. */
export const NAMED_SOURCES = [
  ...PAGE_FACTS,
  ...Object.entries(EXTRACTED_FIELDS).flatMap(([source, names]) => names.map((name) => `${source}.${name}`)),
];
