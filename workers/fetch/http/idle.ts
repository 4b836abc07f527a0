// The thread's connections between requests. A host that has none takes no memory, so any number of hosts is fine.
import { LIMITS } from '../../../src/model/limits.js';
import { idleAllowed } from '../../thread.js';
import type { Connection } from './connection.js';

const SWEEP_MS = 5000;

/** Each list is in the order of `idleSince`, and is never empty. */
const byKey = new Map<string, Connection[]>();
/** The same connections, the longest idle first. */
const byAge = new Set<Connection>();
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

export function keepIdle(connection: Connection): void {
  if (!connection.reusable) return connection.close();
  connection.idleSince = performance.now();
  const siblings = byKey.get(connection.key);
  if (siblings) siblings.push(connection);
  else byKey.set(connection.key, [connection]);
  byAge.add(connection);
  trimIdle();
  sweeper ??= setTimeout(sweep, SWEEP_MS).unref();
}

export function trimIdle(): void {
  while (byAge.size > idleAllowed()) retire(byAge.values().next().value!);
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

/** undici closes idle HTTP/1 connections itself, but keeps HTTP/2 ones for good. */
function sweep(): void {
  const oldest = performance.now() - LIMITS.connectionIdle.value;
  for (const connection of byAge) if (connection.idleSince! < oldest) retire(connection);
  sweeper = byAge.size > 0 ? setTimeout(sweep, SWEEP_MS).unref() : undefined;
}
