import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { Http1Client } from './http1.js';
import { Http2Client } from './http2.js';
import type { Message, ResponseHandler } from './message.js';

/** One open socket, which carries one request at a time. It never reconnects, so every socket has passed the guard. */
export class Connection {
  readonly key: string;
  readonly isHttp2: boolean;
  /** When its last response ended. Left out while it is new. */
  idleSince: number | undefined;

  readonly #socket: Socket;
  readonly #client: Http1Client | Http2Client;

  constructor(key: string, origin: string, socket: Socket, onClose: (connection: Connection) => void) {
    this.key = key;
    this.#socket = socket;
    socket.once('close', () => onClose(this));
    this.isHttp2 = (socket as TLSSocket).alpnProtocol === 'h2';
    this.#client = this.isHttp2 ? new Http2Client(origin, socket) : new Http1Client(origin, socket);
  }

  get reusable(): boolean {
    return !this.#socket.destroyed && this.#client.reusable;
  }

  /** Some of the current response has come, though its head may not be whole. */
  get answered(): boolean {
    return this.#client instanceof Http1Client && this.#client.answered;
  }

  dispatch(message: Message, handler: ResponseHandler): void {
    this.#client.dispatch(message, handler);
  }

  close(): void {
    this.#client.destroy();
    this.#socket.destroy();
  }
}
