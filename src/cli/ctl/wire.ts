// One call as an HTTP request, over the socket or over TCP.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { codeOf, messageOf, OperationError, UsageError } from '../../model/errors.js';
import { httpCallOf } from '../../protocol/addressing.js';
import { ERROR_TRAILER, type Reply } from '../../protocol/call.js';
import { Problem } from '../../protocol/problem.js';
import type { RouteName } from '../../protocol/routes.js';
import { connectToState, socketIn } from '../../protocol/socket.js';

const CONNECT_TIMEOUT_MS = 10_000;
const KEEP_ALIVE_MS = 15_000;

const brokenOff = (error: unknown): Problem =>
  new Problem('unavailable', `crawld went away before it had answered (${messageOf(error)}).`);

async function* bodyOf(response: http.IncomingMessage): AsyncGenerator<Uint8Array> {
  try {
    yield* response as AsyncIterable<Buffer>;
  } catch (error) {
    throw brokenOff(error);
  }
  const [kind, message] = response.trailers[ERROR_TRAILER]?.split(' ') ?? [];
  if (message !== undefined) throw new Problem(kind as Problem['kind'], decodeURIComponent(message));
}

type Open = (options: http.RequestOptions) => http.ClientRequest;

async function exchange(
  open: Open,
  name: RouteName,
  input: object,
  headers: http.OutgoingHttpHeaders = {},
): Promise<Reply> {
  const { method, path, body } = httpCallOf(name, input);
  const request = open({ method, path, headers: { ...headers, te: 'trailers', 'content-type': 'application/json' } });
  // An error after the answer has begun also reaches whoever reads the body.
  request.on('error', () => undefined).end(body);
  const [response] = (await once(request, 'response')) as [http.IncomingMessage];
  return { status: response.statusCode!, headers: response.headers as Reply['headers'], body: bodyOf(response) };
}

/** Gives nothing where no process listens. */
export async function sendOverSocket(
  stateFolder: string,
  name: RouteName,
  input: object,
  onReach: () => void,
): Promise<Reply | undefined> {
  const socket = await connectToState(stateFolder).catch((error: unknown) => {
    if (['ENOENT', 'ECONNREFUSED', 'ENOTDIR', 'ENOTSOCK'].includes(codeOf(error) ?? '')) return undefined;
    const why = codeOf(error) === 'EACCES' ? "it is another user's. Use sudo, or --url with a token" : messageOf(error);
    throw new OperationError(`Can't open ${socketIn(stateFolder)}: ${why}.`);
  });
  if (!socket) return undefined;
  onReach();
  return exchange((options) => http.request({ ...options, createConnection: () => socket }), name, input).catch(
    (error: unknown) => {
      throw brokenOff(error);
    },
  );
}

function readAuthority(file: string): Buffer {
  try {
    return fs.readFileSync(file);
  } catch (error) {
    throw new UsageError(`--ca: ${messageOf(error)}.`);
  }
}

export async function sendOverTcp(
  written: string,
  caFile: string | undefined,
  name: RouteName,
  input: object,
  onReach: () => void,
): Promise<Reply> {
  const url = URL.parse(written.includes('://') ? written : `http://${written}`);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UsageError('--url takes an address such as https://host:8080.');
  const token = process.env.CRAWLD_TOKEN?.trim();
  if (token && !/^[!-~]+$/.test(token)) throw new OperationError('CRAWLD_TOKEN holds characters that no token has.');
  const secure = url.protocol === 'https:';
  const { request } = secure ? await import('node:https') : http;
  const ca = caFile === undefined ? undefined : readAuthority(caFile);

  const open: Open = (options) => {
    const settings = { ...options, path: url.pathname.replace(/\/$/, '') + options.path, agent: false, ca };
    return request(url.origin, settings).once('socket', (socket) => {
      const giveUp = setTimeout(() => socket.destroy(new Error('no answer in time')), CONNECT_TIMEOUT_MS).unref();
      socket.once(secure ? 'secureConnect' : 'connect', () => {
        clearTimeout(giveUp);
        // So that a long wait notices when the daemon's machine is gone.
        socket.setKeepAlive(true, KEEP_ALIVE_MS);
        onReach();
      });
    });
  };
  return exchange(open, name, input, token ? { authorization: `Bearer ${token}` } : {}).catch((error: unknown) => {
    const advice = /CERT|SIGNATURE/.test(codeOf(error) ?? '')
      ? 'If the certificate is your own, name it with --ca.'
      : 'Check --url, and that `crawld serve --listen` is running.';
    throw new Problem(
      'unavailable',
      `Can't reach ${url.origin}: ${messageOf(error).trim() || codeOf(error)}. ${advice}`,
    );
  });
}
