// Reads which files make up a store. CURRENT names the manifest, whose records each add and remove some.
import fs from 'node:fs/promises';
import path from 'node:path';
import { unlessMissing } from '../../model/errors.js';
import { ByteReader } from './encoding.js';
import { Damage } from './errors.js';
import { readLog } from './log.js';
import { fileName, type TableFile } from './table.js';

/** The fields of a record, as in LevelDB's db/version_edit.cc. Any other is one number. */
const [COMPARATOR, LOG_NUMBER, COMPACT_POINTER, DELETED_FILE, NEW_FILE] = [1, 2, 5, 6, 7];

export interface Manifest {
  readonly name: string;
  /** What follows is a torn record, or nothing. */
  readonly wholeBytes: number;
  readonly isTorn: boolean;
  /** The oldest log whose writes are not in the tables yet. */
  readonly firstLog: number;
  readonly tables: readonly TableFile[];
}

export async function readManifest(folder: string): Promise<Manifest> {
  const current = await unlessMissing(fs.readFile(path.join(folder, 'CURRENT'), 'latin1'));
  if (current === undefined) throw new Damage('CURRENT is missing');
  const name = /^(MANIFEST-\d+)\n$/.exec(current)?.[1];
  if (!name) throw new Damage('CURRENT names no manifest');
  const bytes = await unlessMissing(fs.readFile(path.join(folder, name)));
  if (!bytes) throw new Damage(`${name} is missing`);

  const { records, wholeBytes } = readLog(bytes);
  const sizes = new Map<number, number>();
  let firstLog: number | undefined;
  for (const record of records) {
    for (const reader = new ByteReader(record, name); !reader.done;) {
      const field = reader.varint();
      const value = reader.varint();
      if (field === COMPARATOR) reader.slice(value);
      else if (field === LOG_NUMBER) firstLog = value;
      else if (field === COMPACT_POINTER) reader.slice();
      else if (field === DELETED_FILE) sizes.delete(reader.varint());
      else if (field === NEW_FILE) {
        sizes.set(reader.varint(), reader.varint());
        // Its least and its greatest key.
        reader.slice();
        reader.slice();
      }
    }
  }
  if (firstLog === undefined) throw new Damage(`${name} is unreadable from byte ${wholeBytes}`);
  const tables = [...sizes].map(([number, size]) => ({ name: fileName(number, 'ldb'), size }));
  return { name, wholeBytes, isTorn: wholeBytes < bytes.length, firstLog, tables };
}
