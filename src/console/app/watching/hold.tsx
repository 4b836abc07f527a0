// A held crawl: the last good page beside the first bad one.
import type { JSX } from 'preact';
import type { Shape } from '../../../protocol/routes.js';
import { ask } from '../api.js';
import { refresh, type Status } from '../live.js';
import { useLoading } from '../loading.js';
import { Confirmed } from '../parts/dialog.js';
import { Address, Badge, Loaded, Notice } from '../parts/states.js';
import { Facts } from '../parts/table.js';
import { may } from '../session.js';
import { counted } from '../wording.js';
import { FindRepair } from './repair.js';
import { StoredBody } from './stored-page.js';
import type { TabProps } from './tab.js';

const Side = ({
  good,
  url,
  response,
}: {
  good?: boolean;
  url?: string;
  response: Shape<'StoredResponse'> | null;
}): JSX.Element => (
  <section class="card stack">
    <div class="row">
      <Badge tone={good ? 'good' : 'bad'}>{good ? 'Last good page' : 'First bad page'}</Badge>
      {url && <Address url={url} />}
    </div>
    <StoredBody title={good ? 'Last good page' : 'First bad page'} response={response} />
  </section>
);

type Held = NonNullable<Status['hold']>;

const rows = (count: number): string => counted(count, 'row');

function consequenceOf({ kind, field }: Held): string {
  if (kind === 'shrink') return 'From then on, a round may remove as large a share without being held.';
  if (kind === 'alike') return `The rows get the same "${field}", and that no longer holds the crawl.`;
  return field.startsWith('(')
    ? `What the pages no longer give counts as gone from the site.`
    : `The rows lose their "${field}", and an empty "${field}" no longer holds the crawl.`;
}

function Effect({ hold }: { hold: Held }): JSX.Element {
  const { effect } = hold;
  if (!effect)
    return <p>The rows that were kept back are delivered, and every row that the round did not find is removed.</p>;
  const { add, change, remove } = effect;
  return (
    <>
      <Facts
        of={[
          [
            'Removes',
            remove === null ? (
              'Not known until the round ends'
            ) : remove > 0 ? (
              <strong class="loss">{rows(remove)}</strong>
            ) : (
              rows(0)
            ),
          ],
          ['Changes', rows(change) + (remove === null ? ' so far' : '')],
          ['Adds', rows(add) + (remove === null ? ' so far' : '')],
        ]}
      />
      <p>{consequenceOf(hold)}</p>
      {remove === null && (
        <p>
          The round goes on, and its other rows are taken as they come. If it would then remove too much, it is held
          again.
        </p>
      )}
      <p class="muted">This reaches every output of the crawl.</p>
    </>
  );
}

export function Hold({ hold, ...tab }: TabProps & { hold: Held }): JSX.Element {
  const { crawl, status } = tab;
  const pages = useLoading(() => ask('holdPages', { crawl }), [crawl, hold.firstBad.id, status.round, hold.message]);
  return (
    <>
      <Notice>
        <p>
          <strong>The crawl is held, and its rows are kept as they were.</strong> {hold.summary ?? hold.message}
        </p>
        {may('accept') && (
          <>
            <p>
              If the site only had a passing fault, choose Look again. If it has changed, the spider needs a repair
              {tab.definition.mayChange ? '' : ', which its owner or an admin can make'}. Accept only if the data has
              really {hold.kind === 'shrink' ? 'gone' : 'become like this'}.
            </p>
            <div class="row">
              <FindRepair {...tab} />
              <Confirmed
                action="Accept the change"
                question="Accept the change?"
                act={() => ask('accept', { crawl }).then(refresh)}
              >
                <Effect hold={hold} />
              </Confirmed>
            </div>
          </>
        )}
      </Notice>
      <Loaded from={pages}>
        {({ lastGood, firstBad }) =>
          (lastGood ?? firstBad) && (
            <div class="columns">
              {hold.lastGood && <Side good url={hold.lastGood.url} response={lastGood} />}
              <Side url={hold.firstBad.url} response={firstBad} />
            </div>
          )
        }
      </Loaded>
    </>
  );
}
