// A coordinator node. It stands by, passing control requests on, until it can take the lease; then it leads.
import type { Store } from '../model/backend.js';
import type { ClusterNode, ClusterReadings } from '../model/cluster.js';
import { OperationError } from '../model/errors.js';
import type { Log } from '../model/observer.js';
import type { Call, Reply } from '../protocol/call.js';
import { Problem } from '../protocol/problem.js';
import { postgresStore, type Sql } from '../store/postgres.js';
import { RpcClient } from './rpc/client.js';
import { Database } from './database.js';
import { currentLeader, Term } from './lease.js';
import { type Envelope, Mailbox, type Message, send } from './mailbox.js';
import { listNodes, Membership } from './nodes.js';
import { openProducer } from './queues.js';
import { LeaderSession, type StartService } from './leader/session.js';
import { Router } from './rpc/router.js';
import { prepareDatabase } from './schema.js';
import { onAbort, pause, unlessAborted } from './waiting.js';
import { decodeOutcome } from './wire.js';

/** How often a standby looks at the lease. A takeover is late by at most this. */
const WATCH_MS = 250;
/** A control request waits this much longer than a takeover should take. */
const LEADER_WAIT_MS = 20_000;
const LOOKUP_MS = 5000;

export interface CoordinatorOptions {
  readonly url: string;
  readonly leaseMs: number;
  readonly log: Log;
}

/** What is there only while the node is counted alive. */
interface Incarnation {
  readonly membership: Membership;
  readonly rpcClient: RpcClient;
  readonly mailbox: Mailbox;
}

/** For reads that a client is waiting for. */
function withTimeout(database: Database): Sql {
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
  #session: LeaderSession | undefined;
  #terms = 0;
  #lostJobs = 0;

  constructor(private readonly options: CoordinatorOptions) {
    this.#database = new Database(options);
    this.#router = new Router(options.leaseMs + LEADER_WAIT_MS);
    this.store = postgresStore(withTimeout(this.#database));
  }

  readonly pass = (call: Call, signal: AbortSignal): Promise<Reply> => this.#router.pass(call, signal);

  nodes(): Promise<ClusterNode[]> {
    return listNodes(withTimeout(this.#database));
  }

  readings(): ClusterReadings {
    const { nodes, dispatch } = this.#session?.leadership ?? {};
    const leading = nodes && dispatch && { nodes, capacity: dispatch.capacity, openJobs: dispatch.openCount };
    return { reachable: this.#database.reachable, terms: this.#terms, lostJobs: this.#lostJobs, leading };
  }

  /** Takes part until `stop` is aborted. `onJoin` is called whenever the node has been let in. */
  async run(startService: StartService, stop: AbortSignal, onJoin: () => void): Promise<void> {
    while (!stop.aborted) {
      const incarnation = await this.#join(stop);
      if (!incarnation) return;
      onJoin();
      const { membership } = incarnation;
      try {
        for (let term; (term = await this.#standBy(incarnation, stop));)
          await this.#lead(term, incarnation, startService, stop);
      } finally {
        if (membership.expired.aborted) this.#database.dropConnections();
        await membership.leave();
      }
    }
  }

  close(): void {
    this.#database.close();
  }

  async #join(stop: AbortSignal): Promise<Incarnation | undefined> {
    const { leaseMs, log } = this.options;
    const database = this.#database;
    try {
      await prepareDatabase(database, stop);
      const membership = await Membership.join(database, { role: 'coordinator', capacity: 0, leaseMs, log }, stop);
      const rpcClient = new RpcClient(database, membership.id);
      const handle = (message: Message, envelope: Envelope): void => this.#handle(rpcClient, message, envelope);
      return { membership, rpcClient, mailbox: new Mailbox(database, membership.id, handle, membership.expired, log) };
    } catch (error) {
      if (stop.aborted) return undefined;
      throw error;
    }
  }

  /** Gives a term of this node's own, or nothing if the node stops or expires first. */
  async #standBy({ membership, rpcClient }: Incarnation, stop: AbortSignal): Promise<Term | undefined> {
    const { leaseMs, log } = this.options;
    const database = this.#database;
    const signal = AbortSignal.any([stop, membership.expired]);
    try {
      for (let followed: number | undefined; ; await pause(WATCH_MS, signal)) {
        const leader = await currentLeader(database.until(signal));
        if (leader && leader.id !== membership.id) {
          if (leader.epoch !== followed)
            log.info({ leader: leader.id }, `Standing by in the cluster at ${database.name}.`);
          followed = leader.epoch;
          this.#router.connect(leader.epoch, (call, gone, deposed) => rpcClient.call(leader, deposed, call, gone));
          continue;
        }
        this.#router.disconnect();
        const term = await Term.claim(database, membership.id, leaseMs, signal);
        if (term) return term;
      }
    } catch (error) {
      this.#router.disconnect();
      if (signal.aborted) return undefined;
      throw error;
    }
  }

  async #lead(
    term: Term,
    { membership, mailbox }: Incarnation,
    startService: StartService,
    stop: AbortSignal,
  ): Promise<void> {
    const { log } = this.options;
    const database = this.#database;
    const { epoch } = term.leader;
    // Messages to a node that is counted dead are thrown away, so such a node can't lead.
    const unlisten = onAbort(membership.expired, () => void term.resign());
    const readMessages = (): Promise<void> => unlessAborted(mailbox.check(), term.over);
    const parts = { term, log, readMessages, enqueue: openProducer(database), onLostJob: () => this.#lostJobs++ };
    const session = (this.#session = new LeaderSession(parts, database, startService));
    this.#terms++;
    log.info({ id: membership.id, epoch }, `Leading the cluster at ${database.name}.`);
    this.#router.connect(epoch, session.answer);
    await session.serve(stop).finally(() => {
      unlisten();
      this.#router.disconnect();
      this.#session = undefined;
    });
  }

  #handle(rpcClient: RpcClient, message: Message, { id, ageMs }: Envelope): void {
    const session = this.#session;
    switch (message.kind) {
      case 'outcomes':
        return message.outcomes.forEach((text) => session?.leadership?.dispatch.settle(decodeOutcome(text, ageMs)));
      case 'change':
        return void session?.leadership?.pollNodes();
      case 'call':
        if (session?.takesCalls(message.epoch)) return session.rpcServer.begin(id, message.from, message.call);
        return void send(this.#database, message.from, { kind: 'declined', callId: id }).catch(() => undefined);
      case 'more':
        return session?.rpcServer.more(message.callId, message.number);
      case 'hang up':
        return session?.rpcServer.hangUp(message.callId);
      case 'part':
        return rpcClient.receive(message.callId, message.part);
      case 'declined':
        return rpcClient.declined(message.callId);
    }
  }
}
