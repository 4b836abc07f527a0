// The chores that remove the items, and forget the pages, that the site no longer has.
import { digest } from '../model/identity.js';
import { LinkReader } from '../model/links.js';
import type { LedgerEntry, PageRecord } from '../model/records.js';
import { parseStored } from '../store/reading.js';
import { type Chore, clear, unmetPages } from './chore.js';
import { responseSlot } from './pages.js';
import type { Workspace } from './workspace.js';

/** With nothing read, or with requests dropped unseen, an item's absence proves nothing. */
function sawEverything({ progress: { round, incomplete, counts } }: Workspace): boolean {
  return round > 1 && !incomplete && counts.fetched + counts.unchanged > 0;
}

function hidSomething({ progress: { cutShort, counts, findings } }: Workspace): boolean {
  return cutShort || counts.failed > 0 || (findings.skipped.depth ?? findings.skipped.trap) !== undefined;
}

const findOrphans: Chore = {
  range: ({ workspace }) => sawEverything(workspace) && hidSomething(workspace) && workspace.keys.marks.all,
  async handle({ workspace, shelter }, entries) {
    for (const [id, record] of await unmetPages(workspace, entries)) {
      if (record?.content && !(await shelter.keepsPage(record)))
        workspace.draft.put(workspace.keys.orphans.key(id), '');
    }
  },
};

/** A page has one parent, but many may link it: a story leaves the front page, and lives on behind a watermark. */
const adoptOrphans: Chore = {
  range: async ({ workspace, shelter }) => (await shelter.orphans()).size > 0 && workspace.keys.links.all,
  async handle({ workspace: { draft, keys, progress }, shelter }, entries) {
    const orphans = await shelter.orphans();
    for (const [key, stored] of entries) {
      const parent = keys.links.rest(key);
      const links = new LinkReader(stored as Buffer);
      for (let position = 0; position < links.count; position++) {
        const id = links.id(position);
        if (!orphans.has(id)) continue;
        if (!(await shelter.keepsBelow(parent))) break;
        orphans.delete(id);
        const record = await draft.getJson<PageRecord>(keys.pages.key(id));
        if (!record || record.round === progress.round) continue;
        const anchor = links.at(position).anchor || undefined;
        draft.putJson<PageRecord>(keys.pages.key(id), { ...record, parent, anchor, position });
      }
    }
  },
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
      const owners = await draft.getMany(aliases);
      for (const [i, alias] of aliases.entries()) if (owners[i]?.toString() === id) draft.delete(alias);
    }
  },
};

export const REMOVAL = [findOrphans, adoptOrphans, clear('orphans'), removeItems, forgetPages];
