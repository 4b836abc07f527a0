// Finds where a zstd frame ends (RFC 8878). Node's decoder stops after the first frame, and takes a cut one for whole.
import { FetchError } from '../error.js';
import type { Lookahead } from './lookahead.js';

const MAGIC = Buffer.from('28b52ffd', 'hex');
/** The low half of its first byte is free. */
const SKIPPABLE_MAGIC = Buffer.from('502a4d18', 'hex');
/** Enough to tell the size of any part of a frame. */
const PART_HEAD_BYTES = 8;
const RUN_LENGTH_BLOCK = 1;

const cutShort = (): FetchError => new FetchError('network', 'the zstd body was cut short');

const isSkippable = (bytes: Buffer): boolean =>
  bytes.subarray(0, 4).every((byte, at) => (at === 0 ? byte & 0xf0 : byte) === SKIPPABLE_MAGIC[at]);

/** Also true where the bytes end within the magic number. */
export const startsZstdFrame = (bytes: Buffer): boolean =>
  bytes.length > 0 && (isSkippable(bytes) || MAGIC.subarray(0, bytes.length).equals(bytes.subarray(0, 4)));

/** Walks one frame: its header, and then each block. */
class FrameWalk {
  ended = false;
  /** Known once the header is read. */
  #checksumBytes: number | undefined;

  /** The size of the part that starts at `at`. */
  next(bytes: Buffer, at: number): number {
    const read = (offset: number, size: number): number => {
      if (at + offset + size > bytes.length) throw cutShort();
      return bytes.readUIntLE(at + offset, size);
    };
    if (this.#checksumBytes !== undefined) {
      const block = read(0, 3);
      this.ended = (block & 1) === 1;
      return 3 + (((block >> 1) & 3) === RUN_LENGTH_BLOCK ? 1 : block >> 3) + (this.ended ? this.#checksumBytes : 0);
    }
    if (!startsZstdFrame(bytes)) throw new Error('it has no zstd frame');
    this.ended = isSkippable(bytes);
    if (this.ended) return 8 + read(4, 4);
    const flags = read(4, 1);
    const singleSegment = (flags >> 5) & 1;
    this.#checksumBytes = flags & 4 ? 4 : 0;
    const [window, dictionary, size] = [
      1 - singleSegment,
      [0, 1, 2, 4][flags & 3]!,
      [singleSegment, 2, 4, 8][flags >> 6]!,
    ];
    return 5 + window + dictionary + size;
  }
}

/** The frame that `bytes` start with. */
export function firstZstdFrame(bytes: Buffer): Buffer {
  let end = 0;
  for (const walk = new FrameWalk(); !walk.ended;) end += walk.next(bytes, end);
  if (end > bytes.length) throw cutShort();
  return bytes.subarray(0, end);
}

/** Takes the next frame from `input`, in pieces. */
export async function* nextZstdFrame(input: Lookahead): AsyncGenerator<Buffer> {
  for (const walk = new FrameWalk(); !walk.ended;) {
    for (let left = walk.next(await input.peek(PART_HEAD_BYTES), 0); left > 0;) {
      const piece = (await input.peek(1)).subarray(0, left);
      if (piece.length === 0) throw cutShort();
      input.skip(piece.length);
      left -= piece.length;
      yield piece;
    }
  }
}
