// The requests that join a subqueue in one turn are stored together, as a segment: a key for each would cost several times as much.
// A request's number is its segment's number times `SEGMENT_LENGTH`, plus its place in the segment.
import type { CrawlRequest } from '../model/request.js';
import { parseStored } from '../store/reading.js';

export const SEGMENT_LENGTH = 128;

export const segmentOf = (number: number): number => Math.floor(number / SEGMENT_LENGTH);

/** `null` is a request that was removed by hand. */
export type Segment = (CrawlRequest | null)[];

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

export function encodeSegment(segment: Segment): string {
  let whole: CrawlRequest | undefined;
  return JSON.stringify(
    segment.map((request): CrawlRequest | Sibling | null => {
      if (request === null) return null;
      if (!whole || !differsOnlyInLink(request, whole)) return (whole = request);
      return [request.id, request.url, request.anchor ?? null, request.position ?? null];
    }),
  );
}

export function decodeSegment(stored: Buffer | string): Segment {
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
