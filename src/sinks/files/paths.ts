// Where an output file really lies, and whether it can be written.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { codeOf, isDiskFull, systemReason, unlessMissing, UsageError, writeFailure } from '../../model/errors.js';
import { digest } from '../../model/identity.js';
import { refusePrivateTmp, sandboxAdvice } from '../../model/service-sandbox.js';

/** The error for an output that can't be opened. */
export function refusal(file: string, error: unknown): unknown {
  if (isDiskFull(error)) return writeFailure(file, error);
  const advice =
    sandboxAdvice(file, error) || (error instanceof UsageError ? '' : ' Name another output, or fix this one.');
  return new UsageError(`Can't write ${file}: ${systemReason(error)}.${advice}`);
}

/** Follows symbolic links, also to a file or a folder that does not exist yet. */
export async function locate(file: string): Promise<string> {
  await refusePrivateTmp(file);
  const existing = await unlessMissing(fs.realpath(file));
  if (existing) return existing;
  const folder = await locate(path.dirname(file));
  const target = await unlessMissing(fs.readlink(file));
  return target ? locate(path.resolve(folder, target)) : path.join(folder, path.basename(file));
}

/** How the hidden files begin that are about to take this file's name. */
export const draftPrefix = (file: string): string => `.crawld-${digest(path.basename(file))}-`;

/** Makes an empty hidden file beside `file`, under a name that is never used again, and gives that name. */
export async function makeDraft(file: string): Promise<string> {
  const name = draftPrefix(file) + randomBytes(6).toString('hex');
  await fs.writeFile(path.join(path.dirname(file), name), '', { flag: 'wx' });
  return name;
}

/** Throws unless the file, and any folder that it lacks, can be made, written and renamed. All is left as it is. */
export async function checkWritable(file: string): Promise<void> {
  await (await unlessMissing(fs.open(file, 'r+')))?.close();
  const folder = path.dirname(file);
  if (!(await unlessMissing(fs.stat(folder)))) return checkWritable(folder);
  await fs.rm(path.join(folder, await makeDraft(file)), { force: true });
}

/** Makes the folder's new names last through a power cut. */
export async function syncFolder(folder: string): Promise<void> {
  const handle = await fs.open(folder);
  try {
    await handle.sync();
  } catch (error) {
    // Some network file systems can't sync a folder.
    if (!['EINVAL', 'ENOTSUP', 'EPERM'].includes(codeOf(error) ?? '')) throw error;
  } finally {
    await handle.close();
  }
}
