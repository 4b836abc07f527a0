// JSON.stringify drops or garbles what it can't write. A crawler must not, so each value is checked first.
import { LIMITS } from '../model/limits.js';
import { describeValue, Mistake, type Path } from './mistake.js';
import { isRecord } from './shapes.js';

interface Flaw {
  readonly problem: string;
  readonly path: Path;
}

const flaw = (problem: string): Flaw => ({ problem, path: [] });

function flawOfObject(value: object): Flaw | undefined {
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? flaw('an invalid Date is not JSON') : undefined;
  if (value instanceof Promise) return flaw('a Promise is not JSON. Await it');
  if (ArrayBuffer.isView(value)) return flaw("bytes are not JSON. Convert them, as with toString('base64')");
  if (typeof (value as { texts?: unknown }).texts === 'function')
    return flaw('a selection is not JSON. Call text(), texts(), attr() or html() on it');
  if (Array.isArray(value) || isRecord(value) || 'toJSON' in value) return undefined;
  return flaw(`${describeValue(value)} is not JSON`);
}

function findFlaw(value: unknown, ancestors: object[]): Flaw | undefined {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null || value === undefined) return;
  if (typeof value === 'number' && Number.isFinite(value)) return;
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

/** Throws a `Mistake` that leads to the field at fault. A Date becomes ISO text, and an `undefined` field is left out. */
export function jsonText(value: unknown): string {
  const found = findFlaw(value, []);
  if (found) throw new Mistake(found.problem, found.path);
  return JSON.stringify(value) ?? 'null';
}

export function jsonObjectText(value: unknown): string {
  const json = jsonText(value);
  if (json.startsWith('{')) return json;
  throw new Mistake(
    `expected an object, not ${describeValue(value)}${Array.isArray(value) ? '. Take one member at a time' : ''}`,
  );
}
