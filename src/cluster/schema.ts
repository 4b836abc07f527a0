// The cluster's tables. Only `state` holds anything that must last; the others describe the moment.
import { runMigrations } from 'bullmq';
import { claimFormat } from '../store/format.js';
import { postgresStore, STATE_TABLE } from '../store/postgres.js';
import type { Database } from './database.js';

const CHURNING = 'with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000)';

const TABLES = `
  ${STATE_TABLE};

  create table crawld.lease (
    epoch integer not null,
    holder text,
    expires_at timestamptz not null,
    length_ms integer not null,
    last_commit bigint not null
  ) ${CHURNING};
  insert into crawld.lease values (0, null, now(), 10000, 0);

  create table crawld.nodes (
    id text primary key,
    role text not null,
    host text not null,
    version text not null,
    capacity integer not null,
    seen_at timestamptz not null,
    expires_at timestamptz not null
  ) ${CHURNING};

  create table crawld.messages (
    id uuid primary key,
    recipient text not null,
    body bytea not null,
    sent_at timestamptz not null default clock_timestamp()
  ) ${CHURNING};
  create index on crawld.messages (recipient, sent_at);
  alter table crawld.messages alter body set storage external`;

/** SQL for the database's clock in epoch milliseconds. No node trusts its own for anything that others rely on. */
export const NOW_MS = '(extract(epoch from clock_timestamp()) * 1000)::float8';

/** SQL that makes nodes take turns until their transactions end. */
export const TAKE_TURNS = "select pg_advisory_xact_lock(hashtext('crawld'))";

/** Makes what is missing. Throws if the state was written by a newer release. */
export async function prepareDatabase(database: Database, signal?: AbortSignal): Promise<void> {
  await database.session(async (client) => {
    await client.query(`begin; ${TAKE_TURNS}`);
    const { rows } = await client.query<{ made: boolean }>("select to_regclass('crawld.lease') is not null as made");
    if (!rows[0]!.made) await client.query(TABLES);
    await claimFormat(postgresStore(client), database.name);
    await client.query('commit');
    await runMigrations(client);
  }, signal);
}
