import type { PackedLinks } from '../model/links.js';
import type { EmittedItem, StepOutput } from '../model/outcome.js';
import type { ArchivedResponse, PageContent, PageRecord } from '../model/records.js';
import type { CrawlRequest } from '../model/request.js';
import type { Skip } from '../politeness/scope.js';

interface ResultBase {
  /** With its last attempt added. */
  readonly request: CrawlRequest;
  readonly prior?: PageRecord | null;
}

/** A step ran on the page, from the network or from the archive. */
export interface ReadResult extends ResultBase {
  readonly kind: 'read';
  readonly content: PageContent;
  readonly output: StepOutput;
  readonly scriptOnly?: true;
}

/** The page gives what it gave before. */
export interface UnchangedResult extends ResultBase {
  readonly kind: 'unchanged';
  readonly content: PageContent;
  /** The server said so. Otherwise the page was fresh, and it wasn't asked. */
  readonly confirmed: boolean;
}

/** A `done` or a `failed` ran, or threw. */
export interface HookResult extends ResultBase {
  readonly kind: 'hook';
  readonly output?: StepOutput;
  readonly error?: string;
}

export interface FailedResult extends ResultBase {
  readonly kind: 'failed';
  readonly error: string;
  readonly tries: number;
  /** The host is down or overloaded, which may pass. */
  readonly outage?: boolean;
  readonly failedPage?: ArchivedResponse;
}

export interface SkippedResult extends ResultBase {
  readonly kind: 'skipped';
  readonly skip: Skip;
  /** No rule is against the page, so what it gave before is kept. */
  readonly unvisited?: true;
}

/** How a request ended, wherever that was decided. Each one passes the same stages (stages.ts). */
export type PageResult =
  | ReadResult
  | UnchangedResult
  | HookResult
  | FailedResult
  | SkippedResult
  | (ResultBase & { readonly kind: 'gone'; readonly status: number });

/** A result on its way through the stages, with what the earlier ones found. */
export interface Passage {
  readonly result: PageResult;
  /** Its depth, which is less than the request's if a shorter way to it was found meanwhile. */
  depth: number;
  links?: PackedLinks;
  /** The `next` links to follow, by id, with their page numbers. */
  nextPages?: ReadonlyMap<string, number>;
  /** Why its links were not all followed. */
  cut?: string;
  /** How many requests it has queued. */
  admitted: number;
  /** What the redesign alarm misses on it, and the places of the items that it keeps back. */
  missing?: readonly string[];
  withheld?: ReadonlySet<number>;
}

export const contentOf = (result: PageResult): PageContent | undefined =>
  result.kind === 'read' || result.kind === 'unchanged' ? result.content : undefined;

export const itemsOf = (result: PageResult): readonly EmittedItem[] =>
  (result.kind === 'hook' ? result.output : contentOf(result))?.items ?? [];

/** The URL after redirects. */
export const finalUrlOf = (result: PageResult): string =>
  contentOf(result)?.url ?? result.request.hop?.url ?? result.request.url;
