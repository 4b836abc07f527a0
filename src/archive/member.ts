// Each record is one gzip member. Its length is in an extra field of the gzip header, which other tools skip,
// so a file can be walked without inflating it.
import type { FileHandle } from 'node:fs/promises';
import zlib from 'node:zlib';
import { messageOf, OperationError } from '../model/errors.js';

const PLAIN_HEADER_BYTES = 10;
/** Deflate, FEXTRA, no time, unknown system; then the extra field's size, the subfield "Cl" and its size. */
const HEADER = Buffer.from('1f8b0804' + '00000000' + '00ff' + '0800' + '436c' + '0400', 'hex');
const HEADER_BYTES = HEADER.length + 4;

export function packMember(content: Buffer): Uint8Array {
  const deflated = zlib.gzipSync(content, { level: zlib.constants.Z_BEST_SPEED }).subarray(PLAIN_HEADER_BYTES);
  // Not from the shared pool, as a thread's message would copy all of that.
  const member = Buffer.allocUnsafeSlow(HEADER_BYTES + deflated.length);
  HEADER.copy(member);
  member.writeUInt32LE(member.length, HEADER.length);
  deflated.copy(member, HEADER_BYTES);
  return member;
}

/** One buffer of its own, as for a single member. */
export function joinMembers(first: Uint8Array, second: Uint8Array): Uint8Array {
  const both = Buffer.allocUnsafeSlow(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}

export const firstMember = (members: Uint8Array): Uint8Array =>
  members.subarray(0, Buffer.from(members.subarray(0, HEADER_BYTES)).readUInt32LE(HEADER.length));

/** Throws if the member is damaged. */
export function unpackMember(member: Uint8Array): Buffer {
  try {
    return zlib.gunzipSync(member);
  } catch (error) {
    throw new OperationError(
      `The archived response is damaged (${messageOf(error)}). \`crawld verify\` names the file and the way out.`,
    );
  }
}

function unlessDamaged(inflate: () => Buffer): Buffer | undefined {
  try {
    return inflate();
  } catch {
    return undefined;
  }
}

export const isWhole = (member: Uint8Array): boolean => unlessDamaged(() => unpackMember(member)) !== undefined;

/** The start of a member's content. */
export const peekMember = (member: Uint8Array): Buffer | undefined =>
  unlessDamaged(() => zlib.gunzipSync(member.subarray(0, 1024), { finishFlush: zlib.constants.Z_SYNC_FLUSH }));

export async function readAt(file: FileHandle, offset: number, length: number): Promise<Buffer | undefined> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafeSlow(length), 0, length, offset);
  return bytesRead === length ? buffer : undefined;
}

/** The members from `offset` on, up to the file's end or a torn tail. */
export async function* membersOf(file: FileHandle, offset = 0): AsyncGenerator<Buffer> {
  const { size } = await file.stat();
  for (;;) {
    const header = await readAt(file, offset, HEADER_BYTES);
    if (!header?.subarray(0, HEADER.length).equals(HEADER)) return;
    const length = header.readUInt32LE(HEADER.length);
    const member = length > HEADER_BYTES && offset + length <= size && (await readAt(file, offset, length));
    if (!member) return;
    yield member;
    offset += length;
  }
}
