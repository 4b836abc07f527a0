import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Shape } from '../../../protocol/routes.js';
import { ask, list } from '../api.js';
import { refresh } from '../live.js';
import { useLoading } from '../loading.js';
import { Button } from '../parts/button.js';
import { Confirmed, Dialog } from '../parts/dialog.js';
import { Form, Labelled, Search, type Entered } from '../parts/form.js';
import { ScheduleFields, scheduleIn, scheduleText } from '../parts/schedule.js';
import { Badge, Empty, Loaded } from '../parts/states.js';
import { Table, type Column } from '../parts/table.js';
import { tell } from '../parts/toasts.js';
import { goTo } from '../route.js';
import type { TabProps } from './tab.js';

type Setting = Shape<'Setting'>;

const SOURCES = { process: 'Set by the daemon', spider: 'Set by the spider', crawl: 'Set for this crawl' };

const Help = ({ text }: { text: string }): JSX.Element => (
  <small>{text.split('`').map((part, at) => (at % 2 ? <code>{part}</code> : part))}</small>
);

function Change({
  setting,
  set,
  close,
}: {
  setting: Setting;
  set: (value: string | null) => Promise<void>;
  close: () => void;
}): JSX.Element {
  const { name, value, secret, help, source } = setting;
  return (
    <Dialog title={`Change ${name}`} close={close}>
      <Form action="Save" submit={(entered) => set(entered('value'))}>
        <Help text={help} />
        <Labelled text="Value" hint={`The default is ${setting.default || 'none'}. A change acts at once.`}>
          {value === 'true' || value === 'false' ? (
            <select name="value">
              {['true', 'false'].map((choice) => (
                <option selected={choice === value}>{choice}</option>
              ))}
            </select>
          ) : (
            <input
              name="value"
              required
              autocomplete="off"
              {...(secret ? { type: 'password' } : { defaultValue: value })}
            />
          )}
        </Labelled>
        {source === 'crawl' && <Button act={() => set(null)}>Remove this crawl's own value</Button>}
      </Form>
    </Dialog>
  );
}

function Schedule({ crawl, definition, redefined }: TabProps): JSX.Element {
  async function save(entered: Entered): Promise<void> {
    await ask('update', { crawl, ...scheduleIn(entered) });
    tell('The schedule is saved.');
    redefined();
    await refresh();
  }
  return (
    <section class="card stack">
      <h2>Schedule</h2>
      {definition.mayChange ? (
        <Form inline action="Save the schedule" submit={save}>
          <ScheduleFields schedule={definition.schedule} timezone={definition.timezone} />
        </Form>
      ) : (
        <p>{scheduleText(definition.schedule)}</p>
      )}
    </section>
  );
}

export function Settings(tab: TabProps): JSX.Element {
  const { crawl, definition } = tab;
  const [search, setSearch] = useState('');
  const [changing, setChanging] = useState<Setting>();
  const settings = useLoading(() => list('settings', { crawl }), [crawl]);
  async function set(value: string | null): Promise<void> {
    await ask('set', { crawl, settings: { [changing!.name]: value } });
    setChanging(undefined);
    settings.reload();
  }
  async function remove(): Promise<void> {
    await ask('remove', { crawl });
    goTo('crawls');
    await refresh();
  }
  const columns: Column<Setting>[] = [
    [
      'Setting',
      ({ name, help }) => (
        <>
          <strong>{name}</strong>
          <Help text={help} />
        </>
      ),
    ],
    ['Value', ({ value }) => <code class="cell">{value || 'none'}</code>],
    [
      'Source',
      ({ source }) =>
        source === 'default' ? <span class="muted">Default</span> : <Badge tone="busy">{SOURCES[source]}</Badge>,
    ],
    [
      'Actions',
      (setting) =>
        setting.maySet && (
          <Button label={`Change ${setting.name}`} act={() => setChanging(setting)}>
            Change
          </Button>
        ),
      'actions',
    ],
  ];
  return (
    <>
      <Schedule {...tab} />
      <div class="toolbar">
        <Search label="Find a setting" value={search} change={setSearch} />
        {definition.mayChange && (
          <Confirmed action="Remove the crawl" question={`Remove ${crawl}?`} act={remove}>
            Its items, pages and history are forgotten for good, so download what you need first. Your spiders stay.
          </Confirmed>
        )}
      </div>
      <Loaded from={settings}>
        {(all) => {
          const rows = all.filter(({ name, help }) =>
            `${name} ${help}`.toLowerCase().includes(search.trim().toLowerCase()),
          );
          return rows.length > 0 ? (
            <Table label="Settings" rows={rows} columns={columns} keyOf={({ name }) => name} />
          ) : (
            <Empty icon="search" title="No setting mentions that" />
          );
        }}
      </Loaded>
      {changing && <Change setting={changing} set={set} close={() => setChanging(undefined)} />}
    </>
  );
}
