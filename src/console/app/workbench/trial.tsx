// What the engine made of one page.
import type { JSX } from 'preact';
import type { Shape } from '../../../protocol/routes.js';
import { PAGE_SIZE } from '../parts/paging.js';
import { Badge, Notice } from '../parts/states.js';
import { itemColumns, Table } from '../parts/table.js';
import { counted } from '../wording.js';

export function Trial({ tried }: { tried: Shape<'Tried'> }): JSX.Element {
  const { step, choice, error, items, requests, unmatched, notes, logs } = tried;
  const rows = items.slice(0, PAGE_SIZE);
  const skipped = requests.filter((request) => request.skipped);
  const warnings = [...unmatched.map((rule) => `${rule} matches nothing on this page.`), ...notes];
  if (skipped[0]) warnings.push(`${counted(skipped.length, 'link')} would be skipped: ${skipped[0].skipped}`);
  return (
    <>
      <div class="row">
        <h2>Preview</h2>
        <Badge tone="busy">{counted(items.length, 'row')}</Badge>
        <Badge>{counted(requests.length, 'link')}</Badge>
        {items.length > rows.length && <span class="muted">The first {rows.length} are shown.</span>}
      </div>
      {choice && <p class="muted">{`The step is ${step}. ${choice.reason}`}</p>}
      {error !== null && <Notice>{error}</Notice>}
      {warnings.map((warning) => (
        <Notice tone="warn">{warning}</Notice>
      ))}
      {rows.length > 0 && <Table label="Rows" rows={rows} columns={itemColumns(rows)} />}
      {requests.length > 0 && (
        <Table
          label="Links"
          rows={requests.slice(0, PAGE_SIZE)}
          columns={[
            ['Link', ({ url }) => url],
            ['Step', (request) => (request.role === 'download' ? request.role : request.step)],
          ]}
        />
      )}
      {logs.length > 0 && <pre>{logs.map(({ level, message }) => `${level}: ${message}`).join('\n')}</pre>}
    </>
  );
}
