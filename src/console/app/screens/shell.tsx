// The frame round every screen, and which screen a route shows.
import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { RouteName, Shape } from '../../../protocol/routes.js';
import { CrawlScreen } from '../watching/crawl.js';
import { live, watchCrawls } from '../live.js';
import { Button } from '../parts/button.js';
import { Icon, type IconName } from '../parts/icon.js';
import { Empty, Notice } from '../parts/states.js';
import { linkTo, route } from '../route.js';
import { may, signOut } from '../session.js';
import { useShared } from '../shared.js';
import { isDark, switchTheme } from '../theme.js';
import { NewSpider } from '../workbench/new-spider.js';
import { Workbench } from '../workbench/workbench.js';
import { Audit } from './audit.js';
import { Crawls } from './crawls.js';
import { Nodes } from './nodes.js';
import { Spiders } from './spiders.js';
import { Users } from './users.js';

interface Section {
  readonly title: string;
  readonly icon: IconName;
  readonly needs: RouteName;
  readonly show: (rest: string[]) => JSX.Element;
}

// prettier-ignore
const SECTIONS = new Map<string, Section>([
  ['crawls', { title: 'Crawls', icon: 'activity', needs: 'status', show: ([name, ...rest]) => (name ? <CrawlScreen key={name} name={name} rest={rest} /> : <Crawls />) }],
  ['new', { title: 'New spider', icon: 'plus', needs: 'add', show: () => <NewSpider /> }],
  ['spiders', { title: 'Spiders', icon: 'pointer', needs: 'spiders', show: ([name, view]) => (name ? <Workbench key={name} name={name} view={view} /> : <Spiders />) }],
  ['nodes', { title: 'Nodes', icon: 'server', needs: 'nodes', show: () => <Nodes /> }],
  ['users', { title: 'Users', icon: 'user', needs: 'users', show: () => <Users /> }],
  ['audit', { title: 'Audit log', icon: 'list', needs: 'audit', show: () => <Audit /> }],
]);

function Outage(): JSX.Element | null {
  const { error } = useShared(live);
  return error === undefined ? null : <Notice>{error} The console keeps trying.</Notice>;
}

export function Shell({ user }: { user: Shape<'Identity'> }): JSX.Element {
  const [current = 'crawls', ...rest] = useShared(route);
  const dark = useShared(isDark);
  const main = useRef<HTMLElement>(null);
  useEffect(watchCrawls, []);
  const offered = new Map([...SECTIONS].filter(([, { needs }]) => may(needs)));
  return (
    <div class="shell">
      <button class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <aside class="sidebar">
        <a class="brand" href={linkTo('crawls')}>
          <img src="icon.svg" alt="" width="26" height="26" />
          crawld
        </a>
        <nav aria-label="Sections">
          {[...offered].map(([name, { title, icon }]) => (
            <a href={linkTo(name)} aria-current={name === current ? 'page' : undefined}>
              <Icon name={icon} />
              {title}
            </a>
          ))}
        </nav>
        <footer>
          <div title={`crawld ${user.version}`}>
            <strong>{user.name}</strong>
            <small>{user.role}</small>
          </div>
          <Button
            look="quiet"
            icon={dark ? 'sun' : 'moon'}
            label={dark ? 'Light theme' : 'Dark theme'}
            act={switchTheme}
          />
          <Button look="quiet" icon="exit" label="Sign out" act={signOut} />
        </footer>
      </aside>
      <main ref={main} tabIndex={-1}>
        <Outage />
        {offered.get(current)?.show(rest) ?? (
          <Empty icon="search" title="There is nothing here for you">
            The address is wrong, or your role doesn't allow it. <a href={linkTo('crawls')}>Go to the crawls</a>
          </Empty>
        )}
      </main>
    </div>
  );
}
