// The one signature of all that decides whether, and how, a request goes out. The checks are listed in ../fetcher.ts.
import type { Subqueue } from '../../frontier/subqueue.js';
import type { Validators } from '../../model/job.js';
import type { ArchiveRef, PageRecord } from '../../model/records.js';
import type { CrawlRequest } from '../../model/request.js';
import type { Skip } from '../../politeness/scope.js';
import type { HostQueue } from '../hosts/scheduler.js';
import type { AutoChoice } from '../in-flight.js';
import type { TreeSummary } from '../pipeline/trees.js';
import type { PageResult } from '../result.js';

/** The request at the head of its host's queue. */
export interface Candidate {
  readonly queue: HostQueue;
  readonly request: CrawlRequest;
  /** How it ended in an earlier round. */
  readonly prior?: PageRecord | null;
}

export type Decision =
  /** It ends with no job. */
  | { readonly kind: 'end'; readonly result: PageResult }
  /** It is queued again in this form: at the front of its queue, or with `putBack` at the end. */
  | { readonly kind: 'requeue'; readonly request: CrawlRequest; readonly putBack?: true }
  /** Its `done`, which is told `summary`, or its `failed` runs. */
  | { readonly kind: 'hook'; readonly summary?: TreeSummary }
  /** The host's robots.txt is fetched before it. A probe is fetched in the same way, with no step. */
  | { readonly kind: 'robots' | 'probe' }
  /** Its step runs on the archive's copy. */
  | { readonly kind: 'rerun'; readonly url: string; readonly ref: ArchiveRef; readonly record: Uint8Array }
  /** It is sent once the gate lets it. With `archived`, the step has to run even if the page is the same. */
  | {
      readonly kind: 'fetch';
      readonly known?: Validators;
      readonly archived?: ArchiveRef;
      readonly auto?: AutoChoice;
      readonly onSent?: () => void;
    };

/** `undefined` leaves it to the next check. A check that seldom waits should not be `async`, as it runs for every page. */
export type Check = (candidate: Candidate) => Decision | undefined | Promise<Decision | undefined>;

/** Whether the subqueue's requests are looked at for now. Whoever says no wakes the scheduler when that changes. */
export type QueueFilter = (subqueue: Subqueue) => boolean;

export const end = (result: PageResult): Decision => ({ kind: 'end', result });

export const skipped = ({ request, prior }: Candidate, skip: Skip): Decision =>
  end({ kind: 'skipped', request, prior, skip });
