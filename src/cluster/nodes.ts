// Who is in the cluster. A node is alive for as long as its heartbeats reach the database.
import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import type { ClusterNode, NodeRole } from '../model/cluster.js';
import { messageOf, OperationError } from '../model/errors.js';
import type { Log } from '../model/observer.js';
import { VERSION } from '../model/version.js';
import type { Sql } from '../store/postgres.js';
import { type Database, NOW_MS, TAKE_TURNS } from './database.js';
import { pause, sharedAbort } from './waiting.js';

const BEATS_PER_LEASE = 5;
/** A node gives up this early, so that it has stopped by the time that others count it dead. */
export const TRUSTED_SHARE = 0.9;
const GOODBYE_MS = 2000;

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

export async function refuseStrangers(sql: Sql, place: string): Promise<void> {
  const nodes = await listNodes(sql);
  const other = nodes.find(({ alive, version }) => alive && releaseOf(version) !== releaseOf(VERSION));
  if (!other) return;
  throw new OperationError(
    `This is crawld ${VERSION}, but the cluster at ${place} runs ${other.version} (the ${other.role} ${other.id}). ` +
      `Use a ${releaseOf(other.version)} release here, or stop every node before you change the version.`,
  );
}

export interface Membership {
  readonly role: NodeRole;
  readonly capacity: number;
  /** Left out to follow the leader's. */
  readonly leaseMs?: number | undefined;
  readonly log: Log;
}

interface Beat {
  readonly leaseMs: number;
  readonly nowMs: number;
}

/** One life of a node. Once it has lapsed it never comes back: the node joins again under a new id. */
export class Presence {
  readonly id = `${hostname().replace(/[^\w.-]/g, '')}-${process.pid}-${randomBytes(3).toString('hex')}`.slice(-80);
  leaseMs = 0;
  #capacity: number;
  /** The database's clock, less this process's. If anything it is too large. */
  #clockOffset = 0;
  #trustedUntil = 0;
  #lapseTimer: NodeJS.Timeout | undefined;
  readonly #lapse = sharedAbort();

  private constructor(
    private readonly database: Database,
    private readonly membership: Membership,
  ) {
    this.#capacity = membership.capacity;
  }

  static async join(database: Database, membership: Membership, signal: AbortSignal): Promise<Presence> {
    const presence = new Presence(database, membership);
    await presence.#register(signal);
    void presence.#keepBeating();
    return presence;
  }

  /** Aborted when others may count this node dead. */
  get lapsed(): AbortSignal {
    return this.#lapse.signal;
  }

  /** Whether the node is still trusted, and the database's clock has not passed `deadlineMs`. */
  isInTime(deadlineMs: number): boolean {
    const now = performance.now();
    return now < this.#trustedUntil && now + this.#clockOffset < deadlineMs;
  }

  /** Tells the leader to send no more jobs. */
  async drain(): Promise<void> {
    this.#capacity = 0;
    await this.#beat();
  }

  async leave(): Promise<void> {
    const wasTrusted = !this.lapsed.aborted;
    this.#end();
    if (!wasTrusted) return;
    // If this fails, the node is counted dead a lease later.
    await this.database
      .query('delete from crawld.nodes where id = $1', [this.id], AbortSignal.timeout(GOODBYE_MS))
      .catch(() => undefined);
  }

  #register(signal: AbortSignal): Promise<void> {
    const { role, capacity, leaseMs } = this.membership;
    return this.database.session(async (client) => {
      await client.query(`begin; ${TAKE_TURNS}`);
      await refuseStrangers(client, this.database.name);
      const sentAt = performance.now();
      const { rows } = await client.query<Beat>(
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

  async #keepBeating(): Promise<void> {
    while (!this.lapsed.aborted) {
      await pause(this.leaseMs / BEATS_PER_LEASE, this.lapsed);
      await this.#beat();
    }
  }

  async #beat(): Promise<void> {
    const sentAt = performance.now();
    try {
      const { rows } = await this.database.query<Beat>(
        `with term as (select coalesce($3::integer, length_ms) as ms, set_config('synchronous_commit', 'on', true) from crawld.lease)
         update crawld.nodes set capacity = least(capacity, $2), seen_at = now(),
           expires_at = greatest(expires_at, clock_timestamp() + ms * interval '1 ms')
         from term where id = $1 and expires_at > clock_timestamp()
         returning ms as "leaseMs", ${NOW_MS} as "nowMs"`,
        [this.id, this.#capacity, this.membership.leaseMs],
        this.lapsed,
      );
      if (rows[0]) this.#trust(rows[0], sentAt);
      else this.#end();
    } catch (error) {
      if (!this.lapsed.aborted) this.membership.log.warn({}, `A heartbeat failed: ${messageOf(error)}`);
    }
  }

  #trust({ leaseMs, nowMs }: Beat, sentAt: number): void {
    if (this.lapsed.aborted) return;
    this.leaseMs = leaseMs;
    this.#clockOffset = nowMs - sentAt;
    this.#trustedUntil = Math.max(this.#trustedUntil, sentAt + leaseMs * TRUSTED_SHARE);
    clearTimeout(this.#lapseTimer);
    this.#lapseTimer = setTimeout(() => this.#end(), this.#trustedUntil - performance.now());
  }

  #end(): void {
    clearTimeout(this.#lapseTimer);
    this.#trustedUntil = 0;
    this.#lapse.abort(new OperationError('This node has lost touch with the database.'));
  }
}
