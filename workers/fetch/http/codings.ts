// Content codings. Servers mislabel them, so a label only says that the bytes may be packed, and the bytes say how.
import type { Transform } from 'node:stream';
import zlib from 'node:zlib';
import { codeOf, messageOf } from '../../../src/model/errors.js';
import { FetchError, tooLarge, type SizeLimit } from '../error.js';
import { firstZstdFrame, startsZstdFrame } from './zstd-frames.js';

export type Coding = 'gzip' | 'deflate' | 'br' | 'zstd';

export type Engine = Transform & zlib.Zlib;

export interface Unpacker {
  whole(bytes: Buffer, options: zlib.ZlibOptions): unknown;
  stream(options: zlib.ZlibOptions): Engine;
}

/** Where packed data starts, and what reads it. Checksums around it are not read, as browsers ignore them too. */
export interface Packing {
  readonly unpacker: Unpacker;
  readonly start: number;
  /** It is a gzip member, so another may follow after the trailer. */
  readonly member?: true;
  /** It is a zstd frame, so another may follow. */
  readonly frame?: true;
}

// Node has zstd from 22.15 on.
const { zstdDecompressSync, createZstdDecompress } = zlib as {
  zstdDecompressSync?: Unpacker['whole'];
  createZstdDecompress?: Unpacker['stream'];
};
const ZSTD = zstdDecompressSync && createZstdDecompress && { whole: zstdDecompressSync, stream: createZstdDecompress };
const BROTLI: Unpacker = { whole: zlib.brotliDecompressSync, stream: zlib.createBrotliDecompress };
export const INFLATE: Unpacker = { whole: zlib.inflateRawSync, stream: zlib.createInflateRaw };

export const ACCEPTED_CODINGS = ZSTD ? 'gzip, deflate, br, zstd' : 'gzip, deflate, br';
export const GZIP_TRAILER_BYTES = 8;
const MOST_CODINGS = 5;
const MOST_MEMBERS = 10_000;
const NONE: readonly Coding[] = [];
const FLUSH_MARK = Buffer.from([0, 0, 0xff, 0xff]);

/** In the order in which to undo them. Words that name no coding, such as `none` or `UTF-8`, are passed over. */
export function codingsOf(headers: Readonly<Record<string, string>>): readonly Coding[] {
  const written = headers['content-encoding'];
  if (written === undefined) return NONE;
  const codings = written.toLowerCase().match(/\b(?:gzip|deflate|br|zstd)\b/g) ?? [];
  if (codings.length <= MOST_CODINGS) return codings.reverse() as Coding[];
  throw new FetchError('limit', `the body is compressed more than ${MOST_CODINGS} times over`);
}

export const isGzip = (bytes: Buffer): boolean => bytes[0] === 0x1f && bytes[1] === 0x8b;

/** Nothing, if the bytes are plainly not packed. */
export function packingOf(coding: Coding, bytes: Buffer): Packing | undefined {
  if (bytes.length === 0) return undefined;
  if (coding === 'br') return { unpacker: BROTLI, start: 0 };
  if (isGzip(bytes)) return { unpacker: INFLATE, start: gzipHeaderLength(bytes), member: true };
  if (coding === 'zstd') {
    if (ZSTD) return { unpacker: ZSTD, start: 0, frame: true };
    throw new FetchError('network', 'the body is compressed with zstd, which needs Node 22.15 or later');
  }
  const zlibWrapped = bytes.length > 1 && (bytes[0]! & 0x8f) === 8 && bytes.readUInt16BE() % 31 === 0;
  if (zlibWrapped && (coding === 'deflate' || bytes[0] === 0x78)) return { unpacker: INFLATE, start: 2 };
  return coding === 'deflate' ? { unpacker: INFLATE, start: 0 } : undefined;
}

/** Whether the bytes after a member or a frame are another one. Anything else there is ignored. */
export const continues = ({ member, frame }: Packing, rest: Buffer): boolean =>
  frame ? startsZstdFrame(rest) : member === true && isGzip(rest);

/** RFC 1952 section 2.3. */
function gzipHeaderLength(bytes: Buffer): number {
  const flags = bytes[3] ?? 0;
  let at = 10;
  if (flags & 4) at += 2 + (bytes[at] ?? 0) + 256 * (bytes[at + 1] ?? 0);
  for (const text of [8, 16]) if (flags & text) at = bytes.indexOf(0, at) + 1 || bytes.length;
  return flags & 2 ? at + 2 : at;
}

/** Some servers flush their last bytes and never close the stream. */
export const endsWithFlush = (bytes: Buffer): boolean => bytes.subarray(-FLUSH_MARK.length).equals(FLUSH_MARK);

export function unreadable(coding: Coding, error: unknown): FetchError {
  if (error instanceof FetchError) return error;
  if (codeOf(error) === 'Z_BUF_ERROR') return new FetchError('network', `the ${coding} body was cut short`);
  return new FetchError('network', `the ${coding} body can't be decompressed (${messageOf(error)})`);
}

/** Undoes the codings of a body in memory. That never takes more than `limit`, however well it was packed. */
export function decodeWhole(
  sent: Buffer,
  codings: readonly Coding[],
  limit: number,
  name: SizeLimit = 'maxBody',
): Buffer {
  let bytes = sent;
  for (const coding of codings) {
    try {
      bytes = undo(coding, bytes, limit, name);
    } catch (error) {
      throw codeOf(error) === 'ERR_BUFFER_TOO_LARGE' ? tooLarge(name, limit) : unreadable(coding, error);
    }
  }
  return bytes;
}

/** One buffer of the right size saves joining many small ones. A gzip member ends with its size, which is only a hint here. */
function likelySize(packed: Buffer, { member }: Packing): number {
  const size = member && packed.length >= 4 ? packed.readUInt32LE(packed.length - 4) + 1 : packed.length * 6;
  return Math.min(Math.max(size, packed.length, 4096), 2 ** 20);
}

function undo(coding: Coding, sent: Buffer, limit: number, name: SizeLimit): Buffer {
  const parts: Buffer[] = [];
  let room = limit;
  let rest = sent;
  for (let packing = packingOf(coding, rest); packing; packing = packingOf(coding, rest)) {
    const packed = packing.frame ? firstZstdFrame(rest) : rest.subarray(packing.start);
    const options: zlib.ZlibOptions = { info: true, maxOutputLength: Math.min(room + 1, 2 ** 32 - 1) };
    if (packing.unpacker === INFLATE && endsWithFlush(packed)) options.finishFlush = zlib.constants.Z_SYNC_FLUSH;
    if (parts.length === 0) options.chunkSize = likelySize(packed, packing);
    const { buffer, engine } = packing.unpacker.whole(packed, options) as { buffer: Buffer; engine: zlib.Zlib };
    if ((room -= buffer.length) < 0) throw tooLarge(name, limit);
    parts.push(parts.length === 0 ? buffer : Buffer.from(buffer));
    rest = packing.frame ? rest.subarray(packed.length) : packed.subarray(engine.bytesWritten + GZIP_TRAILER_BYTES);
    if (!continues(packing, rest)) break;
    if (parts.length >= MOST_MEMBERS)
      throw new FetchError(
        'limit',
        `the ${coding} body has more than ${MOST_MEMBERS} ${packing.frame ? 'frames' : 'members'}`,
      );
  }
  return parts.length > 1 ? Buffer.concat(parts) : (parts[0] ?? sent);
}
