// Which pages of a host are due by their rates of change. Where `maxHostPages` can't cover them, it goes where it gains most.
import { digest } from '../../model/identity.js';
import { outlookFrom } from './rate.js';

/** With no shortage a page is due once it has probably changed, or a request gains half a round of freshness. */
const ENOUGH = { chance: 0.5, gain: 0.5 };
/** What is remembered of a long pause between rounds after each shorter one, so that a run by hand brings no burst. */
const GAP_KEPT = 0.75;
/** Gains are ranked in steps of which this many double it. */
const RANKS_TO_DOUBLE = 8;
const LOWEST_RANK = -20 * RANKS_TO_DOUBLE;

export interface Pace {
  readonly startedAt: number;
  /** The usual time from one round to the next. */
  readonly gap: number;
  /** Set while the budget is short: the rank that a page needs. Lots decide within a rank, by the fraction. */
  readonly cutoff?: number;
  /** Of the next round: its pages by rank, those of them that are due with no shortage, and those that need no rank. */
  readonly ranks: Record<number, number>;
  due: number;
  certain: number;
}

function judge(age: number, checks: readonly number[], gap: number): { isDue: boolean; rank: number } {
  const outlookAt = outlookFrom(checks, gap);
  // The round that is nearest to the time, and not the first after it.
  const soon = age + gap / 2;
  const { chance, gain } = outlookAt(soon);
  // A few checks don't justify a long wait.
  const watched = checks.reduce((sum, time) => sum + Math.abs(time), 0);
  return {
    isDue: chance >= ENOUGH.chance || gain >= ENOUGH.gain || soon >= 2 * watched,
    rank: Math.max(LOWEST_RANK, Math.floor(RANKS_TO_DOUBLE * Math.log2(Math.max(0, outlookAt(age).gain)))),
  };
}

/** Draws a page's lot for the round, from 0 to 1. With a fixed one, the losers would be left to fill their rank. */
export const lotOf = (id: string, round: number): number =>
  Buffer.from(digest(`${round} ${id}`), 'base64url').readUInt32LE() / 2 ** 32;

export function isDue(
  age: number,
  checks: readonly number[],
  { gap, cutoff }: Pace,
  atMost: number,
  lot: number,
): boolean {
  if (age >= atMost || gap === 0) return true;
  const page = judge(age, checks, gap);
  return cutoff === undefined ? page.isDue : page.rank + lot >= cutoff;
}

/** Counts a page towards the next round's cutoff. `age` is what it has now. */
export function foresee(age: number, checks: readonly number[], pace: Pace, atMost: number): void {
  if (age + pace.gap >= atMost || pace.gap === 0) return void pace.certain++;
  const page = judge(age + pace.gap, checks, pace.gap);
  pace.ranks[page.rank] = (pace.ranks[page.rank] ?? 0) + 1;
  if (page.isDue) pace.due++;
}

/** Demand comes in waves, so a budget counts as short once half of it is needed. Then all of it is spent. */
function cutoffFor({ ranks, due, certain }: Pace, budget: number): number | undefined {
  if (due + certain <= budget / 2) return undefined;
  let left = Math.max(0, budget - certain);
  for (const [rank, pages] of Object.entries(ranks).sort(([a], [b]) => Number(b) - Number(a))) {
    if (pages > left) return Number(rank) + 1 - left / pages;
    left -= pages;
  }
  return undefined;
}

export function nextPace(last: Pace | undefined, startedAt: number, budget: number): Pace {
  const gap = last ? Math.max(startedAt - last.startedAt, last.gap * GAP_KEPT) : 0;
  return { startedAt, gap, cutoff: last && cutoffFor(last, budget), ranks: {}, due: 0, certain: 0 };
}
