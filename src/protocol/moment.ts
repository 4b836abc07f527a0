import { UsageError } from '../model/errors.js';
import { parseDuration } from '../model/units.js';

const DAY_MS = 86_400_000;
const ISO_MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;

/** Both ends belong to it. In epoch milliseconds. */
export interface Period {
  readonly since?: number;
  readonly until?: number;
}

/** An ISO 8601 date or time (UTC unless it has an offset), or a duration before `now`. As `until`, a date lasts all day. */
function parseMoment(end: keyof Period, written: string, now: number): number {
  const [, day, time, zone = 'Z'] = ISO_MOMENT.exec(written.trim()) ?? [];
  const midnight = Date.parse(`${day}T00:00Z`);
  // Date.parse rolls 30 February over into March.
  if (!Number.isNaN(midnight) && new Date(midnight).toISOString().startsWith(day!)) {
    if (time === undefined) return end === 'until' ? midnight + DAY_MS - 1 : midnight;
    const moment = Date.parse(`${day}T${time}${zone.toUpperCase()}`);
    if (!Number.isNaN(moment)) return moment;
  }
  try {
    return now - parseDuration(written);
  } catch {
    throw new UsageError(`${end}: "${written}" is no time. Write 2030-01-31, 2030-01-31T08:00Z, or an age such as 2h.`);
  }
}

export function parsePeriod({ since, until }: { since?: string; until?: string }, now = Date.now()): Period {
  return {
    since: since === undefined ? undefined : parseMoment('since', since, now),
    until: until === undefined ? undefined : parseMoment('until', until, now),
  };
}

export const isWithin = ({ since = -Infinity, until = Infinity }: Period, at: number): boolean =>
  since <= at && at <= until;

export const isoOf = (at: number): string => new Date(at).toISOString();
