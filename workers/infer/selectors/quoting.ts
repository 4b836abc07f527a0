// A page's own names and texts, as parts of a selector.

const hex = (character: string): string => `\\${character.codePointAt(0)!.toString(16)} `;

export const cssName = (name: string): string =>
  name.replace(/(?<=^-?)\d|^-$|[^\w\p{L}\p{M}-]/gu, (character) =>
    /[!-/:-@[-`{-~]/.test(character) ? `\\${character}` : hex(character),
  );

export const cssValue = (text: string): string =>
  /^[a-z][\w-]*$/i.test(text) ? text : `"${text.replace(/["\\]/g, '\\$&').replace(/\p{C}/gu, hex)}"`;

/** XPath 1.0 has no escapes. */
export function xpathText(text: string): string {
  if (!text.includes('"')) return `"${text}"`;
  return text.includes("'") ? `concat("${text.replaceAll('"', `", '"', "`)}")` : `'${text}'`;
}
