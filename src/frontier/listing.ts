// The frontier as a reader of the store sees it. Open requests are among the waiting: they stay stored until they end.
import type { Store } from '../model/backend.js';
import type { CrawlRequest } from '../model/request.js';
import { originOf } from '../model/url-parts.js';
import { type CrawlKeys, fromSortable, keysOfCrawl } from '../store/keys.js';
import { decodeMark } from '../store/marks.js';
import { getJson, scanJson, scanPages } from '../store/reading.js';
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

const SEGMENTS_AT_ONCE = 16;

async function* inSegments(
  store: Store,
  keys: CrawlKeys,
  subqueue: StoredSubqueue,
  from: number,
  to: number,
): AsyncGenerator<Listed> {
  const { queue, priority } = subqueue;
  const range = { gte: keys.queued.key(queue, priority, from), lt: keys.queued.key(queue, priority, to) };
  for await (const entries of scanPages(store, range, SEGMENTS_AT_ONCE)) {
    for (const [key, stored] of entries) {
      const first = fromSortable(key.slice(key.lastIndexOf(' ') + 1)) * SEGMENT_LENGTH;
      for (const [index, request] of decodeSegment(stored).entries()) {
        const number = first + index;
        if (request && isUnfinished(subqueue, number) && isPageRequest(request))
          yield { request, key, place: { queue, priority, number } };
      }
    }
  }
}

async function* listed(store: Store, keys: CrawlKeys, wanted: (priority: number) => boolean): AsyncGenerator<Listed> {
  const subqueues: StoredSubqueue[] = [];
  for await (const [, subqueue] of scanJson<StoredSubqueue>(store, keys.subqueues.all))
    if (wanted(subqueue.priority)) subqueues.push(subqueue);
  for (const subqueue of subqueues.sort((a, b) => b.priority - a.priority))
    yield* inSegments(store, keys, subqueue, subqueue.firstRun, segmentOf(subqueue.end));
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
  const firstTry = subqueue ? inSegments(store, keys, subqueue, segment, segment + 1) : [];
  for (const candidates of [firstTry, listed(store, keys, (priority) => priority === URGENT || priority <= PUT_BACK)]) {
    for await (const candidate of candidates) if (candidate.request.id === id) return candidate;
  }
  return undefined;
}
