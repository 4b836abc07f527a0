import type { JsonObject } from '../model/json.js';
import type { OutboxEvent } from '../model/outbox.js';

/** One line of the change feed. */
export interface Change {
  readonly change: 'added' | 'changed' | 'removed';
  readonly key: string;
  readonly round: number;
  /** `null` when it is removed. */
  readonly item: JsonObject | null;
  /** `null` when it is added. */
  readonly before: JsonObject | null;
}

const parse = (json: string | undefined): JsonObject | null => JSON.parse(json ?? 'null') as JsonObject | null;

/** `before` and `json` are the item's JSON text, where there was and is one. */
export function changeBetween(key: string, round: number, before?: string, json?: string): Change {
  const change = json === undefined ? 'removed' : before === undefined ? 'added' : 'changed';
  return { change, key, round, item: parse(json), before: parse(before) };
}

/** `undefined` for an event that changes nothing. */
export function changeOf(event: OutboxEvent, round: number): Change | undefined {
  if (event.type === 'round') return undefined;
  const change = event.type === 'removed' ? 'removed' : event.change;
  const json = event.type === 'item' ? event.json : undefined;
  return change && { change, key: event.key, round, item: parse(json), before: parse(event.before) };
}
