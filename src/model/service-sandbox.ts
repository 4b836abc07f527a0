// What systemd's sandbox does to the folders that a service writes to.
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';
import { codeOf, UsageError } from './errors.js';

const IS_DAEMON = 'crawld:isDaemon';
const HOME_FOLDERS = /^\/(home|root|run\/user)(\/|$)/;

/** How the folder begins that takes a trial's downloads, which are not meant to last. */
export const TRIAL_FOLDER = path.join(os.tmpdir(), 'crawld-trial-');

export const isUnderSystemd = (): boolean => process.env.INVOCATION_ID !== undefined;

/** For `serve` and `work`, and their threads. A single run may write to a private /tmp, for its unit's next command. */
export const markAsDaemon = (): void => setEnvironmentData(IS_DAEMON, true);

/** A sentence to add to a failed write's message if the sandbox may be the cause, with a space before it. */
export function sandboxAdvice(target: string, error: unknown): string {
  if (!isUnderSystemd()) return '';
  const code = codeOf(error);
  if (HOME_FOLDERS.test(target) && (code === 'EACCES' || code === 'EROFS'))
    return ' Under systemd, ProtectHome= hides home folders. Use one elsewhere, and name it with ReadWritePaths= in a drop-in.';
  if (code !== 'EROFS' && code !== 'EACCES') return '';
  return " Under systemd, the folder must exist, be writable by the service's user, and be named with ReadWritePaths= in a drop-in.";
}

/** Of a path that may not exist yet, the real path of the part that does. */
const existingPart = (target: string): Promise<string> =>
  fs.realpath(target).catch(() => existingPart(path.dirname(target)));

/** Where the private folder is mounted that holds `real`, if one does. `mounts` is the text of a `mountinfo` file. */
export function privateMountOf(real: string, mounts: string): string | undefined {
  let nearest = { root: '', point: '' };
  for (const line of mounts.split('\n')) {
    const [root = '', escaped] = line.split(' ').slice(3);
    const point = escaped?.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
    // Of two mounts at one point, the later hides the earlier.
    if (point && `${real}/`.startsWith(`${point}/`) && point.length >= nearest.point.length) nearest = { root, point };
  }
  return nearest.root.includes('/systemd-private-') ? nearest.point : undefined;
}

let mounts: Promise<string> | undefined;

/** Throws if what a daemon writes there would be seen by nobody else, and deleted when it stops. */
export async function refusePrivateTmp(target: string): Promise<void> {
  if (!getEnvironmentData(IS_DAEMON) || target.startsWith(TRIAL_FOLDER)) return;
  mounts ??= fs.readFile('/proc/self/mountinfo', 'utf8').catch(() => '');
  const point = privateMountOf(await existingPart(path.resolve(target)), await mounts);
  if (!point) return;
  throw new UsageError(
    `the service has a ${point} of its own (PrivateTmp=), which others can't see and systemd deletes at each stop. ` +
      'Use /var/lib/crawld, or a folder that a drop-in names with ReadWritePaths=',
  );
}
