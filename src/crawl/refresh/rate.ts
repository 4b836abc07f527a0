// How often a page changes, and when asking for it again is worth a request. Changes are taken for a Poisson process.
// Times are in milliseconds, and a rate is in changes a millisecond.
import { LIMITS } from '../../model/limits.js';
import type { ChangeRate } from '../../model/records.js';

/** What a request must gain where no budget is short, in rounds of freshness. */
const USUAL_PRICE = 0.5;
/** What is remembered of a long pause between rounds after each shorter one, so that a run by hand brings no burst. */
const GAP_KEPT = 0.75;

/** How a site's rounds go. */
export interface Pace {
  readonly startedAt: number;
  /** The usual time from one round to the next. */
  readonly gap: number;
  /** The freshness that a request must gain, so that the site's budget goes where it gains most. 0 while that suffices. */
  readonly price: number;
}

/** The root of a falling function, between two positive bounds. */
function solve(falling: (x: number) => number, low: number, high: number): number {
  while (high > low * 1.001) {
    const middle = Math.sqrt(low * high);
    if (falling(middle) > 0) low = middle;
    else high = middle;
  }
  return low;
}

/**
 * Adds a check that came `elapsed` after the one before. A check can't tell one change from several, so counting changes
 * would give too low a rate. This is Cho and Garcia-Molina's maximum-likelihood estimator for irregular checks. Half a
 * change and half a check without one are added, or a page would seem to change never or without pause.
 */
export function observe(known: ChangeRate | undefined, elapsed: number, changed: boolean): ChangeRate {
  const check = Math.max(1, Math.round(elapsed)) * (changed ? 1 : -1);
  const checks = [...(known?.checks ?? []), check].slice(-LIMITS.refreshChecks.value);
  const shortest = Math.min(...checks.map(Math.abs));
  const slope = (rate: number, time: number): number => (time > 0 ? time / Math.expm1(rate * time) : time);
  const likelihoodSlope = (rate: number): number =>
    checks.reduce((sum, time) => sum + slope(rate, time), (slope(rate, shortest) - shortest) / 2);
  return { checks, rate: Number(solve(likelihoodSlope, 1e-14, 10).toPrecision(4)) };
}

/**
 * The age from which a request gains `price` of freshness over waiting. One price for all pages is the best way to
 * share out requests. A page that is stale again sooner than that never gains it.
 */
function ageWorth(price: number, rate: number): number {
  if (price === 0) return 0;
  if (price * rate >= 1) return Infinity;
  return solve((changes) => price * rate - (1 - Math.exp(-changes) * (1 + changes)), 1e-8, 50) / rate;
}

/** From what age a round asks for the page. One that has never been compared is due at once. */
export function dueAge(known: ChangeRate | undefined, { gap, price }: Pace, atMost: number): number {
  if (!known) return 0;
  const { rate } = known;
  const usual = Math.min(1 / rate, ageWorth(gap * USUAL_PRICE, rate));
  // The round that is nearest to the time, and not the first after it.
  return Math.min(atMost, Math.max(0, Math.max(usual, ageWorth(price, rate)) - gap / 2));
}

/** The pace of a round that begins at `startedAt`. `demand` is what the round before wanted, as a share of its budget. */
export function nextPace(last: Pace | undefined, startedAt: number, demand: number): Pace {
  if (!last) return { startedAt, gap: 0, price: 0 };
  const gap = Math.max(startedAt - last.startedAt, last.gap * GAP_KEPT);
  const least = gap * USUAL_PRICE * 0.5;
  const price = Math.max(last.price, least) * Math.min(1.25, Math.max(0.8, demand ** 0.25));
  return { startedAt, gap, price: price <= least || demand === 0 ? 0 : Math.min(price, gap * 100) };
}
