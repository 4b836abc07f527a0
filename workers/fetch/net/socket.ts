// Opens the socket for a request: lookup, guard, TCP, proxy and TLS, all within `connectTimeout`.
import type { Socket } from 'node:net';
import { proxyResolves } from '../../../src/model/job.js';
import { formatDuration } from '../../../src/model/units.js';
import { Deadline } from '../deadline.js';
import { FetchError } from '../error.js';
import { isForwarded, type SendOptions } from '../send-options.js';
import { addressesOf, evidentAddresses } from './dns.js';
import { connectFailure } from './failure.js';
import { publicAddresses } from './guard.js';
import { connectToAny } from './tcp.js';

interface Endpoint {
  /** For messages. */
  readonly host: string;
  /** With no brackets. */
  readonly hostname: string;
  readonly port: number;
  readonly tls: boolean;
}

const DEFAULT_PORTS: Readonly<Record<string, number>> = {
  'http:': 80,
  'https:': 443,
  'socks5:': 1080,
  'socks5h:': 1080,
};

const AT_PROXY = { atProxy: true } as const;

function endpointOf({ host, hostname, port, protocol }: URL): Endpoint {
  const bare = hostname.replace(/^\[|\]$/g, '');
  return { host, hostname: bare, port: Number(port || DEFAULT_PORTS[protocol]), tls: protocol === 'https:' };
}

/** A socket on which to send HTTP for the request's origin. */
export function openSocket(options: SendOptions): Promise<Socket> {
  return inTime(options, async (target, signal) => {
    if (isForwarded(options)) {
      guardEvident(target, options);
      return dialProxy(new URL(options.proxy), options, signal);
    }
    const socket = await dial(target, options, signal);
    return target.tls ? startTls(socket, target, options) : socket;
  });
}

/** A plain stream to the request's host and port, for a caller that speaks its own protocol there. */
export function openStream(options: SendOptions): Promise<Socket> {
  return inTime(options, (target, signal) => dial(target, options, signal));
}

/** A socket to the proxy itself. */
export function openProxySocket(options: SendOptions & { proxy: string }): Promise<Socket> {
  return inTime(options, (_, signal) => dialProxy(new URL(options.proxy), options, signal));
}

/** The signal fires when the attempt fails for any reason, and closes whatever it has opened. */
function inTime(
  options: SendOptions,
  open: (target: Endpoint, signal: AbortSignal) => Promise<Socket>,
): Promise<Socket> {
  const target = endpointOf(new URL(options.origin));
  const peer =
    options.proxy === undefined ? target.host : `${target.host} through the proxy ${new URL(options.proxy).host}`;
  const attempt = new AbortController();
  return new Promise((resolve, reject) => {
    const fail = (error: unknown): void => {
      deadline.cancel();
      reject(connectFailure(error, peer));
      attempt.abort();
    };
    const deadline = new Deadline(options.connectTimeout, () => {
      const limit = formatDuration(options.connectTimeout);
      fail(new FetchError('unreachable', `can't connect to ${peer} within connectTimeout (${limit})`));
    });
    open(target, attempt.signal).then((socket) => {
      deadline.cancel();
      resolve(socket);
    }, fail);
  });
}

/** The guard judges the very addresses that are dialled, so a second DNS answer can't get round it. */
async function guardedAddresses(target: Endpoint, options: SendOptions): Promise<readonly string[]> {
  const addresses = await addressesOf(target.hostname);
  return options.allowPrivate ? addresses : publicAddresses(target.host, addresses);
}

/** Where the proxy looks the name up, only what is evident from the name can be judged. */
function guardEvident(target: Endpoint, options: SendOptions): void {
  const addresses = evidentAddresses(target.hostname);
  if (addresses && !options.allowPrivate) publicAddresses(target.host, addresses);
}

async function dial(target: Endpoint, options: SendOptions, signal: AbortSignal): Promise<Socket> {
  if (options.proxy === undefined) return connectToAny(await guardedAddresses(target, options), target.port, signal);
  const proxy = new URL(options.proxy);
  let destination = target.hostname;
  if (!proxyResolves(options.proxy, options.allowPrivate)) {
    const addresses = await guardedAddresses(target, options);
    destination = addresses.find((address) => !address.includes(':')) ?? addresses[0]!;
  } else guardEvident(target, options);

  const { tunnel } = await import('./tunnel.js');
  const socket = await dialProxy(proxy, options, signal);
  await tunnel(socket, proxy, destination, target.port);
  return socket;
}

/** The user chose the proxy, so its own address passes no guard. */
async function dialProxy(proxy: URL, options: SendOptions, signal: AbortSignal): Promise<Socket> {
  const endpoint = endpointOf(proxy);
  try {
    const socket = await connectToAny(await addressesOf(endpoint.hostname), endpoint.port, signal);
    return endpoint.tls ? await startTls(socket, endpoint, { ...options, http2: false }) : socket;
  } catch (error) {
    const failure = connectFailure(error, `the proxy ${proxy.host}`, AT_PROXY);
    // Its TLS has failed, which is no more the site's fault than a refused connection.
    const isTls = failure === error && failure.kind !== 'setup';
    throw isTls ? new FetchError('unreachable', `the proxy ${proxy.host}: ${failure.message}`, AT_PROXY) : failure;
  }
}

async function startTls(socket: Socket, { hostname, port }: Endpoint, options: SendOptions): Promise<Socket> {
  const { secure } = await import('./tls.js');
  return secure(socket, hostname, port, options);
}
