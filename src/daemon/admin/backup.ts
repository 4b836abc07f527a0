// A backup is a state folder as a kill at one moment would have left it.
import { existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Entry } from '../../model/backend.js';
import { codeOf, messageOf, OperationError, UsageError } from '../../model/errors.js';
import { makeFolder } from '../../model/folder.js';
import { refusePrivateTmp, sandboxAdvice } from '../../model/service-sandbox.js';
import { openLevelStore } from '../../store/level.js';
import { DiskFullError } from '../../store/leveldb/errors.js';
import { archivesFolder, bundleFolder, storeFolder } from '../state-folder.js';
import { PartialBackup } from './partial-backups.js';

async function refuseUnfit(folder: string, stateFolder: string): Promise<void> {
  if (
    `${folder}${path.sep}`.startsWith(`${stateFolder}${path.sep}`) &&
    path.dirname(folder) !== path.join(stateFolder, 'backups')
  ) {
    throw new UsageError(
      `${folder} is inside the state folder. Choose a folder elsewhere, or one in ${path.join(stateFolder, 'backups')}.`,
    );
  }
  // Of a folder that is out of reach, the write tells more.
  const files = existsSync(folder) ? await fs.readdir(folder).catch(() => undefined) : [];
  if (files?.length !== 0) throw new OperationError(`${folder} exists already. A backup needs a new or empty folder.`);
}

async function syncFile(file: string): Promise<void> {
  const handle = await fs.open(file);
  await handle.sync().finally(() => handle.close());
}

/** Returns the bytes copied. A file that is pruned meanwhile is left out. */
async function copyFolder(from: string, to: string): Promise<number> {
  let bytes = 0;
  await fs.mkdir(to, { recursive: true, mode: 0o700 });
  // In reverse order a WARC file comes after its open mark, which then never claims more than the copy holds.
  for (const name of (await fs.readdir(from)).sort().reverse()) {
    const [source, target] = [path.join(from, name), path.join(to, name)];
    try {
      const stats = await fs.stat(source);
      if (stats.isDirectory()) bytes += await copyFolder(source, target);
      else {
        await fs.copyFile(source, target, fs.constants.COPYFILE_FICLONE);
        // The archive is pruned by age.
        await fs.utimes(target, stats.atime, stats.mtime);
        await syncFile(target);
        bytes += stats.size;
      }
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw error;
    }
  }
  await syncFile(to);
  return bytes;
}

async function copyStore(snapshot: AsyncIterable<readonly Entry[]>, folder: string): Promise<number> {
  const copy = await openLevelStore(folder);
  let bytes = 0;
  try {
    for await (const entries of snapshot) {
      await copy.batch(entries.map(([key, value]) => ({ key, value })));
      for (const [key, value] of entries) bytes += key.length + value.length;
    }
  } finally {
    await copy.close();
  }
  return bytes;
}

/** The folder appears only once it is whole. */
export async function writeBackup(
  stateFolder: string,
  snapshot: () => AsyncIterable<readonly Entry[]>,
  target: string,
): Promise<{ folder: string; bytes: number }> {
  const folder = path.resolve(target);
  await refuseUnfit(folder, stateFolder);
  let bytes: number;
  const partial = new PartialBackup(stateFolder, folder);
  try {
    await refusePrivateTmp(folder);
    await makeFolder(path.dirname(folder));
    await partial.make();
    for (const part of [storeFolder, bundleFolder, archivesFolder]) await makeFolder(part(partial.path), 0o700);
    // The store goes first. The archive only grows, so a later copy has every record that the store points to.
    bytes = await copyStore(snapshot(), storeFolder(partial.path));
    for (const part of [bundleFolder, archivesFolder]) bytes += await copyFolder(part(stateFolder), part(partial.path));
    await syncFile(partial.path);
    await fs.rename(partial.path, folder);
  } catch (error) {
    await partial.remove().catch(() => undefined);
    const left = existsSync(partial.path)
      ? `${partial.path} is left until crawld next starts`
      : 'nothing of it is left';
    const reason = error instanceof DiskFullError ? 'the disk is full' : messageOf(error);
    throw new OperationError(`The backup to ${folder} failed, and ${left}: ${reason}.${sandboxAdvice(folder, error)}`);
  }
  // Only the link is left, which the next start would remove too.
  await partial.remove().catch(() => undefined);
  await syncFile(path.dirname(folder)).catch((error: unknown) => {
    throw new OperationError(
      `The backup to ${folder} failed, as a power cut may take it away, though it is whole: ${messageOf(error)}`,
    );
  });
  return { folder, bytes };
}
