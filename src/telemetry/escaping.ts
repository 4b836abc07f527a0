// Control characters, line separators, and the marks that reorder text.
const STEERING = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

/** Text that a terminal only shows: whatever could steer it is spelt out. */
export function escapeControls(text: string): string {
  return text.replace(STEERING, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** As `escapeControls`, but line breaks and tabs become spaces, as in a table's cell. */
export const escapeLine = (text: string): string => escapeControls(text.replace(/[\t\r\n]+/g, ' '));

/** As `escapeControls`, but line breaks and tabs stay. Its escapes are JSON's, so JSON stays the same JSON. */
export const escapeLines = (text: string): string => text.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, escapeControls);
