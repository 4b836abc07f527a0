// A backup is a state folder as a kill at one moment would have left it.
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Entry } from '../../model/backend.js';
import { codeOf, messageOf, OperationError, UsageError } from '../../model/errors.js';
import { makeFolder } from '../../model/folder.js';
import { openLevelStore } from '../../store/level.js';
import { archivesFolder, bundleFolder, makeStateFolder, storeFolder } from '../state-folder.js';

async function refuseUnfit(folder: string, stateFolder: string): Promise<void> {
  if (
    `${folder}${path.sep}`.startsWith(`${stateFolder}${path.sep}`) &&
    path.dirname(folder) !== path.join(stateFolder, 'backups')
  ) {
    throw new UsageError(
      `${folder} is inside the state folder. Choose a folder elsewhere, or one in ${path.join(stateFolder, 'backups')}.`,
    );
  }
  const files = await fs.readdir(folder).catch((error: unknown) => (codeOf(error) === 'ENOENT' ? [] : undefined));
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
  for (const entry of await fs.readdir(from, { withFileTypes: true })) {
    const [source, target] = [path.join(from, entry.name), path.join(to, entry.name)];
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
  let partial: string | undefined;
  try {
    await makeFolder(path.dirname(folder));
    partial = await fs.mkdtemp(`${folder}.partial-`);
    await makeStateFolder(partial);
    // The store goes first. The archive only grows, so a later copy has every record that the store points to.
    let bytes = await copyStore(snapshot(), storeFolder(partial));
    for (const part of [bundleFolder, archivesFolder]) bytes += await copyFolder(part(stateFolder), part(partial));
    await fs.rename(partial, folder);
    await syncFile(path.dirname(folder));
    return { folder, bytes };
  } catch (error) {
    if (partial) await fs.rm(partial, { recursive: true, force: true });
    throw new OperationError(`The backup to ${folder} failed, and nothing of it is left: ${messageOf(error)}`);
  }
}
