// Reads LevelDB's tables: blocks, each with a checksum, that a footer leads to. See doc/table_format.md in LevelDB.
import fs from 'node:fs/promises';
import path from 'node:path';
import { uncompress } from 'snappyjs';
import { unlessMissing } from '../../model/errors.js';
import { ByteReader, maskedCrc } from './encoding.js';
import { Damage } from './errors.js';

const FOOTER_BYTES = 48;
const MAGIC = Buffer.from('57fb808b247547db', 'hex');
/** Compression (1), checksum (4). */
const TRAILER_BYTES = 5;
/** After each key: its type (1) and its sequence number (7). */
const TAG_BYTES = 8;
const PUT = 1;

export interface TableFile {
  readonly name: string;
  readonly size: number;
}

export type OnEntry = (key: Buffer, value: Buffer) => void;

export const fileName = (number: number, extension: 'ldb' | 'log'): string =>
  `${String(number).padStart(6, '0')}.${extension}`;

/** From a random one on, so that checks which end early still reach them all in time. */
export function rotated(tables: readonly TableFile[]): TableFile[] {
  const first = Math.floor(Math.random() * tables.length);
  return [...tables.slice(first), ...tables.slice(0, first)];
}

export function checkSize({ name, size }: TableFile, found: number | undefined): void {
  if (found === undefined) throw new Damage(`${name} is missing`);
  if (found !== size) throw new Damage(`${name} has ${found} bytes, and had ${size}`);
}

/** Checks the block that the next offset and length in `handle` point to. It is given with its compression byte. */
function blockAt(table: Buffer, handle: ByteReader, name: string): Buffer {
  const start = handle.varint();
  const end = start + handle.varint();
  const block = table.subarray(start, end + 1);
  if (end + TRAILER_BYTES <= table.length && maskedCrc(block) === table.readUInt32LE(end + 1)) return block;
  throw new Damage(`${name} fails its checksum at byte ${start}`);
}

/** Each key is given as the length that it shares with the one before, and its rest. */
function readBlock(block: Buffer, name: string, visit: (shared: number, rest: Buffer, value: Buffer) => void): void {
  const content = block.at(-1) ? uncompress(block.subarray(0, -1)) : block.subarray(0, -1);
  const restarts = content.readUInt32LE(content.length - 4);
  const reader = new ByteReader(content.subarray(0, -4 * (restarts + 1)), name);
  while (!reader.done) {
    const [shared, restBytes, valueBytes] = [reader.varint(), reader.varint(), reader.varint()];
    visit(shared, reader.slice(restBytes), reader.slice(valueBytes));
  }
}

function readEntries(block: Buffer, name: string, onEntry: OnEntry): void {
  let key = Buffer.alloc(0);
  readBlock(block, name, (shared, rest, value) => {
    key = Buffer.concat([key.subarray(0, shared), rest]);
    if (key.at(-TAG_BYTES) === PUT) onEntry(key.subarray(0, -TAG_BYTES), value);
  });
}

/** Throws unless every block is as it was written. Only with `onEntry` are the blocks of data unpacked. */
export async function checkTable(folder: string, file: TableFile, onEntry?: OnEntry): Promise<void> {
  const { name } = file;
  const table = await unlessMissing(fs.readFile(path.join(folder, name)));
  checkSize(file, table?.length);
  if (!table?.subarray(-MAGIC.length).equals(MAGIC)) throw new Damage(`${name} has lost its footer`);
  const footer = new ByteReader(table.subarray(-FOOTER_BYTES), name);
  const [metaIndex, index] = [blockAt(table, footer, name), blockAt(table, footer, name)];
  readBlock(metaIndex, name, (_shared, _rest, handle) => blockAt(table, new ByteReader(handle, name), name));
  readBlock(index, name, (_shared, _rest, handle) => {
    const block = blockAt(table, new ByteReader(handle, name), name);
    if (onEntry) readEntries(block, name, onEntry);
  });
}
