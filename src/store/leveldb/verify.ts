// Reads every entry of a store from its files. It takes no lock and writes nothing, so it works beside a running daemon.
import { parseFormat } from '../format.js';
import { globalKeys } from '../keys.js';
import { checkManifestAndLogs, isUnused } from './check.js';
import { Damage } from './errors.js';
import { readManifest } from './manifest.js';
import { checkTable } from './table.js';
import { decodeValue } from './values.js';

/** A busy daemon makes new tables for ever. Those after this many looks at the manifest are left out. */
const MOST_PASSES = 3;

export interface StoreReport {
  readonly tables: number;
  /** Each a clause that names a file. */
  readonly damage: readonly string[];
}

/** `visit` also gets values that have since been replaced or deleted. */
export async function verifyStore(folder: string, visit: (key: string, value: Buffer) => void): Promise<StoreReport> {
  if (await isUnused(folder)) return { tables: 0, damage: [] };
  const damage = new Set<string>();
  const checked = new Set<string>();
  let mayHaveBareValues = false;
  let firstBareKey: string | undefined;

  function onEntry(keyBytes: Buffer, stored: Buffer): void {
    const key = keyBytes.toString();
    const value = decodeValue(key, stored, true);
    if (key === globalKeys.format) mayHaveBareValues = parseFormat(value, folder) === 1 || mayHaveBareValues;
    else if (key === globalKeys.bareValues) mayHaveBareValues = true;
    else if (value === stored) firstBareKey ??= key;
    visit(key, value);
  }

  const version = (): Promise<string> => readManifest(folder).then(JSON.stringify, String);

  /** What fails while the manifest changes may be the work of a compaction, so it is looked at again. */
  async function noteDamage(check: () => Promise<unknown>, before: string): Promise<void> {
    try {
      await check();
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      const now = await version();
      if (now === before) damage.add(error.message);
      else await noteDamage(check, now);
    }
  }

  await noteDamage(() => checkManifestAndLogs(folder, onEntry), await version());
  const liveTables = async () => (await readManifest(folder).catch(() => undefined))?.tables ?? [];
  for (let pass = 0; pass < MOST_PASSES; pass++) {
    for (const table of await liveTables()) {
      if (checked.has(table.name)) continue;
      checked.add(table.name);
      await checkTable(folder, table, onEntry).catch(async (error: unknown) => {
        if (!(error instanceof Damage)) throw error;
        if ((await liveTables()).some(({ name }) => name === table.name)) damage.add(error.message);
      });
    }
  }
  if (firstBareKey !== undefined && !mayHaveBareValues && damage.size === 0) {
    damage.add(`the entry ${JSON.stringify(firstBareKey)} has lost its checksum`);
  }
  return { tables: checked.size, damage: [...damage] };
}
