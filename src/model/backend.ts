// The two seams of the coordinator: to storage, and to the workers.
import type { Job } from './job.js';
import type { Outcome } from './outcome.js';

/** A write with no value deletes its key. Text is stored as UTF-8. */
export interface Write {
  readonly key: string;
  readonly value?: string | Uint8Array;
}

/** Keys from `gte` up to, but not including, `lt`, in the order of their UTF-8 bytes. */
export interface KeyRange {
  readonly gte: string;
  readonly lt: string;
}

export type Entry = readonly [key: string, value: Buffer];

export interface Store {
  /** All or nothing, in order, and on disk when it resolves. An empty one rejects if the store takes no writes now. */
  batch(writes: readonly Write[]): Promise<void>;
  getMany(keys: readonly string[]): Promise<(Buffer | undefined)[]>;
  /** The first `limit` entries of the range. Fewer mean that the range has no more. */
  range(range: KeyRange, limit: number): Promise<Entry[]>;
}

/** What one turn of a crawl's actor has decided. */
export interface Turn {
  readonly writes: readonly Write[];
  readonly jobs: readonly Job[];
}

export interface Backend {
  readonly store: Store;
  /** Stores the writes and starts the jobs. Each job's one outcome goes to `deliver`, perhaps before this resolves. */
  commit(turn: Turn, deliver: (outcome: Outcome) => void): Promise<void>;
  /** If a step of these jobs runs for long, it is ended and its job is `lost`. A cluster can't do that. */
  interrupt?(attempts: readonly string[]): void;
}
