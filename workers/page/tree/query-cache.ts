import { messageOf } from '../../../src/model/errors.js';

/** A step may build its selectors from data, so the cache needs a bound. */
const MOST_QUERIES = 1000;

/** Compiles each query once, and words the error for one that is wrong. */
export function queryCache<Query>(language: string, compile: (text: string) => Query): (text: string) => Query {
  const queries = new Map<string, Query>();
  return (text) => {
    let query = queries.get(text);
    if (query) return query;
    if (typeof text !== 'string') throw new TypeError(`${language} must be a string, not ${typeof text}.`);
    try {
      query = compile(text);
    } catch (cause) {
      throw new Error(
        `Bad ${language} ${JSON.stringify(text)}: ${messageOf(cause)
          .trim()
          .replace(/(?<![.?])$/, '.')}`,
        { cause },
      );
    }
    if (queries.size >= MOST_QUERIES) queries.clear();
    queries.set(text, query);
    return query;
  };
}
