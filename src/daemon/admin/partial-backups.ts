// A backup is written in a partial folder, which may lie anywhere. A link in the state folder points to it meanwhile,
// so that the next start finds what a kill has left.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { messageOf } from '../../model/errors.js';
import type { Log } from '../../model/observer.js';

const LINK_NAME = /^backup(\.partial-[0-9a-f]{12})$/;

async function remove(folder: string, link: string): Promise<void> {
  await fs.rm(folder, { recursive: true, force: true });
  await fs.rm(link, { force: true });
}

export class PartialBackup {
  readonly path: string;
  readonly #link: string;

  constructor(stateFolder: string, target: string) {
    const suffix = `.partial-${randomBytes(6).toString('hex')}`;
    this.path = target + suffix;
    this.#link = path.join(stateFolder, `backup${suffix}`);
  }

  async make(): Promise<void> {
    // A state on a full or failing disk needs its backup all the more.
    await fs.symlink(this.path, this.#link).catch(() => undefined);
    await fs.mkdir(this.path, 0o700);
  }

  remove(): Promise<void> {
    return remove(this.path, this.#link);
  }
}

/** Only for the process that has just taken the state, as no backup of it can be under way then. */
export async function removePartialBackups(stateFolder: string, log: Log): Promise<void> {
  for (const name of await fs.readdir(stateFolder)) {
    const suffix = LINK_NAME.exec(name)?.[1];
    if (!suffix) continue;
    const link = path.join(stateFolder, name);
    try {
      const folder = await fs.readlink(link);
      if (!folder.endsWith(suffix)) continue;
      await remove(folder, link);
      log.info({}, `Removed ${folder}, which an unfinished backup had left.`);
    } catch (error) {
      log.warn({}, `What an unfinished backup has left at ${link} can't be removed: ${messageOf(error)}`);
    }
  }
}
