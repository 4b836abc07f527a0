import { messageOf } from '../model/errors.js';
import { didYouMean } from '../model/suggest.js';

/** The keys that lead from a spider to one of its parts. */
export type Path = readonly (string | number)[];

/** Something wrong with a spider. Whoever has its source turns the path into a line. */
export class Mistake extends Error {
  constructor(
    message: string,
    readonly path: Path = [],
  ) {
    super(message);
  }
}

/** Runs `read`, and places what it throws under `key`. */
export function within<Value>(key: string | number, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Mistake)) throw new Mistake(messageOf(error), [key]);
    throw new Mistake(error.message, [key, ...error.path]);
  }
}

/** As a user would write it: `steps.list.follow[0]`. */
export function pathText(path: Path): string {
  return path.map((key, index) => (typeof key === 'number' ? `[${key}]` : index === 0 ? key : `.${key}`)).join('');
}

/** The message, led by the path. */
export function explain({ path, message }: Mistake): string {
  return path.length === 0 ? message : `${pathText(path)}: ${message}`;
}

export function unknownName(kind: string, name: string, known: readonly string[]): string {
  const hint = didYouMean(name, known) || (known.length > 0 ? ` The choices are ${known.join(', ')}.` : '');
  return `${kind} "${name}" does not exist.${hint}`;
}

/** Names a wrong value without quoting much of it. */
export function describeValue(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 80 ? `${value.slice(0, 80)}…` : value);
  if (typeof value === 'function') return 'a function';
  if (typeof value === 'bigint') return 'a BigInt';
  if (Array.isArray(value)) return 'a list';
  if (typeof value !== 'object' || value === null) return String(value);
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  return kind === 'Object' ? 'an object' : `${/^[AEIO]/.test(kind) ? 'an' : 'a'} ${kind}`;
}
