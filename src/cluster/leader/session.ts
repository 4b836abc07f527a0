// One term on the node that leads: its office is opened, answers control requests, and is closed.
import { messageOf } from '../../model/errors.js';
import type { Call, Reply } from '../../protocol/call.js';
import { type Answer, Answering } from '../rpc/server.js';
import { Unanswered } from '../rpc/client.js';
import type { Database } from '../database.js';
import { Leadership, type LeadershipParts } from './leadership.js';
import { anyAborted, either, unlessAborted } from '../waiting.js';

/** What runs on a node for as long as it leads. */
export interface Office {
  readonly answer: Answer;
  close(): Promise<void>;
}

export type TakeOffice = (leadership: Leadership) => Promise<Office>;

const UNAVAILABLE = 503;

export class Reign {
  /** For the requests that standbys pass on. */
  readonly answering: Answering;
  leadership: Leadership | undefined;
  readonly #office: Promise<Office>;
  #closing = false;

  constructor(
    private readonly parts: Omit<LeadershipParts, 'onNodes'>,
    database: Database,
    takeOffice: TakeOffice,
  ) {
    this.answering = new Answering(database, this.answer, parts.term.over);
    const onNodes: LeadershipParts['onNodes'] = (nodes) =>
      this.answering.dropCallers((caller) => !nodes.some(({ id, alive }) => alive && id === caller));
    this.#office = Leadership.begin({ ...parts, onNodes }).then((begun) => takeOffice((this.leadership = begun)));
  }

  takesCalls(epoch: number): boolean {
    const { leader, over } = this.parts.term;
    return epoch === leader.epoch && !this.#closing && !over.aborted;
  }

  /** Rejects with `Unanswered` if the term ends first, so that the caller turns to the next leader. */
  readonly answer = async (call: Call, signal: AbortSignal): Promise<Reply> => {
    const { over, leader } = this.parts.term;
    if (!this.takesCalls(leader.epoch)) throw new Unanswered(true);
    const answered = this.#office.then((office) => office.answer(call, either(signal, over)));
    const reply = await unlessAborted(answered, over).catch(() => undefined);
    if (this.#closing && reply?.status === UNAVAILABLE) await anyAborted(over);
    // A term that ends makes its crawls fail, which says nothing about the request.
    if (!reply || over.aborted) throw new Unanswered(false);
    return reply;
  };

  /** Resolves once the term is over. At `stop`, open requests finish first. */
  async serve(stop: AbortSignal): Promise<void> {
    const { term, log } = this.parts;
    try {
      const office = await this.#office;
      await anyAborted(stop, term.over);
      this.#closing = true;
      await office.close();
    } catch (error) {
      if (!term.over.aborted) throw error;
    } finally {
      if (term.over.aborted) log.warn({}, `${messageOf(term.over.reason)} Its crawls go on under the next leader.`);
      await term.resign();
    }
  }
}
