// JSON.stringify drops or garbles what it can't write. A crawler must not, so each value is checked first.
import { randomUUID } from 'node:crypto';
import { isDate } from 'node:util/types';
import { isLargeInteger } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import { describeValue, Mistake, type Path } from './mistake.js';
import { isRecord } from './shapes.js';

interface Flaw {
  readonly problem: string;
  readonly path: Path;
}

const flaw = (problem: string): Flaw => ({ problem, path: [] });

function flawOfObject(value: object): Flaw | undefined {
  if (isDate(value)) return Number.isNaN(value.getTime()) ? flaw('an invalid Date is not JSON') : undefined;
  if (value instanceof Promise) return flaw('a Promise is not JSON. Await it');
  if (ArrayBuffer.isView(value)) return flaw("bytes are not JSON. Convert them, as with toString('base64')");
  if (typeof (value as { texts?: unknown }).texts === 'function')
    return flaw('a selection is not JSON. Call text(), texts(), attr() or html() on it');
  if (Array.isArray(value) || isRecord(value) || 'toJSON' in value) return undefined;
  return flaw(`${describeValue(value)} is not JSON`);
}

function findFlaw(value: unknown, ancestors: object[]): Flaw | undefined {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null || value === undefined) return;
  if ((typeof value === 'number' && Number.isFinite(value)) || typeof value === 'bigint') return;
  if (typeof value !== 'object') return flaw(`${describeValue(value)} is not JSON`);
  const own = flawOfObject(value);
  if (own) return own;
  if (ancestors.includes(value)) return flaw('a value that contains itself is not JSON');
  if (ancestors.length >= LIMITS.itemNesting.value) return flaw(`it nests deeper than ${ancestors.length} levels`);

  ancestors.push(value);
  const { toJSON } = value as { toJSON?: unknown };
  if (typeof toJSON === 'function') {
    const found = findFlaw(toJSON.call(value), ancestors);
    if (found) return found;
  } else {
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      const found = findFlaw((value as Record<string, unknown>)[key], ancestors);
      if (found) return { problem: found.problem, path: [key, ...found.path] };
    }
  }
  ancestors.pop();
  return undefined;
}

const exactly = (integer: bigint): string | number =>
  isLargeInteger(String(integer)) ? String(integer) : Number(integer);

/**
 * Throws a `Mistake` that leads to the field at fault. A Date becomes ISO text, an `undefined` field is left out, and a
 * BigInt that is too large for a number becomes text.
 */
export function jsonText(value: unknown, writeBigInt: (integer: bigint) => unknown = exactly): string {
  const found = findFlaw(value, []);
  if (found) throw new Mistake(found.problem, found.path);
  try {
    return JSON.stringify(value) ?? 'null';
  } catch {
    // Only a BigInt is left to throw, and a replacer would slow every other item.
    return JSON.stringify(value, (_, member: unknown) => (typeof member === 'bigint' ? writeBigInt(member) : member));
  }
}

/** A request's body, where a BigInt is a number with all its digits. */
export function jsonBodyText(value: unknown): string {
  let mark: string | undefined;
  const json = jsonText(value, (integer) => `${(mark ??= randomUUID())}${integer}`);
  return mark === undefined ? json : json.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1');
}

/** A value, not a key, in what `JSON.stringify` wrote. A quote inside a string has a backslash before it. */
const QUOTED_INTEGER = /(?<=^|[:,[])"(-?\d{16,})"(?!:)/g;

export const largeIntegersIn = (json: string): string[] => [...json.matchAll(QUOTED_INTEGER)].map((found) => found[1]!);

/** Takes the quotes off those of the text's values that are among `integers`. */
export const withNumbers = (json: string, integers: ReadonlySet<string>): string =>
  json.replace(QUOTED_INTEGER, (quoted, digits: string) => (integers.has(digits) ? digits : quoted));

export function jsonObjectText(value: unknown): string {
  const json = jsonText(value);
  if (json.startsWith('{')) return json;
  throw new Mistake(
    `expected an object, not ${describeValue(value)}${Array.isArray(value) ? '. Take one member at a time' : ''}`,
  );
}
