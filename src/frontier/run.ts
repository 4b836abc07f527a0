// The requests that join a lane in one turn are stored together, as a run: a key for each would cost several times as much.
// A request's number is its run's number times `RUN_LENGTH`, plus its place in the run.
import type { CrawlRequest } from '../model/request.js';
import { parseStored } from '../store/reading.js';

export const RUN_LENGTH = 128;

export const runOf = (number: number): number => Math.floor(number / RUN_LENGTH);

/** `null` is a request that was removed by hand. */
export type Run = (CrawlRequest | null)[];

/** In all else it is like the last whole request before it, as the links of one page mostly are. */
type Sibling = readonly [id: string, url: string, anchor: string | null, position: number | null];

function differsOnlyInLink(request: CrawlRequest, other: CrawlRequest): boolean {
  let unmatched = Object.keys(other).length;
  for (const field in request) {
    unmatched--;
    if (field === 'id' || field === 'url' || field === 'anchor' || field === 'position') continue;
    if (request[field as keyof CrawlRequest] !== other[field as keyof CrawlRequest] || !(field in other)) return false;
  }
  return unmatched === 0;
}

export function encodeRun(run: Run): string {
  let whole: CrawlRequest | undefined;
  return JSON.stringify(
    run.map((request): CrawlRequest | Sibling | null => {
      if (request === null) return null;
      if (!whole || !differsOnlyInLink(request, whole)) return (whole = request);
      return [request.id, request.url, request.anchor ?? null, request.position ?? null];
    }),
  );
}

export function decodeRun(stored: Buffer | string): Run {
  let whole: CrawlRequest;
  return parseStored<(CrawlRequest | Sibling | null)[]>(stored).map((entry) => {
    if (entry === null) return null;
    if ('id' in entry) return (whole = entry);
    const [id, url, anchor, position] = entry;
    const sibling: { -readonly [Field in keyof CrawlRequest]: CrawlRequest[Field] } = { ...whole, id, url };
    if (anchor !== null || whole.anchor !== undefined) sibling.anchor = anchor ?? undefined;
    if (position !== null || whole.position !== undefined) sibling.position = position ?? undefined;
    return sibling;
  });
}
