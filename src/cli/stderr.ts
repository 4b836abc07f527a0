// Where the logs of a command go, and in what form.
import { jsonLog, stderrIsJournal } from '../telemetry/json-log.js';
import { Logs, type LogLevel } from '../telemetry/logs.js';
import { Terminal } from '../telemetry/terminal.js';

export const LOG_FORMATS = ['text', 'json'] as const;
export type LogFormat = (typeof LOG_FORMATS)[number];

/** A reader that has stalled may cost this much memory. Further lines are dropped. */
const MOST_WAITING_BYTES = 8 * 2 ** 20;

export interface Stderr {
  readonly logs: Logs;
  /** Set when the logs are for a person. */
  readonly terminal?: Terminal;
}

export function openStderr(options: { logLevel?: LogLevel; logFormat?: LogFormat }, namesCrawls: boolean): Stderr {
  const { stderr } = process;
  const { logLevel, logFormat = stderr.isTTY ? 'text' : 'json' } = options;
  const terminal = logFormat === 'text' ? new Terminal(stderr, namesCrawls) : undefined;
  const write = terminal?.log ?? jsonLog((line) => stderr.write(line), stderrIsJournal());
  return { logs: new Logs((entry) => stderr.writableLength < MOST_WAITING_BYTES && write(entry), logLevel), terminal };
}
