// One term on the node that leads: its service is started, answers control requests, and is closed.
import { messageOf } from '../../model/errors.js';
import type { Call, Reply } from '../../protocol/call.js';
import { type CallHandler, RpcServer } from '../rpc/server.js';
import { LeaderChanged } from '../rpc/client.js';
import type { Database } from '../database.js';
import { Leadership, type LeadershipParts } from './leadership.js';
import { anyAborted, either, unlessAborted } from '../waiting.js';

/** What runs on a node for as long as it leads. */
export interface LeaderService {
  readonly answer: CallHandler;
  close(): Promise<void>;
}

export type StartService = (leadership: Leadership) => Promise<LeaderService>;

const UNAVAILABLE = 503;

export class LeaderSession {
  /** For the requests that standbys pass on. */
  readonly rpcServer: RpcServer;
  leadership: Leadership | undefined;
  readonly #service: Promise<LeaderService>;
  #closing = false;

  constructor(
    private readonly parts: Omit<LeadershipParts, 'onNodes'>,
    database: Database,
    startService: StartService,
  ) {
    this.rpcServer = new RpcServer(database, this.answer, parts.term.over);
    const onNodes: LeadershipParts['onNodes'] = (nodes) =>
      this.rpcServer.dropCallers((caller) => !nodes.some(({ id, alive }) => alive && id === caller));
    this.#service = Leadership.begin({ ...parts, onNodes }).then((begun) => startService((this.leadership = begun)));
  }

  takesCalls(epoch: number): boolean {
    const { leader, over } = this.parts.term;
    return epoch === leader.epoch && !this.#closing && !over.aborted;
  }

  /** Rejects with `LeaderChanged` if the term ends first, so that the caller turns to the next leader. */
  readonly answer = async (call: Call, signal: AbortSignal): Promise<Reply> => {
    const { over, leader } = this.parts.term;
    if (!this.takesCalls(leader.epoch)) throw new LeaderChanged(true);
    const answered = this.#service.then((service) => service.answer(call, either(signal, over)));
    const reply = await unlessAborted(answered, over).catch(() => undefined);
    if (this.#closing && reply?.status === UNAVAILABLE) await anyAborted(over);
    // A term that ends makes its crawls fail, which says nothing about the request.
    if (!reply || over.aborted) throw new LeaderChanged(false);
    return reply;
  };

  /** Resolves once the term is over. At `stop`, open requests finish first. */
  async serve(stop: AbortSignal): Promise<void> {
    const { term, log } = this.parts;
    try {
      const service = await this.#service;
      await anyAborted(stop, term.over);
      this.#closing = true;
      await service.close();
    } catch (error) {
      if (!term.over.aborted) throw error;
    } finally {
      if (term.over.aborted) log.warn({}, `${messageOf(term.over.reason)} Its crawls go on under the next leader.`);
      await term.resign();
    }
  }
}
