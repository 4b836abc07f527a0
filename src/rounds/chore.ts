import type { KeyRange } from '../model/backend.js';
import type { PageRecord } from '../model/records.js';
import type { Stretch } from '../store/draft.js';
import { decodeMark } from '../store/marks.js';
import type { Shelter } from './shelter.js';
import type { Stages } from './stages.js';
import type { Workspace } from './workspace.js';

export interface Walk {
  readonly workspace: Workspace;
  readonly stages: Stages;
  readonly shelter: Shelter;
}

/** One part of a round's closing. It is handed one table, a stretch at a time. */
export interface Chore {
  /** The table to walk, or nothing if the chore isn't needed. */
  range(walk: Walk): KeyRange | false | Promise<KeyRange | false>;
  handle(walk: Walk, entries: Stretch['entries']): Promise<void> | void;
}

/** The pages among these marks that this round hasn't met. */
export async function unmetPages(
  { draft, keys, progress }: Workspace,
  marks: Stretch['entries'],
): Promise<[string, PageRecord | undefined][]> {
  const ids = marks
    .filter(([, stored]) => decodeMark(stored).round < progress.round)
    .map(([key]) => keys.marks.rest(key));
  const records = await draft.getManyJson<PageRecord>(ids.map((id) => keys.pages.key(id)));
  return ids.map((id, i) => [id, records[i]]);
}

/** The tables that are empty between rounds. */
type RoundTable = 'lanes' | 'queued' | 'delayed' | 'trees' | 'reports' | 'withheld' | 'orphans';

export const clear = (table: RoundTable): Chore => ({
  range: ({ workspace }) => workspace.keys[table].all,
  handle: ({ workspace }, entries) => entries.forEach(([key]) => workspace.draft.delete(key)),
});
