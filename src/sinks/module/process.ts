// The coordinator's end of a sink module's process. A thread would not do: one large allocation past its heap's limit
// aborts the whole process.
import { type ChildProcess, fork } from 'node:child_process';
import { createInterface } from 'node:readline';
import { messageOf } from '../../model/errors.js';
import { mask } from '../../model/secrets.js';
import type { SinkCall, SinkReply } from '../../model/sink-call.js';
import { formatSize } from '../../model/units.js';
import { packageFile } from '../../model/version.js';
import { withinSinkTimeout } from '../deadline.js';
import type { SinkContext } from '../sink.js';

const ENTRY = packageFile('dist/workers/sink-process.js');
const OUT_OF_MEMORY = /^FATAL ERROR: .* out of memory/;

export class SinkProcess {
  readonly #child: ChildProcess;
  readonly #context: SinkContext;
  #reply?: (reply: SinkReply) => void;
  /** Why the module is gone. */
  #death?: string;

  constructor(context: SinkContext) {
    const { name, log, secrets, settings } = context;
    const noMemory = `it ran out of memory: it needs more than threadMemory (${formatSize(settings.threadMemory)})`;
    this.#context = context;
    this.#child = fork(ENTRY, [String(settings.threadMemory)], {
      // It beats the same flag in NODE_OPTIONS.
      execArgv: [`--max-old-space-size=${Math.ceil(settings.threadMemory / 2 ** 20)}`],
      serialization: 'advanced',
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    })
      .on('message', (reply: SinkReply) => {
        if (reply.ended) this.#die(reply.ended === 'memory' ? noMemory : reply.error!);
        else this.#settle(reply);
      })
      .on('error', (error) => this.#die(messageOf(error)))
      .on('close', (code, signal) => this.#die(`its process ended with ${signal ?? `code ${code}`}`));
    // Stdout may carry items, so what the module prints goes to the log. A process that could not start has neither.
    for (const input of [this.#child.stdout, this.#child.stderr]) {
      if (!input) continue;
      createInterface({ input }).on('line', (line) => {
        if (OUT_OF_MEMORY.test(line)) this.#die(noMemory);
        if (this.#death !== noMemory && line !== '') log.info({ sink: name }, mask(line, secrets));
      });
    }
  }

  /** It lives, and has answered every call. */
  get isReady(): boolean {
    return this.#death === undefined && this.#reply === undefined;
  }

  async call(call: SinkCall, limitMs = this.#context.settings.sinkTimeout): Promise<void> {
    if (this.#death !== undefined) throw new Error(this.#death);
    const reply = new Promise<SinkReply>((resolve) => (this.#reply = resolve));
    // If it can't be sent, the process has gone, and its end says why.
    if (this.#child.connected) this.#child.send(call, () => undefined);
    const { error } = await withinSinkTimeout(reply, limitMs);
    if (error !== undefined) throw new Error(error);
  }

  /** The process ends itself once it has passed on what the module printed. */
  end(): void {
    if (this.#child.connected) this.#child.disconnect();
  }

  #die(why: string): void {
    this.#settle({ error: (this.#death ??= why) });
  }

  #settle(reply: SinkReply): void {
    this.#reply?.(reply);
    this.#reply = undefined;
  }
}
