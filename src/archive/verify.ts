// Reads every record of a WARC file. It writes nothing, so it works beside a running crawl.
import fs from 'node:fs/promises';
import { unlessMissing } from '../model/errors.js';
import { endOfWholeRecords, readOpenMark } from './warc-file.js';

/**
 * How the file is damaged, or `undefined` if it is sound or has been pruned.
 * `committedBytes` is the end of the last record that the store points to.
 */
export async function damageOf(file: string, committedBytes: number): Promise<string | undefined> {
  // First, as the mark of a file that is being written only grows, and goes when the file is whole.
  const marked = await readOpenMark(file);
  const handle = await unlessMissing(fs.open(file));
  if (!handle) return undefined;
  try {
    const { size } = await handle.stat();
    const whole = await endOfWholeRecords(handle, 0);
    if (whole >= Math.max(marked ?? size, committedBytes)) return undefined;
    return whole < size ? `has a broken record at byte ${whole}` : `has lost its records from byte ${whole} on`;
  } finally {
    await handle.close();
  }
}
