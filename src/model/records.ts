// What a crawl stores of its pages and items, as JSON. src/store/keys.ts says under which key.
import type { Validators } from './job.js';
import type { JsonValue } from './json.js';
import type { EmittedItem, ListingFacts, PageLook, StepOutput } from './outcome.js';
import type { Referrer, ReferrerPolicies } from './referrer.js';
import type { Attempt, LinkOptions, ListingPosition } from './request.js';

/** Where a gzipped WARC record lies in a crawl's archive. */
export interface ArchiveRef {
  readonly file: string;
  readonly offset: number;
  readonly length: number;
}

/** What `refresh: auto` knows of a page. */
export interface PageHistory {
  /** The milliseconds before each of its latest checks: negative where that found no change. */
  readonly checks?: readonly number[];
  /** Its sitemap's date when the server last gave or confirmed it. */
  readonly date?: string;
  /** The round has found other pages through it. */
  readonly leads?: true;
  /** It is asked for in every round: a sitemap, a page of a listing, or a start URL that leads on. */
  readonly always?: true;
}

/** The page as it was last read. It outlasts failures, so that a later round can still find it unchanged. */
export interface PageContent extends Validators {
  /** After redirects. */
  readonly url: string;
  readonly status: number;
  readonly type: string;
  readonly bytes: number;
  /** When the server last gave or confirmed it. */
  readonly checkedAt: number;
  /** The digest of the spider's behaviour, the params and the request's data. */
  readonly input: string;
  /** The `version` of the request to which the server last gave or confirmed it. */
  readonly version?: string;
  /** With `variant`: the digest of what the settings and the request gave as those headers. */
  readonly configured?: string;
  readonly usedDepth?: true;
  /** For a page whose output was `unmeasured`: the digest of the scope at that time. */
  readonly unmeasuredIn?: string;
  readonly textHash?: string;
  /** Under `render: 'auto'`: the kind of page that its plain fetch was. */
  readonly kind?: string;
  readonly look?: PageLook;
  readonly items: readonly EmittedItem[];
  readonly linkCount: number;
  readonly referrerPolicies?: ReferrerPolicies;
  readonly reports?: readonly JsonValue[];
  readonly listing?: ListingFacts;
  readonly rules?: StepOutput['rules'];
  readonly archived?: ArchiveRef;
  readonly sitemapDates?: StepOutput['sitemapDates'];
  readonly history?: PageHistory;
  /** What the redesign alarm misses on it. */
  readonly missing?: readonly string[];
}

/** As much of a page as tells whether an answer is still that page. */
export interface PageSummary extends Pick<PageContent, 'type' | 'bytes' | 'linkCount' | 'look'> {
  readonly itemCount: number;
  /** The digest of what it gave. */
  readonly gave: string;
}

export type SkipVerdict = 'robots' | 'scope' | 'depth' | 'trap' | 'dropped';
export type Verdict = 'fetched' | 'failed' | 'gone' | SkipVerdict;

/** Why a page was not asked for: its `version`, its sitemap date, or its rate of change. */
export type SparedBy = 'version' | 'date' | 'rate';

/** How a request last ended. */
export interface PageRecord {
  readonly url: string;
  readonly options: LinkOptions;
  readonly depth: number;
  readonly parent?: string;
  readonly parentUrl?: string;
  /** Left out for a plain page that was fetched, as only a link leads to that again. */
  readonly referrer?: Referrer;
  readonly anchor?: string;
  readonly position?: number;
  readonly listing?: ListingPosition;
  readonly round: number;
  readonly at: number;
  readonly verdict: Verdict;
  /** It quotes the rule or the error. */
  readonly reason: string;
  /** The trap's rule. */
  readonly rule?: string;
  /** Of a skipped variant: the pattern that had stopped giving anything new. */
  readonly pattern?: string;
  /** It was fetched in an earlier round, and was fresh or the same in this one. */
  readonly unchanged?: true;
  readonly spared?: SparedBy;
  /** Its `done` or `failed` threw. */
  readonly hookFailed?: true;
  /** Each try and hop of that round. */
  readonly attempts?: readonly Attempt[];
  /** Why its links were not all followed, so that what lies below it is not removed. */
  readonly cut?: string;
  readonly content?: PageContent;
  /** The page behind a failed step. */
  readonly failedPage?: ArchivedResponse;
  /** It has been queued again in the same round, and is no longer in the counts. */
  readonly reopened?: true;
  /** It was read a second time in its round, before a removal that rests on it. */
  readonly reread?: true;
  /** It had changed in a round that was held, so the alarm has yet to pass what it gives. */
  readonly unsettled?: true;
  /** In how many rounds in a row it was blocked while the site was healthy. */
  readonly blockedRounds?: number;
  /** What is remembered of a page that has gone or is out of sight, to tell a stand-in from its return. */
  readonly former?: PageSummary;
}

/** Unlike a 410, a 404 may pass. */
export const wasNotFound = (record: PageRecord | undefined): boolean =>
  record?.verdict === 'gone' && record.reason === 'status 404';

/** A key's current item. */
export interface LedgerEntry {
  readonly key: string;
  /** An entry from an earlier version has none (see kinds.ts). */
  readonly kind?: string;
  readonly json: string;
  readonly url: string;
  /** The id of the request that gave it. */
  readonly page: string;
  /** Its place among that page's items, where those of its `done` come last. An entry from an earlier version has none. */
  readonly place?: number;
  /** The last round that gave it. */
  readonly round: number;
  readonly changedAt: number;
  readonly estimates?: EmittedItem['estimates'];
  /** The change that added it, or `null` once it has changed. An item from before the state's history has neither. */
  readonly addition?: readonly [round: number, number: number] | null;
  /** The round whose outbox has it though `round` is an earlier one: that round was held, and looks at the site again. */
  readonly sentIn?: number;
}

export interface CurrentItem extends LedgerEntry {
  readonly kind: string;
}

/** The items that a page gave in `round` after another page had: the digest of each key, and its place. */
export interface Repeats {
  readonly round: number;
  readonly items: readonly (readonly [slot: string, place: number])[];
}

/** A file that crawld saved, and whose item has been removed. */
export interface RemovedDownload {
  readonly folder: string;
  readonly name: string;
  /** The part of the name that its URL decides. */
  readonly tag: string;
  readonly sha256: string;
}

/** A request that failed for good in `round`. */
export interface FailureRecord {
  readonly url: string;
  readonly step: string;
  readonly error: string;
  readonly attempts: number;
  readonly round: number;
}

export interface RobotsRecord {
  readonly fetchedAt: number;
  /** Empty where the site has no robots.txt. */
  readonly text: string;
}

/** The latest response to one method, URL and body. `url` is where its redirects ended. */
export interface ArchivedResponse {
  readonly url: string;
  readonly ref: ArchiveRef;
}

export interface HistoryState {
  /** The first round that was recorded from its start. */
  readonly began: number;
  /** Rounds before this one are deleted, or about to be. */
  readonly firstRound: number;
  /** The number that the next change will get. */
  readonly next: number;
}

/** `json` and `before` are JSON text. An addition has no `before`, and a removal no `json`. */
export interface StoredChange {
  readonly key: string;
  /** An earlier version stored none. */
  readonly kind?: string;
  readonly round: number;
  readonly json?: string;
  readonly before?: string;
  /** When `before` came about, if that was before the state had a history. */
  readonly beforeAt?: number;
  /** Of a removal: how the site showed it. */
  readonly evidence?: string;
}
