import fs from 'node:fs/promises';
import path from 'node:path';
import type { JsonObject } from '../model/json.js';
import type { LedgerEntry } from '../model/records.js';
import { Problem } from '../protocol/problem.js';
import { getJson } from '../store/reading.js';
import type { Subject } from './subject.js';

export const isDownload = ({ key }: LedgerEntry): boolean => key.startsWith('download ');

/** A spider can emit any key and any path, so the file counts only if it really lies in the downloads folder. */
export async function findDownload(
  { store, keys, settings }: Subject,
  id: string,
): Promise<{ file: string; type: string }> {
  const entry = await getJson<LedgerEntry>(store, keys.ledger.key(id));
  const item = entry && isDownload(entry) ? (JSON.parse(entry.json) as JsonObject) : {};
  if (typeof item.path !== 'string') throw new Problem('missing', `No download has the id "${id}".`);
  const real = (file: string): Promise<string | undefined> => fs.realpath(file).catch(() => undefined);
  const [folder, file] = await Promise.all([
    real(settings.downloads),
    real(path.resolve(settings.downloads, item.path)),
  ]);
  if (!folder || !file?.startsWith(folder + path.sep) || !(await fs.stat(file)).isFile()) {
    throw new Problem('missing', `${item.path} is not in the crawl's downloads folder on this machine.`);
  }
  return { file, type: typeof item.type === 'string' ? item.type : '' };
}
