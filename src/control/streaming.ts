// Answers that are sent as they are read, so that memory stays flat however long they are.
import type { Reply } from '../protocol/call.js';
import type { FileAnswer, Lines } from './handler.js';

type Chunk = string | Uint8Array;
type Explain = (error: unknown) => Error;

const CHUNK_SIZE = 64 * 1024;

async function* explained(chunks: Reply['body'], explain: Explain): AsyncGenerator<Chunk> {
  try {
    yield* chunks;
  } catch (error) {
    throw explain(error);
  }
}

/** Waits for the first chunk, so that an error at the start still sets the status. */
async function begun(chunks: AsyncGenerator<Chunk>): Promise<Reply['body']> {
  let first: IteratorResult<Chunk> | undefined = await chunks.next();
  const iterator: AsyncIterator<Chunk> = {
    next() {
      const next = first ?? chunks.next();
      first = undefined;
      return Promise.resolve(next);
    },
    return: () => chunks.return(undefined),
  };
  return { [Symbol.asyncIterator]: () => iterator };
}

async function* batched(
  lines: Lines<unknown>,
  encode: (line: unknown) => string,
  size: number,
): AsyncGenerator<string> {
  let text = '';
  for await (const line of lines) {
    if ((text += encode(line)).length < size) continue;
    yield text;
    text = '';
  }
  if (text !== '') yield text;
}

export async function linesReply(
  lines: Lines<unknown>,
  encode: (line: unknown) => string,
  live: boolean,
  explain: Explain,
): Promise<Reply> {
  const chunks = explained(batched(lines, encode, live ? 0 : CHUNK_SIZE), explain);
  return { status: 200, headers: { 'content-type': 'application/jsonl' }, body: live ? chunks : await begun(chunks) };
}

export async function fileReply({ type, fileName, body }: FileAnswer, explain: Explain): Promise<Reply> {
  const headers: Record<string, string> = { 'content-type': type };
  if (fileName !== undefined)
    headers['content-disposition'] = `attachment; filename="${fileName.replace(/[^\w.-]+/g, '_')}"`;
  return { status: 200, headers, body: await begun(explained(body, explain)) };
}
