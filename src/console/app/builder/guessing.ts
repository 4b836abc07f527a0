// A first name and type for a field, from the element that was clicked.
import { textOf } from '../frame/tree.js';
import type { Field } from './spider-document.js';
import { stableClasses } from './traits.js';

const NAMES_BY_TAG: Readonly<Record<string, string>> = {
  a: 'title',
  h1: 'title',
  h2: 'title',
  h3: 'title',
  h4: 'title',
  img: 'image',
  time: 'date',
};
const MONEY = /^(\p{Sc}\s?[\d.,\s]+|[\d.,\s]+\p{Sc})$/u;

function labelOf(element: Element): string | undefined {
  const [before, cell] = [element.previousElementSibling, element.closest('td')];
  if (before?.matches('dt, th')) return textOf(before);
  const heading = cell?.closest('table')?.querySelector('tr:not(:has(td))')?.children[cell.cellIndex];
  return heading && textOf(heading);
}

export function guessName(element: Element): string {
  const written = [
    element.getAttribute('itemprop'),
    labelOf(element),
    stableClasses(element)[0]?.split('__').at(-1),
    NAMES_BY_TAG[element.localName],
    MONEY.test(textOf(element)) && 'price',
  ];
  const names = written.map((name) =>
    (name || '')
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, '_')
      .replace(/^_|_$/g, ''),
  );
  return names.find((name) => /^\p{L}.{0,29}$/u.test(name)) ?? 'text';
}

export function guessReading(element: Element): Field {
  if (element.localName === 'img')
    return element.hasAttribute('data-src') ? { attr: 'data-src', type: 'url' } : { type: 'url' };
  if (element.localName === 'time') return { type: 'date' };
  return MONEY.test(textOf(element)) && /\d/.test(textOf(element)) ? { type: 'number' } : {};
}
