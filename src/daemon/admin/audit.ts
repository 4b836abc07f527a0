// The audit log: who changed what, and who was refused.
import type { Store } from '../../model/backend.js';
import { LIMITS } from '../../model/limits.js';
import { isoOf, type Period } from '../../protocol/moment.js';
import type { Shape } from '../../protocol/routes.js';
import { globalKeys } from '../../store/keys.js';
import { scanJson } from '../../store/reading.js';

type AuditEntry = Shape<'AuditEntry'>;

/** Each new entry takes up to this many expired ones with it, so the log needs no sweep of its own. */
const EXPIRED_PER_ENTRY = 8;
const { audit } = globalKeys;
const keyAt = (ms: number): string => audit.key(Math.max(0, ms) * 1000);

let lastNumber = 0;

export async function recordAudit(store: Store, entry: Omit<AuditEntry, 'at'>, now = Date.now()): Promise<void> {
  lastNumber = Math.max(lastNumber + 1, now * 1000);
  const write = { key: audit.key(lastNumber), value: JSON.stringify({ at: isoOf(now), ...entry }) };
  const expired = await store.range({ gte: audit.all.gte, lt: keyAt(now - LIMITS.auditAge.value) }, EXPIRED_PER_ENTRY);
  await store.batch([...expired.map(([key]) => ({ key })), write]);
}

export async function* readAudit(store: Store, { since = 0, until }: Period): AsyncGenerator<AuditEntry> {
  const range = { gte: keyAt(since), lt: until === undefined ? audit.all.lt : keyAt(until + 1) };
  if (range.gte < range.lt) for await (const [, entry] of scanJson<AuditEntry>(store, range)) yield entry;
}
