import type { Store, Write } from '../model/backend.js';
import { OperationError } from '../model/errors.js';
import { VERSION } from '../model/version.js';
import { globalKeys } from './keys.js';

/**
 * Raise it with any change to keys or values that an older release would misread.
 * Format 2 only adds to format 1, so the migration is one atomic write of the new number.
 */
export const FORMAT = 2;

export const formatWrite: Write = { key: globalKeys.format, value: String(FORMAT) };

/** Throws if this release can't read the format. `place` names the store. */
export function parseFormat(stored: Buffer, place: string): number {
  const format = stored.toString();
  if (Number(format) <= FORMAT) return Number(format);
  throw new OperationError(
    `The state in ${place} has format ${format}, which is newer than crawld ${VERSION} can read (${FORMAT}). Upgrade crawld.`,
  );
}

/** `undefined` for a new store. */
export async function readFormat(store: Pick<Store, 'getMany'>, place: string): Promise<number | undefined> {
  const [stored] = await store.getMany([globalKeys.format]);
  return stored && parseFormat(stored, place);
}

/** Marks a new or older store with this release's format. */
export async function claimFormat(store: Store, place: string): Promise<void> {
  if ((await readFormat(store, place)) !== FORMAT) await store.batch([formatWrite]);
}
