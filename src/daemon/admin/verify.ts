// Reads a whole state folder, and changes nothing in it. Bundles are left out: each is compared with the store before use.
import fs from 'node:fs/promises';
import path from 'node:path';
import { damageOf } from '../../archive/verify.js';
import { WARC_NAME } from '../../archive/warc-file.js';
import { unlessMissing } from '../../model/errors.js';
import type { ArchivedResponse } from '../../model/records.js';
import { keysOfCrawl } from '../../store/keys.js';
import { verifyStore, type StoreReport } from '../../store/leveldb/verify.js';
import { parseStored } from '../../store/reading.js';
import { archivesFolder, storeFolder } from '../state-folder.js';

export interface StateReport {
  readonly store: StoreReport;
  readonly archive: { readonly files: number; readonly damage: readonly string[] };
}

export async function verifyState(stateFolder: string): Promise<StateReport> {
  const archives = archivesFolder(stateFolder);
  const crawls = (await unlessMissing(fs.readdir(archives))) ?? [];
  const prefixes = crawls.map((crawl) => keysOfCrawl(crawl).responses.all.gte);
  const committedBytes = new Map<string, number>();
  const store = await verifyStore(storeFolder(stateFolder), (key, value) => {
    if (!prefixes.some((prefix) => key.startsWith(prefix))) return;
    const { file, offset, length } = parseStored<ArchivedResponse>(value).ref;
    committedBytes.set(file, Math.max(committedBytes.get(file) ?? 0, offset + length));
  });

  const names = (await unlessMissing(fs.readdir(archives, { recursive: true }))) ?? [];
  const files = names.filter((name) => WARC_NAME.test(path.basename(name))).sort();
  const damage: string[] = [];
  for (const name of files) {
    const file = path.join(archives, name);
    const found = await damageOf(file, committedBytes.get(path.basename(name)) ?? 0);
    if (found) damage.push(`${file} ${found}`);
  }
  return { store, archive: { files: files.length, damage } };
}
