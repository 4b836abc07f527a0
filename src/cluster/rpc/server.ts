// The RPC server: the leader's side of a control request that a standby has forwarded.
import { Readable } from 'node:stream';
import type { Call, Reply } from '../../protocol/call.js';
import { problemOf } from '../../protocol/problem.js';
import type { Database } from '../database.js';
import { type ReplyPart, send, withdraw } from '../mailbox.js';
import { onAbort, pause, unlessAborted } from '../waiting.js';

const PART_BYTES = 512 * 1024;
/** How long a part that is not full waits for more. */
const LINGER_MS = 5;

export type CallHandler = (call: Call, signal: AbortSignal) => Promise<Reply>;

interface Exchange {
  readonly from: string;
  readonly hangUp: AbortController;
  /** The highest part that the caller has asked for. */
  wanted: number;
  wake?: () => void;
}

/** Joins a body's chunks into parts. A full part goes at once, any other after a moment's quiet. */
async function* partsOf(body: Reply['body'], signal: AbortSignal): AsyncGenerator<Omit<ReplyPart, 'number'>> {
  const chunks = Readable.from(body)[Symbol.asyncIterator]() as AsyncIterator<string | Uint8Array>;
  let gathered: Buffer[] = [];
  let size = 0;
  const take = (): string => {
    const base64 = Buffer.concat(gathered).toString('base64');
    [gathered, size] = [[], 0];
    return base64;
  };
  try {
    // The head goes out even if the body has nothing to say yet.
    let quiet: Promise<void> | undefined = pause(LINGER_MS, signal);
    for (let next = chunks.next(); ;) {
      const result = await unlessAborted(quiet ? Promise.race([next, quiet]) : next, signal);
      if (result?.done) break;
      if (result) {
        size += gathered[gathered.push(Buffer.from(result.value)) - 1]!.length;
        next = chunks.next();
        next.catch(() => undefined);
        quiet ??= pause(LINGER_MS, signal);
      }
      if (result && size < PART_BYTES) continue;
      quiet = undefined;
      yield { base64: take() };
    }
    yield { base64: take(), last: true };
  } catch (error) {
    const { kind, message } = problemOf(error);
    yield { base64: take(), last: true, problem: { kind, message } };
  } finally {
    void chunks.return?.().catch(() => undefined);
  }
}

export class RpcServer {
  readonly #exchanges = new Map<string, Exchange>();

  /** It answers until `over` is aborted. */
  constructor(
    private readonly database: Database,
    private readonly answer: CallHandler,
    private readonly over: AbortSignal,
  ) {
    onAbort(over, () => this.dropCallers(() => true));
  }

  begin(callId: string, from: string, call: Call): void {
    if (this.#exchanges.has(callId) || this.over.aborted) return;
    const exchange: Exchange = { from, hangUp: new AbortController(), wanted: 0 };
    this.#exchanges.set(callId, exchange);
    // It fails only once the caller or the term is gone, and the caller finds that out by itself.
    void this.#serve(callId, call, exchange)
      .catch(() => undefined)
      .finally(() => {
        exchange.hangUp.abort();
        this.#exchanges.delete(callId);
      });
  }

  more(callId: string, number: number): void {
    const exchange = this.#exchanges.get(callId);
    if (!exchange) return;
    exchange.wanted = Math.max(exchange.wanted, number);
    exchange.wake?.();
  }

  hangUp(callId: string): void {
    this.#exchanges.get(callId)?.hangUp.abort();
  }

  dropCallers(isGone: (node: string) => boolean): void {
    for (const { from, hangUp } of this.#exchanges.values()) if (isGone(from)) hangUp.abort();
  }

  async #serve(callId: string, call: Call, exchange: Exchange): Promise<void> {
    const { signal } = exchange.hangUp;
    // So that a caller who finds its message still there knows that nothing was done.
    await withdraw(this.database, callId, signal);
    const { status, headers, body } = await this.answer(call, signal);
    let number = 0;
    for await (const content of partsOf(body, signal)) {
      while (exchange.wanted < number) await unlessAborted(new Promise<void>((wake) => (exchange.wake = wake)), signal);
      const part = { ...content, number, ...(number++ === 0 && { head: { status, headers } }) };
      await send(this.database, exchange.from, { kind: 'part', callId, part }, { signal });
    }
  }
}
