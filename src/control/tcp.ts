import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { explainListenError, parseAddress } from '../model/address.js';
import { messageOf, UsageError } from '../model/errors.js';
import { LIMITS } from '../model/limits.js';

/** Paths of PEM files. */
export interface TlsFiles {
  readonly cert: string;
  readonly key: string;
}

function secureServer({ cert, key }: TlsFiles): https.Server {
  try {
    return https.createServer({ cert: fs.readFileSync(cert), key: fs.readFileSync(key) });
  } catch (error) {
    throw new UsageError(
      `Can't use the certificate ${cert} with the key ${key}: ${messageOf(error)}. Both must be PEM files.`,
    );
  }
}

interface TcpListener {
  readonly server: http.Server;
  readonly url: string;
  /** Tokens cross a network unencrypted. */
  readonly exposed: boolean;
}

export async function listenOnTcp(
  written: string,
  tls: TlsFiles | undefined,
  onRequest: http.RequestListener,
): Promise<TcpListener> {
  const { host, port } = parseAddress(written, '--listen');
  const server = tls ? secureServer(tls) : http.createServer();
  server.maxConnections = LIMITS.controlConnections.value;
  server.on('request', onRequest);
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw explainListenError(error, written, '--listen');
  }
  const bound = server.address() as AddressInfo;
  return {
    server,
    url: `${tls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${bound.port}`,
    exposed: !tls && !/^(127\.|::1$)/.test(bound.address),
  };
}
