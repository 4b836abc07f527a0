// What is left to do when a round's frontier has run dry, or when the round is given up. Each chore walks one table,
// a stretch at a time, and the place reached is stored: a kill in the middle costs nothing.
import type { KeyRange } from '../model/backend.js';
import { digest } from '../model/identity.js';
import type { FailureRecord, LedgerEntry, PageRecord } from '../model/records.js';
import type { Stretch } from '../store/draft.js';
import { decodeMark } from '../store/marks.js';
import { parseStored } from '../store/reading.js';
import { advanceWatermark, type ListingRecord } from './listings.js';
import { requestOf, responseSlot } from './pages.js';
import { Shelter } from './shelter.js';
import type { Stages } from './stages.js';
import { uncount } from './tally.js';
import type { Workspace } from './workspace.js';

interface Walk {
  readonly workspace: Workspace;
  readonly stages: Stages;
  readonly shelter: Shelter;
}

interface Chore {
  /** The table to walk, or nothing if the chore isn't needed. */
  range(walk: Walk): KeyRange | false;
  handle(walk: Walk, entries: Stretch['entries']): Promise<void> | void;
}

const STRETCH = 1000;

/** With nothing read, or with requests dropped unseen, an item's absence proves nothing. */
function sawEverything({ progress: { round, incomplete, counts } }: Workspace): boolean {
  return round > 1 && !incomplete && counts.fetched + counts.unchanged > 0;
}

/** The pages among these marks that this round hasn't met. */
async function unmetPages(
  { draft, keys, progress }: Workspace,
  marks: Stretch['entries'],
): Promise<[string, PageRecord | undefined][]> {
  const ids = marks
    .filter(([, stored]) => decodeMark(stored).round < progress.round)
    .map(([key]) => keys.marks.rest(key));
  const records = await draft.getManyJson<PageRecord>(ids.map((id) => keys.pages.key(id)));
  return ids.map((id, i) => [id, records[i]]);
}

const hasStep = ({ plan }: Workspace, { options }: PageRecord): boolean =>
  options.role === 'download' || plan.step(options.step) !== undefined;

/** The scope has changed since some requests were skipped, so they may be wanted now. */
const judgeSkipsAgain: Chore = {
  range: ({ workspace: { progress, keys } }) => progress.scope.changed && !progress.replay && keys.pages.all,
  handle({ workspace, stages }, entries) {
    const { draft, keys, progress, plan } = workspace;
    for (const [key, stored] of entries) {
      const record = parseStored<PageRecord>(stored);
      const { verdict, round, cut, rule, reopened } = record;
      const skipped =
        verdict === 'scope' ||
        verdict === 'depth' ||
        verdict === 'trap' ||
        (verdict === 'robots' && !plan.settings.robots);
      const request = requestOf(keys.pages.rest(key), record);
      if (!skipped || round !== progress.round || reopened || cut !== undefined || !hasStep(workspace, record))
        continue;
      if (
        stages.admission.judge(request) ||
        (rule === 'content' && plan.settings.traps.some((on) => on === 'true' || on === rule))
      )
        continue;
      uncount(progress, record);
      draft.putJson<PageRecord>(key, { ...record, reopened: true });
      stages.admission.queue(request);
    }
  },
};

/** A request that failed before is tried again, even if a watermark has passed the page that linked it. */
const retryEarlierFailures: Chore = {
  range: ({ workspace: { progress, keys } }) => progress.round > 1 && !progress.replay && keys.failures.all,
  async handle({ workspace, stages, shelter }, entries) {
    const { draft, keys, progress } = workspace;
    for (const [key, stored] of entries) {
      if (parseStored<FailureRecord>(stored).round === progress.round) continue;
      const id = keys.failures.rest(key);
      const record = await draft.getJson<PageRecord>(keys.pages.key(id));
      const unmet = record !== undefined && record.round < progress.round && hasStep(workspace, record);
      if (unmet && !progress.incomplete && (await shelter.keepsPage(record)))
        await stages.admission.offer(requestOf(id, record));
      else if (!unmet || !progress.incomplete) draft.delete(key);
    }
  },
};

/** A replay covers the whole archive, also the pages that lie behind a watermark. */
const replayUnmetPages: Chore = {
  range: ({ workspace: { progress, keys } }) => progress.replay && keys.marks.all,
  async handle({ workspace, stages, shelter }, entries) {
    for (const [id, record] of await unmetPages(workspace, entries)) {
      if (!record || !(record.content ?? record.failedPage) || !hasStep(workspace, record)) continue;
      if (await shelter.keepsPage(record)) stages.admission.queue(requestOf(id, record));
    }
  },
};

const releaseWithheld: Chore = {
  range: ({ workspace, stages }) => stages.alarm.withholds && workspace.keys.withheld.all,
  handle: ({ workspace: { keys }, stages }, entries) =>
    stages.ledger.release(entries.map(([key, stored]) => [keys.withheld.rest(key), parseStored<LedgerEntry>(stored)])),
};

const removeItems: Chore = {
  range: ({ workspace }) =>
    sawEverything(workspace) &&
    workspace.progress.ledgerSize > workspace.progress.counts.items &&
    workspace.keys.ledger.all,
  async handle({ workspace: { draft, keys, progress }, stages, shelter }, entries) {
    const unseen = entries
      .map(([key, stored]) => ({ key, entry: parseStored<LedgerEntry>(stored) }))
      .filter(({ entry }) => entry.round < progress.round);
    const records = await draft.getManyJson<PageRecord>(unseen.map(({ entry }) => keys.pages.key(entry.page)));
    for (const [i, { key, entry }] of unseen.entries()) {
      if (!(await shelter.keepsItemsOf(entry.page, records[i]))) stages.ledger.remove(keys.ledger.rest(key), entry);
    }
  },
};

/** Without this, the store would grow with every URL that the site ever had. */
const forgetPages: Chore = {
  range: ({ workspace }) => sawEverything(workspace) && workspace.keys.marks.all,
  async handle({ workspace, shelter }, entries) {
    const { draft, keys } = workspace;
    for (const [id, record] of await unmetPages(workspace, entries)) {
      if (await shelter.keepsPage(record)) continue;
      for (const table of [keys.marks, keys.pages, keys.links, keys.listings, keys.failures])
        draft.delete(table.key(id));
      if (!record) continue;
      if (record.content?.archived) draft.delete(keys.responses.key(responseSlot(record.url, record.options)));
      const aliases = [record.url, record.attempts?.at(-1)?.url ?? record.url].map((url) =>
        keys.aliases.key(digest(url)),
      );
      (await draft.getMany(aliases)).forEach((owner, i) => owner?.toString() === id && draft.delete(aliases[i]!));
    }
  },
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

const clear = (table: 'queued' | 'delayed' | 'lanes' | 'trees' | 'reports' | 'withheld'): Chore => ({
  range: ({ workspace }) => workspace.keys[table].all,
  handle: ({ workspace }, entries) => entries.forEach(([key]) => workspace.draft.delete(key)),
});

// A place in these lists is stored, so they may only grow at the end.
const FINDING_WORK = [judgeSkipsAgain, retryEarlierFailures, replayUnmetPages];
const CLOSING = [...FINDING_WORK, releaseWithheld, removeItems, forgetPages, advanceWatermarks];
const CANCELLING = (['lanes', 'queued', 'delayed', 'trees', 'reports', 'withheld'] as const).map(clear);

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
    const range = chore.range(walk);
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
