import fs from 'node:fs';
import path from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { codeOf, OperationError } from '../../model/errors.js';
import type { Reply } from '../../protocol/call.js';

/** Writes an answer to a file, which appears whole or not at all. A pipe or a device is written to as it is. */
export async function saveAs(
  file: string,
  body: Reply['body'],
  { gunzip = false } = {},
): Promise<{ file: string; bytes: number }> {
  let partial: string | undefined;
  try {
    const existing = fs.statSync(file, { throwIfNoEntry: false });
    const target = existing?.isFile() ? fs.realpathSync(file) : file;
    if (!existing || existing.isFile()) partial = `${target}.${process.pid}.part`;
    const output = fs.createWriteStream(partial ?? target);
    const stages = gunzip ? [(await import('node:zlib')).createGunzip()] : [];
    await pipeline([Readable.from(body), ...stages, output]);
    if (partial) fs.renameSync(partial, target);
    return { file: path.resolve(file), bytes: output.bytesWritten };
  } catch (error) {
    if (partial && fs.existsSync(partial)) fs.rmSync(partial);
    const code = codeOf(error);
    throw code ? new OperationError(`Can't write ${file} (${code}). Check its folder and the free space.`) : error;
  }
}
