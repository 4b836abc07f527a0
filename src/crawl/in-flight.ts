// What the coordinator remembers of each job until its outcome comes.
import { randomBytes } from 'node:crypto';
import type { Queued } from '../frontier/subqueue.js';
import type { Job } from '../model/job.js';
import type { Outcome } from '../model/outcome.js';
import type { ArchiveRef } from '../model/records.js';
import type { CrawlRequest } from '../model/request.js';
import type { Places } from '../politeness/addresses.js';
import type { Share } from '../politeness/capacity.js';
import type { CrawlConfig } from './config.js';
import type { HostQueue } from './hosts/scheduler.js';

/** A slot at the host gate. A job that reads the archive has none. */
export interface Slot {
  readonly queue: HostQueue;
  readonly takenAt: number;
  /** The login generation whose cookies the job carries. */
  readonly generation: number;
  readonly places: Places;
  /** With none, the worker's environment decides. */
  readonly proxy?: string;
  /** The request has named that proxy itself. */
  readonly hasOwnProxy: boolean;
  /** As in a job's route. */
  readonly keepAliveMs?: number;
}

/** How a request goes out under `render: 'auto'`. With `compare` it is rendered, to see if that gives more. */
export type AutoChoice = 'plain' | 'render' | 'compare';

export interface OpenPage {
  readonly kind: 'page';
  readonly queued: Queued;
  /** As it was sent, which may be less deep than it was queued. */
  readonly request: CrawlRequest;
  readonly url: string;
  /** The spider and params that the job runs under. */
  readonly input: string;
  /** As it was when the job was made. */
  readonly config: Pick<CrawlConfig, 'configuredHeaders' | 'scopeDigest'>;
  readonly archived?: ArchiveRef;
  readonly auto?: AutoChoice;
  readonly slot?: Slot;
}

/** A job that the dispatcher has made. robots.txt takes a request from the frontier only when it probes the network. */
export type OpenRequest =
  | OpenPage
  | { readonly kind: 'robots'; readonly slot: Slot; readonly queued?: Queued }
  | { readonly kind: 'hook'; readonly slot?: undefined; readonly queued: Queued };

/** The search for a host's addresses, which takes no slot and no request. */
export interface OpenLookup {
  readonly kind: 'lookup';
  readonly queue: HostQueue;
  readonly takenAt: number;
  readonly queued?: undefined;
}

export type OpenJob = OpenRequest | OpenLookup | { readonly kind: 'start'; readonly source: string };

export interface Arrival {
  readonly outcome: Outcome;
  /** On the gate's clock. */
  readonly at: number;
}

/** The jobs that are out. Each holds one place of the crawl's share until its outcome comes. */
export class InFlight {
  readonly #share: Share;
  readonly #open = new Map<string, OpenJob>();
  /** Attempts of an earlier process, or of another coordinator, never match. */
  readonly #prefix = `${randomBytes(6).toString('base64url')}.`;
  #attempts = 0;
  #unsent: Job[] = [];
  #requests = 0;

  constructor(share: Share) {
    this.#share = share;
  }

  get size(): number {
    return this.#open.size;
  }

  /** How many of them run a request from the frontier. */
  get requests(): number {
    return this.#requests;
  }

  get attempts(): string[] {
    return [...this.#open.keys()];
  }

  get unsent(): number {
    return this.#unsent.length;
  }

  some(test: (job: OpenJob) => boolean): boolean {
    for (const job of this.#open.values()) if (test(job)) return true;
    return false;
  }

  /** How many more may start. If none, the crawl is woken when one may. */
  room(): number {
    return this.#share.available();
  }

  /** The crawl has no job to start just now. */
  satisfied(): void {
    this.#share.satisfied();
  }

  /** Gives the share back for good. */
  leave(): void {
    this.#share.leave();
  }

  nextAttempt(): string {
    return this.#prefix + String(this.#attempts++);
  }

  add(job: Job, open: OpenJob): void {
    this.#open.set(job.attempt, open);
    this.#unsent.push(job);
    this.#share.take(job.attempt);
    if (open.kind === 'page' || open.kind === 'hook') this.#requests++;
  }

  /** `undefined` for an outcome that comes late or twice. */
  complete(attempt: string): OpenJob | undefined {
    const open = this.#open.get(attempt);
    if (!open) return undefined;
    this.#open.delete(attempt);
    this.#share.give(attempt);
    if (open.kind === 'page' || open.kind === 'hook') this.#requests--;
    return open;
  }

  /** The jobs added since the last call, for the commit. */
  takeJobs(): Job[] {
    const jobs = this.#unsent;
    this.#unsent = [];
    return jobs;
  }
}
