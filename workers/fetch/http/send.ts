import type { Dispatcher } from 'undici';
import { pathOf } from '../../../src/model/url-parts.js';
import { cancelled } from '../error.js';
import { openSocket } from '../net/socket.js';
import { proxyRefusal, userinfoOf } from '../net/userinfo.js';
import { connectionKey, isForwarded, type SendOptions } from '../send-options.js';
import { basicCredentials, type HttpRequest } from '../request.js';
import { Connection } from './connection.js';
import { Exchange, Unanswered, type BodyReceiver } from './exchange.js';
import type { ResponseHead } from './head.js';
import { forgetIdle, takeIdle } from './idle.js';

const REPEATABLE = new Set(['GET', 'HEAD', 'OPTIONS']);
/** A request that can't be repeated avoids a connection that the server may be about to close. */
const SURELY_OPEN_MS = 1000;
/** They describe the connection, which is not the caller's to manage. Headers copied from a browser often have them. */
const CONNECTION_FIELDS = new Set([
  'connection',
  'keep-alive',
  'proxy-connection',
  'transfer-encoding',
  'te',
  'upgrade',
  'expect',
  'content-length',
]);

/** Sends a request on an idle connection or a new one, and settles when the response has ended. */
export async function send(request: HttpRequest, options: SendOptions, receiver: BodyReceiver): Promise<ResponseHead> {
  if (options.signal?.aborted) throw cancelled();
  const message = messageFor(request, options);
  const repeatable = REPEATABLE.has(message.method);
  let connection = takeIdle(connectionKey(options), repeatable ? Infinity : SURELY_OPEN_MS);
  for (;;) {
    const reused = connection !== undefined;
    connection ??= await connect(options);
    try {
      const head = await new Exchange(connection, message, options, receiver).ended;
      if (head.status === 407 && isForwarded(options)) throw proxyRefusal(new URL(options.proxy));
      return head;
    } catch (error) {
      if (!(error instanceof Unanswered) || (error.sent && !repeatable)) throw error;
      // An old connection was closed under the request, or a new one offered HTTP/2 and then failed at it.
      if (!reused && connection.parser) throw error;
      if (!reused) options = { ...options, http2: false };
      connection = undefined;
    }
  }
}

async function connect(options: SendOptions): Promise<Connection> {
  const connection = new Connection(connectionKey(options), options.origin, await openSocket(options), forgetIdle);
  if (!options.signal?.aborted) return connection;
  connection.close();
  throw cancelled();
}

function messageFor({ url, method, headers, body }: HttpRequest, options: SendOptions): Dispatcher.DispatchOptions {
  const fields: string[] = [];
  let authorized = false;
  for (const written in headers) {
    const name = written.toLowerCase();
    if (name === 'authorization') authorized = true;
    if (!CONNECTION_FIELDS.has(name)) fields.push(name, asBytes(headers[written]!));
  }
  const path = pathOf(url);
  const hasUserinfo = url.length - path.length > options.origin.length;
  if (hasUserinfo && !authorized) fields.push('authorization', basicCredentials(userinfoOf(new URL(url))));
  if (!isForwarded(options)) return { method, path, headers: fields, body };

  const proxy = new URL(options.proxy);
  if (proxy.username || proxy.password) fields.push('proxy-authorization', basicCredentials(userinfoOf(proxy)));
  return { method, path: options.origin + path, headers: fields, body };
}

/** A value goes out with one byte a character. Text that doesn't fit is sent as UTF-8. */
const asBytes = (value: string): string =>
  /[\u0100-\uffff]/.test(value) ? Buffer.from(value).toString('latin1') : value;
