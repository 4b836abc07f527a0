// The tree in which each page hangs from the first that linked to it.
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Shape } from '../../../protocol/routes.js';
import { list } from '../api.js';
import { useSettled } from '../loading.js';
import { Search } from '../parts/form.js';
import { Icon } from '../parts/icon.js';
import { byOffset, globFor, usePaged } from '../parts/paging.js';
import { Empty, Loaded } from '../parts/states.js';
import { linkTo } from '../route.js';
import { pathOf } from '../wording.js';
import { StoredPage } from './stored-page.js';
import type { TabProps } from './tab.js';
import { Verdict } from './why.js';

function TreeEntry({ page, tab, unfolded }: { page: Shape<'Page'>; tab: TabProps; unfolded: boolean }): JSX.Element {
  const [open, setOpen] = useState(unfolded);
  return (
    <li>
      <div class="twig">
        <button
          class="quiet"
          aria-expanded={open}
          aria-label={`Links of ${page.url}`}
          disabled={page.links === 0}
          onClick={() => setOpen(!open)}
        >
          <Icon name="right" />
        </button>
        <a
          href={linkTo('crawls', tab.crawl, 'pages', page.id)}
          aria-current={page.id === tab.detail || undefined}
          title={page.url}
        >
          {page.anchor && <span>{page.anchor}</span>}
          <span class={page.anchor ? 'muted' : undefined}>{page.parent ? pathOf(page.url) : page.url}</span>
        </a>
        {page.verdict !== 'fetched' && <Verdict of={page.verdict} />}
      </div>
      {open && page.links > 0 && <Branch tab={tab} parent={page.id} />}
    </li>
  );
}

function Branch({ tab, parent, match }: { tab: TabProps; parent?: string; match?: string }): JSX.Element {
  const { crawl, status } = tab;
  const roots = parent === undefined && match === undefined;
  const pages = usePaged(
    byOffset((slice) =>
      parent ? list('children', { crawl, id: parent, ...slice }) : list('pages', { crawl, match, roots, ...slice }),
    ),
    match ?? '',
    // Finding the roots reads every page record, so a running crawl doesn't repeat it.
    `${status.round} ${status.state}`,
  );
  const none = parent
    ? 'Its links were first found on other pages, or still wait.'
    : match
      ? 'No page has that in its address.'
      : 'No page has been fetched yet.';
  return (
    <Loaded from={pages}>
      {({ rows }) => (
        <ul>
          {rows.map((page) => (
            <TreeEntry key={page.id} page={page} tab={tab} unfolded={roots && rows.length === 1} />
          ))}
          {rows.length === 0 && <li class="muted">{none}</li>}
          {pages.pager && <li>{pages.pager}</li>}
        </ul>
      )}
    </Loaded>
  );
}

export function Pages(tab: TabProps): JSX.Element {
  const [search, setSearch] = useState('');
  return (
    <div class="beside">
      <nav class="card stack tree" aria-label="Page tree">
        <Search label="Find pages by address" value={search} change={setSearch} />
        <Branch tab={tab} match={globFor(useSettled(search))} />
      </nav>
      <section class="card stack">
        {tab.detail ? (
          <StoredPage crawl={tab.crawl} id={tab.detail} />
        ) : (
          <Empty icon="pointer" title="Choose a page">
            Each hangs from the page that first linked to it, under the link's text.
          </Empty>
        )}
      </section>
    </div>
  );
}
