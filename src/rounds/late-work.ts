// The chores that may find more requests for a round whose frontier has run dry.
import type { FailureRecord, PageRecord } from '../model/records.js';
import type { Settings } from '../model/settings.js';
import { trapRuleOn } from '../politeness/traps.js';
import { parseStored } from '../store/reading.js';
import { type Chore, unmetPages } from './chore.js';
import { reopenRecord, requestOf } from './pages.js';

/** Whether the rule that skipped it is one that admission can judge anew, or has been turned off. */
function mayBeWanted({ verdict, rule, cut }: PageRecord, settings: Settings): boolean {
  if (cut !== undefined) return false;
  if (verdict === 'robots') return !settings.robots;
  if (rule === 'content') return !trapRuleOn(rule, settings.traps);
  return verdict === 'scope' || verdict === 'depth' || verdict === 'trap';
}

/** The scope has changed since some requests were skipped, so they may be wanted now. */
const judgeSkipsAgain: Chore = {
  range: ({ workspace: { progress, keys } }) => progress.scope.changed && !progress.replay && keys.pages.all,
  handle({ workspace, stages: { admission } }, entries) {
    const { keys, progress, plan } = workspace;
    for (const [key, stored] of entries) {
      const record = parseStored<PageRecord>(stored);
      if (record.round !== progress.round || record.reopened || !mayBeWanted(record, plan.settings)) continue;
      const request = requestOf(keys.pages.rest(key), record);
      if (!plan.canRead(record.options) || admission.judge(request)) continue;
      reopenRecord(workspace, request.id, record);
      admission.queue(request);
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
      const unmet = record !== undefined && record.round < progress.round && workspace.plan.canRead(record.options);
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
      if (!record || !(record.content ?? record.failedPage) || !workspace.plan.canRead(record.options)) continue;
      if (await shelter.keepsPage(record)) stages.admission.queue(requestOf(id, record));
    }
  },
};

export const FINDING_WORK = [judgeSkipsAgain, retryEarlierFailures, replayUnmetPages];
