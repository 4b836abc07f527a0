// How batches become text. The same events and layout always give the same text, however they are split into batches.
import type { JsonObject } from '../model/json.js';
import type { OutboxEvent } from '../model/outbox.js';
import { changeOf } from './changes.js';
import type { Batch, SinkContext } from './sink.js';

export type FormatName = 'jsonl' | 'csv' | 'changes';

/** What a file's later text depends on. It is stored with the cursor. */
export interface Layout {
  /** The `columns` setting as it was when the file was begun. */
  readonly declared: readonly string[];
  /** Set once the header is written. */
  readonly header?: readonly string[];
}

export type Format = (batch: Pick<Batch, 'round' | 'events'>, layout: Layout) => { text: string; layout: Layout };

/** Items whose field names are data would otherwise flood the log. */
const MOST_WARNINGS = 100;

export const itemsIn = (events: readonly OutboxEvent[]): JsonObject[] =>
  events.flatMap((event) => (event.type === 'item' && !event.again ? [JSON.parse(event.json) as JsonObject] : []));

const jsonLines: Format = ({ events }, layout) => ({
  text: events.map((event) => (event.type === 'item' && !event.again ? `${event.json}\n` : '')).join(''),
  layout,
});

const changeLines: Format = ({ events, round }, layout) => {
  const changes = events.flatMap((event) => changeOf(event, round) ?? []);
  return { text: changes.map((change) => `${JSON.stringify(change)}\n`).join(''), layout };
};

async function csvFormat({ name, log }: SinkContext): Promise<Format> {
  const { csvHeader, csvRows } = await import('./csv.js');
  const warned = new Set<string>();
  function warnOnce(message: string): void {
    if (warned.has(message) || warned.size >= MOST_WARNINGS) return;
    warned.add(message);
    log.warn({ sink: name }, message);
  }

  return ({ events }, { declared, header }) => {
    const rows: JsonObject[] = [];
    let columns = header;
    for (const item of itemsIn(events)) {
      const fields = Object.keys(item);
      if (!columns && declared.length + fields.length === 0) {
        warnOnce(`${name} leaves out an item with no fields, as it has no columns yet.`);
        continue;
      }
      columns ??= declared.length > 0 ? declared : fields;
      rows.push(item);
      for (const field of declared.length > 0 ? [] : fields) {
        if (columns.includes(field)) continue;
        warnOnce(
          `${name} has no column for the field ${JSON.stringify(field)}, which its first item lacked. ` +
            'Name all the fields in the setting "columns". "crawlctl export" gives the whole items.',
        );
      }
    }
    const text = columns ? (header ? '' : csvHeader(columns)) + csvRows(rows, columns) : '';
    return { text, layout: { declared, header: columns } };
  };
}

export async function loadFormat(name: FormatName, context: SinkContext): Promise<Format> {
  if (name === 'csv') return csvFormat(context);
  return name === 'jsonl' ? jsonLines : changeLines;
}
