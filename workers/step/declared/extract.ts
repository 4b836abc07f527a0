// What needs no selector: a step's `extract`, and `from: article.…`, `product.…` and `structured.…`.
import type { JsonObject } from '../../../src/model/json.js';
import { followJsonPath, parseJsonPath } from '../../../src/spider/declared/json-path.js';
import { EXTRACTED_FIELDS } from '../../../src/spider/declared/sources.js';
import { unknownName } from '../../../src/spider/mistake.js';
import type { Page } from '../../../src/spider/page.js';
import { LivePage } from '../page.js';
import type { Place } from './place.js';
import type { Finder } from './select.js';

type Source = keyof typeof EXTRACTED_FIELDS;

/** Nothing, if `written` names another source. */
export function compileExtracted(written: string, place: Place): Finder | undefined {
  const [, source, rest = ''] = /^(article|product|structured)(?:\.|(?=\[)|$)(.*)/s.exec(written) ?? [];
  if (source === undefined) return undefined;
  const names: readonly string[] = EXTRACTED_FIELDS[source as Source];
  const name = source === 'structured' ? rest.replace(/[.[].*/s, '') : rest;
  if (!names.includes(name)) {
    const known = names.map((one) => `${source}.${one}`);
    throw place.mistake(unknownName('source', name ? `${source}.${name}` : written, known));
  }
  const path = place.run(() => parseJsonPath(rest));
  function read(page: Page): JsonObject | null {
    if (source === 'structured') return LivePage.structuredOf(page);
    if (source === 'product') return page.product();
    // The body costs more than all the rest of an article.
    return name === 'markdown' ? page.article() : LivePage.metadataOf(page);
  }
  return ({ page }) => followJsonPath(path, read(page));
}

/** Gives nothing, and a note, for a page that shows no one product. */
export function compileExtract(kind: 'article' | 'product', place: Place): (page: Page) => JsonObject | null {
  return (page) => {
    const values = page[kind]();
    if (!values) LivePage.partsOf(page).effects.note(`${place.name}: a page shows no one product, so it gave no item`);
    return values;
  };
}
