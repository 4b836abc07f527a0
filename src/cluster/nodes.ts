// Who is in the cluster. A node is alive for as long as its heartbeats reach the database.
import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import type { ClusterNode, NodeRole } from '../model/cluster.js';
import { messageOf, OperationError } from '../model/errors.js';
import type { Log } from '../model/observer.js';
import { VERSION } from '../model/version.js';
import type { Sql } from '../store/postgres.js';
import { type Database, NOW_MS, ADVISORY_LOCK } from './database.js';
import { pause, sharedAbort } from './waiting.js';

const HEARTBEATS_PER_LEASE = 5;
/** A node gives up this early, so that it has stopped by the time that others count it dead. */
export const TRUSTED_SHARE = 0.9;
const LEAVE_TIMEOUT_MS = 2000;

export async function listNodes(sql: Sql): Promise<ClusterNode[]> {
  const { rows } = await sql.query<Omit<ClusterNode, 'seenAt'> & { seenAt: Date }>(
    `select id, role, node.expires_at > clock_timestamp() as alive,
       id is not distinct from holder and lease.expires_at > clock_timestamp() as leader,
       host, version, capacity, seen_at as "seenAt"
     from crawld.nodes node, crawld.lease order by role, id`,
  );
  return rows.map((row) => ({ ...row, seenAt: row.seenAt.toISOString() }));
}

/** Jobs, outcomes and settings keep their shape within a minor release. */
const releaseOf = (version: string): string => version.split('.', 2).join('.');

export async function refuseOtherVersions(sql: Sql, place: string): Promise<void> {
  const nodes = await listNodes(sql);
  const other = nodes.find(({ alive, version }) => alive && releaseOf(version) !== releaseOf(VERSION));
  if (!other) return;
  throw new OperationError(
    `This is crawld ${VERSION}, but the cluster at ${place} runs ${other.version} (the ${other.role} ${other.id}). ` +
      `Use a ${releaseOf(other.version)} release here, or stop every node before you change the version.`,
  );
}

export interface MembershipOptions {
  readonly role: NodeRole;
  readonly capacity: number;
  /** Left out to follow the leader's. */
  readonly leaseMs?: number | undefined;
  readonly log: Log;
}

interface Heartbeat {
  readonly leaseMs: number;
  readonly nowMs: number;
}

/** One incarnation of a node. Once it has expired it never comes back: the node joins again under a new id. */
export class Membership {
  readonly id = `${hostname().replace(/[^\w.-]/g, '')}-${process.pid}-${randomBytes(3).toString('hex')}`.slice(-80);
  leaseMs = 0;
  #capacity: number;
  /** The database's clock, less this process's. If anything it is too large. */
  #clockOffset = 0;
  #trustedUntil = 0;
  #expiryTimer: NodeJS.Timeout | undefined;
  readonly #expire = sharedAbort();

  private constructor(
    private readonly database: Database,
    private readonly options: MembershipOptions,
  ) {
    this.#capacity = options.capacity;
  }

  static async join(database: Database, options: MembershipOptions, signal: AbortSignal): Promise<Membership> {
    const membership = new Membership(database, options);
    await membership.#register(signal);
    void membership.#sendHeartbeats();
    return membership;
  }

  /** Aborted when others may count this node dead. */
  get expired(): AbortSignal {
    return this.#expire.signal;
  }

  /** Whether the node is still trusted, and the database's clock has not passed `deadlineMs`. */
  isInTime(deadlineMs: number): boolean {
    const now = performance.now();
    return now < this.#trustedUntil && now + this.#clockOffset < deadlineMs;
  }

  /** Tells the leader to send no more jobs. */
  async drain(): Promise<void> {
    this.#capacity = 0;
    await this.#heartbeat();
  }

  async leave(): Promise<void> {
    const wasTrusted = !this.expired.aborted;
    this.#end();
    if (!wasTrusted) return;
    // If this fails, the node is counted dead a lease later.
    await this.database
      .query('delete from crawld.nodes where id = $1', [this.id], AbortSignal.timeout(LEAVE_TIMEOUT_MS))
      .catch(() => undefined);
  }

  #register(signal: AbortSignal): Promise<void> {
    const { role, capacity, leaseMs } = this.options;
    return this.database.withClient(async (client) => {
      await client.query(`begin; ${ADVISORY_LOCK}`);
      await refuseOtherVersions(client, this.database.name);
      const sentAt = performance.now();
      const { rows } = await client.query<Heartbeat>(
        `with term as (select coalesce($6::integer, length_ms) as ms from crawld.lease)
         insert into crawld.nodes select $1, $2, $3, $4, $5, now(), clock_timestamp() + ms * interval '1 ms' from term
         on conflict (id) do update set expires_at = excluded.expires_at
         returning (select ms from term) as "leaseMs", ${NOW_MS} as "nowMs"`,
        [this.id, role, hostname(), VERSION, capacity, leaseMs],
      );
      await client.query('set local synchronous_commit = on; commit');
      if (!signal.aborted) this.#trust(rows[0]!, sentAt);
    }, signal);
  }

  async #sendHeartbeats(): Promise<void> {
    while (!this.expired.aborted) {
      await pause(this.leaseMs / HEARTBEATS_PER_LEASE, this.expired);
      await this.#heartbeat();
    }
  }

  async #heartbeat(): Promise<void> {
    const sentAt = performance.now();
    try {
      const { rows } = await this.database.query<Heartbeat>(
        `with term as (select coalesce($3::integer, length_ms) as ms, set_config('synchronous_commit', 'on', true) from crawld.lease)
         update crawld.nodes set capacity = least(capacity, $2), seen_at = now(),
           expires_at = greatest(expires_at, clock_timestamp() + ms * interval '1 ms')
         from term where id = $1 and expires_at > clock_timestamp()
         returning ms as "leaseMs", ${NOW_MS} as "nowMs"`,
        [this.id, this.#capacity, this.options.leaseMs],
        this.expired,
      );
      if (rows[0]) this.#trust(rows[0], sentAt);
      else this.#end();
    } catch (error) {
      if (!this.expired.aborted) this.options.log.warn({}, `A heartbeat failed: ${messageOf(error)}`);
    }
  }

  #trust({ leaseMs, nowMs }: Heartbeat, sentAt: number): void {
    if (this.expired.aborted) return;
    this.leaseMs = leaseMs;
    this.#clockOffset = nowMs - sentAt;
    this.#trustedUntil = Math.max(this.#trustedUntil, sentAt + leaseMs * TRUSTED_SHARE);
    clearTimeout(this.#expiryTimer);
    this.#expiryTimer = setTimeout(() => this.#end(), this.#trustedUntil - performance.now());
  }

  #end(): void {
    clearTimeout(this.#expiryTimer);
    this.#trustedUntil = 0;
    this.#expire.abort(new OperationError('This node has lost touch with the database.'));
  }
}
