// A held crawl: the last good page beside the first bad one.
import type { JSX } from 'preact';
import type { Shape } from '../../../protocol/routes.js';
import { ask } from '../api.js';
import { refresh, type Status } from '../live.js';
import { useLoading } from '../loading.js';
import { Confirmed } from '../parts/dialog.js';
import { Address, Badge, Loaded, Notice } from '../parts/states.js';
import { may } from '../session.js';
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

function effectOf({ effect }: NonNullable<Status['hold']>): string {
  if (!effect) return 'They are delivered as they are, and what the round did not find is removed.';
  const removes =
    effect.remove === null ? ' The rest of the round is taken as it comes.' : ` Rows removed: ${effect.remove}.`;
  return `Rows added: ${effect.add}. Rows changed: ${effect.change}.${removes}`;
}

export function Hold({ crawl, hold }: TabProps & { hold: NonNullable<Status['hold']> }): JSX.Element {
  const pages = useLoading(() => ask('holdPages', { crawl }), [crawl, hold.firstBad.id]);
  return (
    <>
      <Notice>
        <p>
          <strong>The site seems to have changed.</strong> {hold.message}
        </p>
        {may('accept') && (
          <Confirmed
            action="Accept the change"
            question="Release the held items?"
            act={() => ask('accept', { crawl }).then(refresh)}
          >
            {effectOf(hold)}
          </Confirmed>
        )}
      </Notice>
      <Loaded from={pages}>
        {({ lastGood, firstBad }) => (
          <div class="columns">
            <Side good url={hold.lastGood?.url} response={lastGood} />
            <Side url={hold.firstBad.url} response={firstBad} />
          </div>
        )}
      </Loaded>
    </>
  );
}
