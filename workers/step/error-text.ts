// Turns whatever a spider threw into one line for its author.
import { inspect } from 'node:util';
import { UsageError } from '../../src/model/errors.js';
import { explain, Mistake } from '../../src/spider/mistake.js';

function wordsOf(error: unknown): string {
  if (error instanceof Mistake) return explain(error);
  if (!(error instanceof Error))
    return typeof error === 'string' ? error : `it threw ${inspect(error, { breakLength: Infinity })}`;
  const kind = /^[A-Z][a-zA-Z]+Error$/.test(error.name) && error.name !== 'UsageError' ? `${error.name}: ` : '';
  const cause =
    error.cause instanceof Error && !error.message.includes(error.cause.message) ? ` (${error.cause.message})` : '';
  return kind + error.message + cause || 'it threw an error with no message';
}

/** A `UsageError` names its place already. */
export function errorText(error: unknown, source: { placeOf(error: unknown): string | undefined }): string {
  const place = error instanceof UsageError ? undefined : source.placeOf(error);
  return place === undefined ? wordsOf(error) : `${place}: ${wordsOf(error)}`;
}

/** Runs the inside of one of the API's functions, so that a wrong argument is reported with the function's name. */
export function calling<Value>(name: string, work: () => Value): Value {
  try {
    return work();
  } catch (error) {
    throw error instanceof Mistake ? new Error(`${name}: ${explain(error)}`) : error;
  }
}
