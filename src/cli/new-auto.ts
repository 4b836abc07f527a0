// `crawld new --auto`: the spider that inference proposes, and a preview of its rows.
import { installBundle } from '../bundle/bundle.js';
import type { JsonObject, JsonValue } from '../model/json.js';
import { counted } from '../telemetry/counting.js';
import { escapeLine } from '../telemetry/escaping.js';
import { type Asking, type Proposal, proposeSpider } from '../trial/proposal.js';
import { factLines } from './ctl/table.js';
import { clipped } from './ctl/text.js';
import { withPool } from './with-spider.js';

const SHOWN_ROWS = 3;
const WIDEST_VALUE = 90;

export function propose(asked: Pick<Asking, 'name' | 'url' | 'ending' | 'settings'>): Promise<Proposal> {
  const onFetch = (url: string): void => console.error(`Reading ${escapeLine(url)}`);
  return withPool(asked.settings, (run, bundleFolder) =>
    proposeSpider({ ...asked, trusted: true, onFetch, install: (bundle) => installBundle(bundleFolder, bundle) }, run),
  );
}

const shown = (value: JsonValue): string => clipped(JSON.stringify(value), WIDEST_VALUE);

const rowLines = (row: JsonObject): string[] =>
  factLines(Object.fromEntries(Object.entries(row).map(([name, value]) => [escapeLine(name), shown(value)])));

export function previewLines({ rows, records, listPages, adverts, steps, notes }: Proposal): string[] {
  const { list = {}, detail } = steps;
  const { key } = (detail ?? list) as { key?: string };
  const found = [
    `Found ${counted(records, 'record')} on ${counted(listPages, 'page')}${adverts > 0 ? `, and left out ${counted(adverts, 'advert')}` : ''}.`,
    'next' in list ? 'The spider follows the pager to its end.' : 'The list has no next page.',
    ...(detail ? ["It reads each record's own page too."] : []),
    key === undefined ? 'No field can be the key, so a row is known by its place.' : `The key is ${key}.`,
  ];
  return [
    ...rows.slice(0, SHOWN_ROWS).flatMap((row) => ['', ...rowLines(row).map((line) => `  ${line}`)]),
    '',
    ...[found.join(' '), ...notes.map((note) => `note: ${note}`)].map(escapeLine),
  ];
}
