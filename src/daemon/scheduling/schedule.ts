// When a crawl's next round is due. It follows from the stored round alone, so one missed while down runs once.
import { isFromTheFuture } from '../../model/clock.js';
import { messageOf, UsageError } from '../../model/errors.js';
import { LIMITS } from '../../model/limits.js';
import type { CrawlStatus } from '../../model/status.js';
import { formatDuration, parseDuration } from '../../model/units.js';

export interface Schedule {
  /** When the round after one that ran between these times is due, if ever. All are epoch milliseconds. */
  after(startedAt: number, endedAt: number): number | undefined;
}

const EXAMPLES = 'Write an interval such as 6h, or a cron expression such as "30 2 * * *".';

function parseInterval(written: string, timezone: string | undefined): Schedule {
  const ms = parseDuration(written);
  const shortest = LIMITS.scheduleInterval.value;
  if (ms < shortest) throw new UsageError(`the shortest interval is ${formatDuration(shortest)}`);
  if (timezone !== undefined) throw new UsageError('an interval has no time zone');
  return { after: (startedAt) => startedAt + ms };
}

async function parseCron(written: string, timezone: string | undefined): Promise<Schedule> {
  // Croner would take a date, which has colons, as a job that runs once.
  if (written.includes(':')) throw new UsageError('it looks like a time of day');
  const { Cron } = await import('croner');
  const cron = new Cron(written, { timezone });
  if (cron.nextRun() === null) throw new UsageError('that time never comes');
  // A time that passes while a round runs is left out.
  return { after: (_, endedAt) => cron.nextRun(new Date(endedAt))?.getTime() };
}

function checkTimezone(timezone: string): void {
  try {
    new Intl.DateTimeFormat('en', { timeZone: timezone });
  } catch {
    throw new UsageError(`There is no time zone "${timezone}". Use an IANA name, such as Europe/Berlin or UTC.`);
  }
}

/** The zone may also lead the expression, as in a crontab: `CRON_TZ=Europe/Berlin 30 2 * * *`. */
export async function parseSchedule(written: string, timezone?: string): Promise<Schedule> {
  const [, ownZone, expression] = /^\s*(?:CRON_)?TZ=(\S+)\s+(.*)$/.exec(written) ?? [];
  if (expression !== undefined) {
    if (timezone !== undefined) throw new UsageError('The schedule has two time zones. Keep one.');
    return parseSchedule(expression, ownZone);
  }
  if (timezone !== undefined) checkTimezone(timezone);
  try {
    const isInterval = /^\s*[\d.]+\s*[a-z]*\s*$/i.test(written);
    return isInterval ? parseInterval(written, timezone) : await parseCron(written.trim(), timezone);
  } catch (error) {
    const cause = messageOf(error)
      .replace(/^CronPattern: /, '')
      .replace(/\.$/, '');
    throw new UsageError(`Schedule ${JSON.stringify(written)}: ${cause}. ${EXAMPLES}`);
  }
}

/** A schedule would start it: it is between rounds, has spent `maxPages` or `maxTime` and gets as much again, or is held and looks again. */
export const awaitsSchedule = ({ state, outOfPages }: CrawlStatus): boolean =>
  state === 'idle' || state === 'held' || outOfPages;

/** `lastRun` is when this process last started the crawl and saw it rest. */
export function nextRunAt(
  schedule: Schedule,
  status: CrawlStatus,
  lastRun: { readonly startedAt: number; readonly endedAt: number },
  now: number,
): number | undefined {
  const { state, blocked, startedAt, endedAt } = status;
  if (blocked || !awaitsSchedule(status)) return undefined;
  if (startedAt === null) return 0;
  // Times from a clock that was ahead are left out, so the round is due at once, as a missed one is.
  const latest = (...times: number[]): number => Math.max(0, ...times.filter((time) => !isFromTheFuture(time, now)));
  const began = latest(Date.parse(startedAt), lastRun.startedAt);
  const ended = latest(began, endedAt === null ? 0 : Date.parse(endedAt), lastRun.endedAt);
  const dueAt = schedule.after(began, ended);
  // A site that has just been found unwell is left alone for a whole interval, however long the look took.
  return state === 'held' && dueAt !== undefined && dueAt <= ended ? schedule.after(ended, ended) : dueAt;
}
