// What a page states for machines: JSON-LD, microdata and Open Graph.
import type { JsonObject, JsonValue } from '../../src/model/json.js';
import type { StructuredData } from '../../src/spider/extracted.js';
import { readJson } from './json.js';
import { parseUrl } from './resolve.js';
import type { DocumentNode } from './tree/document.js';

/** A parsed page, and what its response says about it. */
export interface ParsedPage {
  readonly document: DocumentNode;
  readonly url: string;
  readonly baseUrl: string;
  readonly headers: Readonly<Record<string, string>>;
}

const objectsIn = (value: JsonValue | undefined): JsonObject[] =>
  Array.isArray(value)
    ? value.flatMap(objectsIn)
    : typeof value !== 'object' || value === null
      ? []
      : value['@graph']
        ? objectsIn(value['@graph'])
        : [value];

export function structuredOf({ document }: ParsedPage): StructuredData {
  const data: StructuredData = { jsonLd: [], microdata: [], openGraph: {} };
  for (const node of document.nodes) {
    if (node.name === 'script' && node.attribute('type') === 'application/ld+json')
      data.jsonLd.push(...objectsIn(readJson(document.textOf(node)).values));
    const property = node.name === 'meta' ? node.attribute('property') : undefined;
    if (property?.includes(':')) data.openGraph[property.replace(/^og:/, '')] ??= node.attribute('content') ?? '';
  }
  return data;
}

export function textIn(value: JsonValue | undefined): string | null {
  if (typeof value !== 'object') return value === undefined ? null : String(value);
  return textIn(Array.isArray(value) ? value[0] : value?.name);
}

export const urlIn = (value: JsonValue | undefined, { baseUrl }: ParsedPage): string | null =>
  (typeof value === 'string' && parseUrl(value, baseUrl, 'utf-8')) || null;
