// Undoes content codings in flat memory, by the rules of codings.ts.
import { continues, endsWithFlush, GZIP_TRAILER_BYTES, INFLATE, packingOf, unreadable } from './codings.js';
import type { Coding, Engine, Unpacker } from './codings.js';
import { Lookahead } from './lookahead.js';
import { nextZstdFrame } from './zstd-frames.js';

/** Holds any gzip header that a server writes. */
const HEADER_BYTES = 4096;
const OUTPUT_BYTES = 256 * 1024;

export function decodeStream(sent: AsyncIterable<Buffer>, codings: readonly Coding[]): AsyncIterable<Buffer> {
  return codings.reduce((bytes, coding) => undo(coding, new Lookahead(bytes)), sent);
}

async function* undo(coding: Coding, input: Lookahead): AsyncGenerator<Buffer> {
  let packing = packingOf(coding, await input.peek(HEADER_BYTES));
  if (!packing) yield* input;
  try {
    while (packing) {
      input.skip(packing.start);
      yield* unpack(packing.unpacker, packing.frame ? new Lookahead(nextZstdFrame(input)) : input);
      if (!packing.member && !packing.frame) break;
      const trailer: number = packing.member ? GZIP_TRAILER_BYTES : 0;
      const rest: Buffer = (await input.peek(trailer + HEADER_BYTES)).subarray(trailer);
      input.skip(trailer);
      packing = continues(packing, rest) ? packingOf(coding, rest) : undefined;
    }
  } catch (error) {
    throw unreadable(coding, error);
  }
}

/** Unpacks one stream, and leaves what follows it in `input`. */
async function* unpack(unpacker: Unpacker, input: Lookahead): AsyncGenerator<Buffer> {
  const engine = unpacker.stream({ chunkSize: OUTPUT_BYTES });
  const feeding = feed(engine, input, unpacker === INFLATE).catch((error: Error) => void engine.destroy(error));
  yield* engine as AsyncIterable<Buffer>;
  await feeding;
}

async function feed(engine: Engine, input: Lookahead, mayEndWithFlush: boolean): Promise<void> {
  let tail: Buffer = Buffer.alloc(0);
  for (let chunk; (chunk = await input.peek(1)).length > 0;) {
    const before = engine.bytesWritten;
    await written(engine, chunk);
    const used = engine.bytesWritten - before;
    input.skip(used);
    if (used < chunk.length || engine.destroyed) return;
    tail = Buffer.concat([tail, chunk.subarray(-4)]).subarray(-4);
  }
  if (mayEndWithFlush && endsWithFlush(tail)) engine.push(null);
  else engine.end();
}

/** A stream that has ended or failed may never call back. */
function written(engine: Engine, chunk: Buffer): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      engine.off('close', done);
      resolve();
    };
    engine.once('close', done).write(chunk, done);
  });
}
