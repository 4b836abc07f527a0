import { matchesPath } from '../model/glob.js';
import { pathOf } from '../model/url-parts.js';

export interface Slice {
  readonly offset?: number;
  readonly limit?: number;
}

/** Reads no further than it must. */
export async function* sliced<Row>(
  rows: AsyncIterable<Row>,
  { offset = 0, limit = Infinity }: Slice,
): AsyncGenerator<Row> {
  if (limit === 0) return;
  let seen = 0;
  for await (const row of rows) {
    if (++seen > offset) yield row;
    if (seen === offset + limit) return;
  }
}

/** A glob that starts with a slash is matched against the path and query. With no glob, every URL fits. */
export const fitsUrl = (glob: string | undefined, url: string): boolean =>
  glob === undefined || matchesPath(glob, glob.startsWith('/') ? pathOf(url) : url);
