import type { KeyRange } from '../../model/backend.js';
import type { PageRecord } from '../../model/records.js';
import type { Draft, Scanned } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import { decodeMark } from '../../store/marks.js';

/** One part of the work at a round's end. It is handed one table, a batch at a time. */
export interface Task {
  /** The table to walk, or `false` if the task isn't needed. */
  range(): KeyRange | false | Promise<KeyRange | false>;
  handle(entries: Scanned['entries']): Promise<void> | void;
  /** Asked at its end: it has queued requests, after which the tasks are to begin again. */
  startsOver?(): boolean;
}

/** The pages among these marks that the round hasn't met. */
export async function unmetPages(
  draft: Draft,
  keys: CrawlKeys,
  round: number,
  marks: Scanned['entries'],
): Promise<[string, PageRecord | undefined][]> {
  const ids = marks.filter(([, stored]) => decodeMark(stored).round < round).map(([key]) => keys.marks.rest(key));
  const records = await draft.getManyJson<PageRecord>(ids.map((id) => keys.pages.key(id)));
  return ids.map((id, i) => [id, records[i]]);
}

export const clear = (draft: Draft, table: { readonly all: KeyRange }): Task => ({
  range: () => table.all,
  handle: (entries) => entries.forEach(([key]) => draft.delete(key)),
});
