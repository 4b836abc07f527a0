// One field of a spider without code: what it finds, and what it makes of that.
import { isLargeInteger, type JsonObject, type JsonValue } from '../../../src/model/json.js';
import type { Estimate } from '../../../src/model/outcome.js';
import type { DeclaredField } from '../../../src/spider/declared/schema.js';
import { EXTRACTED_FIELDS, PAGE_FACTS } from '../../../src/spider/declared/sources.js';
import { fillAll, fillText, textOf, unfilledIn } from '../../../src/spider/declared/template.js';
import { unknownName } from '../../../src/spider/mistake.js';
import type { Page } from '../../../src/spider/page.js';
import { checkCss, isSelection, targetsOf, withoutParts } from '../../page/selection.js';
import {
  type DateHints,
  dateText,
  joinsDigits,
  type NumberHints,
  numberText,
  readDate,
  readNumber,
} from '../../page/values.js';
import { LivePage } from '../page.js';
import { embeddedHtml } from './embedded-html.js';
import { compileExtracted } from './extract.js';
import { checkHints, hintsFor } from './hints.js';
import type { Place } from './place.js';
import {
  captures,
  compileRegex,
  compileSelector,
  hasSelector,
  spread,
  type Finder,
  type Match,
  type Scope,
} from './select.js';

type Reading = { value: JsonValue; estimate?: Pick<Estimate, 'span'> } | { problem: string };

/** What surrounds an item: all the matches of its `each`, and a list to which its fields add their estimates. */
export interface Row {
  readonly scopes: readonly Scope[];
  readonly estimates?: Estimate[];
}

const PAGE_RECORDS = ['data', 'params', 'headers'] as const;

function compileFrom(written: string, place: Place): Finder {
  const fact = PAGE_FACTS.find((name) => name === written);
  if (fact) return ({ page }) => (page[fact] === undefined ? [] : [page[fact]]);
  const extracted = compileExtracted(written, place);
  if (extracted) return extracted;
  const record = PAGE_RECORDS.find((name) => written.startsWith(`${name}.`));
  if (!record) {
    const records = [...PAGE_RECORDS, ...Object.keys(EXTRACTED_FIELDS)].map((name) => `${name}.NAME`);
    throw place.mistake(unknownName('source', written, [...PAGE_FACTS, ...records]));
  }
  const name = record === 'headers' ? written.slice(record.length + 1).toLowerCase() : written.slice(record.length + 1);
  if (record === 'params') place.params.add(name);
  return ({ page }) => (Object.hasOwn(page[record], name) && page[record][name] !== null ? [page[record][name]!] : []);
}

/** Reports a placeholder that has no value. It costs the field, not the page. */
function isUnfilled(written: unknown, page: Page, place: Place): boolean {
  const name = unfilledIn(written, page);
  if (name !== undefined) LivePage.partsOf(page).effects.note(`${place.name}: ${name} has no value`);
  return name !== undefined;
}

function compileSource(field: DeclaredField, place: Place, inEach: boolean): Finder {
  const { from, value, type, regex, attr, drop } = field;
  const sources = [hasSelector(field), from !== undefined, value !== undefined].filter(Boolean).length;
  if (field.column !== undefined) throw place.at('column').mistake('column is for the fields of a step with table');
  if (sources > 1) throw place.mistake('give only one of a selector, from and value');
  if (attr !== undefined && (from ?? value ?? field.path) !== undefined)
    throw place.at('attr').mistake('attr needs css or xpath');
  if (drop !== undefined) {
    place.at('drop').run(() => checkCss(drop));
    const isMarkup = type === 'markdown' || type === 'html' || (from ?? value) === undefined;
    if (attr !== undefined || !isMarkup) throw place.at('drop').mistake('drop needs a field that reads elements');
  }
  if (from !== undefined) return compileFrom(from, place.at('from'));
  if (value !== undefined) {
    place.at('value').template(value, ['data']);
    return ({ page }) => (isUnfilled(value, page, place) ? [] : [place.run(() => fillAll(value, page) as JsonValue)]);
  }
  if (sources === 1 || inEach) return compileSelector(field, place);
  if (type === 'markdown')
    return ({ page }) => [LivePage.markdownOf(page, { drop })].filter((text) => text !== undefined);
  if (drop !== undefined && (type === 'html' || regex !== undefined)) return ({ page }) => [page.xpath('/')];
  if (type === 'html' || regex !== undefined) return ({ page }) => [page.text];
  throw place.mistake('say where the value is, with css, xpath, path, from or value');
}

function contentOf(found: Match, { attr, type, regex, drop }: DeclaredField, page: Page): JsonValue | undefined {
  const readsHtml = attr === undefined && (type === 'html' || type === 'markdown' || drop !== undefined);
  const html = readsHtml ? embeddedHtml(found) : undefined;
  if (html !== undefined && type === 'html' && drop === undefined) return html;
  const whole = html === undefined ? found : page.parse(html).css('body');
  if (!isSelection(whole)) return whole;
  if (type === 'markdown' && attr === undefined) return whole.markdown({ drop });
  const match = drop === undefined ? whole : withoutParts(whole, drop);
  if (html !== undefined && type === 'html') return [...match.xpath('node()')].map((part) => part.html()).join('');
  if (attr !== undefined) return match.attr(attr);
  if (type === 'html') return match.html();
  if (type === 'url') return targetsOf(match)[0]?.href;
  // The page's own statement of a date beats a text such as "yesterday".
  const stated = type === 'date' && match.attr('datetime');
  if (stated || regex !== undefined) return stated || match.text();
  return type === 'number' ? numberText(match) : type === 'date' ? dateText(match) : match.innerText();
}

function convert(content: JsonValue, field: DeclaredField, page: Page, hints: () => NumberHints & DateHints): Reading {
  const { type } = field;
  if (type === undefined || (type === 'number' && typeof content === 'number')) return { value: content };
  const text = textOf(content);
  if (type === 'text' || type === 'html' || type === 'markdown') return { value: text };
  if (type === 'number' && isLargeInteger(text)) return { value: text };
  if (text.trim() === '') return { value: null };
  if (type !== 'url') return type === 'number' ? readNumber(text, hints()) : readDate(text, hints());
  const url = page.resolve(text);
  return url === undefined ? { problem: `${JSON.stringify(text.slice(0, 80))} is no URL` } : { value: url };
}

export const asField = (written: string | DeclaredField): DeclaredField =>
  typeof written === 'string' ? { css: written } : written;

export function compileField(
  field: DeclaredField,
  place: Place,
  inEach: boolean,
): (scope: Scope, row?: Row) => JsonValue {
  const { many, required, template, type } = field;
  checkHints(field, place);
  const find = compileSource(field, place, inEach);
  const isPageMarkdown =
    type === 'markdown' && !inEach && !hasSelector(field) && (field.from ?? field.value) === undefined;
  const regex = field.regex === undefined ? undefined : compileRegex(field.regex, place.at('regex'), 'g');
  place.at('template').template(template, ['data', 'value']);

  function* contentsOf(scope: Scope): Generator<[content: JsonValue, match: Match]> {
    for (const match of many ? spread(find(scope)) : find(scope)) {
      const content = isPageMarkdown ? (match as string) : contentOf(match, field, scope.page);
      if (content === undefined) continue;
      for (const part of regex ? captures(regex, textOf(content)) : [content]) {
        yield [part, match];
        if (!many) return;
      }
    }
  }

  const columns = new WeakMap<readonly Scope[], string[]>();
  function columnOf(scopes: readonly Scope[]): string[] {
    if (!columns.has(scopes))
      columns.set(
        scopes,
        scopes.flatMap((scope) =>
          [...contentsOf(scope)].flatMap(([content]) => (typeof content === 'string' ? content : [])),
        ),
      );
    return columns.get(scopes)!;
  }

  function valueOf(content: JsonValue, match: Match, page: Page, row: Row, index: number): JsonValue {
    if (template !== undefined && isUnfilled(template, page, place)) return null;
    const { params, data } = page;
    const filled =
      template === undefined ? content : place.run(() => fillText(template, { params, data, value: content }));
    const joined =
      regex &&
      type === 'number' &&
      field.attr === undefined &&
      isSelection(match) &&
      joinsDigits(match, textOf(content));
    const reading: Reading = joined
      ? { problem: `the regex took ${textOf(content)} from digits that the page sets apart: leave the regex out` }
      : convert(filled, field, page, () => hintsFor(match, field, page, () => columnOf(row.scopes)));
    if ('value' in reading) {
      const { value, estimate } = reading;
      if (estimate) row.estimates?.push({ field: String(place.path.at(-1)), index, value: textOf(value), ...estimate });
      return value;
    }
    if (required) throw place.mistake(reading.problem);
    LivePage.partsOf(page).effects.note(`${place.name}: a value is no ${type}`, `${place.name}: ${reading.problem}`);
    return null;
  }

  return (scope, row = { scopes: [scope] }) => {
    const values = [...contentsOf(scope)].map(([content, match], i) => valueOf(content, match, scope.page, row, i));
    LivePage.partsOf(scope.page).effects.rule(place.name, values.length > 0);
    if (required && values.every((value) => value === null || value === ''))
      throw place.mistake(
        `this field is required, and ${values.length > 0 ? 'what it matched is empty' : 'it matched nothing'}`,
      );
    return many && values.length > 0 ? values : (values[0] ?? null);
  };
}

export function compileFields(
  fields: Record<string, string | DeclaredField>,
  place: Place,
  inEach: boolean,
): (scope: Scope, row?: Row) => JsonObject {
  const readers = Object.entries(fields).map(
    ([name, field]) => [name, compileField(asField(field), place.at(name), inEach)] as const,
  );
  return (scope, row) => Object.fromEntries(readers.map(([name, read]) => [name, read(scope, row)]));
}
