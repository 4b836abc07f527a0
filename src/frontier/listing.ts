// The frontier as a reader of the store sees it. Open requests are among the waiting: they stay stored until they end.
import type { Store } from '../model/backend.js';
import type { CrawlRequest } from '../model/request.js';
import { originOf } from '../model/url-parts.js';
import { type CrawlKeys, keysOfCrawl } from '../store/keys.js';
import { decodeMark } from '../store/marks.js';
import { getJson, scanJson } from '../store/reading.js';
import { dueAtOf } from './delayed.js';
import { isUnfinished, type StoredSubqueue } from './subqueue.js';
import { isPageRequest, PUT_BACK, URGENT } from './queues.js';
import { decodeSegment, SEGMENT_LENGTH, segmentOf } from './segment.js';

export interface Listed {
  readonly request: CrawlRequest;
  /** Of its segment, or its own while it waits for a retry. */
  readonly key: string;
  readonly place?: { readonly queue: string; readonly priority: number; readonly number: number };
  /** Set while it waits for a retry. */
  readonly dueAt?: number;
}

interface SegmentOf {
  readonly subqueue: StoredSubqueue;
  readonly segment: number;
}

const SEGMENTS_AT_ONCE = 64;

/** In groups that are read at once, however many subqueues they lie in. */
function* segmentsOf(subqueues: readonly StoredSubqueue[]): Generator<SegmentOf[]> {
  const group: SegmentOf[] = [];
  for (const subqueue of subqueues)
    for (let segment = subqueue.firstRun; segment < segmentOf(subqueue.end); segment++)
      if (group.push({ subqueue, segment }) === SEGMENTS_AT_ONCE) yield group.splice(0);
  if (group.length > 0) yield group;
}

async function* inSegments(store: Store, keys: CrawlKeys, groups: Iterable<SegmentOf[]>): AsyncGenerator<Listed> {
  for (const group of groups) {
    const wanted = group.map(({ subqueue, segment }) => keys.queued.key(subqueue.queue, subqueue.priority, segment));
    for (const [i, stored] of (await store.getMany(wanted)).entries()) {
      const { subqueue, segment } = group[i]!;
      const { queue, priority } = subqueue;
      for (const [index, request] of (stored ? decodeSegment(stored) : []).entries()) {
        const number = segment * SEGMENT_LENGTH + index;
        if (request && isUnfinished(subqueue, number) && isPageRequest(request))
          yield { request, key: wanted[i]!, place: { queue, priority, number } };
      }
    }
  }
}

async function* listed(store: Store, keys: CrawlKeys, wanted: (priority: number) => boolean): AsyncGenerator<Listed> {
  const subqueues: StoredSubqueue[] = [];
  for await (const [, subqueue] of scanJson<StoredSubqueue>(store, keys.subqueues.all))
    if (wanted(subqueue.priority)) subqueues.push(subqueue);
  yield* inSegments(store, keys, segmentsOf(subqueues.sort((a, b) => b.priority - a.priority)));
  for await (const [key, request] of scanJson<CrawlRequest>(store, keys.delayed.all)) {
    if (isPageRequest(request)) yield { key, request, dueAt: dueAtOf(keys, key) };
  }
}

/** Highest priority first, then those that wait for a retry. */
export function waitingRequests(store: Store, crawl: string): AsyncGenerator<Listed> {
  return listed(store, keysOfCrawl(crawl), () => true);
}

export async function findWaiting(store: Store, crawl: string, id: string, url: string): Promise<Listed | undefined> {
  const keys = keysOfCrawl(crawl);
  const [stored] = await store.getMany([keys.marks.key(id)]);
  const place = stored && decodeMark(stored).place;
  if (!place) return undefined;
  const subqueue = await getJson<StoredSubqueue>(store, keys.subqueues.key(originOf(url), place.priority));
  const segment = segmentOf(place.number);
  const firstTry = subqueue ? inSegments(store, keys, [[{ subqueue, segment }]]) : [];
  for (const candidates of [firstTry, listed(store, keys, (priority) => priority === URGENT || priority <= PUT_BACK)]) {
    for await (const candidate of candidates) if (candidate.request.id === id) return candidate;
  }
  return undefined;
}
