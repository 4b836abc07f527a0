import type { Settings } from '../../src/model/settings.js';
import { declaredType, sniffType } from '../page/media-type.js';
import { BodyRoom } from './body-budget.js';
import { tooLarge, type SizeLimit } from './error.js';
import { codingsOf, decodeWhole } from './http/codings.js';
import type { BodyReceiver } from './http/exchange.js';
import type { ResponseHead } from './http/head.js';
import { send } from './http/send.js';
import { bodyLimit, sendOptionsFor, type FetchJob } from './send-options.js';
import type { HttpRequest } from './request.js';

export interface HttpResponse extends ResponseHead {
  /** Decompressed. Empty if it was not wanted. */
  readonly body: Buffer;
  readonly bodySkipped: boolean;
}

const NO_BODY = Buffer.alloc(0);
/** Past so many bytes, a body that came with no type is sniffed, to learn whether the rest is wanted. */
const UNTYPED_BYTES = 64 * 1024;

/** Empties the list, which is old by now and would keep the chunks until a full collection. */
function joined(chunks: Buffer[]): Buffer {
  const bytes = chunks.length > 1 ? Buffer.concat(chunks) : (chunks[0] ?? NO_BODY);
  chunks.length = 0;
  return bytes;
}

/** Fetches one URL into memory and follows no redirect. Throws a `FetchError`. */
export async function fetchResponse(
  request: HttpRequest,
  job: FetchJob,
  settings: Settings,
  wantsBody?: (status: number, headers: Record<string, string>) => boolean,
): Promise<HttpResponse> {
  let limitName: SizeLimit = 'maxBody';
  let limit = settings.maxBody;
  const room = new BodyRoom(job, settings);
  const chunks: Buffer[] = [];
  let bytes = 0;
  let bodySkipped = false;
  let askAgain: (() => void) | undefined;
  const receiver: BodyReceiver = {
    head({ status, headers }, length, flow) {
      bodySkipped = wantsBody?.(status, headers) === false;
      if (bodySkipped) return false;
      [limitName, limit] = bodyLimit(job, settings, headers);
      room.begin(flow, length);
      if (wantsBody && !declaredType(headers['content-type']) && codingsOf(headers).length === 0) {
        askAgain = () => {
          askAgain = undefined;
          bodySkipped = !wantsBody(status, { ...headers, 'content-type': sniffType(Buffer.concat(chunks), false) });
          if (bodySkipped) flow.stop();
        };
      } else if (length !== undefined && length > limit) throw tooLarge(limitName, limit);
      return true;
    },
    data(chunk) {
      if ((bytes += chunk.length) > limit) throw tooLarge(limitName, limit);
      chunks.push(chunk);
      if (bytes > UNTYPED_BYTES) askAgain?.();
      return room.grow(bytes);
    },
  };
  const { status, headers, setCookies } = await send(request, sendOptionsFor(request.url, job, settings), receiver);
  if (bodySkipped) return { status, headers, setCookies, body: NO_BODY, bodySkipped };
  const codings = codingsOf(headers);
  const whole = room.finish(codings.length > 0 ? limit : bytes, () =>
    decodeWhole(joined(chunks), codings, limit, limitName),
  );
  // An async function keeps the last value that it awaited, and this one is old by now too.
  return whole.then((body) => ({ status, headers, setCookies, body, bodySkipped }));
}
