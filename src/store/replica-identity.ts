// PostgreSQL refuses to update or delete in a published table, unless it knows how replicas are to find the row.
import type { Sql } from './postgres.js';

export interface TableWithoutIdentity {
  /** Quoted for SQL. */
  readonly name: string;
  /** The user may alter it. */
  readonly owned: boolean;
  readonly published: boolean;
}

/** `condition` is SQL over `pg_class`. */
export async function tablesWithoutIdentity(
  sql: Sql,
  condition: string,
  values?: readonly unknown[],
): Promise<TableWithoutIdentity[]> {
  const { rows } = await sql.query<TableWithoutIdentity>(
    `select oid::regclass::text as name, pg_has_role(relowner, 'usage') as owned, exists (
       select from pg_publication join pg_publication_tables using (pubname)
       where (pubupdate or pubdelete) and quote_ident(schemaname) = relnamespace::regnamespace::text and tablename = relname
     ) as published
     from pg_class where (${condition}) and relkind = 'r' and relreplident <> 'f' and not exists (
       select from pg_index where indrelid = pg_class.oid and indimmediate
         and case relreplident when 'd' then indisprimary else indisreplident end)`,
    values,
  );
  return rows;
}

/** Makes the whole row the identity. A table that needs none yet, and is another user's, is left alone. */
export async function addReplicaIdentity(sql: Sql, { name, owned, published }: TableWithoutIdentity): Promise<void> {
  const statement = `ALTER TABLE ${name} REPLICA IDENTITY FULL`;
  if (owned) await sql.query(statement);
  else if (published) {
    const message = `the table ${name} is published and has no replica identity, so its owner must run "${statement}"`;
    throw Object.assign(new Error(message), { code: '42501' });
  }
}
