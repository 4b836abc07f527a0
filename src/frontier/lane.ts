import type { PageRecord } from '../model/records.js';
import type { CrawlRequest } from '../model/request.js';
import { type Run, RUN_LENGTH, runOf } from './run.js';

/** A request at the head of its lane, or taken from there. It stays in the store until it is finished. */
export interface Waiting {
  readonly request: CrawlRequest;
  readonly lane: Lane;
  readonly number: number;
  /** How it ended in an earlier round: `null` if it is new, `undefined` until that has been read. */
  prior?: PageRecord | null;
}

export interface StoredLane {
  readonly queue: string;
  readonly priority: number;
  /** Its runs in the store are those from `firstRun` up to the one that `end` would lie in. */
  readonly firstRun: number;
  readonly end: number;
  /** No request from this number on has been taken. */
  readonly untaken: number;
  /** The numbers below `untaken` that haven't finished, ascending. */
  readonly begun: readonly number[];
  readonly count: number;
}

export const isUnfinished = (lane: Pick<StoredLane, 'untaken' | 'begun'>, number: number): boolean =>
  number >= lane.untaken || lane.begun.includes(number);

/**
 * The requests of one priority in one queue, numbered in order of arrival. They are read by number and never by range,
 * so no read has to step over the tombstones of finished ones.
 *
 * Invariant: each of its `count` requests is in `open`, in `head`, or unfinished in a run, from the number `unread` on.
 */
export class Lane implements StoredLane {
  readonly queue: string;
  readonly priority: number;
  firstRun: number;
  end: number;
  untaken: number;
  begun: number[];
  count: number;
  unread: number;
  head: Waiting[] = [];
  /** Taken by this process. After a restart, what had begun is read and taken again. */
  open: number[] = [];
  /** The last run, while it is being filled. */
  tail: Run | undefined;

  constructor({ queue, priority, firstRun, end, untaken, begun, count }: StoredLane) {
    this.queue = queue;
    this.priority = priority;
    this.firstRun = firstRun;
    this.end = end;
    this.untaken = untaken;
    this.begun = [...begun];
    this.count = count;
    this.unread = begun[0] ?? untaken;
  }

  get hasWaiting(): boolean {
    return this.count > this.open.length;
  }

  /** The first run that may hold an unfinished request. */
  get firstLiveRun(): number {
    if (this.count === 0) return runOf(this.end);
    return runOf(Math.min(this.begun[0] ?? Infinity, this.head[0]?.number ?? this.unread));
  }

  take(): Waiting {
    const waiting = this.head.shift()!;
    if (this.head.length === 0) this.head = [];
    this.open.push(waiting.number);
    if (waiting.number >= this.untaken) {
      this.begun.push(waiting.number);
      this.untaken = waiting.number + 1;
    }
    return waiting;
  }

  /** The request has finished, or is removed. */
  drop(number: number): void {
    for (const numbers of [this.open, this.begun])
      if (numbers.includes(number)) numbers.splice(numbers.indexOf(number), 1);
    this.count--;
    // An array keeps the room that it has grown to, and there may be a lane for each of many thousand hosts.
    if (this.begun.length === 0) [this.open, this.begun] = [[], []];
  }

  /** Ends the last run, and gives it. */
  seal(): Run | undefined {
    const { tail } = this;
    if (!tail) return undefined;
    const end = Math.ceil(this.end / RUN_LENGTH) * RUN_LENGTH;
    if (this.unread === this.end) this.unread = end;
    this.end = end;
    this.tail = undefined;
    return tail;
  }

  /** Moves up to `most` unfinished requests of the run at `unread` to the head. */
  read(run: Run, most: number): void {
    const first = runOf(this.unread) * RUN_LENGTH;
    for (; this.unread < first + run.length && this.head.length < most; this.unread++) {
      const request = run[this.unread - first];
      if (request && isUnfinished(this, this.unread)) this.head.push({ request, lane: this, number: this.unread });
    }
    if (this.unread >= first + run.length) this.unread = first + RUN_LENGTH;
  }

  toJSON(): StoredLane {
    const { queue, priority, firstRun, end, begun, count } = this;
    return { queue, priority, firstRun, end, untaken: Math.max(this.untaken, firstRun * RUN_LENGTH), begun, count };
  }
}
