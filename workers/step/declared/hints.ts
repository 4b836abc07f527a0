// What helps a field to read a number or a date: its options, the page's language and the response's date.
import type { DeclaredField } from '../../../src/spider/declared/schema.js';
import type { Page } from '../../../src/spider/page.js';
import { isSelection } from '../../page/selection.js';
import { type DateHints, languageOf, type NumberHints } from '../../page/values.js';
import { LivePage } from '../page.js';
import type { Place } from './place.js';
import type { Match } from './select.js';

export function checkHints({ type, decimal, order, relative }: DeclaredField, place: Place): void {
  if (decimal !== undefined && type !== 'number') throw place.at('decimal').mistake('decimal needs type: number');
  if (order !== undefined && type !== 'date') throw place.at('order').mistake('order needs type: date');
  if (relative !== undefined && type !== 'date') throw place.at('relative').mistake('relative needs type: date');
  if (relative !== undefined && place.path.length > 4 && place.path.at(-2) === 'data')
    throw place
      .at('relative')
      .mistake('this date would differ in each round. Hand its text on, and set relative in the step that reads it');
}

export function hintsFor(
  match: Match,
  { decimal, order, relative, attr, xpath }: DeclaredField,
  page: Page,
  column: () => readonly string[],
): NumberHints & DateHints {
  const selection = isSelection(match) ? match : page.type.includes('html') ? page.xpath('/*') : undefined;
  return {
    decimal,
    order,
    column,
    language: (selection && languageOf(selection)) ?? page.headers['content-language'],
    data: !isSelection(match) || attr !== undefined || /@[\w:-]+$|^\s*[\w-]+\(/.test(xpath ?? ''),
    relative: relative && { to: relative, now: Date.parse(page.headers.date ?? '') || LivePage.receivedAt(page) },
  };
}
