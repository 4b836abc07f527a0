// A standby's side of a control request: it goes to the leader, and the answer comes back part by part.
import { randomUUID } from 'node:crypto';
import type { Call, Reply } from '../../protocol/call.js';
import { Problem } from '../../protocol/problem.js';
import type { Database } from '../database.js';
import type { Leader } from '../lease.js';
import { type AnswerPart, type Message, send, withdraw } from '../mailbox.js';
import { onAbort, unlessAborted } from '../waiting.js';

const FAREWELL_MS = 2000;

/** The leader's term ended before it had answered. */
export class Unanswered extends Problem {
  /** `untouched`: it surely never began. */
  constructor(readonly untouched: boolean) {
    super('unavailable', 'The leader changed before it had answered. Check with `crawlctl status` what it has done.');
  }
}

export class Asking {
  readonly #awaited = new Map<string, { resolve(part: AnswerPart): void; reject(error: Error): void }>();

  constructor(
    private readonly database: Database,
    private readonly ownId: string,
  ) {}

  receive(callId: string, part: AnswerPart): void {
    this.#awaited.get(`${callId} ${part.number}`)?.resolve(part);
  }

  declined(callId: string): void {
    this.#awaited.get(`${callId} 0`)?.reject(new Unanswered(true));
  }

  /** `deposed` is aborted once that leader's term is known to be over, and `signal` if the client goes away. */
  async ask(leader: Leader, deposed: AbortSignal, call: Call, signal: AbortSignal): Promise<Reply> {
    const callId = randomUUID();
    const tell = (message: Message, id?: string): Promise<void> =>
      send(this.database, leader.id, message, { id, signal: deposed });
    const hangUp = (): void => void tell({ kind: 'hang up', callId }).catch(() => undefined);
    const request = (number: number, message: Message, id?: string): Promise<AnswerPart> => {
      const key = `${callId} ${number}`;
      const part = new Promise<AnswerPart>((resolve, reject) => {
        this.#awaited.set(key, { resolve, reject });
        tell(message, id).catch(reject);
      });
      return unlessAborted(unlessAborted(part, deposed), signal).finally(() => this.#awaited.delete(key));
    };

    let first: AnswerPart;
    try {
      first = await request(0, { kind: 'call', from: this.ownId, epoch: leader.epoch, call }, callId);
    } catch (error) {
      if (error instanceof Unanswered && error.untouched) throw error;
      const untouched = await withdraw(this.database, callId, AbortSignal.timeout(FAREWELL_MS)).catch(() => false);
      if (!untouched) hangUp();
      throw deposed.aborted ? new Unanswered(untouched) : error;
    }

    const unlisten = first.last ? undefined : onAbort(signal, hangUp);
    async function* body(): AsyncGenerator<Uint8Array> {
      let part = first;
      try {
        for (;;) {
          const number = part.number + 1;
          // The next part travels while this one is written out.
          const next = part.last ? undefined : request(number, { kind: 'more', callId, number });
          next?.catch(() => undefined);
          if (part.base64 !== '') yield Buffer.from(part.base64, 'base64');
          if (part.problem) throw new Problem(part.problem.kind as Problem['kind'], part.problem.message);
          if (!next) return;
          part = await next.catch((error: unknown) =>
            Promise.reject(deposed.aborted ? new Unanswered(false) : (error as Error)),
          );
        }
      } finally {
        unlisten?.();
        if (!part.last && !signal.aborted) hangUp();
      }
    }
    return { ...first.head!, body: body() };
  }
}
