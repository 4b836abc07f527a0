// Whether a site's sitemap dates can be believed. Most are missing or wrong, so they count only while samples bear them out.
import { LIMITS } from '../../model/limits.js';

const DAY = 86_400_000;
/** One page in this many is sampled in the first round that goes by dates. Each further round samples a third as many. */
const FIRST_STRIDE = 4;
/** Changes that the dates must announce, with none missed, before they are believed again. */
const PROOFS = 3;
/** A site may move all its dates once, as after an import. One that does so each round writes the time of the request. */
const RESTLESS_ROUNDS = 2;

export interface DateEvidence {
  /** Rounds that have ended with dates. */
  readonly rounds: number;
  /** The latest rounds in a row in which most dates moved and their pages didn't change. */
  readonly restless: number;
  /** When a page was found changed though its date was not. */
  doubtedAt?: number;
  /** Announced changes that are still needed to end the doubt. */
  proofsOwed: number;
  /** In this round: the pages with a date, and those whose date has moved with no change known. */
  dated: number;
  movedInVain: number;
}

export const noEvidence = (): DateEvidence => ({ rounds: 0, restless: 0, proofsOwed: 0, dated: 0, movedInVain: 0 });

export const evidenceForNextRound = (last: DateEvidence): DateEvidence => ({
  ...last,
  rounds: last.rounds + (last.dated > 0 ? 1 : 0),
  restless: last.movedInVain > Math.max(last.dated / 2, LIMITS.dateSamples.value) ? last.restless + 1 : 0,
  dated: 0,
  movedInVain: 0,
});

export const moveByThemselves = ({ restless }: DateEvidence): boolean => restless >= RESTLESS_ROUNDS;

export const areBelieved = (evidence: DateEvidence): boolean =>
  evidence.proofsOwed === 0 && !moveByThemselves(evidence);

export function noteAnnouncedChange(evidence: DateEvidence): void {
  evidence.proofsOwed = Math.max(0, evidence.proofsOwed - 1);
}

/** Tells whether the dates were believed until now. */
export function noteMissedChange(evidence: DateEvidence, now: number): boolean {
  const isNews = evidence.proofsOwed === 0;
  if (isNews) evidence.doubtedAt = now;
  evidence.proofsOwed = PROOFS;
  return isNews;
}

/** Each round samples other pages, so that all have their turn. */
export function isSample({ rounds, dated }: DateEvidence, id: string): boolean {
  const widest = Math.min(LIMITS.dateStride.value, Math.floor(dated / LIMITS.dateSamples.value));
  const stride = Math.max(1, Math.min(widest, FIRST_STRIDE * 3 ** Math.max(0, rounds - 1)));
  return (Buffer.from(id, 'base64url').readUInt32LE() + rounds) % stride === 0;
}

/** A date with no time of day stays the same for a second change on that day, in whatever zone the site is. */
export function mayHideChangeAfter(date: string, time: number): boolean {
  const [, period, month, day] = /^(\d{4}(-\d\d)?(-\d\d)?)(?:$|[T ]00:00(?::00)?(?![:\d]))/.exec(date) ?? [];
  if (period === undefined) return false;
  return time < Date.parse(period) + (day ? 1 : month ? 31 : 366) * DAY + DAY / 2;
}
