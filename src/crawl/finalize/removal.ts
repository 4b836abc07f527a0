// The tasks that remove the items, and forget the pages, that the site no longer has.
import { LinkReader } from '../../model/links.js';
import type { LedgerEntry } from '../../model/records.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import { parseStored } from '../../store/reading.js';
import type { Ledger } from '../pipeline/ledger.js';
import type { PageRecords } from '../pipeline/records.js';
import type { Tally } from '../pipeline/tally.js';
import type { Round } from '../state.js';
import type { Retention } from './retention.js';
import { clear, type Task, unmetPages } from './task.js';

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly round: () => Round;
  readonly records: PageRecords;
  readonly ledger: Ledger;
  readonly tally: Tally;
  readonly retention: Retention;
}

/** With nothing read, or with requests dropped unseen, an item's absence proves nothing. */
const sawEverything = ({ number, incomplete }: Round, { hasRead }: Tally): boolean =>
  number > 1 && !incomplete && hasRead;

function hidSomething({ cutShort, counts, findings }: Tally): boolean {
  return cutShort || counts.failed > 0 || (findings.skipped.depth ?? findings.skipped.trap) !== undefined;
}

const findOrphans = ({ draft, keys, round, tally, retention }: Dependencies): Task => ({
  range: () => sawEverything(round(), tally) && hidSomething(tally) && keys.marks.all,
  async handle(entries) {
    for (const [id, record] of await unmetPages(draft, keys, round().number, entries))
      if (record?.content && !(await retention.keepsPage(record))) draft.put(keys.orphans.key(id), '');
  },
});

/** A page has one parent, but many may link it: a story leaves the front page, and lives on behind a watermark. */
const adoptOrphans = ({ keys, round, records, retention }: Dependencies): Task => ({
  range: async () => (await retention.orphans()).size > 0 && keys.links.all,
  async handle(entries) {
    const orphans = await retention.orphans();
    for (const [key, stored] of entries) {
      const parent = keys.links.rest(key);
      const links = new LinkReader(stored as Buffer);
      for (let position = 0; position < links.count; position++) {
        const id = links.id(position);
        if (!orphans.has(id)) continue;
        if (!(await retention.keepsBelow(parent))) break;
        orphans.delete(id);
        const record = await records.get(id);
        if (!record || record.round === round().number) continue;
        records.amend(id, record, { parent, anchor: links.at(position).anchor || undefined, position });
      }
    }
  },
});

const removeItems = ({ keys, round, records, ledger, tally, retention }: Dependencies): Task => ({
  range: () => sawEverything(round(), tally) && ledger.size > tally.counts.items && keys.ledger.all,
  async handle(entries) {
    const unseen = entries
      .map(([key, stored]) => ({ key, entry: parseStored<LedgerEntry>(stored) }))
      .filter(({ entry }) => entry.round < round().number);
    const pages = await records.getMany(unseen.map(({ entry }) => entry.page));
    for (const [i, { key, entry }] of unseen.entries())
      if (!(await retention.keepsItemsOf(entry.page, pages[i])))
        ledger.remove(keys.ledger.rest(key), entry, 'the round did not find it on the site');
  },
});

/** Without this, the store would grow with every URL that the site ever had. */
const forgetPages = ({ draft, keys, round, records, tally, retention }: Dependencies): Task => ({
  range: () => sawEverything(round(), tally) && keys.marks.all,
  async handle(entries) {
    for (const [id, record] of await unmetPages(draft, keys, round().number, entries))
      if (!(await retention.keepsPage(record))) await records.forget(id, record);
  },
});

export const removalTasks = (deps: Dependencies): Task[] => [
  findOrphans(deps),
  adoptOrphans(deps),
  clear(deps.draft, deps.keys.orphans),
  removeItems(deps),
  forgetPages(deps),
];
