// Finds out whether a pooler, such as PgBouncer, lends its sessions to a client for less than a whole connection.
import type { Sql } from '../store/postgres.js';

const ROUNDS = 5;

async function backendOf(sql: Sql): Promise<number> {
  return (await sql.query<{ pid: number }>('select pg_backend_pid() as pid')).rows[0]!.pid;
}

/**
 * A pooler that hands out the session last used gives two idle clients the same one. A pooler that hands them out in
 * turn, or is busy, gives one client several. It changes nothing in any session.
 */
export async function sharesSessions(open: () => Promise<Sql & { processID?: number }>): Promise<boolean> {
  const first = await open();
  const own = await backendOf(first);
  // A pooler makes up the process id that it greets a client with.
  if (own === first.processID) return false;
  const second = await open();
  for (let round = 0; round < ROUNDS; round++) {
    if ((await backendOf(first)) !== own || (await backendOf(second)) === own) return true;
    if ((await backendOf(first)) !== own) return true;
  }
  return false;
}
