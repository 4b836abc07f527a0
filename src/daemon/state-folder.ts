// What lies where in a state folder.
import fs from 'node:fs';
import path from 'node:path';
import { codeOf, messageOf, OperationError, UsageError } from '../model/errors.js';

export const storeFolder = (stateFolder: string): string => path.join(stateFolder, 'store');
export const bundleFolder = (stateFolder: string): string => path.join(stateFolder, 'bundles');
export const archivesFolder = (stateFolder: string): string => path.join(stateFolder, 'archive');

/** The store holds params and cookies, so it is closed to others even in a state folder that is not. */
export function makeStateFolder(stateFolder: string): void {
  try {
    for (const folder of [storeFolder, bundleFolder, archivesFolder]) {
      fs.mkdirSync(folder(stateFolder), { recursive: true, mode: 0o700 });
    }
  } catch (error) {
    const advice = 'Choose another with --state.';
    if (codeOf(error) === 'ENOTDIR' || codeOf(error) === 'EEXIST') {
      throw new UsageError(`The state folder ${stateFolder} can't be made, as a file is in its way. ${advice}`);
    }
    throw new OperationError(`The state folder ${stateFolder} can't be made (${messageOf(error)}). ${advice}`);
  }
}
