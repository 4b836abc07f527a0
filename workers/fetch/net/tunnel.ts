// Asks a proxy, on a socket that is open to it, for a plain stream to a host.
import { request } from 'node:http';
import type { Socket } from 'node:net';
import { messageOf } from '../../../src/model/errors.js';
import { FetchError } from '../error.js';
import { basicCredentials } from '../request.js';
import { proxyRefusal, unescapeBytes, userinfoOf } from './userinfo.js';

/** Once this has settled, the socket leads to the host. */
export function tunnel(socket: Socket, proxy: URL, hostname: string, port: number): Promise<void> {
  return (proxy.protocol.startsWith('socks') ? socksTunnel : httpTunnel)(socket, proxy, hostname, port);
}

const authorityOf = (hostname: string, port: number): string =>
  `${hostname.includes(':') ? `[${hostname}]` : hostname}:${port}`;

const notOpened = (proxy: URL, authority: string, cause: string): FetchError =>
  new FetchError('unreachable', `the proxy ${proxy.host} did not connect to ${authority} (${cause})`);

function httpTunnel(socket: Socket, proxy: URL, hostname: string, port: number): Promise<void> {
  const authority = authorityOf(hostname, port);
  const headers: Record<string, string> = { host: authority, connection: 'keep-alive' };
  if (proxy.username || proxy.password) headers['proxy-authorization'] = basicCredentials(userinfoOf(proxy));
  return new Promise((resolve, reject) => {
    request({ method: 'CONNECT', path: authority, headers, insecureHTTPParser: true, createConnection: () => socket })
      .on('connect', ({ statusCode = 0 }) => {
        if (statusCode >= 200 && statusCode < 300) resolve();
        else if (statusCode === 407 || statusCode === 401) reject(proxyRefusal(proxy));
        else reject(notOpened(proxy, authority, `status ${statusCode}`));
      })
      .on('error', (error) => reject(notOpened(proxy, authority, error.message)))
      .end();
  });
}

async function socksTunnel(socket: Socket, proxy: URL, host: string, port: number): Promise<void> {
  const { SocksClient } = await import('socks');
  const userId = unescapeBytes(proxy.username).toString();
  const password = unescapeBytes(proxy.password).toString();
  try {
    await SocksClient.createConnection({
      command: 'connect',
      existing_socket: socket,
      destination: { host, port },
      proxy: { type: 5, host: proxy.hostname, port: socket.remotePort ?? 0, userId, password },
    });
    // The library resumes the socket in the next turn. Whoever reads it must come after that.
    await new Promise(setImmediate);
  } catch (error) {
    const cause = messageOf(error);
    throw /authentication/i.test(cause) ? proxyRefusal(proxy) : notOpened(proxy, authorityOf(host, port), cause);
  }
}
