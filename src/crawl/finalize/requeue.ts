// The tasks that may find more requests for a round whose frontier has run dry.
import type { FailureRecord, PageRecord } from '../../model/records.js';
import type { Settings } from '../../model/settings.js';
import { trapRuleOn } from '../../politeness/traps.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import { parseStored } from '../../store/reading.js';
import type { CrawlConfig } from '../config.js';
import type { Admission } from '../pipeline/admission.js';
import { type PageRecords, requestOf } from '../pipeline/records.js';
import type { Round } from '../state.js';
import type { Retention } from './retention.js';
import { type Task, unmetPages } from './task.js';

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly round: () => Round;
  readonly admission: Admission;
  readonly records: PageRecords;
  readonly retention: Retention;
}

/** Whether the rule that skipped it is one that admission can judge anew, or has been turned off. */
function mayBeWanted({ verdict, rule, cut }: PageRecord, settings: Settings): boolean {
  if (cut !== undefined || rule === 'variants') return false;
  if (verdict === 'robots') return !settings.robots;
  if (rule === 'content') return !trapRuleOn(rule, settings.traps);
  return verdict === 'scope' || verdict === 'depth' || verdict === 'trap';
}

/** The scope has changed since some requests were skipped, so they may be wanted now. */
const judgeSkipsAgain = ({ keys, config, round, admission, records }: Dependencies): Task => ({
  range: () => admission.scope.changed && !round().replay && keys.pages.all,
  handle(entries) {
    for (const [key, stored] of entries) {
      const record = parseStored<PageRecord>(stored);
      if (!records.hasEnded(record) || !mayBeWanted(record, config().settings)) continue;
      const request = requestOf(keys.pages.rest(key), record);
      if (!config().canRead(record.options) || admission.judge(request)) continue;
      records.reopen(request.id, record);
      admission.queue(request);
    }
  },
});

/** A request that failed before is tried again, even if a watermark has passed the page that linked it. */
const retryEarlierFailures = ({ draft, keys, config, round, admission, records, retention }: Dependencies): Task => ({
  range: () => round().number > 1 && !round().replay && keys.failures.all,
  async handle(entries) {
    const { number, incomplete } = round();
    for (const [key, stored] of entries) {
      if (parseStored<FailureRecord>(stored).round === number) continue;
      const id = keys.failures.rest(key);
      const record = await records.get(id);
      const unmet = record !== undefined && record.round < number && config().canRead(record.options);
      if (unmet && !incomplete && (await retention.keepsPage(record))) await admission.offer(requestOf(id, record));
      else if (!unmet || !incomplete) draft.delete(key);
    }
  },
});

/** A replay covers the whole archive, also the pages that lie behind a watermark. */
const replayUnmetPages = ({ draft, keys, config, round, admission, retention }: Dependencies): Task => ({
  range: () => round().replay && keys.marks.all,
  async handle(entries) {
    for (const [id, record] of await unmetPages(draft, keys, round().number, entries)) {
      if (!record || !(record.content ?? record.failedPage) || !config().canRead(record.options)) continue;
      if (await retention.keepsPage(record)) admission.queue(requestOf(id, record));
    }
  },
});

export const requeueTasks = (deps: Dependencies): Task[] => [
  judgeSkipsAgain(deps),
  retryEarlierFailures(deps),
  replayUnmetPages(deps),
];
