import type { PageRecord } from '../model/records.js';
import type { CrawlRequest } from '../model/request.js';

/** A request at the head of its lane, or taken from there. It stays in the store until it is finished. */
export interface Waiting {
  readonly request: CrawlRequest;
  readonly lane: Lane;
  readonly number: number;
  /** How it ended in an earlier round: `null` if it is new, `undefined` until that has been read. */
  prior?: PageRecord | null;
}

export type StoredLane = readonly [queue: string, priority: number, low: number, end: number, count: number];

/**
 * The requests of one priority in one queue, numbered in order of arrival. They are read by number and never by range,
 * so no read has to step over the tombstones of finished ones.
 *
 * Invariant: each of its `count` requests is in `taken`, in `head`, or in the store at a number from `unread` up to `end`.
 */
export class Lane {
  readonly queue: string;
  readonly priority: number;
  unread: number;
  end: number;
  count: number;
  head: Waiting[] = [];
  /** Ascending. */
  taken: number[] = [];

  constructor([queue, priority, low, end, count]: StoredLane) {
    this.queue = queue;
    this.priority = priority;
    this.unread = low;
    this.end = end;
    this.count = count;
  }

  get hasWaiting(): boolean {
    return this.count > this.taken.length;
  }

  toJSON(): StoredLane {
    return [this.queue, this.priority, this.taken[0] ?? this.head[0]?.number ?? this.unread, this.end, this.count];
  }
}
