// Each value is stored after a mark and a checksum of key and value. LevelDB's own checksums are not enough: it reads
// a table without them, and a compaction copies a damaged entry into a new table under a good one.
import { crc32 } from 'node:zlib';
import { globalKeys } from '../keys.js';
import { Damage } from './errors.js';

/** No value of format 1 starts so: each is UTF-8 text, or starts with a count of links. */
const MARK = -1;
const HEADER_BYTES = 8;

/** For an empty buffer with no memory behind it, as LevelDB gives, zlib drops the checksum so far and answers 0. */
const checksumOf = (key: string, value: string | Uint8Array): number =>
  value.length === 0 ? crc32(key) : crc32(value, crc32(key));

export function encodeValue(key: string, value: string | Uint8Array): Buffer {
  // Every release must be able to read the format.
  if (key === globalKeys.format) return Buffer.from(value);
  const stored = Buffer.allocUnsafe(HEADER_BYTES + Buffer.byteLength(value));
  if (typeof value === 'string') stored.write(value, HEADER_BYTES);
  else stored.set(value, HEADER_BYTES);
  stored.writeInt32LE(MARK);
  stored.writeUInt32LE(checksumOf(key, value), 4);
  return stored;
}

/** `mayBeBare` is for a store that began in format 1, whose values get their checksums as they are written anew. */
export function decodeValue(key: string, stored: Buffer, mayBeBare: boolean): Buffer {
  const value = stored.subarray(HEADER_BYTES);
  const hasRoom = stored.length >= HEADER_BYTES;
  const isMarked = hasRoom && stored.readInt32LE() === MARK;
  const matches = hasRoom && stored.readUInt32LE(4) === checksumOf(key, value);
  if (isMarked && matches) return value;
  if (!isMarked && !matches && (mayBeBare || key === globalKeys.format)) return stored;
  throw new Damage(`the entry ${JSON.stringify(key)} fails its checksum`);
}
