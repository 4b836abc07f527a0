// How often a page changes, and what asking for it again is worth. Changes are taken for a Poisson process.
// Times are in milliseconds. A check is the time since the one before: negative where it found no change.
import { LIMITS } from '../../model/limits.js';

/** The rates that are considered, in changes a round: from one in 1,400 rounds to 3, past which checks tell none apart. */
const RATES = Array.from({ length: 13 }, (_, step) => 2 ** (step - 10.5));

/** What a request at some age would bring. */
export interface Outlook {
  /** That the page has changed. */
  readonly chance: number;
  /** The rounds of freshness that it gains over waiting. Next to none if the page is stale again at once. */
  readonly gain: number;
}

export const withCheck = (checks: readonly number[], elapsed: number, changed: boolean): number[] =>
  [...checks, Math.max(1, Math.round(elapsed)) * (changed ? 1 : -1)].slice(-LIMITS.refreshChecks.value);

/**
 * A check can't tell one change from several, so counting changes would give too low a rate. This weighs each rate by Cho
 * and Garcia-Molina's likelihood for irregular checks. The likeliest rate alone does worse, as a few checks leave much open.
 */
export function outlookFrom(checks: readonly number[], gap: number): (age: number) => Outlook {
  const quiet = checks.reduce((sum, time) => sum + Math.max(0, -time), 0) / gap;
  const changed = checks.filter((time) => time > 0);
  const likelihoods = RATES.map((rate) =>
    changed.reduce((product, time) => product * -Math.expm1((-rate * time) / gap), Math.exp(-rate * quiet)),
  );
  // With none above 0 the checks fit no rate, as rounds have become far more frequent than they were.
  const total = likelihoods.reduce((sum, likelihood) => sum + likelihood) || 1;
  return (age) => {
    let [chance, gain] = [0, 0];
    RATES.forEach((rate, i) => {
      const [changes, weight] = [(rate * age) / gap, likelihoods[i]! / total];
      const same = Math.exp(-changes);
      chance += weight * (1 - same);
      gain += (weight * (1 - same * (1 + changes))) / rate;
    });
    return { chance, gain };
  };
}
