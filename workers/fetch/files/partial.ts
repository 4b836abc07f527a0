// Files that are still coming in. They lie in a hidden folder within the downloads folder, which is there only while they are.
import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, rm, rmdir, stat, type FileHandle } from 'node:fs/promises';
import { hostname } from 'node:os';
import path from 'node:path';
import { codeOf } from '../../../src/model/errors.js';
import { tagOf } from '../../../src/model/identity.js';

const PARTIAL_FOLDER = '.crawld-partial';
/** For a writer that can't be asked: one on another machine, or a thread that was ended. */
const ABANDONED_AFTER_MS = 3_600_000;
const MOST_TRIES = 20;

export interface PartialFile {
  readonly path: string;
  readonly handle: FileHandle;

  discard(): Promise<void>;
}

/** `owner` names the request. Only one try of a request runs at a time, so the file of an earlier try is abandoned. */
export async function openPartial(downloads: string, owner: string): Promise<PartialFile> {
  const folder = path.join(downloads, PARTIAL_FOLDER);
  const ownerTag = tagOf(owner);
  const file = path.join(folder, [ownerTag, tagOf(hostname()), process.pid, randomUUID()].join('.'));
  for (let tries = 1; ; tries++) {
    try {
      await mkdir(folder, { recursive: true });
      const handle = await open(file, 'wx');
      const discard = async (): Promise<void> => {
        await handle.close().catch(() => {});
        await rm(file, { force: true });
        await rmdir(folder).catch(() => {});
      };
      return { path: file, handle, discard };
    } catch (error) {
      // Another download has just ended and removed the folder.
      if (codeOf(error) !== 'ENOENT' || tries === MOST_TRIES) throw error;
    }
  }
}

export async function sweepPartials(downloads: string, owner: string): Promise<void> {
  const folder = path.join(downloads, PARTIAL_FOLDER);
  const names = await readdir(folder).catch(() => undefined);
  if (!names) return;
  const ownerTag = tagOf(owner);
  for (const name of names) {
    const file = path.join(folder, name);
    // Its writer may finish at any moment.
    const abandoned = name.startsWith(ownerTag) || (await hasNoWriter(file).catch(() => false));
    if (abandoned) await rm(file, { force: true });
  }
  await rmdir(folder).catch(() => {});
}

async function hasNoWriter(file: string): Promise<boolean> {
  const [, machine, pid] = path.basename(file).split('.');
  const age = Date.now() - (await stat(file)).mtimeMs;
  if (age > ABANDONED_AFTER_MS) return true;
  if (machine !== tagOf(hostname())) return false;
  // In a container, each start gives the process the same id.
  if (Number(pid) === process.pid) return age > process.uptime() * 1000;
  try {
    return !process.kill(Number(pid), 0);
  } catch (error) {
    return codeOf(error) === 'ESRCH';
  }
}
