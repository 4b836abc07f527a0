// Widths and times, as a terminal shows them.

const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u303f\uff01-\uff60]/u;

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

/** In the local time zone, to the second. */
export function localTime(iso: string): string {
  const date = new Date(iso);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');
}
