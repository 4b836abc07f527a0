// What is left to do when a round's frontier has run dry, or when the round is given up. Each chore walks one table,
// a stretch at a time, and the place reached is stored: a kill in the middle costs nothing.
import type { LedgerEntry } from '../model/records.js';
import { parseStored } from '../store/reading.js';
import { type Chore, clear } from './chore.js';
import { FINDING_WORK } from './late-work.js';
import { advanceWatermark, type ListingRecord } from './listings.js';
import { REMOVAL } from './removal.js';
import { Shelter } from './shelter.js';
import type { Stages } from './stages.js';
import type { Workspace } from './workspace.js';

const STRETCH = 1000;

const releaseWithheld: Chore = {
  range: ({ workspace, stages }) => stages.alarm.withholds && workspace.keys.withheld.all,
  handle: ({ workspace: { keys }, stages }, entries) =>
    stages.ledger.release(entries.map(([key, stored]) => [keys.withheld.rest(key), parseStored<LedgerEntry>(stored)])),
};

const advanceWatermarks: Chore = {
  range: ({ workspace: { progress, keys } }) => !progress.incomplete && !progress.replay && keys.listings.all,
  handle({ workspace: { draft, progress } }, entries) {
    for (const [key, stored] of entries) {
      const advanced = advanceWatermark(parseStored<ListingRecord>(stored), progress.round, progress.startedAt ?? 0);
      if (advanced) draft.putJson(key, advanced);
    }
  },
};

// A place in these lists is stored, so they may only grow at the end.
const CLOSING = [...FINDING_WORK, releaseWithheld, ...REMOVAL, advanceWatermarks];
const CANCELLING = (['lanes', 'queued', 'delayed', 'trees', 'reports', 'withheld', 'orphans'] as const).map(clear);

export class Closing {
  readonly #workspace: Workspace;
  readonly #stages: Stages;
  #shelter: Shelter | undefined;

  constructor(workspace: Workspace, stages: Stages) {
    this.#workspace = workspace;
    this.#stages = stages;
  }

  /** No more requests will be made, so the alarm can give its verdict before any item is released or removed. */
  get awaitsVerdict(): boolean {
    const { closing } = this.#workspace.progress;
    return closing?.phase === FINDING_WORK.length && closing.after === null;
  }

  /** Does one stretch of one chore. Gives how many entries that took, or `undefined` when all the chores are done. */
  async advance(): Promise<number | undefined> {
    const workspace = this.#workspace;
    const { progress, draft, frontier } = workspace;
    const place = (progress.closing ??= { phase: 0, after: null });
    const chore = (progress.cancelling ? CANCELLING : CLOSING)[place.phase];
    if (!chore) return undefined;
    const walk = { workspace, stages: this.#stages, shelter: (this.#shelter ??= new Shelter(workspace)) };
    const range = await chore.range(walk);
    const { entries, last } = range ? await draft.scan(range, place.after, STRETCH) : { entries: [], last: undefined };
    await chore.handle(walk, entries);
    progress.closing =
      last === undefined ? { phase: place.phase + 1, after: null } : { phase: place.phase, after: last };
    // What the shelter remembers holds only while no page record changes.
    if (last === undefined || frontier.size > 0) this.#shelter = undefined;
    return entries.length;
  }

  /** New requests have come in, so all is to be decided anew. */
  restart(): void {
    this.#workspace.progress.closing = null;
    this.#shelter = undefined;
  }
}
