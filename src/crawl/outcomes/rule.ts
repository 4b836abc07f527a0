// The one signature of all that decides what becomes of a page's outcome. The rules are listed in ../fetcher.ts.
import type { Outcome } from '../../model/outcome.js';
import type { PageRecord } from '../../model/records.js';
import type { CrawlRequest } from '../../model/request.js';
import type { Arrival, OpenPage, Slot } from '../in-flight.js';
import type { FailedResult, PageResult } from '../result.js';
import { triesOf } from './attempts.js';

export interface Answer {
  readonly job: OpenPage;
  readonly outcome: Outcome;
  /** With this attempt added. */
  readonly request: CrawlRequest;
  /** How it ended in an earlier round. */
  readonly prior?: PageRecord | null;
}

export type Disposition =
  | { readonly kind: 'done'; readonly result: PageResult }
  /** It has failed, and is tried again at `dueAt`. */
  | { readonly kind: 'retry'; readonly request: CrawlRequest; readonly dueAt: number }
  | { readonly kind: 'redirect'; readonly request: CrawlRequest }
  /** Nothing is held against it, so it is queued again at no cost: its thread, connection or login went away. */
  | { readonly kind: 'lost'; readonly request: CrawlRequest; readonly last?: true };

/** `undefined` leaves it to the next rule. */
export type Rule = (answer: Answer) => Disposition | undefined;

/** Hears of every outcome from the network, robots.txt too, before the rules do. */
export type Listener = (slot: Slot, arrival: Arrival, request: CrawlRequest | undefined) => void;

export const done = (result: PageResult): Disposition => ({ kind: 'done', result });

export function failed(
  { request, prior }: Answer,
  error: string,
  more?: Pick<FailedResult, 'outage' | 'failedPage'>,
): Disposition {
  return done({ kind: 'failed', request, prior, error, tries: triesOf(request), ...more });
}
