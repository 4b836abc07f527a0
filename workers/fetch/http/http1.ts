// HTTP/1.1 on an open socket, one request at a time.
import type { Socket } from 'node:net';
import { unsendable } from '../error.js';
import { isToken } from './head.js';
import { LenientParser } from './lenient-parser.js';
import { type Message, type ResponseHandler, valueIndex } from './message.js';

const METHODS_WITH_BODY = new Set(['POST', 'PUT', 'PATCH', 'QUERY', 'PROPFIND', 'PROPPATCH']);
const NOT_IN_PATH = /[^\x21-\xff]/;
const NOT_IN_VALUE = /[^\t\x20-\x7e\x80-\xff]/;
/** A connection is given up so long before the time that its server has named. */
const KEEP_ALIVE_MARGIN_MS = 500;

/** Throws for anything that would not stay in its place, such as a line end in a value. */
function headText(message: Message, authority: string): string {
  const { method, path, headers, body } = message;
  if (!isToken(method)) throw new Error('invalid request method');
  if (NOT_IN_PATH.test(path)) throw new Error('invalid request path');
  const hostAt = valueIndex(message, 'host');
  let fields = '';
  for (let at = 0; at < headers.length; at += 2) {
    const [name, value] = [headers[at]!, headers[at + 1]!];
    if (!isToken(name)) throw new Error('invalid header key');
    if (NOT_IN_VALUE.test(value)) throw new Error(`invalid ${name} header`);
    if (name !== 'host') fields += `${name}: ${value}\r\n`;
    else if (at + 1 !== hostAt) throw new Error('duplicate host header');
  }
  if (body?.length || METHODS_WITH_BODY.has(method)) fields += `content-length: ${Buffer.byteLength(body ?? '')}\r\n`;
  const host = hostAt < 0 ? authority : headers[hostAt];
  const connection = method === 'HEAD' ? 'close' : 'keep-alive';
  return `${method} ${path} HTTP/1.1\r\nhost: ${host}\r\nconnection: ${connection}\r\n${fields}\r\n`;
}

/** Some servers send a body after HEAD, or take a body that they don't expect for the next request. */
const mayConfuse = ({ method, body }: Message): boolean =>
  method === 'HEAD' || (Boolean(body?.length) && !METHODS_WITH_BODY.has(method));

export class Http1Client {
  readonly #socket: Socket;
  readonly #authority: string;
  readonly #parser: LenientParser;
  /** Of the request that has gone out, until its response has ended. */
  #handler: ResponseHandler | undefined;
  #used = false;
  #spent = false;
  #keepAliveMs = Infinity;
  #usableUntil = Infinity;

  constructor(origin: string, socket: Socket) {
    this.#socket = socket;
    this.#authority = new URL(origin).host;
    const resume = (): void => void socket.resume();
    this.#parser = new LenientParser({
      head: (head, framing) => {
        const seconds = /timeout=(\d{1,6})/i.exec(head.headers['keep-alive'] ?? '')?.[1];
        this.#keepAliveMs = seconds === undefined ? Infinity : Number(seconds) * 1000 - KEEP_ALIVE_MARGIN_MS;
        this.#handler?.onHead(head, typeof framing === 'number' ? framing : undefined, resume);
      },
      data: (chunk) => void (this.#handler?.onData(chunk) === false && socket.pause()),
      end: () => this.#complete(),
    });
    socket.on('data', (chunk: Buffer) => this.#read(chunk));
    socket.on('end', () => this.#read(undefined));
    socket.on('error', (error) => this.#fail(error));
    socket.on('close', () => this.#fail(new Error('closed')));
    // While a request is open, its deadline keeps the thread alive.
    socket.unref().resume();
  }

  /** A status line has begun. Until then, a broken connection may just have been an old one. */
  get answered(): boolean {
    return this.#parser.answered;
  }

  get reusable(): boolean {
    return !this.#spent && this.#parser.reusable && performance.now() < this.#usableUntil;
  }

  dispatch(message: Message, handler: ResponseHandler): void {
    let head: string;
    try {
      head = headText(message, this.#authority);
    } catch (error) {
      return handler.onError(unsendable(error));
    }
    // One turn shows what has come in meanwhile: the server's close, or bytes that would pass for the response.
    if (this.#used) setImmediate(() => this.#send(head, message, handler));
    else this.#send(head, message, handler);
  }

  destroy(): void {
    this.#handler = undefined;
    this.#socket.destroy();
  }

  #send(head: string, message: Message, handler: ResponseHandler): void {
    const socket = this.#socket;
    if (socket.destroyed || !this.#parser.reusable) return handler.onUnsent('the connection was closed');
    this.#used = true;
    this.#spent = mayConfuse(message);
    this.#handler = handler;
    this.#parser.expect(message.method);
    if (!message.body?.length) return void socket.write(head, 'latin1');
    socket.cork();
    socket.write(head, 'latin1');
    socket.write(message.body);
    socket.uncork();
  }

  /** With no chunk, the server has closed the connection. */
  #read(chunk: Buffer | undefined): void {
    try {
      if (chunk) this.#parser.write(chunk);
      else this.#parser.end();
    } catch (error) {
      return this.#fail(error as Error);
    }
    if (!chunk) this.#fail(new Error('other side closed'));
    else if (!this.#handler && !this.#parser.reusable) this.destroy();
  }

  #complete(): void {
    const handler = this.#handler;
    this.#handler = undefined;
    // The response may have come before the request was written in full.
    this.#spent ||= this.#socket.writableLength > 0;
    this.#usableUntil = performance.now() + this.#keepAliveMs;
    this.#socket.resume();
    handler?.onComplete();
  }

  #fail(error: Error): void {
    const handler = this.#handler;
    this.destroy();
    handler?.onError(error);
  }
}
