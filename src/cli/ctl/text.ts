// Text for people at a terminal. Crawled text must never move the cursor, retitle the window or reorder a line.

import * as terminal from '../../telemetry/harmless.js';

const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u303f\uff01-\uff60]/u;

/** On one line. */
export const harmless = (text: string): string => terminal.harmless(text.replace(/[\t\r\n]+/g, ' '));

/** Keeps tabs and line ends. Its escapes are JSON's, so JSON stays the same JSON. */
export const harmlessLines = (text: string): string => terminal.harmlessLines(text.replaceAll('\r\n', '\n'));

const cellsOf = (character: string): number => (/\p{M}/u.test(character) ? 0 : WIDE.test(character) ? 2 : 1);

/** In a terminal's cells. */
export const widthOf = (text: string): number =>
  /^[ -~]*$/.test(text) ? text.length : [...text].reduce((sum, character) => sum + cellsOf(character), 0);

export function clipped(text: string, width: number): string {
  if (text.length * 2 <= width || widthOf(text) <= width) return text;
  let [kept, used] = ['', 1];
  for (const character of text) {
    if ((used += cellsOf(character)) > width) break;
    kept += character;
  }
  return `${kept}…`;
}

export const grouped = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

export const counted = (count: number, noun: string): string => `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;

/** In the local time zone, to the second. */
export function localTime(iso: string): string {
  const date = new Date(iso);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');
}
