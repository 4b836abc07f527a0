import fs from 'node:fs/promises';
import path from 'node:path';
import { codeOf, unlessMissing } from './errors.js';

/** Node's recursive mkdir never returns where a folder can't be made in one that exists, as in /proc. */
export async function makeFolder(folder: string, mode?: number): Promise<void> {
  const stats = await unlessMissing(fs.stat(folder));
  if (stats?.isDirectory()) return;
  if (stats) throw new Error(`${folder} is a file`);
  await makeFolder(path.dirname(folder), mode);
  await fs.mkdir(folder, mode).catch((error: unknown) => {
    if (codeOf(error) !== 'EEXIST') throw error;
  });
}
