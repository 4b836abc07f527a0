import { cancelled } from '../error.js';
import { attributeToProxy } from '../net/proxy-check.js';
import { openSocket } from '../net/socket.js';
import { proxyRefusal } from '../net/userinfo.js';
import { connectionKey, isForwarded, type SendOptions } from '../send-options.js';
import type { HttpRequest } from '../request.js';
import { Connection } from './connection.js';
import { sendAuthenticated } from './digest.js';
import { Exchange, Unanswered, type BodyReceiver } from './exchange.js';
import type { ResponseHead } from './head.js';
import { forgetIdle, takeIdle } from './idle.js';
import { messageFor, valueIndex, type Message } from './message.js';

const REPEATABLE = new Set(['GET', 'HEAD', 'OPTIONS']);
/** A request that can't be repeated avoids a connection that the server may be about to close. */
const SURELY_OPEN_MS = 1000;
/** New HTTP/2 connections that may refuse one request. Then HTTP/1.1 is tried. */
const MOST_REFUSALS = 3;

/** Sends a request on an idle connection or a new one, and settles when the response has ended. */
export function send(request: HttpRequest, options: SendOptions, receiver: BodyReceiver): Promise<ResponseHead> {
  const message = messageFor(request, options);
  const at = valueIndex(message, 'authorization');
  if (at < 0 || !/^basic /i.test(message.headers[at]!)) return deliver(message, options, receiver);
  return sendAuthenticated(options.origin, message, at, receiver, (next, to) => deliver(next, options, to));
}

function deliver(message: Message, options: SendOptions, receiver: BodyReceiver): Promise<ResponseHead> {
  const { proxy } = options;
  const ended = exchange(message, options, receiver);
  return proxy === undefined ? ended : ended.catch((error: unknown) => attributeToProxy(error, proxy, options));
}

async function exchange(message: Message, options: SendOptions, receiver: BodyReceiver): Promise<ResponseHead> {
  if (options.signal?.aborted) throw cancelled();
  const repeatable = REPEATABLE.has(message.method);
  let connection = takeIdle(connectionKey(options), repeatable ? Infinity : SURELY_OPEN_MS);
  for (let refusals = 0; ;) {
    const reused = connection?.idleSince !== undefined;
    connection ??= await connect(options);
    try {
      const head = await new Exchange(connection, message, options, receiver).ended;
      if (head.status === 407 && isForwarded(options)) throw proxyRefusal(new URL(options.proxy));
      return head;
    } catch (error) {
      if (!(error instanceof Unanswered) || (error.sent && !repeatable) || (!reused && connection.parser)) throw error;
      // An old connection was closed under the request, or a new one refused it.
      if (reused || (!error.sent && ++refusals < MOST_REFUSALS)) connection = undefined;
      // The server offers HTTP/2 and fails at it. If it has nothing else, that failure is the one to report.
      else connection = await connect({ ...options, http2: false }).catch(() => Promise.reject(error));
    }
  }
}

async function connect(options: SendOptions): Promise<Connection> {
  const connection = new Connection(connectionKey(options), options.origin, await openSocket(options), forgetIdle);
  if (!options.signal?.aborted) return connection;
  connection.close();
  throw cancelled();
}
