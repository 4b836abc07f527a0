import type { JSX } from 'preact';
import { ask, list } from '../api.js';
import { refresh } from '../live.js';
import { useLoading } from '../loading.js';
import { Button } from '../parts/button.js';
import { Badge, Empty, Loaded } from '../parts/states.js';
import { tell } from '../parts/toasts.js';
import { linkTo } from '../route.js';
import { may } from '../session.js';
import { counted, figure } from '../wording.js';
import type { TabProps } from './tab.js';

export function Failures({ crawl, version, status }: TabProps): JSX.Element {
  const causes = useLoading(() => list('causes', { crawl }), [version, status.counts.failed === 0]);
  async function retry(cause?: string): Promise<void> {
    const { count } = await ask('retry', { crawl, cause });
    tell(`${counted(count, 'request')} queued again.`);
    await refresh();
    causes.reload();
  }
  return (
    <Loaded from={causes}>
      {(groups) =>
        groups.length === 0 ? (
          <Empty icon="check" title="Nothing has failed">
            Requests that fail for good show here, grouped by cause.
          </Empty>
        ) : (
          <>
            <div class="toolbar">
              <p class="muted">Requests that failed for good, by cause. Choose one to see its attempts.</p>
              {may('retry') && (
                <Button icon="undo" act={() => retry()}>
                  Retry all
                </Button>
              )}
            </div>
            {groups.map(({ cause, count, urls }) => (
              <section key={cause} class="card stack">
                <div class="toolbar">
                  <div class="row">
                    <Badge tone="bad">{figure(count)}</Badge>
                    <h2>{cause}</h2>
                  </div>
                  {may('retry') && (
                    <Button label={`Retry: ${cause}`} act={() => retry(cause)}>
                      Retry
                    </Button>
                  )}
                </div>
                <ul>
                  {urls.map((url) => (
                    <li>
                      <a href={linkTo('crawls', crawl, 'why', url)}>{url}</a>
                    </li>
                  ))}
                  {count > urls.length && <li class="muted">and {figure(count - urls.length)} more</li>}
                </ul>
              </section>
            ))}
          </>
        )
      }
    </Loaded>
  );
}
