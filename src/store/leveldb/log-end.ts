// The file COMMITTED says where the log ended after the last commit. Without it, a log that has lost its end would look
// like one that a crash has torn. It is written after the log is synced, so it may lag after a crash, but is never ahead.
import fs from 'node:fs';
import path from 'node:path';
import { crc32 } from 'node:zlib';
import { unlessMissing } from '../../model/errors.js';
import { Damage } from './errors.js';
import { fileName } from './table.js';

export const COMMITTED = 'COMMITTED';
const LINE_BYTES = 48;

export interface LogEnd {
  readonly log: number;
  readonly bytes: number;
}

function encode({ log, bytes }: LogEnd): string {
  const place = `${log} ${bytes}`;
  return `${place} ${crc32(place)}`.padEnd(LINE_BYTES - 1) + '\n';
}

/** `undefined` in a store of format 1, and where a power cut has torn the file. */
export async function readLogEnd(folder: string): Promise<LogEnd | undefined> {
  const line = (await unlessMissing(fs.promises.readFile(path.join(folder, COMMITTED), 'latin1'))) ?? '';
  const [log = NaN, bytes = NaN] = line.split(' ').map(Number);
  return encode({ log, bytes }) === line ? { log, bytes } : undefined;
}

/** The numbers of the logs among a folder's files, oldest first. */
export const logsAmong = (files: readonly string[]): number[] =>
  files.flatMap((file) => (/^\d+\.log$/.test(file) ? [parseInt(file, 10)] : [])).sort((a, b) => a - b);

/** Follows the log of a store that has just been opened. Its calls are synchronous, as none waits for the disk. */
export class LogTracker {
  /** Everything after this belongs to no commit. */
  end: LogEnd;
  /** What COMMITTED holds. */
  saved?: LogEnd;
  readonly #folder: string;
  readonly #descriptor: number;

  constructor(folder: string, saved: LogEnd | undefined) {
    this.#folder = folder;
    this.saved = saved;
    this.end = { log: this.#newestLog(), bytes: 0 };
    this.#descriptor = fs.openSync(path.join(folder, COMMITTED), fs.constants.O_WRONLY | fs.constants.O_CREAT);
  }

  /** A batch has been written. If this throws, the batch must be taken back. */
  committed(): void {
    let { log } = this.end;
    let bytes = this.#sizeOf(log);
    // A log that has not grown is full, and LevelDB has begun the next.
    if (bytes <= this.end.bytes) {
      log = this.#newestLog();
      if (log <= this.end.log) throw new Damage(`${fileName(this.end.log, 'log')} was deleted or cut short`);
      bytes = this.#sizeOf(log);
    }
    const written = fs.writeSync(this.#descriptor, encode({ log, bytes }), 0);
    this.end = { log, bytes };
    // A short write leaves the old line, or a torn one. Either is safe, as the file may lag.
    if (written === LINE_BYTES) this.saved = this.end;
  }

  close(): void {
    fs.closeSync(this.#descriptor);
  }

  #sizeOf(log: number): number {
    return fs.statSync(path.join(this.#folder, fileName(log, 'log')), { throwIfNoEntry: false })?.size ?? 0;
  }

  #newestLog(): number {
    return logsAmong(fs.readdirSync(this.#folder)).at(-1) ?? 0;
  }
}
