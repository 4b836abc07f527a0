// A tab's only way to the network: a proxy on loopback. It carries what interception doesn't see (WebSockets, event streams,
// frames of other sites) through the same guard, and the same upstream proxy, as every other request.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Page } from 'playwright-core';
import { openStream } from '../fetch/net/socket.js';
import { sendOptionsFor } from '../fetch/send-options.js';
import { basicCredentials } from '../fetch/request.js';
import { streamResponse } from '../fetch/stream.js';
import type { Access } from './access.js';

/** The gateway answers it itself. */
const OWN_PAGE = 'http://gateway.crawld.invalid/';
const CHALLENGE = 'Basic realm="crawld"';
const REFRAMED = /^(content-(length|encoding)|transfer-encoding|connection|keep-alive)$/;

export class Gateway {
  /** Other users of the machine can connect to the port too. */
  readonly #password = randomUUID();
  readonly #server: Server;
  readonly #currentAccess: () => Access | undefined;
  readonly #tunnels = new Set<Duplex>();

  private constructor(currentAccess: () => Access | undefined) {
    this.#currentAccess = currentAccess;
    this.#server = createServer(
      (request, response) => void this.#forward(request, response).catch(() => response.destroy()),
    );
    this.#server.on('connect', (request: IncomingMessage, socket: Duplex) => {
      this.#tunnels.add(socket.on('error', () => {}).once('close', () => this.#tunnels.delete(socket)));
      this.#tunnel(request, socket).catch(() => socket.destroy());
    });
  }

  static async open(currentAccess: () => Access | undefined): Promise<Gateway> {
    const gateway = new Gateway(currentAccess);
    await once(gateway.#server.listen(0, '127.0.0.1').unref(), 'listening');
    return gateway;
  }

  /** Chromium would go round a proxy for loopback and link-local hosts, unless told not to. */
  get asProxy(): { server: string; bypass: string; username: string; password: string } {
    const { port } = this.#server.address() as AddressInfo;
    return { server: `http://127.0.0.1:${port}`, bypass: '<-loopback>', username: 'crawld', password: this.#password };
  }

  /** A WebSocket can't ask for the proxy's password, but uses one that the browser has given before. */
  async introduce(page: Page): Promise<void> {
    await page.goto(OWN_PAGE);
  }

  /** A tunnel was opened under one page's access, so the next page must not inherit it. */
  hangUp(): void {
    for (const socket of this.#tunnels) socket.destroy();
  }

  close(): void {
    this.hangUp();
    this.#server.close().closeAllConnections();
  }

  #knows({ headers }: IncomingMessage): boolean {
    return headers['proxy-authorization'] === basicCredentials(`crawld:${this.#password}`);
  }

  async #tunnel(request: IncomingMessage, socket: Duplex): Promise<void> {
    if (!this.#knows(request)) {
      socket.end(`HTTP/1.1 407 \r\nproxy-authenticate: ${CHALLENGE}\r\nconnection: close\r\n\r\n`);
      return;
    }
    const access = this.#currentAccess();
    if (!access) return void socket.destroy();
    // A default port is left out, as it is in the hosts that the coordinator names.
    const url = new URL(`${request.url!.endsWith(':80') ? 'http' : 'https'}://${request.url}`).href;
    const upstream = await openStream(sendOptionsFor(url, access.jobFor(url), access.settings));
    if (socket.destroyed) return void upstream.destroy();
    socket.write('HTTP/1.1 200 \r\n\r\n');
    await pipeline(socket, upstream, socket).finally(() => upstream.destroy());
  }

  async #forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!this.#knows(request)) return void response.writeHead(407, { 'proxy-authenticate': CHALLENGE }).end();
    const url = new URL(request.url!).href;
    const access = this.#currentAccess();
    if (!access || url.startsWith(OWN_PAGE)) return void response.writeHead(200, { 'content-type': 'text/html' }).end();

    const { 'proxy-authorization': password, host, ...written } = request.headers as Record<string, string>;
    const outgoing = {
      url,
      method: request.method!,
      headers: access.headersFor(url, written),
      body: await buffer(request),
    };
    await streamResponse(
      outgoing,
      access.jobFor(url),
      access.settings,
      () => true,
      async ({ status, headers, setCookies, body }) => {
        const kept = Object.fromEntries(Object.entries(headers).filter(([name]) => !REFRAMED.test(name)));
        response.writeHead(status, { ...kept, 'set-cookie': setCookies }).flushHeaders();
        await pipeline(body, response);
      },
    );
  }
}
