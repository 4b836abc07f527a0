// Finds damage before LevelDB opens a store. LevelDB itself skips what it can't read of a log, takes a manifest that has
// lost its end for an older one, and then deletes the files that would show it. Nothing here writes.
import fs from 'node:fs/promises';
import path from 'node:path';
import { unlessMissing } from '../../model/errors.js';
import { LIMITS } from '../../model/limits.js';
import { Damage } from './errors.js';
import { COMMITTED, logsAmong, readLogEnd, type LogEnd } from './log-end.js';
import { putsOf, readLog, sequenceOf } from './log.js';
import { readManifest, type Manifest } from './manifest.js';
import { checkSize, checkTable, fileName, rotated, type OnEntry, type TableFile } from './table.js';

/** So that the disk reads one while another is checked. */
const TABLES_AT_ONCE = 4;

/** Whether the store has never held anything. Its creation may have been cut short. */
export async function isUnused(folder: string): Promise<boolean> {
  for (const file of await fs.readdir(folder)) {
    if (file === COMMITTED || file.endsWith('.ldb')) return false;
    if (file.endsWith('.log') && (await unlessMissing(fs.stat(path.join(folder, file))))?.size !== 0) return false;
  }
  // The first open ends by replacing this manifest.
  const current = await unlessMissing(fs.readFile(path.join(folder, 'CURRENT'), 'latin1'));
  return current === undefined || current === 'MANIFEST-000001\n';
}

async function checkLogs(folder: string, { firstLog }: Manifest, end?: LogEnd, onEntry?: OnEntry): Promise<void> {
  const present = logsAmong(await fs.readdir(folder));
  const logs = [...new Set([firstLog, end?.log ?? 0, ...present])].filter((log) => log >= firstLog);
  let expected: number | undefined;
  let emptied: string | undefined;
  for (const log of logs.sort((a, b) => a - b)) {
    const name = fileName(log, 'log');
    const bytes = await unlessMissing(fs.readFile(path.join(folder, name)));
    if (!bytes) throw new Damage(`${name} is missing`);
    const { records, wholeBytes, hasHole } = readLog(bytes);
    if (hasHole || (log === end?.log && wholeBytes < end.bytes)) {
      throw new Damage(`${name} has lost commits from byte ${wholeBytes} on`);
    }
    // A log is followed by one with commits only once it is full.
    if (records.length === 0) emptied ??= name;
    else if (emptied) throw new Damage(`${emptied} has lost its commits`);
    for (const record of records) {
      const [first, next] = sequenceOf(record);
      if (first !== (expected ?? first)) throw new Damage(`commits are missing in or before ${name}`);
      expected = next;
      if (onEntry) for (const [key, value] of putsOf(record, name)) onEntry(key, value);
    }
  }
}

/**
 * Checks all but the tables, and gives the manifest. A manifest that ends early is sound if every file that it names
 * is still there, since LevelDB deletes a file only after the record that replaces it is synced.
 */
export async function checkManifestAndLogs(folder: string, onEntry?: OnEntry): Promise<Manifest> {
  // First, so that beside a running daemon it is never ahead of the logs as they are read.
  const end = await readLogEnd(folder);
  const manifest = await readManifest(folder);
  await checkLogs(folder, manifest, end, onEntry).catch((error: unknown) => {
    if (error instanceof Damage && manifest.isTorn) error.message += `, or ${manifest.name} has lost its end`;
    throw error;
  });
  return manifest;
}

/** Once `mostBytes` are read, the other tables only have their sizes checked. */
export async function checkTables(
  folder: string,
  tables: readonly TableFile[],
  mostBytes = LIMITS.storeCheck.value,
): Promise<void> {
  const waiting = rotated(tables);
  const work = async (): Promise<void> => {
    for (let table; (table = waiting.pop());) {
      if ((mostBytes -= table.size) >= 0) await checkTable(folder, table);
      else checkSize(table, (await unlessMissing(fs.stat(path.join(folder, table.name))))?.size);
    }
  };
  await Promise.all(Array.from({ length: TABLES_AT_ONCE }, work)).finally(() => waiting.splice(0));
}
