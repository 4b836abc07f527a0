import type { RoundRecord } from '../model/progress.js';
import { isoOf } from '../protocol/moment.js';
import type { Shape } from '../protocol/routes.js';
import { scanJson } from '../store/reading.js';
import type { Subject } from './subject.js';

export async function* listRounds({ store, keys }: Subject): AsyncGenerator<Shape<'Round'>> {
  for await (const [, record] of scanJson<RoundRecord>(store, keys.rounds.all)) {
    yield { ...record, startedAt: isoOf(record.startedAt), endedAt: isoOf(record.endedAt) };
  }
}
