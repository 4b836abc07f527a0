import type { ReceiverStatus } from './notification.js';
import type { ArchiveRef, SkipVerdict, SparedBy } from './records.js';

export const CRAWL_STATES = ['running', 'paused', 'held', 'stopped', 'idle'] as const;
export type CrawlState = (typeof CRAWL_STATES)[number];

export type RoundResult = 'complete' | 'partial' | 'cancelled';

/** Of this round. robots.txt and logins are not counted. */
export interface RoundCounts {
  /** Pages that a step read. Unchanged ones are not among them. */
  fetched: number;
  /** Pages that were still fresh, or the same as before. */
  unchanged: number;
  gone: number;
  failed: number;
  skipped: number;
  /** Waiting, for a first try or a later one. */
  queued: number;
  inFlight: number;
  items: number;
  added: number;
  changed: number;
  removed: number;
  /** Items dropped because a different item had their key. */
  conflicts: number;
}

/** What a summary needs to explain a round. Each map is bounded. */
export interface RoundFindings {
  /** By verdict; traps also by rule, as `trap: segments`. */
  skipped: Partial<Record<SkipVerdict | `trap: ${string}`, number>>;
  /** The first skip of each kind. */
  firstSkips: Record<string, { url: string; reason: string }>;
  /** Failures by cause, with the first URL of each. */
  failures: Record<string, { count: number; url: string }>;
  /** Pages by step. A step that is missing was never reached. */
  steps: Record<string, number>;
  /** Whether each rule of a spider without code ever matched. */
  rules: Record<string, boolean>;
  notes: Record<string, number>;
  /** Pages with scripts and almost no text or links. */
  scriptOnly: number;
  /** Pages that were not asked for, by what made them fresh. */
  spared?: Partial<Record<SparedBy, number>>;
  /** URLs that `variants: skip` left out, by pattern. */
  variants?: Record<string, number>;
  /** How many hosts have spent `maxHostPages`, the first few of them, and how many pages were left out. */
  overBudget?: { hosts: number; first: readonly string[]; pages: number };
}

export interface HoldPage {
  readonly id: string;
  readonly url: string;
  readonly archived?: ArchiveRef;
}

/** What `accept` would do, in rows. Removals are known only at a round's end. */
export interface HoldEffect {
  readonly add: number;
  readonly change: number;
  readonly remove: number | null;
}

/** Why the alarm holds a crawl. The optional fields are missing in a hold of format 1. */
export interface Hold {
  /** A field, items or links are `missing`, values have become `alike`, or the step's items would `shrink` too much. */
  readonly kind?: 'missing' | 'alike' | 'shrink';
  readonly step: string;
  /** A field's name, `(items)` or `(links)`. */
  readonly field: string;
  readonly message: string;
  /** The cause alone, without the advice for the command line. */
  readonly summary?: string;
  readonly lastGood: HoldPage | null;
  readonly firstBad: HoldPage;
  /** What the first bad page gave before and gives now, in a few words. */
  readonly before?: string | null;
  readonly now?: string | null;
  readonly effect?: HoldEffect;
}

export interface SnapshotStatus {
  readonly round: number;
  /** When it was put in place, in ISO 8601. */
  readonly at: string;
  readonly rows: number;
  readonly bytes: number;
}

export interface SinkStatus {
  /** With no password in it. */
  readonly name: string;
  /** `refused`: the latest round does not fit this snapshot's format, so the one before it stays. */
  readonly state: 'ok' | 'retrying' | 'refused';
  /** How far behind it is, in bytes of the outbox. */
  readonly backlog: number;
  readonly error: string | null;
  /** From `?kind=`. Left out if it takes all. */
  readonly kinds?: readonly string[];
  /** What it could not write as it was given, in the latest round. Left out if there is nothing. */
  readonly warnings?: readonly string[];
  /** Only for a snapshot: the one that is in place, or `null` before the first. */
  readonly snapshot?: SnapshotStatus | null;
}

/** How a crawl's hosts and proxies are doing. None of it is stored. */
export interface NetworkStatus {
  /** Hosts that wait for a place at their IP address. */
  readonly hostsWaitingForAddress: number;
  /** Hosts that are slowed for a run of refusals. */
  readonly hostsSlowed: number;
  readonly hostsGivenUp: number;
  readonly proxiesUp: number;
  readonly proxiesDown: number;
}

export interface CrawlStatus {
  readonly name: string;
  readonly round: number;
  readonly state: CrawlState;
  /** Of the last round that ended. */
  readonly result: RoundResult | null;
  readonly counts: RoundCounts;
  /** Items of earlier rounds that the round neither gave nor removed. Only once it has ended, and if there are any. */
  readonly kept?: number;
  readonly findings: RoundFindings;
  /** Times are ISO 8601. */
  readonly startedAt: string | null;
  readonly endedAt: string | null;
  readonly lastSuccessAt: string | null;
  /** Why it is stopped or what it waits for, in a sentence. */
  readonly reason: string | null;
  /** It stopped because it can't go on until a person acts, as when its login keeps failing. Schedules skip it. */
  readonly blocked: boolean;
  /** It stopped because `maxPages` or `maxTime` is spent. A schedule resumes it. */
  readonly outOfPages: boolean;
  readonly hold: Hold | null;
  readonly sinks: readonly SinkStatus[];
  /** Only if it notifies someone. */
  readonly receivers?: readonly ReceiverStatus[];
  /** Only while it is running. */
  readonly network?: NetworkStatus;
}

/** The exit code of `crawld run` and `crawlctl wait` for a crawl that has come to rest. */
export function exitCodeFor({ state, result, blocked, sinks }: CrawlStatus): 0 | 1 | 3 | 4 {
  if (blocked) return 1;
  if (state === 'held') return 3;
  if (state !== 'idle' || result === 'cancelled') return 4;
  if (sinks.some((sink) => sink.state === 'refused')) return 1;
  return result === 'partial' ? 3 : 0;
}
