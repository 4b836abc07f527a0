// The frontier as a reader of the store sees it. Open requests are among the waiting: they stay stored until they end.
import type { Store } from '../model/backend.js';
import type { CrawlRequest } from '../model/request.js';
import { originOf } from '../model/url-parts.js';
import { type CrawlKeys, fromSortable, keysOfCrawl } from '../store/keys.js';
import { decodeMark } from '../store/marks.js';
import { getJson, scanJson, scanPages } from '../store/reading.js';
import { dueAtOf } from './delayed.js';
import { isUnfinished, type StoredLane } from './lane.js';
import { isPageRequest, URGENT } from './queues.js';
import { decodeRun, RUN_LENGTH, runOf } from './run.js';

export interface Listed {
  readonly request: CrawlRequest;
  /** Of its run, or its own while it waits for a retry. */
  readonly key: string;
  readonly place?: { readonly queue: string; readonly priority: number; readonly number: number };
  /** Set while it waits for a retry. */
  readonly dueAt?: number;
}

const RUNS_AT_ONCE = 16;

async function* inRuns(
  store: Store,
  keys: CrawlKeys,
  lane: StoredLane,
  from: number,
  to: number,
): AsyncGenerator<Listed> {
  const { queue, priority } = lane;
  const range = { gte: keys.queued.key(queue, priority, from), lt: keys.queued.key(queue, priority, to) };
  for await (const entries of scanPages(store, range, RUNS_AT_ONCE)) {
    for (const [key, stored] of entries) {
      const first = fromSortable(key.slice(key.lastIndexOf(' ') + 1)) * RUN_LENGTH;
      for (const [index, request] of decodeRun(stored).entries()) {
        const number = first + index;
        if (request && isUnfinished(lane, number) && isPageRequest(request))
          yield { request, key, place: { queue, priority, number } };
      }
    }
  }
}

async function* listed(store: Store, keys: CrawlKeys, wanted: (priority: number) => boolean): AsyncGenerator<Listed> {
  const lanes: StoredLane[] = [];
  for await (const [, lane] of scanJson<StoredLane>(store, keys.lanes.all)) if (wanted(lane.priority)) lanes.push(lane);
  for (const lane of lanes.sort((a, b) => b.priority - a.priority))
    yield* inRuns(store, keys, lane, lane.firstRun, runOf(lane.end));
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
  const lane = await getJson<StoredLane>(store, keys.lanes.key(originOf(url), place.priority));
  const run = runOf(place.number);
  const firstTry = lane ? inRuns(store, keys, lane, run, run + 1) : [];
  for (const candidates of [firstTry, listed(store, keys, (priority) => priority === URGENT)]) {
    for await (const candidate of candidates) if (candidate.request.id === id) return candidate;
  }
  return undefined;
}
