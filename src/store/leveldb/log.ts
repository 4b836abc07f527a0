// Reads LevelDB's write-ahead logs, and its manifest, which has the same form: records, cut into fragments that fit
// blocks of 32 KB. See doc/log_format.md in LevelDB.
import { ByteReader, maskedCrc } from './encoding.js';

const BLOCK_BYTES = 32768;
/** Checksum (4), length (2), type (1). */
const HEADER_BYTES = 7;
const [FULL, FIRST, LAST] = [1, 2, 4];
/** The sequence number of the first write (8), and the number of writes (4). */
const BATCH_HEADER_BYTES = 12;
const PUT = 1;

export interface LogContent {
  /** Up to the first that is not whole. */
  readonly records: readonly Buffer[];
  /** Where the last of those ends. */
  readonly wholeBytes: number;
  /** A record begins after the broken one. No crash leaves that, as each record is synced before the next. */
  readonly hasHole: boolean;
}

export function readLog(bytes: Buffer): LogContent {
  const records: Buffer[] = [];
  let fragments: Buffer[] = [];
  let wholeBytes = 0;
  let isBroken = false;
  for (let at = 0; at + HEADER_BYTES <= bytes.length;) {
    const blockEnd = at - (at % BLOCK_BYTES) + BLOCK_BYTES;
    const end = at + HEADER_BYTES + bytes.readUInt16LE(at + 4);
    const type = bytes[at + 6];
    const isSound =
      end <= Math.min(blockEnd, bytes.length) && maskedCrc(bytes.subarray(at + 6, end)) === bytes.readUInt32LE(at);
    const begins = type === FULL || type === FIRST;
    if (isSound && begins && (isBroken || fragments.length > 0)) return { records, wholeBytes, hasHole: true };
    isBroken ||= !isSound || (!begins && fragments.length === 0);
    if (!isBroken) fragments.push(bytes.subarray(at + HEADER_BYTES, end));
    if (!isBroken && (type === FULL || type === LAST)) {
      records.push(fragments.length === 1 ? fragments[0]! : Buffer.concat(fragments));
      [fragments, wholeBytes] = [[], end];
    }
    at = end + HEADER_BYTES > blockEnd ? blockEnd : end;
  }
  return { records, wholeBytes, hasHole: false };
}

/** The sequence numbers of a batch's first write, and of the write after its last. */
export function sequenceOf(batch: Buffer): [first: number, next: number] {
  const first = Number(batch.readBigUInt64LE());
  return [first, first + batch.readUInt32LE(8)];
}

export function* putsOf(batch: Buffer, file: string): Generator<[key: Buffer, value: Buffer]> {
  const reader = new ByteReader(batch.subarray(BATCH_HEADER_BYTES), file);
  while (!reader.done) {
    const [type, key] = [reader.varint(), reader.slice()];
    if (type === PUT) yield [key, reader.slice()];
  }
}
