// undici's HTTP/1 parser refuses much that browsers accept, and asking again with another parser would repeat the request.
// So a response is read here first, on its way from the socket.
import { LIMITS } from '../../../src/model/limits.js';
import { formatSize } from '../../../src/model/units.js';
import { FetchError } from '../error.js';
import { framingOf, parseHead, type Framing, type ResponseHead } from './head.js';

const LF = 10;
const CR = 13;
/** Stray line ends or a byte order mark may come before the status line. */
const MOST_JUNK = 16;
const LONGEST_CHUNK_LINE = 16 * 1024;
const LINE_END = Buffer.from('\r\n');

type State = 'idle' | 'head' | 'body' | 'chunk size' | 'chunk data' | 'chunk end' | 'trailer';

/** Hears of a final response, never of an interim one. */
export interface ResponseListener {
  head(head: ResponseHead, framing: Framing): void;
  /** A piece of the body, without the marks of chunks. It is a view of the bytes that were written. */
  data(chunk: Buffer): void;
  /** The body is whole. */
  end(): void;
}

export class LenientParser {
  /** A status line has begun. */
  answered = false;
  /** False once the connection is to close, or has sent bytes that belong to no response. */
  reusable = true;

  readonly #listener: ResponseListener;
  #state: State = 'idle';
  #method = 'GET';
  /** The start of a head or a line whose end is still to come. */
  #held: Buffer | undefined;
  /** Bytes of interim heads and trailers, which count towards the limit too. */
  #fieldBytes = 0;
  #left = 0;

  constructor(listener: ResponseListener) {
    this.#listener = listener;
  }

  get isIdle(): boolean {
    return this.#state === 'idle';
  }

  /** It is within a body that has neither a length nor chunks. */
  get awaitsClose(): boolean {
    return this.#state === 'body' && this.#left === Infinity;
  }

  expect(method: string): void {
    this.#method = method;
    this.#state = 'head';
    this.#fieldBytes = 0;
    this.#held = undefined;
    this.answered = false;
  }

  /** Throws a `FetchError` where a browser would give up too. */
  write(chunk: Buffer): void {
    const seen = this.#held?.length ?? 0;
    const bytes = this.#held ? Buffer.concat([this.#held, chunk]) : chunk;
    this.#held = undefined;
    for (let at = 0; at < bytes.length;) {
      const next = this.#step(bytes, at, Math.max(at, seen - 2));
      if (next === undefined) {
        this.#held = bytes.subarray(at);
        return;
      }
      at = next;
    }
  }

  /** The connection has closed. The body is whole once its last chunk has come, and a head that is all there is may lack its empty line. */
  end(): void {
    this.reusable = false;
    if (this.#state === 'head' && this.#held?.at(-1) === LF && /^HTTP\S* +3/i.test(this.#held.toString('latin1')))
      this.write(LINE_END);
    if (this.#state === 'trailer' || this.awaitsClose) this.#finish();
    this.#state = 'idle';
  }

  #finish(): void {
    this.#state = 'idle';
    this.#listener.end();
  }

  /** Takes one piece, and returns where the next starts; nothing if more bytes are needed. */
  #step(bytes: Buffer, at: number, unseen: number): number | undefined {
    switch (this.#state) {
      case 'idle':
        this.reusable = false;
        return bytes.length;
      case 'head':
        return this.#takeHead(bytes, at, unseen);
      case 'body':
      case 'chunk data':
        return this.#takeData(bytes, at);
      default:
        return this.#takeLine(bytes, at);
    }
  }

  #takeHead(bytes: Buffer, at: number, unseen: number): number | undefined {
    const junk = bytes.toString('latin1', at, at + MOST_JUNK + 4).search(/HTTP/i);
    if (junk < 0) {
      if (bytes.length - at < MOST_JUNK + 4) return undefined;
      throw new FetchError('network', 'the answer is not HTTP. Check the port, and whether the URL needs https://');
    }
    this.answered = true;
    const end = endOfHead(bytes, Math.max(at + junk, unseen));
    this.#checkFieldBytes((end ?? bytes.length) - at);
    if (end === undefined) return undefined;
    this.#fieldBytes += end - at;

    const { head, keepAlive } = parseHead(bytes.toString('latin1', at + junk, end));
    if (head.status >= 100 && head.status < 200) return end;
    const framing = framingOf(head, this.#method);
    if (!keepAlive || framing === 'close') this.reusable = false;
    this.#left = typeof framing === 'number' ? framing : Infinity;
    this.#state = framing === 'chunked' ? 'chunk size' : 'body';
    this.#listener.head(head, framing);
    if (framing === 0) this.#finish();
    return end;
  }

  #takeData(bytes: Buffer, at: number): number {
    const end = Math.min(bytes.length, at + this.#left);
    this.#left -= end - at;
    this.#listener.data(at === 0 && end === bytes.length ? bytes : bytes.subarray(at, end));
    if (this.#left > 0) return end;
    if (this.#state === 'body') this.#finish();
    else this.#state = 'chunk end';
    return end;
  }

  #takeLine(bytes: Buffer, at: number): number | undefined {
    const end = bytes.indexOf(LF, at);
    if ((end < 0 ? bytes.length : end) - at > LONGEST_CHUNK_LINE) throw badChunk();
    if (end < 0) return undefined;
    const line = bytes.toString('latin1', at, end).trim();

    if (this.#state === 'chunk end') {
      if (line !== '') throw badChunk();
      this.#state = 'chunk size';
    } else if (this.#state === 'chunk size') {
      const size = /^([\da-f]{1,32})[ \t]*(?:;|$)/i.exec(line)?.[1];
      this.#left = size === undefined ? NaN : parseInt(size, 16);
      if (!Number.isSafeInteger(this.#left)) throw badChunk();
      this.#state = this.#left === 0 ? 'trailer' : 'chunk data';
    } else if (line === '') {
      this.#finish();
    } else {
      this.#checkFieldBytes(end - at);
      this.#fieldBytes += end - at;
    }
    return end + 1;
  }

  #checkFieldBytes(more: number): void {
    if (this.#fieldBytes + more <= LIMITS.headerSize.value) return;
    const limit = formatSize(LIMITS.headerSize.value);
    throw new FetchError('limit', `the response's headers are larger than the limit headerSize (${limit})`);
  }
}

const badChunk = (): FetchError => new FetchError('network', "the response's chunked encoding is malformed");

/** Just past the first empty line. */
function endOfHead(bytes: Buffer, from: number): number | undefined {
  for (let at = from; at < bytes.length; at++) {
    if (bytes[at] !== LF) continue;
    if (bytes[at + 1] === LF) return at + 2;
    if (bytes[at + 1] === CR && bytes[at + 2] === LF) return at + 3;
  }
  return undefined;
}
