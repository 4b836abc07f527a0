// The tasks that set a held round back to its start. All that it has met then counts as met in the round before.
import type { KeyRange } from '../../model/backend.js';
import type { FailureRecord, LedgerEntry } from '../../model/records.js';
import type { Draft, Stored } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import { decodeMark, encodeMark } from '../../store/marks.js';
import { parseStored } from '../../store/reading.js';
import type { Ledger } from '../pipeline/ledger.js';
import type { ListingRecord } from '../pipeline/listings.js';
import type { PageRecords } from '../pipeline/records.js';
import type { Round } from '../state.js';
import type { Task } from './task.js';

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly round: () => Round;
  readonly records: Pick<PageRecords, 'rewind' | 'get' | 'amend'>;
  readonly ledger: Pick<Ledger, 'rewind'>;
}

/** A page in doubt may be fresh from a round that was given up. Only the site can settle the doubt. */
export const reopenDoubted = ({ keys, records }: Pick<Dependencies, 'keys' | 'records'>): Task => ({
  range: () => keys.withheld.all,
  async handle(entries) {
    for (const id of new Set(entries.map(([, stored]) => parseStored<LedgerEntry>(stored).page))) {
      const record = await records.get(id);
      if (record) records.amend(id, record, { reopened: true, unsettled: true });
    }
  },
});

export function rewindTasks({ draft, keys, round, records, ledger }: Dependencies): Task[] {
  const each = ({ all }: { all: KeyRange }, visit: (key: string, stored: Stored, number: number) => void): Task => ({
    range: () => all,
    handle: (entries) => entries.forEach(([key, stored]) => visit(key, stored, round().number)),
  });
  return [
    each(keys.marks, (key, stored, number) => {
      const { round, depth } = decodeMark(stored);
      if (round === number) draft.put(key, encodeMark({ round: number - 1, depth }));
    }),
    each(keys.failures, (key, stored, number) => {
      const failure = parseStored<FailureRecord>(stored);
      if (failure.round === number) draft.putJson<FailureRecord>(key, { ...failure, round: number - 1 });
    }),
    each(keys.listings, (key, stored, number) => {
      const { watermark, pass } = parseStored<ListingRecord>(stored);
      if (pass.round === number) draft.putJson<ListingRecord>(key, { watermark, pass: { ...pass, round: number - 1 } });
    }),
    each(keys.pages, (key, stored) => records.rewind(keys.pages.rest(key), parseStored(stored))),
    each(keys.ledger, (key, stored) => ledger.rewind(keys.ledger.rest(key), parseStored(stored))),
  ];
}
