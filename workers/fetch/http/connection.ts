import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { Client } from 'undici';
import { codeOf } from '../../../src/model/errors.js';
import { LIMITS } from '../../../src/model/limits.js';
import { keepingParserPlain } from '../../../src/model/compiler.js';
import type { Framing } from './head.js';
import { Http2Client } from './http2.js';
import { LenientParser } from './lenient-parser.js';
import type { Message, ResponseHandler } from './message.js';

const NO_BYTES = Buffer.alloc(0);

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
  /** Of the HTTP/1 request that has gone out, until its response has been read. */
  #handler: ResponseHandler | undefined;

  constructor(key: string, origin: string, socket: Socket, onClose: (connection: Connection) => void) {
    this.key = key;
    this.#socket = socket;
    socket.once('close', () => onClose(this));
    if ((socket as TLSSocket).alpnProtocol !== 'h2') this.parser = this.#parseLeniently();
    this.#client = this.parser ? http1Client(origin, socket) : new Http2Client(origin, socket);
  }

  get reusable(): boolean {
    return !this.#socket.destroyed && (this.parser ?? (this.#client as Http2Client)).reusable;
  }

  dispatch(message: Message, handler: ResponseHandler): void {
    const client = this.#client;
    if (client instanceof Http2Client) return client.dispatch(message, handler);
    client.dispatch(message, {
      onConnect: () => {
        this.parser!.expect(message.method);
        this.#handler = handler;
        handler.onSent();
      },
      onHeaders: () => true,
      onData: () => true,
      onComplete: () => handler.onComplete(),
      onError: (error) => handler.onError(error),
    });
  }

  close(): void {
    if (this.#client instanceof Http2Client) this.#client.destroy();
    else this.#client.destroy(null, () => {});
    this.#socket.destroy();
  }

  /**
   * A socket hands what it has read to its own `push`, which is the one place between it and undici. The head and the
   * body go from there to the handler, as undici would copy the body twice. Once they are whole, undici gets a strict
   * response with no body, and ends the request.
   */
  #parseLeniently(): LenientParser {
    const socket = this.#socket;
    const push = socket.push.bind(socket);
    let hasRoom = true;
    let strict = '';
    // An empty push makes a stream read again.
    const resume = (): void => void (socket.readable && push(NO_BYTES));
    const parser = new LenientParser({
      head: (head, framing) => {
        strict = strictResponse(framing, head.headers['keep-alive']);
        this.#handler?.onHead(head, typeof framing === 'number' ? framing : undefined, resume);
      },
      data: (chunk) => void (this.#handler?.onData(chunk) === false && (hasRoom = false)),
      end: () => {
        this.#handler = undefined;
        hasRoom = true;
        push(Buffer.from(strict, 'latin1'));
      },
    });
    socket.push = (chunk: Buffer | null): boolean => {
      hasRoom = true;
      if (chunk === null && parser.awaitsClose && this.#endUnlessReset()) return false;
      // More of these bytes could pass for the next response. undici first ends the last one.
      if (chunk?.length && parser.isIdle) process.nextTick(() => socket.destroy());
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

  /**
   * Node reports a reset that arrives together with the last bytes as a plain close, so a cut body would pass for whole.
   * An empty write brings the reset out. `EPIPE` means that the server had closed properly before it.
   * False if that can't tell: a TLS server may end properly and then reset, and an unsent request would hold up the write.
   */
  #endUnlessReset(): boolean {
    const [socket, handler] = [this.#socket, this.#handler];
    if (!handler || (socket as TLSSocket).encrypted || socket.writableLength > 0) return false;
    socket.write(NO_BYTES, (error) =>
      error && codeOf(error) !== 'EPIPE' ? handler.onError(error) : handler.onComplete(),
    );
    return true;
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

/** All that undici needs to know: whether the connection closes, and how long the server keeps an idle one. */
function strictResponse(framing: Framing, keepAlive: string | undefined): string {
  const seconds = keepAlive && /timeout=(\d{1,6})/i.exec(keepAlive)?.[1];
  const hint = seconds ? `keep-alive: timeout=${seconds}\r\n` : '';
  return `HTTP/1.1 200 \r\n${framing === 'close' ? 'connection: close\r\n' : hint}content-length: 0\r\n\r\n`;
}
