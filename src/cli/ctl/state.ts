import fs from 'node:fs';
import path from 'node:path';
import { clusterMark, storeFolder } from '../../daemon/state-folder.js';
import { Problem } from '../../protocol/problem.js';

const LOCAL_STATE = '.crawld';
/** The `StateDirectory` of the systemd unit. */
const SERVICE_STATE = '/var/lib/crawld';

/** A link counts even where this user can't follow it, so that the error is about permission. */
const isThere = (folder: string): boolean => fs.lstatSync(folder, { throwIfNoEntry: false }) !== undefined;

export function findState(given: string | undefined): string {
  const named = given ?? (process.env.CRAWLD_STATE || undefined);
  return path.resolve(named ?? [LOCAL_STATE, SERVICE_STATE].find((folder) => isThere(folder)) ?? LOCAL_STATE);
}

export const hasStore = (stateFolder: string): boolean => fs.existsSync(storeFolder(stateFolder));

export const isOfCluster = (stateFolder: string): boolean => fs.existsSync(clusterMark(stateFolder));

export function noProcess(stateFolder: string): Problem {
  if (isOfCluster(stateFolder)) {
    const advice = 'Start `crawld serve --cluster`, or point to another coordinator with --state or --url.';
    return new Problem(
      'unavailable',
      `No coordinator is running on ${stateFolder}, and the state is a cluster's, in PostgreSQL. ${advice}`,
    );
  }
  const message = fs.existsSync(stateFolder)
    ? `No crawld is running on ${stateFolder}, and this needs one. Start \`crawld serve\`, or resume with \`crawld run\`.`
    : `There is no state at ${stateFolder}. Start \`crawld serve\` here, or point to a daemon with --state or --url.`;
  return new Problem('unavailable', message);
}
