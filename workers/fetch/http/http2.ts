// HTTP/2 on an open socket, one request at a time. undici's client takes a reset stream for a whole body, and fails
// the request in flight at a graceful GOAWAY, so `node:http2` is driven directly.
import type { ClientHttp2Session, ClientHttp2Stream, OutgoingHttpHeaders } from 'node:http2';
import type { Socket } from 'node:net';
import { messageOf } from '../../../src/model/errors.js';
import { LIMITS } from '../../../src/model/limits.js';
import { unsendable } from '../error.js';
import { addField, declaredLength, hasNoBody, type ResponseHead } from './head.js';
import type { Message, ResponseHandler } from './message.js';

/** How much a server may send ahead of the reader. */
const WINDOW_BYTES = 512 * 1024;
/** What a field counts towards the size of a head, besides its name and value. */
const FIELD_OVERHEAD_BYTES = 32;
const REFUSED_STREAM = 7;
const HTTP_1_1_REQUIRED = 13;
const METHODS_WITH_BODY = new Set(['POST', 'PUT', 'PATCH']);

export class Http2Client {
  readonly #session: ClientHttp2Session;
  readonly #authority: string;
  #stream: ClientHttp2Stream | undefined;
  /** The server's latest GOAWAY. It acts on no stream after `lastStreamId`. */
  #goaway: { readonly code: number; readonly lastStreamId: number } | undefined;

  constructor(origin: string, socket: Socket) {
    const maxHeaderListSize = LIMITS.headerSize.value;
    const session = process.getBuiltinModule('node:http2').connect(origin, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: WINDOW_BYTES, maxHeaderListSize },
      maxHeaderListPairs: maxHeaderListSize / FIELD_OVERHEAD_BYTES,
    });
    session.once('connect', () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));
    session.on('goaway', (code: number, lastStreamId: number) => (this.#goaway = { code, lastStreamId }));
    // The open stream gets the error too.
    session.on('error', () => {});
    // While a request is open, its deadline keeps the thread alive.
    session.unref();
    this.#session = session;
    this.#authority = new URL(origin).host;
  }

  get #open(): boolean {
    return !this.#session.closed && !this.#session.destroyed;
  }

  /** Not if the last response came before its request was written in full. */
  get reusable(): boolean {
    return this.#open && !this.#stream?.writableLength;
  }

  dispatch(message: Message, handler: ResponseHandler): void {
    if (!this.#open) return handler.onRefused('GOAWAY');
    const endStream = !message.body?.length;
    try {
      this.#stream = this.#session.request(fieldsOf(message, this.#authority), { endStream });
    } catch (error) {
      return handler.onError(unsendable(error));
    }
    this.#read(this.#stream, message.method, handler);
    if (!endStream) this.#stream.end(message.body);
  }

  destroy(): void {
    this.#session.destroy();
  }

  #read(stream: ClientHttp2Stream, method: string, handler: ResponseHandler): void {
    let whole = false;
    let failure: unknown;
    const onData = (chunk: Buffer): void => void (handler.onData(chunk) || stream.pause());
    stream.once('response', (headers: { ':status'?: number }, _flags: number, fields: string[]) => {
      try {
        const head = headOf(headers[':status']!, fields);
        const length = hasNoBody(head.status, method) ? 0 : declaredLength(head.headers);
        handler.onHead(head, length, () => stream.resume());
      } catch (error) {
        handler.onError(error as Error);
      }
      stream.on('data', onData);
    });
    onEndStream(stream, () => {
      whole = true;
      // What is buffered would be lost if the server closed the connection during a pause.
      process.nextTick(() => {
        stream.off('data', onData);
        for (let chunk; (chunk = stream.read() as Buffer | null);) handler.onData(chunk);
        handler.onComplete();
      });
    });
    const onClose = (): void => {
      if (whole) return;
      const { id = Infinity, rstCode } = stream;
      if (this.#goaway && id > this.#goaway.lastStreamId) handler.onRefused('GOAWAY');
      // Node gives the code of a GOAWAY to every open stream, processed or not.
      else if (rstCode === REFUSED_STREAM && this.#goaway?.code !== rstCode) handler.onRefused('REFUSED_STREAM');
      else if (rstCode === HTTP_1_1_REQUIRED) handler.onError(new Error('the server wants HTTP/1.1: set http2=false'));
      else handler.onError(new Error(failure ? messageOf(failure) : 'the HTTP/2 stream was reset'));
    };
    stream.on('error', (error: unknown) => (failure = error));
    stream.once('end', onClose).once('close', onClose);
  }
}

/**
 * Node ends a stream with the same events after END_STREAM, which says that the body is whole, and after a reset with
 * NO_ERROR. They differ only in order: END_STREAM ends the data while the stream is still open.
 */
function onEndStream(stream: ClientHttp2Stream, listener: () => void): void {
  const push = stream.push.bind(stream);
  stream.push = (chunk: Buffer | null): boolean => {
    if (chunk === null && !stream.closed && !stream.destroyed) listener();
    return push(chunk);
  };
}

/** `fields` are names and values in turn. */
function headOf(status: number, fields: readonly string[]): ResponseHead {
  const head: ResponseHead = { status, headers: {}, setCookies: [] };
  for (let at = 0; at < fields.length; at += 2) {
    if (!fields[at]!.startsWith(':')) addField(head, fields[at]!, fields[at + 1]!);
  }
  return head;
}

function fieldsOf({ method, path, headers, body }: Message, authority: string): OutgoingHttpHeaders {
  const { validateHeaderName, validateHeaderValue } = process.getBuiltinModule('node:http');
  const fields: OutgoingHttpHeaders = { ':method': method, ':path': path, ':authority': authority };
  for (let at = 0; at < headers.length; at += 2) {
    const [name, value] = [headers[at]!, headers[at + 1]!];
    validateHeaderName(name);
    validateHeaderValue(name, value);
    // HTTP/2 forbids the blanks around a value that HTTP/1 ignores.
    fields[name === 'host' ? ':authority' : name] = value.replace(/^[ \t]+|(?<![ \t])[ \t]+$/g, '');
  }
  if (body?.length || METHODS_WITH_BODY.has(method)) fields['content-length'] = Buffer.byteLength(body ?? '');
  return fields;
}
