import type { PageRecord } from '../model/records.js';
import type { CrawlRequest } from '../model/request.js';
import { type Segment, SEGMENT_LENGTH, segmentOf } from './segment.js';

/** A request at the head of its subqueue, or taken from there. It stays in the store until it is finished. */
export interface Queued {
  readonly request: CrawlRequest;
  readonly subqueue: Subqueue;
  readonly number: number;
  /** How it ended in an earlier round: `null` if it is new, `undefined` until that has been read. */
  prior?: PageRecord | null;
}

export interface StoredSubqueue {
  readonly queue: string;
  readonly priority: number;
  /** Its segments in the store are those from `firstRun` up to the one that `end` would lie in. The name is format 1's. */
  readonly firstRun: number;
  readonly end: number;
  /** No request from this number on has been taken. */
  readonly untaken: number;
  /** The numbers below `untaken` that haven't finished, ascending. */
  readonly begun: readonly number[];
  readonly count: number;
}

/** There may be a subqueue for each of many thousand hosts, so their lists share this one while they are empty. */
const NONE: readonly never[] = [];

const unlessEmpty = <Item>(items: readonly Item[]): readonly Item[] => (items.length > 0 ? items : NONE);

function without<Item>(items: readonly Item[], item: Item): readonly Item[] {
  const at = items.indexOf(item);
  return at < 0 ? items : unlessEmpty(items.toSpliced(at, 1));
}

export const isUnfinished = (subqueue: Pick<StoredSubqueue, 'untaken' | 'begun'>, number: number): boolean =>
  number >= subqueue.untaken || subqueue.begun.includes(number);

/**
 * The requests of one priority in one queue, numbered in order of arrival. They are read by number and never by range,
 * so no read has to step over the tombstones of finished ones.
 *
 * Invariant: each of its `count` requests is in `open`, in `head`, or unfinished in a segment, from the number `unread` on.
 */
export class Subqueue implements StoredSubqueue {
  readonly queue: string;
  readonly priority: number;
  firstRun: number;
  end: number;
  untaken: number;
  begun: readonly number[];
  count: number;
  unread: number;
  /** Taken by this process. After a restart, what had begun is read and taken again. */
  open: readonly number[] = NONE;
  /** The last segment, while it is being filled. */
  tail: Segment | undefined;
  /** A request has been taken since its queue last rested. */
  isServed = false;
  #head: Queued[] | undefined;

  constructor({ queue, priority, firstRun, end, untaken, begun, count }: StoredSubqueue) {
    this.queue = queue;
    this.priority = priority;
    this.firstRun = firstRun;
    this.end = end;
    this.untaken = untaken;
    this.begun = unlessEmpty(begun);
    this.count = count;
    this.unread = begun[0] ?? untaken;
  }

  get head(): readonly Queued[] {
    return this.#head ?? NONE;
  }

  get hasWaiting(): boolean {
    return this.count > this.open.length;
  }

  /** The first segment that may hold an unfinished request. */
  get firstLiveSegment(): number {
    if (this.count === 0) return segmentOf(this.end);
    return segmentOf(Math.min(this.begun[0] ?? Infinity, this.head[0]?.number ?? this.unread));
  }

  /** Puts the request at `unread` at the end of the head. */
  append(request: CrawlRequest): void {
    (this.#head ??= []).push({ request, subqueue: this, number: this.unread++ });
  }

  /** Tells whether the request was in the head. */
  removeFromHead(number: number): boolean {
    const at = this.head.findIndex((waiting) => waiting.number === number);
    if (at >= 0) this.#head!.splice(at, 1);
    return at >= 0;
  }

  take(): Queued {
    const waiting = this.#head!.shift()!;
    if (this.head.length === 0) this.#head = undefined;
    this.isServed = true;
    this.open = [...this.open, waiting.number];
    if (waiting.number >= this.untaken) {
      this.begun = [...this.begun, waiting.number];
      this.untaken = waiting.number + 1;
    }
    return waiting;
  }

  /** Leaves the head's requests to be read again, and gives their count. */
  dropHead(): number {
    const { head } = this;
    this.unread = head[0]?.number ?? this.unread;
    this.#head = undefined;
    return head.length;
  }

  /** The request has finished, or is removed. */
  drop(number: number): void {
    this.open = without(this.open, number);
    this.begun = without(this.begun, number);
    this.count--;
  }

  /** Ends the last segment, and gives it. */
  seal(): Segment | undefined {
    const { tail } = this;
    if (!tail) return undefined;
    const end = Math.ceil(this.end / SEGMENT_LENGTH) * SEGMENT_LENGTH;
    if (this.unread === this.end) this.unread = end;
    this.end = end;
    this.tail = undefined;
    return tail;
  }

  /** Moves up to `most` unfinished requests of the segment at `unread` to the head. */
  read(segment: Segment, most: number): void {
    const first = segmentOf(this.unread) * SEGMENT_LENGTH;
    while (this.unread < first + segment.length && this.head.length < most) {
      const request = segment[this.unread - first];
      if (request && isUnfinished(this, this.unread)) this.append(request);
      else this.unread++;
    }
    if (this.unread >= first + segment.length) this.unread = first + SEGMENT_LENGTH;
  }

  toJSON(): StoredSubqueue {
    const { queue, priority, firstRun, end, begun, count } = this;
    return { queue, priority, firstRun, end, untaken: Math.max(this.untaken, firstRun * SEGMENT_LENGTH), begun, count };
  }
}
