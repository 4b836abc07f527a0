// What `refresh: auto` knows of a host, and what follows from it for one of its pages.
import type { PageContent, PageHistory } from '../../model/records.js';
import { areBelieved, type DateEvidence, mayHideChangeAfter } from './dates.js';
import { isDue, type Pace } from './pace.js';

export interface HostRefresh {
  readonly round: number;
  readonly pace: Pace;
  readonly dates: DateEvidence;
}

/** What decides when the page is asked for. `undefined`: the next round does, whatever its age. */
export function ruleFor(
  history: PageHistory | undefined,
  checkedAt: number,
  dates: DateEvidence,
): 'date' | 'rate' | undefined {
  if (!history || history.always) return undefined;
  if (history.date === undefined) return 'rate';
  if (checkedAt <= (dates.doubtedAt ?? 0)) return undefined;
  if (!areBelieved(dates)) return 'rate';
  return mayHideChangeAfter(history.date, checkedAt) ? undefined : 'date';
}

/** What leaves the page alone at that age, as long as its sitemap date stays the same. */
export function restsBy(
  age: number,
  { history, checkedAt }: PageContent,
  { pace, dates }: HostRefresh,
  atMost: number,
  lot: number,
): 'date' | 'rate' | undefined {
  const rule = ruleFor(history, checkedAt, dates);
  return age >= atMost || (rule === 'rate' && isDue(age, history!.checks ?? [], pace, atMost, lot)) ? undefined : rule;
}
