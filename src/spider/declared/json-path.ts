// Paths into JSON: `results[*].name`, `meta.next`, `rows[-1]`, `["odd.name"]`, and `$` for the top.
import type { JsonValue } from '../../model/json.js';
import { Mistake } from '../mistake.js';

const EVERY = Symbol('every');
type Segment = string | typeof EVERY;

export interface JsonPath {
  readonly fromTop: boolean;
  readonly segments: readonly Segment[];
}

export function parseJsonPath(written: string): JsonPath {
  const fromTop = /^\$($|[.[])/.test(written);
  const rest = written === '.' ? '' : written.slice(fromTop ? 1 : 0).replace(/^(?=[^.[])/, '.');
  const segment = /\.([^.[\]]+)|\.?\[(?:(-?\d+|\*)|"([^"]*)"|'([^']*)')\]/y;
  const segments: Segment[] = [];
  while (segment.lastIndex < rest.length) {
    const at = segment.lastIndex;
    const [found, name, index, doubleQuoted, singleQuoted] = segment.exec(rest) ?? [];
    if (!found) throw new Mistake(`can't read the path from "${rest.slice(at)}". Write one like results[*].name`);
    segments.push((name ?? index) === '*' ? EVERY : (name ?? index ?? doubleQuoted ?? singleQuoted)!);
  }
  return { fromTop, segments };
}

function children(value: JsonValue, segment: Segment): JsonValue[] {
  if (typeof value !== 'object' || value === null) return [];
  if (segment === EVERY) return Object.values(value);
  if (!Array.isArray(value)) return Object.hasOwn(value, segment) ? [value[segment]!] : [];
  const member = /^-?\d+$/.test(segment) ? value.at(Number(segment)) : undefined;
  return member === undefined ? [] : [member];
}

/** Every value that the path leads to, less the nulls. */
export function followJsonPath({ segments }: JsonPath, from: JsonValue): JsonValue[] {
  let values = [from];
  for (const segment of segments) values = values.flatMap((value) => children(value, segment));
  return values.filter((value) => value !== null);
}
