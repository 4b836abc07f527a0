// A request through a proxy broke off or hung. Either the proxy or the site may be at fault, so the proxy is asked by itself.
import { Deadline } from '../deadline.js';
import { FetchError } from '../error.js';
import type { SendOptions } from '../send-options.js';
import { openProxySocket } from './socket.js';

/** With no `Host`, a server must refuse it, so no proxy passes it on. */
const HTTP_GREETING = 'OPTIONS * HTTP/1.1\r\nconnection: close\r\n\r\n';
/** SOCKS5, with no login or with a password. */
const SOCKS_GREETING = Buffer.from([5, 2, 0, 2]);
const LONGEST_WAIT_MS = 5000;
const DOUBTFUL = new Set(['unreachable', 'network', 'timeout']);

/** Requests that fail together share one. */
const checks = new Map<string, Promise<boolean>>();

async function answers(proxy: string, options: SendOptions): Promise<boolean> {
  const connectTimeout = Math.min(options.connectTimeout, LONGEST_WAIT_MS);
  const socket = await openProxySocket({ ...options, proxy, connectTimeout }).catch(() => undefined);
  if (!socket) return false;
  const isSocks = proxy.startsWith('socks');
  const deadline = new Deadline(connectTimeout, () => socket.destroy());
  const answered = await new Promise<boolean>((resolve) => {
    socket.once('data', (bytes: Buffer) => resolve(bytes[0] === (isSocks ? 5 : 'H'.charCodeAt(0))));
    socket.once('close', () => resolve(false));
    socket.write(isSocks ? SOCKS_GREETING : HTTP_GREETING);
  });
  deadline.cancel();
  socket.destroy();
  return answered;
}

/** Throws the error, marked as the proxy's if that doesn't answer. */
export async function attributeToProxy(error: unknown, proxy: string, options: SendOptions): Promise<never> {
  if (!(error instanceof FetchError) || !DOUBTFUL.has(error.kind) || error.flags?.atProxy || options.signal?.aborted)
    throw error;
  if (!checks.has(proxy))
    checks.set(
      proxy,
      answers(proxy, options).finally(() => checks.delete(proxy)),
    );
  if (await checks.get(proxy)) throw error;
  throw new FetchError(error.kind, `the proxy ${new URL(proxy).host} does not answer: ${error.message}`, {
    atProxy: true,
  });
}
