// What a page gives with no selectors. What is not found is `null`.
import type { JsonObject } from '../model/json.js';

export type Article = {
  title: string | null;
  /** Several are joined by commas. */
  author: string | null;
  /** When it was first published, as ISO text. */
  date: string | null;
  description: string | null;
  /** A tag such as `en-GB`. */
  language: string | null;
  /** The body, without the title. */
  markdown: string | null;
};

export type Product = {
  name: string | null;
  /** What a buyer pays now. */
  price: number | null;
  /** An ISO 4217 code, such as `EUR`. */
  currency: string | null;
  sku: string | null;
  brand: string | null;
  /** As schema.org names it, such as `InStock`, `OutOfStock` or `PreOrder`. */
  availability: string | null;
  /** An absolute URL. */
  image: string | null;
};

/** What the page states for machines, unchecked. */
export type StructuredData = {
  /** The members of a list or an `@graph` stand on their own. */
  jsonLd: JsonObject[];
  /** In the shape of JSON-LD. */
  microdata: JsonObject[];
  /** By property, less `og:`, such as `title` and `article:author`. */
  openGraph: JsonObject;
};
