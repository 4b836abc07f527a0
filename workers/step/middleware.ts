// Runs a spider's middleware around one fetch, and makes a response of whatever it gives.
import { codeOf } from '../../src/model/errors.js';
import { headers as headerLines } from '../../src/model/setting-types.js';
import { Mistake, within } from '../../src/spider/mistake.js';
import { isRecord, recordOf, refuse, scalar, text, wholeNumber } from '../../src/spider/shapes.js';
import type { FetchRequest, FetchResponse } from '../../src/spider/spider.js';
import { FetchError, tooLarge } from '../fetch/error.js';
import { errorText } from './error-text.js';
import type { Runtime } from './runtime.js';
import { absoluteUrl } from './start-entry.js';

/** The codes with which HTTP clients report a failed connection. */
const NETWORK_CODE = /^(ECONN|ETIMEDOUT|EPIPE|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_(SOCKET|\w*TIMEOUT))/;

function readRequest(given: unknown): FetchRequest {
  if (!isRecord(given)) refuse(given, 'a request');
  const { url, method, headers, body } = given;
  if (body !== undefined && typeof body !== 'string' && !(body instanceof Uint8Array))
    within('body', () => refuse(body, 'text or bytes'));
  return {
    url: within('url', () => absoluteUrl(url)),
    method: within('method', () =>
      /^[a-z-]+$/i.test(text(method)) ? text(method).toUpperCase() : refuse(method, 'an HTTP method'),
    ),
    headers: within('headers', () => headerLines.parse(recordOf(scalar)(headers))),
    body: body as FetchRequest['body'],
  };
}

/** Text is decoded already, so the page must not be read in the charset that its header or its `meta` names. */
function typeOfText(declared: string | undefined, body: string): string {
  const guessed = /^\s*<\?xml/.test(body)
    ? 'text/xml'
    : /^\s*</.test(body)
      ? 'text/html'
      : /^\s*[[{]/.test(body)
        ? 'application/json'
        : 'text/plain';
  return `${declared?.split(';')[0] ?? guessed}; charset=utf-8`;
}

function readAnswer(given: unknown, setCookies: string[]): FetchResponse {
  if (!isRecord(given)) refuse(given, 'a response. Return what next(request) gives, or { status, headers, body }');
  const { status = 200, headers: written = {}, body = '' } = given;
  const headers: Record<string, string> = {};
  const pairs =
    typeof (written as Headers)?.get === 'function' ? [...(written as Headers)] : Object.entries(written ?? {});
  for (const [name, value] of pairs) {
    const values = [value ?? []].flat().map(String);
    if (name.toLowerCase() === 'set-cookie') setCookies.push(...values);
    else if (values.length > 0) headers[name.toLowerCase()] = values.join(', ');
  }
  if (typeof body === 'string' && body !== '') headers['content-type'] = typeOfText(headers['content-type'], body);
  const bytes = body instanceof ArrayBuffer ? new Uint8Array(body) : body;
  if (typeof bytes !== 'string' && !(bytes instanceof Uint8Array)) within('body', () => refuse(body, 'text or bytes'));
  return {
    status: within('status', () => wholeNumber(200, 999)(status)),
    headers,
    body: Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes as string | Uint8Array),
  };
}

const isFetchResponse = (given: unknown): given is Response =>
  typeof (given as Partial<Response> | null | undefined)?.arrayBuffer === 'function';

async function drain({ status, headers, body }: Response, maxBody: number): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    if ((size += chunk.length) > maxBody) throw tooLarge('maxBody', maxBody);
    chunks.push(chunk);
  }
  return { status, headers, body: Buffer.concat(chunks) };
}

/** `setCookies` gets those that a middleware's own answer sets. */
export async function throughMiddleware(
  first: FetchRequest,
  fetch: (request: FetchRequest) => Promise<FetchResponse>,
  runtime: Runtime,
  setCookies: string[],
): Promise<FetchResponse> {
  const { spider, params, context, loaded } = runtime;
  const { maxBody } = context.settings;

  async function from(index: number, request: FetchRequest): Promise<FetchResponse> {
    const layer = spider.middleware![index];
    if (!layer) return fetch(request);
    const placed = <Value>(read: () => Value): Value => within('middleware', () => within(index, read));
    const next = async (changed: unknown = request): Promise<FetchResponse> =>
      from(
        index + 1,
        placed(() => readRequest(changed)),
      );
    const given = await layer(request, next, { params });
    const answer = isFetchResponse(given) ? await drain(given, maxBody) : given;
    const response = placed(() => readAnswer(answer, setCookies));
    if (response.body.length > maxBody) throw tooLarge('maxBody', maxBody);
    return response;
  }

  try {
    return await from(0, first);
  } catch (error) {
    // A failure of the user's own HTTP client is retried like one of ours.
    const code = error instanceof Mistake ? undefined : (codeOf(error) ?? codeOf((error as Error | undefined)?.cause));
    throw NETWORK_CODE.test(code ?? '') ? new FetchError('network', errorText(error, loaded)) : error;
  }
}
