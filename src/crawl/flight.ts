import type { Waiting } from '../frontier/lane.js';
import type { Outcome } from '../model/outcome.js';
import type { ArchiveRef } from '../model/records.js';
import type { CrawlRequest } from '../model/request.js';
import type { Line } from './lines.js';

/** A slot at the host gate. A job that reads the archive has none. */
export interface Slot {
  readonly line: Line;
  readonly takenAt: number;
  /** The login generation whose cookies the job carries. */
  readonly generation: number;
}

export interface PageFlight {
  readonly kind: 'page';
  readonly waiting: Waiting;
  /** As it was sent, which may be less deep than it was queued. */
  readonly request: CrawlRequest;
  readonly url: string;
  /** The spider and params that the job runs under. */
  readonly input: string;
  readonly archived?: ArchiveRef;
  readonly slot?: Slot;
}

export interface RobotsFlight {
  readonly kind: 'robots';
  readonly slot: Slot;
  /** Set when it only probes the network. */
  readonly waiting?: Waiting;
}

/** What the coordinator remembers of a job until its outcome comes. */
export type Flight =
  | PageFlight
  | RobotsFlight
  | { readonly kind: 'hook'; readonly waiting: Waiting }
  | { readonly kind: 'start'; readonly source: string };

export interface Arrival {
  readonly outcome: Outcome;
  /** On the gate's clock. */
  readonly at: number;
}
