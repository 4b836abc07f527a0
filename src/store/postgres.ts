// The store of a cluster: one table of keys and values.
import type { Entry, Store, Write } from '../model/backend.js';

/** The part of a `pg` client that is used here. */
export interface Sql {
  query<Row extends object>(text: string, values?: readonly unknown[]): Promise<{ rows: Row[] }>;
}

/** Keys are bytes, so their order is LevelDB's whatever the database's locale. */
export const STATE_TABLE = `
  create schema if not exists crawld;
  create table if not exists crawld.state (key bytea primary key, value bytea not null)
    with (fillfactor = 90, autovacuum_vacuum_scale_factor = 0.05)`;

const BYTEA_TYPE = 17;
const ARRAY_HEADER_BYTES = 20;

/** A `bytea[]` in PostgreSQL's binary form. `pg` would send hexadecimal text, at twice the size and several times the CPU. */
function byteaArray(members: readonly (string | Uint8Array)[]): Buffer {
  const size = members.reduce((sum, member) => sum + 4 + Buffer.byteLength(member), ARRAY_HEADER_BYTES);
  const array = Buffer.allocUnsafe(size);
  let offset = 0;
  // Dimensions, whether any member is null, the members' type, their number, the first index.
  for (const field of [1, 0, BYTEA_TYPE, members.length, 1]) offset = array.writeInt32BE(field, offset);
  for (const member of members) {
    const start = offset + 4;
    const length = typeof member === 'string' ? array.write(member, start) : (array.set(member, start), member.length);
    array.writeInt32BE(length, offset);
    offset = start + length;
  }
  return array;
}

/** One statement, so it is atomic even outside a transaction. */
export async function applyWrites(sql: Sql, writes: readonly Write[]): Promise<void> {
  if (writes.length === 0) return;
  // A statement may touch a row only once.
  const latest = new Map(writes.map(({ key, value }) => [key.toWellFormed(), value]));
  const deleted: string[] = [];
  const keys: string[] = [];
  const values: (string | Uint8Array)[] = [];
  for (const [key, value] of latest) {
    (value === undefined ? deleted : keys).push(key);
    if (value !== undefined) values.push(value);
  }
  await sql.query(
    `with deleted as (delete from crawld.state where key = any($1::bytea[]))
     insert into crawld.state select * from unnest($2::bytea[], $3::bytea[])
     on conflict (key) do update set value = excluded.value`,
    [deleted, keys, values].map(byteaArray),
  );
}

export function postgresStore(sql: Sql): Store {
  return {
    batch: (writes) => applyWrites(sql, writes),

    async getMany(keys) {
      if (keys.length === 0) return [];
      const { rows } = await sql.query<{ value: Buffer | null }>(
        `select (select value from crawld.state where key = wanted.key)
         from unnest($1::bytea[]) with ordinality wanted (key, place) order by place`,
        [byteaArray(keys)],
      );
      return rows.map(({ value }) => value ?? undefined);
    },

    async range({ gte, lt }, limit) {
      const { rows } = await sql.query<{ key: Buffer; value: Buffer }>(
        'select key, value from crawld.state where key >= $1 and key < $2 order by key limit $3',
        [Buffer.from(gte), Buffer.from(lt), Number.isFinite(limit) ? limit : null],
      );
      return rows.map(({ key, value }): Entry => [key.toString(), value]);
    },
  };
}
