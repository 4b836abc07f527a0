// Placeholders in a spider without code: `${PARAM}`, `${data.NAME}` and `${value}`. `$${` stands for `${`.
import type { JsonObject, JsonValue } from '../../model/json.js';
import { Mistake, within } from '../mistake.js';
import type { Params } from '../page.js';

export interface Values {
  readonly params: Params;
  readonly data?: JsonObject;
  /** What the rule's selector found. */
  readonly value?: JsonValue;
}

/** What a template may use besides params. */
export type Source = 'data' | 'value';

const PLACEHOLDER = /\$\$\{|\$\{([^{}]*)\}/g;

export const textOf = (value: JsonValue): string => (typeof value === 'object' ? JSON.stringify(value) : String(value));

function parseName(written: string): { source: Source | 'params'; name: string } {
  const [, source = 'params', name] = /^\s*(?:(params|data)\.)?([\p{L}\p{N}_-]+)\s*$/u.exec(written) ?? [];
  if (name === undefined) throw new Mistake(`can't read \${${written}}. Write \${PARAM}, \${data.NAME} or \${value}`);
  return { source: written.trim() === 'value' ? 'value' : (source as 'params' | 'data'), name };
}

/** Checks every text inside `written`, and gives the params that it names. */
export function paramsIn(written: unknown, allowed: readonly Source[]): string[] {
  if (typeof written === 'object' && written !== null)
    return Object.entries(written).flatMap(([key, member]) => within(key, () => paramsIn(member, allowed)));
  if (typeof written !== 'string') return [];
  return [...written.matchAll(PLACEHOLDER)].flatMap(([whole, inside]) => {
    if (inside === undefined) return [];
    const { source, name } = parseName(inside);
    if (source !== 'params' && !allowed.includes(source)) throw new Mistake(`${whole} has no value here`);
    return source === 'params' ? [name] : [];
  });
}

function valueNamed(written: string, values: Values): JsonValue {
  const { source, name } = parseName(written);
  const holder: Readonly<Record<string, JsonValue | undefined>> =
    source === 'value' ? { value: values.value } : (values[source] ?? {});
  return (Object.hasOwn(holder, name) ? holder[name] : undefined) ?? null;
}

function lookUp(written: string, values: Values): JsonValue {
  const found = valueNamed(written, values);
  if (found === null) throw new Mistake(`\${${written}} has no value`);
  return found;
}

/** The first placeholder inside `written` for which the page has given no value, such as `${data.cursor}`. */
export function unfilledIn(written: unknown, values: Values): string | undefined {
  if (typeof written === 'object' && written !== null)
    return Object.values(written)
      .map((member) => unfilledIn(member, values))
      .find(Boolean);
  if (typeof written !== 'string') return undefined;
  const isUnfilled = (inside: string): boolean =>
    parseName(inside).source === 'data' && valueNamed(inside, values) === null;
  return [...written.matchAll(PLACEHOLDER)].find(([, inside]) => inside !== undefined && isUnfilled(inside))?.[0];
}

function fill(template: string, values: Values, escape: (text: string, before: string) => string): string {
  return template.replace(PLACEHOLDER, (_, inside: string | undefined, at: number) =>
    inside === undefined ? '${' : escape(textOf(lookUp(inside, values)), template.slice(0, at)),
  );
}

export const fillText = (template: string, values: Values): string => fill(template, values, (text) => text);

/** A value that opens the URL is taken as it is. Further on, it can't break out of the path or of its query pair. */
export function fillUrl(template: string, values: Values): string {
  return fill(template, values, (text, before) => {
    if (before.includes('?')) return encodeURIComponent(text.toWellFormed());
    return before === '' ? text : text.replace(/[?#]/g, encodeURIComponent);
  });
}

/** Fills every text inside `written`. One that is a lone placeholder keeps its value's type, so numbers stay numbers. */
export function fillAll(written: unknown, values: Values): unknown {
  if (Array.isArray(written)) return written.map((member) => fillAll(member, values));
  if (typeof written === 'object' && written !== null)
    return Object.fromEntries(Object.entries(written).map(([key, member]) => [key, fillAll(member, values)]));
  if (typeof written !== 'string') return written;
  const lone = /^\$\{([^{}]*)\}$/.exec(written)?.[1];
  return lone === undefined ? fillText(written, values) : lookUp(lone, values);
}
