// What the kinds of sink have in common.
import { OperationError } from '../model/errors.js';
import type { Kinds } from '../model/kinds.js';
import type { Log } from '../model/observer.js';
import type { OutboxEvent, OutboxSpan } from '../model/outbox.js';
import type { SpiderOutline } from '../model/outline.js';
import type { Progress } from '../model/progress.js';
import type { Settings } from '../model/settings.js';
import type { SnapshotStatus } from '../model/status.js';
import type { CurrentItems } from './current-items.js';
import type { Cursor } from './cursor.js';
import type { MissedRounds } from './missed-rounds.js';
import type { CurrentPages } from './pages/current-pages.js';

/** The events of the chunks from `from` up to `to`, all of one round. */
export interface Batch {
  readonly round: number;
  readonly from: number;
  readonly to: number;
  readonly events: readonly OutboxEvent[];
  readonly pages?: readonly string[];
}

/** After a `SinkDown` a sink is closed and opened again. Any other error ends the crawl. */
export interface Sink {
  /** Throws what `open` would, as far as that can be told without making or changing anything. */
  check?(): Promise<void>;
  /** Gives the number of the chunk that it wants next: 0 if it has had none. */
  open(): Promise<number>;
  /** Stores the batch and the cursor. Gives the chunk that it wants next, which need not be `batch.to`. */
  write(batch: Batch): Promise<number>;
  /** What it could not write as it was given, in the latest round: a few sentences for status and the summary. */
  readonly warnings?: readonly string[];
  /** Why the latest round could not be written at all. */
  readonly refusal?: string;
  readonly snapshot?: SnapshotStatus | null;
  /** Hears of each commit. `endingRound` is the round that waits for nothing but its sinks. */
  committed?(span: OutboxSpan, endingRound: number | undefined): void;
  /** It may hold what the state doesn't know of, as after a restore from a backup. */
  readonly outOfStep?: boolean;
  /** It is out of step while its context's `missed` is pending, and makes up for those rounds. */
  readonly repairsGaps?: boolean;
  /** Called again and again at a round's end while it is out of step, to do a part of the work. Gives what `write` does. */
  reconcile?(round: number): Promise<number>;
  /** It may come during a write, which should then end soon. */
  close(): Promise<void>;
}

export interface SinkContext {
  /** With no password in it. */
  readonly name: string;
  readonly crawl: string;
  /** The crawl was made by a local user or an admin. */
  readonly trusted: boolean;
  readonly params: Readonly<Record<string, string>>;
  readonly settings: Settings;
  readonly outline: SpiderOutline;
  readonly secrets: readonly string[];
  /** The outbox, the latest round and whether it was open, when the crawl was loaded. */
  readonly span: OutboxSpan;
  readonly round: number;
  readonly roundOpen: boolean;
  /** From `?kind=`. The sink's batches and `items` hold no others. */
  readonly kinds: Kinds;
  readonly items: CurrentItems;
  readonly pages: CurrentPages;
  /** As it is stored now. */
  readonly progress: () => Promise<Progress | undefined>;
  readonly cursor: Cursor;
  readonly missed: MissedRounds;
  readonly log: Log;
}

/** A failure that may pass by itself. */
export class SinkDown extends OperationError {}

/** The reader of stdout or of a pipe has gone, as `head` does. */
export class ClosedPipeError extends OperationError {
  readonly code = 'EPIPE';
}
