import { Readable } from 'node:stream';
import type { Settings } from '../../src/model/settings.js';
import { BodyRoom } from './body-budget.js';
import { tooLarge } from './error.js';
import { codingsOf } from './http/codings.js';
import { decodeStream } from './http/decode-stream.js';
import type { BodyReceiver, Flow } from './http/exchange.js';
import type { ResponseHead } from './http/head.js';
import { send } from './http/send.js';
import { sendOptionsFor, type BodyLimit, type FetchJob } from './send-options.js';
import type { HttpRequest } from './request.js';

export interface OpenResponse extends ResponseHead {
  /** The size of the body, where the head tells it. */
  readonly length: number | undefined;
  /** Decompressed. It throws a `FetchError` if the response breaks off. Leaving the loop early closes the connection. */
  readonly body: AsyncIterable<Buffer>;
  /** The same, not decompressed. Only one of the two can be read. */
  readonly bodyAsSent: AsyncIterable<Buffer>;
  /** From now on `timeout` is the time for each megabyte, so that a large file can end and a trickle can't last. */
  readonly allowTimeBySize: () => void;
  /** For a reader that keeps the body in memory. */
  readonly room: BodyRoom;
}

const PROGRESS_BYTES = 2 ** 20;
const READ_AHEAD_BYTES = 2 ** 20;

/**
 * Fetches one URL in flat memory and follows no redirect. `read` gets the response if `wantsBody` is true of it.
 * When this settles, nothing of the request is open any more.
 */
export async function streamResponse<Result>(
  request: HttpRequest,
  job: FetchJob,
  settings: Settings,
  wantsBody: (head: ResponseHead, length: number | undefined) => boolean,
  read: (response: OpenResponse) => Promise<Result>,
): Promise<{ head: ResponseHead; result?: Result }> {
  let flow: Flow | undefined;
  let reading: Promise<Result> | undefined;
  let sinceProgress = 0;
  let timedBySize = false;
  const sent = new Readable({ highWaterMark: READ_AHEAD_BYTES, read: () => process.nextTick(() => flow?.resume()) });
  // The loop that reads it gets the error, even if it starts later.
  sent.on('error', () => {});

  const receiver: BodyReceiver = {
    head(head, sentLength, opened) {
      const codings = codingsOf(head.headers);
      const length = codings.length === 0 ? sentLength : undefined;
      if (!wantsBody(head, length)) return false;
      flow = opened;
      const room = new BodyRoom(job, settings);
      room.begin(opened, length);
      reading = read({
        ...head,
        length,
        room,
        body: decodeStream(sent, codings),
        bodyAsSent: sent,
        allowTimeBySize: () => (timedBySize = true),
      });
      const stop = (): void => opened.stop();
      reading.then(stop, stop);
      return true;
    },
    data(chunk) {
      if (timedBySize && (sinceProgress += chunk.length) >= PROGRESS_BYTES) {
        sinceProgress = 0;
        flow?.renewDeadline();
      }
      return sent.push(chunk);
    },
  };

  try {
    const head = await send(request, sendOptionsFor(request.url, job, settings), receiver);
    sent.push(null);
    return { head, result: await reading };
  } catch (error) {
    sent.destroy(error as Error);
    await reading?.catch(() => {});
    throw error;
  }
}

export async function readWhole({ length, body, room }: OpenResponse, [name, limit]: BodyLimit): Promise<Buffer> {
  if ((length ?? 0) > limit) throw tooLarge(name, limit);
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    if ((bytes += chunk.length) > limit) throw tooLarge(name, limit);
    chunks.push(chunk);
    await room.reserve(bytes);
  }
  return Buffer.concat(chunks, bytes);
}
