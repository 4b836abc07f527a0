// Opens the socket for a request: lookup, guard, TCP, proxy and TLS, all within `connectTimeout`.
import type { Socket } from 'node:net';
import { formatDuration } from '../../../src/model/units.js';
import { Deadline } from '../deadline.js';
import { FetchError } from '../error.js';
import { isForwarded, type Plan } from '../plan.js';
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

function endpointOf({ host, hostname, port, protocol }: URL): Endpoint {
  const bare = hostname.replace(/^\[|\]$/g, '');
  return { host, hostname: bare, port: Number(port || DEFAULT_PORTS[protocol]), tls: protocol === 'https:' };
}

/** A socket on which to send HTTP for the plan's origin. */
export function openSocket(plan: Plan): Promise<Socket> {
  return inTime(plan, async (target, signal) => {
    if (isForwarded(plan)) {
      guardEvident(target, plan);
      return dialProxy(new URL(plan.proxy), plan, signal);
    }
    const socket = await dial(target, plan, signal);
    return target.tls ? startTls(socket, target, plan) : socket;
  });
}

/** A plain stream to the plan's host and port, for a caller that speaks its own protocol there. */
export function openStream(plan: Plan): Promise<Socket> {
  return inTime(plan, (target, signal) => dial(target, plan, signal));
}

/** The signal fires when the attempt fails for any reason, and closes whatever it has opened. */
function inTime(plan: Plan, open: (target: Endpoint, signal: AbortSignal) => Promise<Socket>): Promise<Socket> {
  const target = endpointOf(new URL(plan.origin));
  const peer = plan.proxy === undefined ? target.host : `${target.host} through the proxy ${new URL(plan.proxy).host}`;
  const attempt = new AbortController();
  return new Promise((resolve, reject) => {
    const fail = (error: unknown): void => {
      deadline.cancel();
      reject(connectFailure(error, peer));
      attempt.abort();
    };
    const deadline = new Deadline(plan.connectTimeout, () => {
      const limit = formatDuration(plan.connectTimeout);
      fail(new FetchError('unreachable', `can't connect to ${peer} within connectTimeout (${limit})`));
    });
    open(target, attempt.signal).then((socket) => {
      deadline.cancel();
      resolve(socket);
    }, fail);
  });
}

/** The guard judges the very addresses that are dialled, so a second DNS answer can't get round it. */
async function guardedAddresses(target: Endpoint, plan: Plan): Promise<readonly string[]> {
  const addresses = await addressesOf(target.hostname);
  return plan.allowPrivate ? addresses : publicAddresses(target.host, addresses);
}

/** Where the proxy looks the name up, only what is evident from the name can be judged. */
function guardEvident(target: Endpoint, plan: Plan): void {
  const addresses = evidentAddresses(target.hostname);
  if (addresses && !plan.allowPrivate) publicAddresses(target.host, addresses);
}

async function dial(target: Endpoint, plan: Plan, signal: AbortSignal): Promise<Socket> {
  if (plan.proxy === undefined) return connectToAny(await guardedAddresses(target, plan), target.port, signal);
  const proxy = new URL(plan.proxy);
  let destination = target.hostname;
  if (proxy.protocol === 'socks5:' && !plan.allowPrivate) {
    const addresses = await guardedAddresses(target, plan);
    destination = addresses.find((address) => !address.includes(':')) ?? addresses[0]!;
  } else guardEvident(target, plan);

  const { tunnel } = await import('./tunnel.js');
  const socket = await dialProxy(proxy, plan, signal);
  await tunnel(socket, proxy, destination, target.port);
  return socket;
}

/** The user chose the proxy, so its own address passes no guard. */
async function dialProxy(proxy: URL, plan: Plan, signal: AbortSignal): Promise<Socket> {
  const endpoint = endpointOf(proxy);
  try {
    const socket = await connectToAny(await addressesOf(endpoint.hostname), endpoint.port, signal);
    return endpoint.tls ? await startTls(socket, endpoint, { ...plan, http2: false }) : socket;
  } catch (error) {
    throw connectFailure(error, `the proxy ${proxy.host}`);
  }
}

async function startTls(socket: Socket, { hostname, port }: Endpoint, plan: Plan): Promise<Socket> {
  const { secure } = await import('./tls.js');
  return secure(socket, hostname, port, plan);
}
