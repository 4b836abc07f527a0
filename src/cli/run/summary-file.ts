// The `--summary` file of a run, for scripts.
import fs from 'node:fs';
import path from 'node:path';
import { messageOf, OperationError, UsageError } from '../../model/errors.js';
import { makeFolder } from '../../model/folder.js';
import type { CrawlStatus } from '../../model/status.js';

/** So that a long run does not end in finding that its summary has no place. */
export async function prepareSummaryFile(file: string): Promise<void> {
  try {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (stats?.isDirectory()) throw new Error('it is a folder');
    if (!stats) await makeFolder(path.dirname(path.resolve(file)));
    fs.accessSync(stats ? file : path.dirname(file), fs.constants.W_OK);
  } catch (error) {
    throw new UsageError(`--summary: can't write ${file}: ${messageOf(error)}.`);
  }
}

export function writeSummaryFile(file: string, status: CrawlStatus, mask: (text: string) => string): void {
  const json = JSON.stringify(status, (_, value: unknown) => (typeof value === 'string' ? mask(value) : value), 2);
  try {
    fs.writeFileSync(file, `${json}\n`);
  } catch (error) {
    throw new OperationError(`--summary: can't write ${file}: ${messageOf(error)}.`);
  }
}
