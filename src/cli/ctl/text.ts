// Widths and times, as a terminal shows them.
import { createRequire } from 'node:module';
import type * as StringWidth from 'string-width';

/** Wider than any terminal. Splitting a text into graphemes takes time by the square of its length. */
const MEASURED_CHARACTERS = 4096;
const PLAIN = /^[ -~]*$/;

// Loading it takes a good part of a command's time, and most output is plain ASCII.
let loaded: typeof StringWidth | undefined;
const stringWidth = (text: string): number =>
  (loaded ??= createRequire(import.meta.url)('string-width') as typeof StringWidth).default(text);

/** In a terminal's cells. */
export const widthOf = (text: string): number =>
  PLAIN.test(text) ? text.length : stringWidth(text.slice(0, MEASURED_CHARACTERS));

export function clipped(text: string, width: number): string {
  if (text.length * 2 <= width) return text;
  if (text.length <= MEASURED_CHARACTERS && widthOf(text) <= width) return text;
  if (PLAIN.test(text)) return `${text.slice(0, Math.max(width - 1, 0))}…`;
  let [kept, used] = ['', 1];
  for (const { segment } of new Intl.Segmenter().segment(text.slice(0, MEASURED_CHARACTERS))) {
    if ((used += widthOf(segment)) > width) break;
    kept += segment;
  }
  return `${kept}…`;
}

/** In the local time zone, to the second. */
export function localTime(iso: string): string {
  const date = new Date(iso);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');
}
