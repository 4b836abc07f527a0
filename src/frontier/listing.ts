// The frontier as a reader of the store sees it. Open requests are among the waiting: they stay stored until they end.
import type { Store } from '../model/backend.js';
import type { CrawlRequest } from '../model/request.js';
import { originOf } from '../model/url-parts.js';
import { type CrawlKeys, keysOfCrawl } from '../store/keys.js';
import { decodeMark } from '../store/marks.js';
import { getJson, scanJson } from '../store/reading.js';
import { dueAtOf } from './delayed.js';
import type { StoredLane } from './lane.js';
import { isPageRequest, URGENT } from './queues.js';

export interface Listed {
  readonly key: string;
  readonly request: CrawlRequest;
  /** Set while it waits for a retry. */
  readonly dueAt?: number;
}

async function* listed(store: Store, keys: CrawlKeys, wanted: (priority: number) => boolean): AsyncGenerator<Listed> {
  const lanes: StoredLane[] = [];
  for await (const [, lane] of scanJson<StoredLane>(store, keys.lanes.all)) if (wanted(lane[1])) lanes.push(lane);
  for (const [queue, priority, low, end] of lanes.sort((a, b) => b[1] - a[1])) {
    const range = { gte: keys.queued.key(queue, priority, low), lt: keys.queued.key(queue, priority, end) };
    for await (const [key, request] of scanJson<CrawlRequest>(store, range))
      if (isPageRequest(request)) yield { key, request };
  }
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
  const key = keys.queued.key(originOf(url), place.priority, place.number);
  const request = await getJson<CrawlRequest>(store, key);
  if (request?.id === id) return { key, request };
  for await (const tried of listed(store, keys, (priority) => priority === URGENT))
    if (tried.request.id === id) return tried;
  return undefined;
}
