// Logs for machines: one JSON object a line.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import type { Logger, pino as Pino } from 'pino';
import { escapeControls } from './escaping.js';
import type { LogLevel, LogWriter } from './logs.js';

/** journald takes a line's priority from such a prefix, and removes it. */
const SYSLOG_PREFIX: Record<LogLevel, string> = { debug: '<7>', info: '<6>', warn: '<4>', error: '<3>' };

/** Children inherit the variable, so it counts only if it names this very stream. */
export function stderrIsJournal(): boolean {
  if (!process.env.JOURNAL_STREAM) return false;
  const { dev, ino } = fs.fstatSync(2, { bigint: true });
  return process.env.JOURNAL_STREAM === `${dev}:${ino}`;
}

/** The journal adds the time and the process itself, so they are left out there. */
export function jsonLog(output: (line: string) => void, forJournal: boolean): LogWriter {
  let logger: Logger | undefined;
  let prefix = '';
  function open(): Logger {
    const pino = createRequire(import.meta.url)('pino') as typeof Pino;
    const options = {
      level: 'debug',
      base: null,
      timestamp: false,
      formatters: { level: (level: string) => ({ level }) },
    };
    // Escapes keep it the same JSON, and make it safe to `cat`.
    return pino(options, { write: (line) => output(`${prefix}${escapeControls(line.trimEnd())}\n`) });
  }
  return ({ time, level, crawl, message, fields }) => {
    const { level: _level, msg: _msg, time: _time, ...free } = fields;
    prefix = forJournal ? SYSLOG_PREFIX[level] : '';
    (logger ??= open())[level]({ time: forJournal ? undefined : time, crawl, ...free }, message);
  };
}
