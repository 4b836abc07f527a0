import type { StoredChunk } from '../model/outbox.js';
import type { RoundRecord } from '../model/progress.js';
import { isoOf } from '../protocol/moment.js';
import type { Shape } from '../protocol/routes.js';
import { readProgress } from '../crawl/progress.js';
import { changeOf } from '../sinks/changes.js';
import { scanJson } from '../store/reading.js';
import type { Subject } from './subject.js';

/** A chunk holds all the items of one commit. */
const CHUNKS_A_READ = 8;

export async function* listRounds({ store, keys }: Subject): AsyncGenerator<Shape<'Round'>> {
  for await (const [, record] of scanJson<RoundRecord>(store, keys.rounds.all)) {
    yield { ...record, startedAt: isoOf(record.startedAt), endedAt: isoOf(record.endedAt) };
  }
}

/** The outbox holds the latest round whole. */
export async function* latestChanges({ store, keys, definition }: Subject): AsyncGenerator<Shape<'Change'>> {
  const { first, end } = (await readProgress(store, definition.name)).outbox;
  const range = { gte: keys.outbox.key(first), lt: keys.outbox.key(end) };
  for await (const [, { round, events }] of scanJson<StoredChunk>(store, range, CHUNKS_A_READ)) {
    for (const event of events) {
      const change = changeOf(event, round);
      if (change) yield change;
    }
  }
}
