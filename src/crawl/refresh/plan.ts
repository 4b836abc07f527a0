// What `refresh: auto` knows of a host, and what follows from it for one of its pages.
import type { PageContent } from '../../model/records.js';
import { areBelieved, type DateEvidence, mayHideChangeAfter } from './dates.js';
import { dueAge, type Pace } from './rate.js';

export interface HostRefresh {
  readonly round: number;
  readonly pace: Pace;
  readonly dates: DateEvidence;
  /** The pages that this round has asked for, or would have but for `maxHostPages`. */
  wanted: number;
}

/** The page is left alone until it is this old: `date`, while its sitemap's stays the same. */
export interface Plan {
  readonly by: 'date' | 'rate';
  readonly age: number;
}

/** `undefined`: it is asked for in the next round. */
export function planFor(content: PageContent, { pace, dates }: HostRefresh, atMost: number): Plan | undefined {
  const { history, checkedAt } = content;
  if (!history || history.always) return undefined;
  if (history.date !== undefined) {
    if (checkedAt <= (dates.doubtedAt ?? 0)) return undefined;
    if (areBelieved(dates))
      return mayHideChangeAfter(history.date, checkedAt) ? undefined : { by: 'date', age: atMost };
  }
  const age = dueAge(history.changes, pace, atMost);
  return age > 0 ? { by: 'rate', age } : undefined;
}
