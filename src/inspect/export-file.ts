// An export in a format that can't be sent as it is read. It is written to a temporary file first.
import os from 'node:os';
import { OperationError, writeFailure } from '../model/errors.js';
import { Mutex } from '../model/mutex.js';
import type { Reply } from '../protocol/call.js';
import { CurrentItems } from '../sinks/current-items.js';
import { MEDIA_TYPES, type SnapshotFormat } from '../sinks/snapshot/address.js';
import { temporaryFile } from '../sinks/snapshot/drafts.js';
import { DoesNotFit } from '../sinks/snapshot/report.js';
import { type Draft, type Items, writeItems } from '../sinks/snapshot/write.js';
import { type ItemQuery, selectionOf } from './item-query.js';
import type { Subject } from './subject.js';

/** Any viewer may ask for one, so they take turns and their memory doesn't add up. */
const exporting = new Mutex();

export async function exportFile(
  { store, keys, definition, settings }: Subject,
  format: SnapshotFormat,
  query: ItemQuery,
  signal: AbortSignal,
  remark: (text: string) => void,
): Promise<{ type: string; body: Reply['body'] }> {
  async function fill(draft: Draft): Promise<void> {
    const isPart = Boolean(query.search) || (query.period?.since ?? query.period?.until) !== undefined;
    const schema = { outline: definition.outline, kinds: query.kinds, isPart, columns: settings.columns };
    const items: Items = (spooling) => new CurrentItems(store, keys).sort(selectionOf(query), spooling);
    const { warnings } = await writeItems(items, schema, { format, gzip: false }, draft, signal);
    if (warnings.length > 0) remark(warnings.join(' '));
  }
  try {
    const file = await exporting.run(() => temporaryFile(fill));
    // The loop that reads it gets the error, even if it starts later.
    const body = file.createReadStream({ start: 0, signal }).on('error', () => undefined);
    return { type: MEDIA_TYPES[format], body };
  } catch (error) {
    if (error instanceof DoesNotFit) throw new OperationError(`The items don't fit: ${error.message}.`);
    throw writeFailure(`a temporary file in ${os.tmpdir()} (TMPDIR)`, error);
  }
}
