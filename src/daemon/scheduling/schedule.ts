// When a crawl's next round is due. It follows from the stored round alone, so one missed while down runs once.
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

/**
 * A crawl that is running, paused, held or stopped is not due: it waits for its round's end or for a person.
 * The exception is one that has spent `maxPages`, which gets as many again. `lastRun` is when this process last
 * started it and saw it rest.
 */
export function nextRunAt(
  schedule: Schedule,
  { state, blocked, outOfPages, startedAt, endedAt }: CrawlStatus,
  lastRun: { readonly startedAt: number; readonly endedAt: number },
): number | undefined {
  if (blocked) return undefined;
  if (state !== 'idle' && !outOfPages) return undefined;
  if (startedAt === null) return 0;
  const began = Math.max(Date.parse(startedAt), lastRun.startedAt);
  return schedule.after(began, Math.max(began, endedAt === null ? 0 : Date.parse(endedAt), lastRun.endedAt));
}
