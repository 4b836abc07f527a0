import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Shape } from '../../../protocol/routes.js';
import { ask } from '../api.js';
import { useSettled } from '../loading.js';
import { Button } from '../parts/button.js';
import { Dialog } from '../parts/dialog.js';
import { Search } from '../parts/form.js';
import { PAGE_SIZE, usePaged, type Paged } from '../parts/paging.js';
import { Address, Empty, Loaded, When } from '../parts/states.js';
import { Facts, itemColumns, Table } from '../parts/table.js';
import { saveItems } from '../saving.js';
import { valueText } from '../wording.js';
import type { TabProps } from './tab.js';

export type Entry = Shape<'ItemPage'>['items'][number];

export function useEntries(route: 'items' | 'downloads', { crawl, version }: TabProps, typed: string): Paged<Entry> {
  const search = useSettled(typed);
  async function load(after: string | undefined): Promise<{ rows: readonly Entry[]; next: string | null }> {
    // The daemon searches a batch at a time, and a batch may hold no match.
    for (;;) {
      const { items, next } = await ask(route, { crawl, search, after, limit: PAGE_SIZE });
      if (items.length > 0 || next === null) return { rows: items, next };
      after = next;
    }
  }
  return usePaged(load, search, version);
}

const Details = ({ entry, close }: { entry: Entry; close: () => void }): JSX.Element => (
  <Dialog wide title="Item" close={close}>
    <div class="stack">
      <Facts of={Object.entries(entry.item).map(([name, value]) => [name, valueText(value) || '—'])} />
      <hr />
      <Facts
        of={[
          ['From', <Address url={entry.url} />],
          ['Key', entry.key],
          ['Last changed', <When at={entry.changedAt} />],
        ]}
      />
    </div>
  </Dialog>
);

export function Items(tab: TabProps): JSX.Element {
  const [search, setSearch] = useState('');
  const [opened, setOpened] = useState<Entry>();
  const entries = useEntries('items', tab, search);
  const opener = (entry: Entry): JSX.Element => (
    <Button look="quiet" icon="right" label="Show the whole item" act={() => setOpened(entry)} />
  );
  return (
    <>
      <div class="toolbar">
        <Search label="Search the items" value={search} change={setSearch} />
        <Button icon="download" act={() => saveItems(tab.crawl, 'json')}>
          Download JSON
        </Button>
      </div>
      <Loaded from={entries}>
        {({ rows }) =>
          rows.length > 0 ? (
            <Table
              label="Items"
              rows={rows}
              keyOf={({ id }) => id}
              columns={[...itemColumns(rows), ['Details', opener, 'actions']]}
            />
          ) : search ? (
            <Empty icon="search" title="No item has all those words" />
          ) : (
            <Empty icon="table" title="No items yet">
              They show here as pages are read. If none come, look at the overview and the failures.
            </Empty>
          )
        }
      </Loaded>
      {entries.pager}
      {opened && <Details entry={opened} close={() => setOpened(undefined)} />}
    </>
  );
}
