// The coordinator's end of a sink module's thread.
import { createInterface } from 'node:readline';
import { Worker } from 'node:worker_threads';
import { messageOf } from '../../model/errors.js';
import { mask } from '../../model/secrets.js';
import type { SinkCall, SinkReply } from '../../model/sink-call.js';
import { withinSinkTimeout } from '../deadline.js';
import type { SinkContext } from '../sink.js';
import { packageFile } from '../../model/version.js';

const ENTRY = packageFile('dist/workers/sink.js');

export class SinkThread {
  readonly #worker: Worker;
  readonly #context: SinkContext;
  #reply?: (reply: SinkReply) => void;
  /** Why the thread is gone. */
  #death?: string;

  constructor(context: SinkContext) {
    const { name, log, secrets, settings } = context;
    this.#context = context;
    const resourceLimits = { maxOldGenerationSizeMb: settings.threadMemory / 2 ** 20 };
    this.#worker = new Worker(ENTRY, { stdout: true, stderr: true, resourceLimits, execArgv: [] })
      .on('message', (reply: SinkReply) => this.#settle(reply))
      .on('error', (error) => this.#settle({ error: (this.#death ??= messageOf(error)) }))
      .on('exit', (code) => this.#settle({ error: (this.#death ??= `its thread exited with code ${code}`) }));
    // Stdout may carry items, so what the module prints goes to the log.
    for (const input of [this.#worker.stdout, this.#worker.stderr]) {
      createInterface({ input }).on('line', (line) => log.info({ sink: name }, mask(line, secrets)));
    }
  }

  /** It lives, and has answered every call. */
  get isReady(): boolean {
    return this.#death === undefined && this.#reply === undefined;
  }

  async call(call: SinkCall, limitMs = this.#context.settings.sinkTimeout): Promise<void> {
    if (this.#death !== undefined) throw new Error(this.#death);
    const reply = new Promise<SinkReply>((resolve) => (this.#reply = resolve));
    this.#worker.postMessage(call);
    const { error } = await withinSinkTimeout(reply, limitMs);
    if (error !== undefined) throw new Error(error);
  }

  /** It does not wait, as a thread in a blocking call ends only when that returns. */
  end(): void {
    this.#worker.unref();
    void this.#worker.terminate();
  }

  #settle(reply: SinkReply): void {
    this.#reply?.(reply);
    this.#reply = undefined;
  }
}
