export type JsonValue = string | number | boolean | null | JsonValue[] | JsonObject;

export interface JsonObject {
  [field: string]: JsonValue;
}

/** An amount such as 25000000000000000, which a number holds as written. No id looks like that. */
const ROUND_AMOUNT = /^-?\d{1,9}0+$/;

/** Whether the text is an integer that a number can't be trusted to hold. Such an integer is kept as text. */
export function isLargeInteger(text: string): boolean {
  if (!/^-?[1-9]\d{15,}$/.test(text)) return false;
  const number = Number(text);
  return !Number.isSafeInteger(number) && !(ROUND_AMOUNT.test(text) && Number.isFinite(number));
}

/** The digits of a large integer that is written as a number, also with `.0` or in hexadecimal. */
export function largeIntegerOf(written: string): string | undefined {
  const digits = /^0x[\da-f]{14,}$/i.test(written) ? String(BigInt(written)) : written.replace(/\.0+$/, '');
  return isLargeInteger(digits) ? digits : undefined;
}

/** Where the string that opens at `start` has ended, or -1. A pattern would overflow its stack on a long one. */
export function stringEnd(text: string, start: number): number {
  for (let at = start; (at = text.indexOf(text[start]!, at + 1)) >= 0;) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at + 1;
  }
  return -1;
}

/**
 * As `JSON.parse`, but a large integer becomes the text of its digits. `integers` learns those that were written only
 * as numbers. Node 20 shows a reviver no source text, so they are put in quotes first.
 */
export function parseExact(text: string, integers?: Set<string>): JsonValue {
  const value = JSON.parse(text) as JsonValue;
  if (!/\d{16}/.test(text)) return value;
  const token = /"|-?\d[\d.eE+-]*/g;
  const [numbers, strings] = [new Set<string>(), new Set<string>()];
  let quoted = '';
  let copied = 0;
  for (let found; (found = token.exec(text));) {
    const { 0: written, index } = found;
    if (written === '"') {
      token.lastIndex = stringEnd(text, index);
      const inside = token.lastIndex - index > 17 ? text.slice(index + 1, token.lastIndex - 1) : '';
      if (isLargeInteger(inside)) strings.add(inside);
      continue;
    }
    const digits = largeIntegerOf(written);
    if (digits === undefined) continue;
    numbers.add(digits);
    quoted += `${text.slice(copied, index)}"${digits}"`;
    copied = token.lastIndex;
  }
  for (const digits of numbers) if (!strings.has(digits)) integers?.add(digits);
  return copied === 0 ? value : (JSON.parse(quoted + text.slice(copied)) as JsonValue);
}
