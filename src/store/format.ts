import type { Store } from '../model/backend.js';
import { OperationError } from '../model/errors.js';
import { VERSION } from '../model/version.js';
import { globalKeys } from './keys.js';

/** Raise it with any change to keys or values that an older release would misread. */
export const FORMAT = 1;

/** Whether the store is marked with a format yet. Throws if this release can't read it. `place` names the store. */
export async function checkFormat(store: Pick<Store, 'getMany'>, place: string): Promise<boolean> {
  const [stored] = await store.getMany([globalKeys.format]);
  if (stored === undefined) return false;
  const format = stored.toString();
  if (Number(format) <= FORMAT) return true;
  throw new OperationError(
    `The state in ${place} has format ${format}, which is newer than crawld ${VERSION} can read (${FORMAT}). Upgrade crawld.`,
  );
}

/** As `checkFormat`, and marks a new store. */
export async function claimFormat(store: Store, place: string): Promise<void> {
  if (!(await checkFormat(store, place))) await store.batch([{ key: globalKeys.format, value: String(FORMAT) }]);
}
