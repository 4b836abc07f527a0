// What lies where in a state folder.
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { codeOf, OperationError, systemReason, unlessMissing } from '../model/errors.js';

export const storeFolder = (stateFolder: string): string => path.join(stateFolder, 'store');
export const bundleFolder = (stateFolder: string): string => path.join(stateFolder, 'bundles');
export const archivesFolder = (stateFolder: string): string => path.join(stateFolder, 'archive');

/** Not Node's recursive mkdir, which never returns where a folder can't be made in one that exists, as in /proc. */
async function makeClosedFolder(folder: string): Promise<void> {
  const stats = await unlessMissing(fs.stat(folder));
  if (stats?.isDirectory()) return;
  if (stats) throw new Error(`${folder} is a file`);
  await makeClosedFolder(path.dirname(folder));
  await fs.mkdir(folder, 0o700).catch((error: unknown) => {
    if (codeOf(error) !== 'EEXIST') throw error;
  });
}

/** The parts hold params, cookies and pages, so they are closed to others even in a state folder that is not. */
export async function makeStateFolder(stateFolder: string): Promise<void> {
  try {
    await makeClosedFolder(stateFolder);
    await Promise.all([storeFolder, bundleFolder, archivesFolder].map((part) => makeClosedFolder(part(stateFolder))));
  } catch (error) {
    throw new OperationError(
      `Can't make the state folder ${stateFolder}: ${systemReason(error)}. Choose another with --state.`,
    );
  }
}

export async function temporaryState(): Promise<{ stateFolder: string; remove: () => Promise<void> }> {
  const stateFolder = await fs.mkdtemp(path.join(os.tmpdir(), 'crawld-state-'));
  return { stateFolder, remove: () => fs.rm(stateFolder, { recursive: true, force: true }) };
}
