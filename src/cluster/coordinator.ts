// A coordinator node. It stands by, passing control requests on, until it can take the lease; then it leads.
import type { Store } from '../model/backend.js';
import type { ClusterNode, ClusterReadings } from '../model/cluster.js';
import { OperationError } from '../model/errors.js';
import type { Log } from '../model/observer.js';
import type { Call, Reply } from '../protocol/call.js';
import { Problem } from '../protocol/problem.js';
import { postgresStore, type Sql } from '../store/postgres.js';
import { Asking } from './rpc/client.js';
import { Database } from './database.js';
import { currentLeader, Term } from './lease.js';
import { type Envelope, Mailbox, type Message, send } from './mailbox.js';
import { listNodes, Presence } from './nodes.js';
import { openProducer } from './queues.js';
import { Reign, type TakeOffice } from './leader/session.js';
import { Router } from './rpc/router.js';
import { prepareDatabase } from './schema.js';
import { onAbort, pause, unlessAborted } from './waiting.js';
import { decodeOutcome } from './wire.js';

/** How often a standby looks at the lease. A takeover is late by at most this. */
const WATCH_MS = 250;
/** A control request waits this much longer than a takeover should take. */
const PATIENCE_MS = 20_000;
const LOOKUP_MS = 5000;

export interface CoordinatorOptions {
  readonly url: string;
  readonly leaseMs: number;
  readonly log: Log;
}

/** What is there only while the node is counted alive. */
interface Life {
  readonly presence: Presence;
  readonly asking: Asking;
  readonly mailbox: Mailbox;
}

/** For reads that a client is waiting for. */
function impatient(database: Database): Sql {
  return {
    query: (text, values) =>
      database.query<never>(text, values, AbortSignal.timeout(LOOKUP_MS)).catch((error: unknown) => {
        throw error instanceof OperationError ? error : new Problem('unavailable', `${database.name} does not answer.`);
      }),
  };
}

export class Coordinator {
  /** For reading users, which any node may do. */
  readonly store: Store;
  readonly #database: Database;
  readonly #router: Router;
  #reign: Reign | undefined;
  #terms = 0;
  #lostJobs = 0;

  constructor(private readonly options: CoordinatorOptions) {
    this.#database = new Database(options);
    this.#router = new Router(options.leaseMs + PATIENCE_MS);
    this.store = postgresStore(impatient(this.#database));
  }

  readonly pass = (call: Call, signal: AbortSignal): Promise<Reply> => this.#router.pass(call, signal);

  nodes(): Promise<ClusterNode[]> {
    return listNodes(impatient(this.#database));
  }

  readings(): ClusterReadings {
    const { nodes, dispatch } = this.#reign?.leadership ?? {};
    const leading = nodes && dispatch && { nodes, capacity: dispatch.capacity, openJobs: dispatch.openCount };
    return { reachable: this.#database.reachable, terms: this.#terms, lostJobs: this.#lostJobs, leading };
  }

  /** Takes part until `stop` is aborted. `onJoin` is called whenever the node has been let in. */
  async run(takeOffice: TakeOffice, stop: AbortSignal, onJoin: () => void): Promise<void> {
    while (!stop.aborted) {
      const life = await this.#join(stop);
      if (!life) return;
      onJoin();
      const { presence } = life;
      try {
        for (let term; (term = await this.#standBy(life, stop));) await this.#lead(term, life, takeOffice, stop);
      } finally {
        if (presence.lapsed.aborted) this.#database.dropConnections();
        await presence.leave();
      }
    }
  }

  close(): void {
    this.#database.close();
  }

  async #join(stop: AbortSignal): Promise<Life | undefined> {
    const { leaseMs, log } = this.options;
    const database = this.#database;
    try {
      await prepareDatabase(database, stop);
      const presence = await Presence.join(database, { role: 'coordinator', capacity: 0, leaseMs, log }, stop);
      const asking = new Asking(database, presence.id);
      const handle = (message: Message, envelope: Envelope): void => this.#handle(asking, message, envelope);
      return { presence, asking, mailbox: new Mailbox(database, presence.id, handle, presence.lapsed, log) };
    } catch (error) {
      if (stop.aborted) return undefined;
      throw error;
    }
  }

  /** Gives a term of this node's own, or nothing if the node stops or lapses first. */
  async #standBy({ presence, asking }: Life, stop: AbortSignal): Promise<Term | undefined> {
    const { leaseMs, log } = this.options;
    const database = this.#database;
    const signal = AbortSignal.any([stop, presence.lapsed]);
    try {
      for (let followed: number | undefined; ; await pause(WATCH_MS, signal)) {
        const leader = await currentLeader(database.until(signal));
        if (leader && leader.id !== presence.id) {
          if (leader.epoch !== followed)
            log.info({ leader: leader.id }, `Standing by in the cluster at ${database.name}.`);
          followed = leader.epoch;
          this.#router.connect(leader.epoch, (call, gone, deposed) => asking.ask(leader, deposed, call, gone));
          continue;
        }
        this.#router.disconnect();
        const term = await Term.claim(database, presence.id, leaseMs, signal);
        if (term) return term;
      }
    } catch (error) {
      this.#router.disconnect();
      if (signal.aborted) return undefined;
      throw error;
    }
  }

  async #lead(term: Term, { presence, mailbox }: Life, takeOffice: TakeOffice, stop: AbortSignal): Promise<void> {
    const { log } = this.options;
    const database = this.#database;
    const { epoch } = term.leader;
    // Mail to a node that is counted dead is thrown away, so such a node can't lead.
    const unlisten = onAbort(presence.lapsed, () => void term.resign());
    const readMail = (): Promise<void> => unlessAborted(mailbox.check(), term.over);
    const parts = { term, log, readMail, enqueue: openProducer(database), onLostJob: () => this.#lostJobs++ };
    const reign = (this.#reign = new Reign(parts, database, takeOffice));
    this.#terms++;
    log.info({ id: presence.id, epoch }, `Leading the cluster at ${database.name}.`);
    this.#router.connect(epoch, reign.answer);
    await reign.serve(stop).finally(() => {
      unlisten();
      this.#router.disconnect();
      this.#reign = undefined;
    });
  }

  #handle(asking: Asking, message: Message, { id, ageMs }: Envelope): void {
    const reign = this.#reign;
    switch (message.kind) {
      case 'outcomes':
        return message.outcomes.forEach((text) => reign?.leadership?.dispatch.settle(decodeOutcome(text, ageMs)));
      case 'change':
        return void reign?.leadership?.rollCall();
      case 'call':
        if (reign?.takesCalls(message.epoch)) return reign.answering.begin(id, message.from, message.call);
        return void send(this.#database, message.from, { kind: 'declined', callId: id }).catch(() => undefined);
      case 'more':
        return reign?.answering.more(message.callId, message.number);
      case 'hang up':
        return reign?.answering.hangUp(message.callId);
      case 'part':
        return asking.receive(message.callId, message.part);
      case 'declined':
        return asking.declined(message.callId);
    }
  }
}
