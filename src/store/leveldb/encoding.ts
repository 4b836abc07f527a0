// The numbers, strings and checksums that all of LevelDB's files are made of.
import crc32c from 'crc-32/crc32c.js';
import { Damage } from './errors.js';

const MASK_DELTA = 0xa282ead8;

/** As LevelDB stores it: CRC-32C, rotated and offset. */
export function maskedCrc(bytes: Buffer): number {
  const crc = crc32c.buf(bytes);
  return (((crc >>> 15) | (crc << 17)) + MASK_DELTA) >>> 0;
}

export class ByteReader {
  #at = 0;

  /** `file` is named if the bytes end too soon. */
  constructor(
    private readonly bytes: Buffer,
    private readonly file: string,
  ) {}

  get done(): boolean {
    return this.#at >= this.bytes.length;
  }

  varint(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.#advance(1)]!;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  /** With no length given, the length comes first. */
  slice(length = this.varint()): Buffer {
    return this.bytes.subarray(this.#advance(length), this.#at);
  }

  #advance(length: number): number {
    if (!(this.#at + length <= this.bytes.length)) throw new Damage(`${this.file} is malformed`);
    return (this.#at += length) - length;
  }
}
