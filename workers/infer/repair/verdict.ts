// What repair concludes about one rule.
import type { Agreement, RuleReport } from '../../../src/model/repair.js';
import { foundOf, NO_AGREEMENT } from './agreement.js';

export interface Verdict<Rule = object> extends Pick<RuleReport, 'status' | 'agreement'> {
  /** The rule as it should be written, if it was repaired. */
  readonly rule?: Rule;
  readonly note?: string;
}

export const GONE = 'its earlier values no longer stand in the pages';

export const UNKNOWN: Verdict<never> = { status: 'unknown', agreement: NO_AGREEMENT };

export const broken = (agreement: Agreement, note: string): Verdict<never> => ({ status: 'broken', agreement, note });

/** For a rule that is left as it is. */
export function verdictBy(agreement: Agreement, note?: string): Verdict<never> {
  const { known, missing } = agreement;
  if (known === 0) return { status: 'unknown', agreement };
  if (missing > known / 2) return { status: 'broken', agreement, note };
  return foundOf(agreement) >= known / 2 ? { status: 'works', agreement } : { status: 'changed', agreement, note };
}
