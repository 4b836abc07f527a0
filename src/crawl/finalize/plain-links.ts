// The first page to find a link owns it. If that link looked like an action, another page's may show that the URL is a
// page: a "Delete" with `data-method`, or an "Add to cart", often has the address of the thing itself.
import { hasWord } from '../../model/actions.js';
import { LinkReader } from '../../model/links.js';
import type { PageRecord } from '../../model/records.js';
import type { CrawlKeys } from '../../store/keys.js';
import { parseStored } from '../../store/reading.js';
import type { Admission } from '../pipeline/admission.js';
import { type PageRecords, requestOf } from '../pipeline/records.js';
import type { Tally } from '../pipeline/tally.js';
import type { Round } from '../state.js';
import type { Task } from './task.js';

const MOST_REMEMBERED = 100_000;

interface Dependencies {
  readonly keys: CrawlKeys;
  readonly round: () => Round;
  readonly admission: Admission;
  readonly records: PageRecords;
  readonly tally: Pick<Tally, 'findings'>;
}

export function plainLinkTasks({ keys, round, admission, records, tally }: Dependencies): Task[] {
  const skipped = new Set<string>();
  let skippedIn = 0;
  const isNeeded = (): boolean => Boolean(tally.findings.skipped['trap: actions']) && !round().replay;
  // One that has tries was stopped at a redirect, as it would be again.
  const wasSkippedByLink = (record: PageRecord): boolean =>
    record.rule === 'actions' && !record.attempts && records.hasEnded(record);
  const findSkips: Task = {
    range: () => {
      if (round().number !== skippedIn) skipped.clear();
      skippedIn = round().number;
      return isNeeded() && keys.pages.all;
    },
    handle(entries) {
      for (const [key, stored] of entries) {
        if (skipped.size < MOST_REMEMBERED && wasSkippedByLink(parseStored<PageRecord>(stored)))
          skipped.add(keys.pages.rest(key));
      }
    },
  };
  const followPlainLinks: Task = {
    range: () => isNeeded() && keys.links.all,
    async handle(entries) {
      for (const [key, stored] of entries) {
        const parent = keys.links.rest(key);
        const links = new LinkReader(stored as Buffer);
        for (let position = 0; position < links.count; position++) {
          if (!skipped.has(links.id(position))) continue;
          const { id, url, options, anchor } = links.at(position);
          if (!options.action && !hasWord(anchor)) continue;
          const record = await records.get(id);
          if (!record || !wasSkippedByLink(record)) continue;
          const request = { ...requestOf(id, record), url, options, anchor: anchor || undefined, parent, position };
          if (admission.judge(request) || !records.hasEnded(await records.get(parent))) continue;
          skipped.delete(id);
          records.reopen(id, record);
          admission.queue(request);
        }
      }
    },
  };
  return [findSkips, followPlainLinks];
}
