import { LIMITS } from '../model/limits.js';
import type { Request } from '../protocol/routes.js';
import { LOG_LEVELS, type LogEntry, type Logs } from '../telemetry/logs.js';

/** A follower that reads too slowly misses lines, which shows as a gap in `seq`. It never holds the daemon up. */
export async function* logLines(
  logs: Logs,
  filter: Request<'LogFilter'>,
  signal: AbortSignal,
): AsyncGenerator<LogEntry> {
  const { crawl, level = 'debug', lines = Infinity, follow } = filter;
  const wanted = (entry: LogEntry): boolean =>
    (crawl ?? entry.crawl) === entry.crawl && LOG_LEVELS.indexOf(entry.level) >= LOG_LEVELS.indexOf(level);
  const recent = logs.recent(crawl).filter(wanted);
  const pending = recent.slice(Math.max(0, recent.length - lines));
  if (!follow) return yield* pending;

  let wake = (): void => undefined;
  const onAbort = (): void => wake();
  signal.addEventListener('abort', onAbort);
  const unfollow = logs.follow((entry) => {
    if (wanted(entry) && pending.length < LIMITS.keptLogLines.value) pending.push(entry);
    wake();
  });
  try {
    for (;;) {
      while (pending.length > 0) yield* pending.splice(0);
      signal.throwIfAborted();
      await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    unfollow();
    signal.removeEventListener('abort', onAbort);
  }
}
