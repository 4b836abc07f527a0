// What the engine made of one page.
import type { JSX } from 'preact';
import type { Shape } from '../../../protocol/routes.js';
import { PAGE_SIZE } from '../parts/paging.js';
import { Badge, Notice } from '../parts/states.js';
import { itemColumns, Table } from '../parts/table.js';
import { counted } from '../wording.js';

/** The rows of a step that hands its fields to the step `handedTo` are its links to it. */
export function Trial({
  tried,
  handedTo,
  withLinks,
}: {
  tried: Shape<'Tried'>;
  handedTo?: string;
  withLinks?: boolean;
}): JSX.Element {
  const { error, items, requests, unmatched, notes, logs } = tried;
  const handed = requests.filter(({ step, role }) => step === handedTo && role !== 'download');
  const all = handedTo === undefined ? items : handed.map(({ url, data }) => ({ item: { ...data, 'leads to': url } }));
  const rows: { item: Readonly<Record<string, unknown>> }[] = all.slice(0, PAGE_SIZE);
  const skipped = requests.filter((request) => request.skipped);
  const warnings = [...unmatched.map((rule) => `${rule} matches nothing on this page.`), ...notes];
  if (skipped[0]) warnings.push(`${counted(skipped.length, 'link')} would be skipped: ${skipped[0].skipped}`);
  return (
    <>
      <div class="row">
        <h2>Preview</h2>
        <Badge tone="busy">{counted(all.length, 'row')}</Badge>
        <Badge>{counted(requests.length, 'link')}</Badge>
        {all.length > rows.length && <span class="muted">The first {rows.length} are shown.</span>}
      </div>
      {error !== null && <Notice>{error}</Notice>}
      {warnings.map((warning) => (
        <Notice tone="warn">{warning}</Notice>
      ))}
      {rows.length > 0 && <Table label="Rows" rows={rows} columns={itemColumns(rows)} />}
      {withLinks && requests.length > 0 && (
        <Table
          label="Links"
          rows={requests.slice(0, PAGE_SIZE)}
          columns={[
            ['Link', ({ url }) => url],
            ['Step', ({ step, role }) => (role === 'download' ? role : step)],
          ]}
        />
      )}
      {withLinks && logs.length > 0 && <pre>{logs.map(({ level, message }) => `${level}: ${message}`).join('\n')}</pre>}
    </>
  );
}
