import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { Client, Dispatcher } from 'undici';
import { LIMITS } from '../../../src/model/limits.js';
import { Http2Client, type StreamHandler } from './http2.js';
import { LenientParser } from './lenient-parser.js';
import type { Message } from './message.js';
import { keepingParserPlain } from './parser-tier.js';

let UndiciClient: typeof Client | undefined;

/** undici's entry point also loads fetch, WebSocket, caches and mocks, which triples the cost of starting a thread. */
const loadClient = (): typeof Client =>
  (UndiciClient ??= createRequire(import.meta.url)('undici/lib/dispatcher/client.js') as typeof Client);

/** One open socket, which carries one request at a time. It never reconnects, so every socket has passed the guard. */
export class Connection {
  readonly key: string;
  /** Left out for HTTP/2. */
  readonly parser: LenientParser | undefined;
  /** When its last response ended. Left out while it is new. */
  idleSince: number | undefined;

  readonly #socket: Socket;
  readonly #client: Client | Http2Client;

  constructor(key: string, origin: string, socket: Socket, onClose: (connection: Connection) => void) {
    this.key = key;
    this.#socket = socket;
    socket.once('close', () => onClose(this));
    if ((socket as TLSSocket).alpnProtocol !== 'h2') this.parser = parseLeniently(socket);
    this.#client = this.parser ? http1Client(origin, socket) : new Http2Client(origin, socket);
  }

  get reusable(): boolean {
    return !this.#socket.destroyed && (this.parser ?? (this.#client as Http2Client)).reusable;
  }

  /** undici takes a reset for the end of a body that has no length. */
  get broken(): boolean {
    return this.#socket.errored !== null;
  }

  dispatch(message: Message, handler: Dispatcher.DispatchHandler & StreamHandler): void {
    this.parser?.expect(message.method);
    this.#client.dispatch(message, handler);
  }

  close(): void {
    if (this.#client instanceof Http2Client) this.#client.destroy();
    else this.#client.destroy(null, () => {});
    this.#socket.destroy();
  }
}

function http1Client(origin: string, socket: Socket): Client {
  let handedOver = false;
  return new (loadClient())(origin, {
    connect(_target, callback) {
      queueMicrotask(() => {
        if (handedOver || socket.destroyed) callback(new Error('the connection was closed'), null);
        else keepingParserPlain(() => callback(null, socket));
        handedOver = true;
      });
    },
    // A `Deadline` covers the whole response.
    headersTimeout: 0,
    bodyTimeout: 0,
    keepAliveTimeout: LIMITS.connectionIdle.value,
    keepAliveMaxTimeout: LIMITS.connectionIdle.value,
    keepAliveTimeoutThreshold: 500,
  });
}

/** A socket hands what it has read to its own `push`, which is the one place between it and undici. */
function parseLeniently(socket: Socket): LenientParser {
  const push = socket.push.bind(socket);
  let hasRoom = true;
  const parser = new LenientParser((bytes) => (hasRoom = push(bytes)));
  socket.push = (chunk: Buffer | null): boolean => {
    hasRoom = true;
    try {
      if (chunk === null) parser.end();
      else parser.write(chunk);
    } catch (error) {
      socket.destroy(error as Error);
      return false;
    }
    return chunk === null ? push(null) : hasRoom;
  };
  return parser;
}
