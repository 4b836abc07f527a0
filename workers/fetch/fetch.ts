import type { Settings } from '../../src/model/settings.js';
import { tooLarge } from './error.js';
import { codingsOf, decodeWhole } from './http/codings.js';
import type { BodyReceiver } from './http/exchange.js';
import type { ResponseHead } from './http/head.js';
import { send } from './http/send.js';
import { planFor, type FetchJob } from './plan.js';
import type { HttpRequest } from './request.js';

export interface HttpResponse extends ResponseHead {
  /** Decompressed. Empty if it was not wanted. */
  readonly body: Buffer;
  readonly bodySkipped: boolean;
}

const NO_BODY = Buffer.alloc(0);

/** Fetches one URL into memory and follows no redirect. Throws a `FetchError`. */
export async function fetchResponse(
  request: HttpRequest,
  job: FetchJob,
  settings: Settings,
  wantsBody?: (status: number, headers: Record<string, string>) => boolean,
): Promise<HttpResponse> {
  const { maxBody } = settings;
  const chunks: Buffer[] = [];
  let bytes = 0;
  let bodySkipped = false;
  const receiver: BodyReceiver = {
    head({ status, headers }, length) {
      bodySkipped = wantsBody?.(status, headers) === false;
      if (!bodySkipped && length !== undefined && length > maxBody) throw tooLarge('maxBody', maxBody);
      return !bodySkipped;
    },
    data(chunk) {
      if ((bytes += chunk.length) > maxBody) throw tooLarge('maxBody', maxBody);
      chunks.push(chunk);
      return true;
    },
  };
  const { status, headers, setCookies } = await send(request, planFor(request.url, job, settings), receiver);
  const sent = chunks.length > 1 ? Buffer.concat(chunks, bytes) : (chunks[0] ?? NO_BODY);
  return { status, headers, setCookies, body: decodeWhole(sent, codingsOf(headers), maxBody), bodySkipped };
}
