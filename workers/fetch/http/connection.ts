import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { Client, Dispatcher } from 'undici';
import { LIMITS } from '../../../src/model/limits.js';
import { LenientParser } from './lenient-parser.js';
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
  readonly #client: Client;

  constructor(key: string, origin: string, socket: Socket, onClose: (connection: Connection) => void) {
    this.key = key;
    this.#socket = socket;
    if ((socket as TLSSocket).alpnProtocol !== 'h2') this.parser = parseLeniently(socket);
    socket.once('close', () => onClose(this));

    let handedOver = false;
    this.#client = new (loadClient())(origin, {
      connect(_target, callback) {
        queueMicrotask(() => {
          if (handedOver || socket.destroyed) callback(new Error('the connection was closed'), null);
          else keepingParserPlain(() => callback(null, socket));
          handedOver = true;
        });
      },
      allowH2: true,
      // A `Deadline` covers the whole response.
      headersTimeout: 0,
      bodyTimeout: 0,
      keepAliveTimeout: LIMITS.connectionIdle.value,
      keepAliveMaxTimeout: LIMITS.connectionIdle.value,
      keepAliveTimeoutThreshold: 500,
    });
  }

  get reusable(): boolean {
    return !this.#socket.destroyed && this.parser?.reusable !== false;
  }

  /** undici takes a reset for the end of a body that has no length. */
  get broken(): boolean {
    return this.#socket.errored !== null;
  }

  dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): void {
    this.parser?.expect(options.method);
    this.#client.dispatch(options, handler);
  }

  close(): void {
    this.#client.destroy(null, () => {});
    this.#socket.destroy();
  }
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
