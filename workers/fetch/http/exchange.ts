import { codeOf, messageOf } from '../../../src/model/errors.js';
import { formatDuration } from '../../../src/model/units.js';
import { Deadline } from '../deadline.js';
import { cancelled, FetchError, unsendable } from '../error.js';
import type { SendOptions } from '../send-options.js';
import type { Connection } from './connection.js';
import { hasNoBody, wholeLength, type ResponseHead } from './head.js';
import { keepIdle } from './idle.js';
import { valueIndex, type Message, type ResponseHandler } from './message.js';

/** What a receiver can do to a response that is coming in. */
export interface Flow {
  /** Go on after `data` returned false. */
  resume(): void;
  /** Until it is renewed. */
  suspendDeadline(): void;
  renewDeadline(): void;
  /** The rest is not needed. */
  stop(): void;
}

/** Either method may throw, which fails the request with that error. */
export interface BodyReceiver {
  /** Returns whether the body is wanted. `length` is its size as sent, where the head tells it. */
  head(head: ResponseHead, length: number | undefined, flow: Flow): boolean;
  /** Takes a piece of the body as it was sent. Returns false to pause. */
  data(chunk: Buffer): boolean;
}

/** The connection broke before any of the response came. */
export class Unanswered extends FetchError {
  /** The server may have acted on the request. */
  readonly sent: boolean;

  constructor(sent: boolean, cause: string) {
    super('network', `the connection closed with no response (${cause})`);
    this.sent = sent;
  }
}

/** A body that nobody wants is read to its end only while that is cheaper than a new connection. */
const DRAIN_BYTES = 64 * 1024;
const DRAIN_MS = 250;

/** One request and its response on one connection, which it then hands back or closes. */
export class Exchange implements ResponseHandler, Flow {
  readonly ended: Promise<ResponseHead>;

  readonly #connection: Connection;
  readonly #options: SendOptions;
  readonly #message: Message;
  readonly #receiver: BodyReceiver;
  readonly #deadline: Deadline;
  readonly #began = performance.now();
  #resolve!: (head: ResponseHead) => void;
  #reject!: (error: unknown) => void;
  #resume: (() => void) | undefined;
  #head: ResponseHead | undefined;
  #length: number | undefined;
  #received = 0;
  #sent = false;
  #draining = false;
  #over = false;

  constructor(connection: Connection, message: Message, options: SendOptions, receiver: BodyReceiver) {
    this.#connection = connection;
    this.#options = options;
    this.#message = message;
    this.#receiver = receiver;
    this.ended = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    this.#deadline = new Deadline(options.timeout, () => {
      this.#fail(
        new FetchError('timeout', `the response took longer than timeout (${formatDuration(options.timeout)})`),
      );
    });
    options.signal?.addEventListener('abort', this);
    // undici says when it sends, whereas HTTP/2 says when it has not.
    this.#sent = !connection.parser;
    connection.dispatch(message, this);
  }

  /** The request's signal has fired. */
  handleEvent(): void {
    this.#fail(cancelled());
  }

  resume(): void {
    if (!this.#over) this.#resume?.();
  }

  suspendDeadline(): void {
    this.#deadline.cancel();
  }

  renewDeadline(): void {
    if (!this.#over) this.#deadline.restart(this.#options.timeout);
  }

  stop(): void {
    if (!this.#finish()) return;
    this.#connection.close();
    this.#resolve(this.#head!);
  }

  onSent(): void {
    this.#sent = true;
  }

  onRefused(cause: string): void {
    if (this.#head) return this.onError(new Error(cause));
    this.#fail(new Unanswered(false, `the server refused the request with ${cause}`));
  }

  onHead(head: ResponseHead, length: number | undefined, resume: () => void): void {
    if (this.#over) return;
    this.#resume = resume;
    this.#head = head;
    this.#length = length;
    try {
      const bodiless = hasNoBody(head.status, this.#message.method);
      if (!this.#receiver.head(head, this.#length, this)) {
        this.#draining = true;
        if ((this.#length ?? 0) > DRAIN_BYTES) this.stop();
        else this.#deadline.restart(DRAIN_MS);
      } else if (head.status === 206 && !bodiless && valueIndex(this.#message, 'range') < 0) {
        this.#length = wholeLength(head.headers);
      }
    } catch (error) {
      this.#fail(error);
    }
  }

  onData(chunk: Buffer): boolean {
    if (this.#over || chunk.length === 0) return true;
    this.#received += chunk.length;
    try {
      if (!this.#draining) return this.#receiver.data(chunk);
      if (this.#received > DRAIN_BYTES) this.stop();
    } catch (error) {
      this.#fail(error);
    }
    return true;
  }

  onComplete(): void {
    if (!this.#head || this.#received < (this.#length ?? 0)) return this.onError(new Error('the stream ended early'));
    if (!this.#finish()) return;
    keepIdle(this.#connection, this.#options.keepAliveMs + performance.now() - this.#began);
    this.#resolve(this.#head);
  }

  onError(error: Error): void {
    if (!this.#over) this.#fail(this.#explain(error));
  }

  #explain(error: Error): FetchError {
    const { parser, idleSince } = this.#connection;
    const answered = this.#sent && (parser?.answered ?? this.#head !== undefined);
    if (error instanceof FetchError && (answered || !parser || error.kind === 'step' || idleSince === undefined))
      return error;
    if (codeOf(error) === 'UND_ERR_INVALID_ARG' || codeOf(error) === 'UND_ERR_NOT_SUPPORTED') return unsendable(error);
    if (!answered) return new Unanswered(this.#sent, messageOf(error));
    if (!this.#head) return new FetchError('network', "the connection closed within the response's headers");
    const expected = this.#length === undefined ? '' : ` of ${this.#length}`;
    return new FetchError('network', `the response was cut short after ${this.#received}${expected} bytes`);
  }

  #fail(error: unknown): void {
    if (this.#draining) return this.stop();
    if (!this.#finish()) return;
    this.#connection.close();
    this.#reject(error);
  }

  /** True the first time. */
  #finish(): boolean {
    if (this.#over) return false;
    this.#deadline.cancel();
    this.#options.signal?.removeEventListener('abort', this);
    return (this.#over = true);
  }
}
