// The RPC client: a standby forwards a control request to the leader, and the reply comes back part by part.
import { randomUUID } from 'node:crypto';
import type { Call, Reply } from '../../protocol/call.js';
import { Problem } from '../../protocol/problem.js';
import type { Database } from '../database.js';
import type { Leader } from '../lease.js';
import { type ReplyPart, type Message, send, withdraw } from '../mailbox.js';
import { onAbort, unlessAborted } from '../waiting.js';

const WITHDRAW_TIMEOUT_MS = 2000;

/** The leader's term ended before it had answered. */
export class LeaderChanged extends Problem {
  /** `notStarted`: it surely never began. */
  constructor(readonly notStarted: boolean) {
    super('unavailable', 'The leader changed before it had answered. Check with `crawlctl status` what it has done.');
  }
}

export class RpcClient {
  readonly #awaited = new Map<string, { resolve(part: ReplyPart): void; reject(error: Error): void }>();

  constructor(
    private readonly database: Database,
    private readonly ownId: string,
  ) {}

  receive(callId: string, part: ReplyPart): void {
    this.#awaited.get(`${callId} ${part.number}`)?.resolve(part);
  }

  declined(callId: string): void {
    this.#awaited.get(`${callId} 0`)?.reject(new LeaderChanged(true));
  }

  /** `deposed` is aborted once that leader's term is known to be over, and `signal` if the client goes away. */
  async call(leader: Leader, deposed: AbortSignal, call: Call, signal: AbortSignal): Promise<Reply> {
    const callId = randomUUID();
    const tell = (message: Message, id?: string): Promise<void> =>
      send(this.database, leader.id, message, { id, signal: deposed });
    const hangUp = (): void => void tell({ kind: 'hang up', callId }).catch(() => undefined);
    const request = (number: number, message: Message, id?: string): Promise<ReplyPart> => {
      const key = `${callId} ${number}`;
      const part = new Promise<ReplyPart>((resolve, reject) => {
        this.#awaited.set(key, { resolve, reject });
        tell(message, id).catch(reject);
      });
      return unlessAborted(unlessAborted(part, deposed), signal).finally(() => this.#awaited.delete(key));
    };

    let first: ReplyPart;
    try {
      first = await request(0, { kind: 'call', from: this.ownId, epoch: leader.epoch, call }, callId);
    } catch (error) {
      if (error instanceof LeaderChanged && error.notStarted) throw error;
      const notStarted = await withdraw(this.database, callId, AbortSignal.timeout(WITHDRAW_TIMEOUT_MS)).catch(
        () => false,
      );
      if (!notStarted) hangUp();
      throw deposed.aborted ? new LeaderChanged(notStarted) : error;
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
            Promise.reject(deposed.aborted ? new LeaderChanged(false) : (error as Error)),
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
