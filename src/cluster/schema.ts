// The cluster's tables. Only `state` holds anything that must last; the others describe the moment.
import { runMigrations } from 'bullmq';
import { claimFormat } from '../store/format.js';
import { postgresStore, STATE_TABLE } from '../store/postgres.js';
import { addReplicaIdentity, tablesWithoutIdentity } from '../store/replica-identity.js';
import { type Database, ADVISORY_LOCK } from './database.js';
import { refuseOtherVersions } from './nodes.js';

const FREQUENT_VACUUM = 'with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000)';

const TABLES = `
  ${STATE_TABLE};

  create table crawld.lease (
    epoch integer not null,
    holder text,
    expires_at timestamptz not null,
    length_ms integer not null,
    last_commit bigint not null
  ) ${FREQUENT_VACUUM};
  insert into crawld.lease values (0, null, now(), 10000, 0);

  create table crawld.nodes (
    id text primary key,
    role text not null,
    host text not null,
    version text not null,
    capacity integer not null,
    seen_at timestamptz not null,
    expires_at timestamptz not null
  ) ${FREQUENT_VACUUM};

  create table crawld.messages (
    id uuid primary key,
    recipient text not null,
    body bytea not null,
    sent_at timestamptz not null default clock_timestamp()
  ) ${FREQUENT_VACUUM};
  create index on crawld.messages (recipient, sent_at);
  alter table crawld.messages alter body set storage external`;

/** Makes what is missing. Before it changes anything, it refuses a state or a cluster of another release. */
export async function prepareDatabase(database: Database, signal?: AbortSignal): Promise<void> {
  await database.withClient(async (client) => {
    await client.query(`begin; ${ADVISORY_LOCK}`);
    const { rows } = await client.query<{ made: boolean }>("select to_regclass('crawld.lease') is not null as made");
    if (!rows[0]!.made) await client.query(TABLES);
    await refuseOtherVersions(client, database.name);
    await claimFormat(postgresStore(client), database.name);
    await client.query('commit');
    await runMigrations(client);
    // The database may publish all its tables, now or while the nodes run.
    const ours = "relnamespace in ('crawld'::regnamespace, 'bullmq'::regnamespace)";
    for (const table of await tablesWithoutIdentity(client, ours)) await addReplicaIdentity(client, table);
  }, signal);
}
