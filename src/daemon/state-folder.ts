// What lies where in a state folder.
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { OperationError, systemReason } from '../model/errors.js';
import { makeFolder } from '../model/folder.js';
import { sandboxAdvice } from '../model/service-sandbox.js';

export const storeFolder = (stateFolder: string): string => path.join(stateFolder, 'store');
export const bundleFolder = (stateFolder: string): string => path.join(stateFolder, 'bundles');
export const archivesFolder = (stateFolder: string): string => path.join(stateFolder, 'archive');
/** It is there if a cluster's coordinator was the last to use the folder. The store is then empty, or out of date. */
export const clusterMark = (stateFolder: string): string => path.join(stateFolder, 'in-cluster');

const makeClosedFolder = (folder: string): Promise<void> => makeFolder(folder, 0o700);

/** The parts hold params, cookies and pages, so they are closed to others even in a state folder that is not. */
export async function makeStateFolder(stateFolder: string): Promise<void> {
  try {
    await makeClosedFolder(stateFolder);
    await Promise.all([storeFolder, bundleFolder, archivesFolder].map((part) => makeClosedFolder(part(stateFolder))));
  } catch (error) {
    throw new OperationError(
      `Can't make the state folder ${stateFolder}: ${systemReason(error)}. Choose another with --state.${sandboxAdvice(stateFolder, error)}`,
    );
  }
}

export async function temporaryState(): Promise<{ stateFolder: string; remove: () => Promise<void> }> {
  const stateFolder = await fs.mkdtemp(path.join(os.tmpdir(), 'crawld-state-'));
  return { stateFolder, remove: () => fs.rm(stateFolder, { recursive: true, force: true }) };
}
