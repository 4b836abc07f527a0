// Crawled text and values, cut to a length that suits a message.
import type { JsonValue } from './json.js';

const LONGEST = 60;

export const shortened = (text: string, most = LONGEST): string =>
  (text.length > most ? `${text.slice(0, most).replace(/[\ud800-\udbff]$/, '')}…` : text).toWellFormed();

/** As JSON. Text keeps its closing quote. */
export const quoted = (value: JsonValue, most = LONGEST): string =>
  typeof value === 'string' ? JSON.stringify(shortened(value, most)) : shortened(JSON.stringify(value), most);
