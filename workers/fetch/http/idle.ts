// The thread's connections between requests. A host that has none takes no memory, so any number of hosts is fine.
import { LIMITS } from '../../../src/model/limits.js';
import { idleAllowed } from '../../thread.js';
import type { Connection } from './connection.js';

const SWEEP_MS = 250;
/** So many stay though they are not expected to be used again. In a crawl that is behind, visits take longer than expected. */
const SPARE_CONNECTIONS = 192;

/** Each list is in the order of `idleSince`, and is never empty. */
const byKey = new Map<string, Connection[]>();
/** The same connections, the longest idle first, each with the time until which it is expected to be used again. */
const byAge = new Map<Connection, number>();
let sweeper: NodeJS.Timeout | undefined;

/** The most recently used, as it is the least likely to have been closed. */
export function takeIdle(key: string, longestIdleMs: number): Connection | undefined {
  for (let connection; (connection = byKey.get(key)?.at(-1));) {
    forgetIdle(connection);
    if (connection.reusable && performance.now() - connection.idleSince! <= longestIdleMs) return connection;
    connection.close();
  }
  return undefined;
}

export function keepIdle(connection: Connection, keepMs: number): void {
  if (!connection.reusable) return connection.close();
  connection.idleSince = performance.now();
  const siblings = byKey.get(connection.key);
  if (siblings) siblings.push(connection);
  else byKey.set(connection.key, [connection]);
  byAge.set(connection, connection.idleSince + keepMs);
  trimIdle();
  sweeper ??= setTimeout(sweep, SWEEP_MS).unref();
}

export function trimIdle(): void {
  while (byAge.size > idleAllowed()) retire(byAge.keys().next().value!);
}

export function forgetIdle(connection: Connection): void {
  if (!byAge.delete(connection)) return;
  const siblings = byKey.get(connection.key)!;
  if (siblings.length === 1) byKey.delete(connection.key);
  else siblings.splice(siblings.lastIndexOf(connection), 1);
}

function retire(connection: Connection): void {
  forgetIdle(connection);
  connection.close();
}

function sweep(): void {
  const now = performance.now();
  for (const [connection, until] of byAge) {
    const isOld = now - connection.idleSince! > LIMITS.connectionIdle.value;
    if (isOld || (until < now && byAge.size > SPARE_CONNECTIONS)) retire(connection);
  }
  sweeper = byAge.size > 0 ? setTimeout(sweep, SWEEP_MS).unref() : undefined;
}
