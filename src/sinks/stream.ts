// Stdout, pipes and devices. What was written there can't be looked at again, so each item arrives at least once.
import fs from 'node:fs';
import net from 'node:net';
import type { Writable } from 'node:stream';
import { promisify } from 'node:util';
import { codeOf, writeFailure } from '../model/errors.js';
import { refusal } from './files/paths.js';
import type { Format, Layout } from './formats.js';
import { ClosedPipeError, SinkDown, type Batch, type Sink, type SinkContext } from './sink.js';
import { isStdout } from './spec.js';

const { O_WRONLY, O_APPEND, O_NONBLOCK } = fs.constants;
/** JSON leaves these control characters as they are, and a terminal would obey them. */
const HIGH_CONTROL = /[\u007f-\u009f]/g;

const ignore = (): void => {};

function standardStream(stream: NodeJS.WriteStream & { fd: number }): Writable {
  // Where it is a file, Node's own stream drops the rest of a write that a full disk cut short.
  return fs.fstatSync(stream.fd).isFile() ? fs.createWriteStream('', { fd: stream.fd, autoClose: false }) : stream;
}

export class StreamSink implements Sink {
  readonly #target: string;
  readonly #format: Format;
  readonly #context: SinkContext;
  #layout: Layout;
  #stream?: Writable;
  #ownsStream = false;

  constructor(target: string, format: Format, context: SinkContext) {
    this.#target = target;
    this.#format = format;
    this.#context = context;
    this.#layout = { declared: context.settings.columns };
  }

  async check(): Promise<void> {
    await this.#connect();
  }

  async open(): Promise<number> {
    if (!this.#stream) await this.#connect();
    return (await this.#context.cursor.load())?.next ?? 0;
  }

  async write(batch: Batch): Promise<number> {
    const stream = this.#stream ?? (await this.#connect());
    if (!stream) throw new SinkDown(`Nothing reads the pipe ${this.#target} yet.`);
    const { text, layout } = this.#format(batch, this.#layout);
    if (text !== '') await this.#send(stream, text);
    this.#layout = layout;
    await this.#context.cursor.save({ next: batch.to });
    return batch.to;
  }

  close(): Promise<void> {
    if (this.#ownsStream) this.#stream?.destroy();
    this.#stream = undefined;
    return Promise.resolve();
  }

  /** `undefined` for a named pipe that has no reader yet. */
  async #connect(): Promise<Writable | undefined> {
    if (isStdout(this.#target)) this.#stream = standardStream(process.stdout);
    else if (this.#target === '/dev/stderr') this.#stream = standardStream(process.stderr);
    else {
      try {
        const isPipe = fs.statSync(this.#target).isFIFO();
        // A blocking open or write of a pipe would take one of Node's few file threads for good.
        const fd = await promisify(fs.open)(this.#target, O_WRONLY | (isPipe ? O_NONBLOCK : O_APPEND)).catch(
          (error: unknown) => {
            if (!isPipe || codeOf(error) !== 'ENXIO') throw error;
          },
        );
        if (fd === undefined) return undefined;
        this.#stream = isPipe ? new net.Socket({ fd, readable: false }) : fs.createWriteStream('', { fd });
        this.#ownsStream = true;
      } catch (error) {
        throw refusal(this.#target, error);
      }
    }
    // Each error also reaches the callback of its write.
    return this.#stream.off('error', ignore).on('error', ignore);
  }

  async #send(stream: Writable, text: string): Promise<void> {
    const escape = (control: string): string => `\\u00${control.charCodeAt(0).toString(16)}`;
    const shown = 'isTTY' in stream && stream.isTTY ? text.replace(HIGH_CONTROL, escape) : text;
    const error = await new Promise<Error | null | undefined>((resolve) => stream.write(shown, resolve));
    if (!error) return;
    const { name } = this.#context;
    if (!['EPIPE', 'ECONNRESET', 'ERR_STREAM_DESTROYED'].includes(codeOf(error) ?? '')) throw writeFailure(name, error);
    throw new ClosedPipeError(`The reader of ${name} has closed it. The same command resumes.`);
  }
}
