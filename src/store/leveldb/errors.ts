// What can go wrong with a local store, in words that say what to do.
import { codeOf, isDiskFull, messageOf, OperationError } from '../../model/errors.js';

/** Another process holds the state. */
export class StateLockedError extends OperationError {}

export class DiskFullError extends OperationError {}

/** The store's files are not as they were written. The message says how, as a clause. */
export class Damage extends Error {}

export const WAY_OUT =
  'Restore a backup, or move the state folder away to start afresh; the change feed then has every item as added.';

/** A failed open has the real error as its cause. */
const causeOf = (error: unknown): unknown => (error as Error).cause ?? error;

export const isLocked = (error: unknown): boolean => codeOf(causeOf(error)) === 'LEVEL_LOCKED';

/** LevelDB reports a table that is gone, or shorter than its index says, as an I/O error. */
export const isDamage = (error: unknown): boolean =>
  error instanceof Damage || /^Corruption|\.(ldb|sst): (No such file|Invalid argument)/.test(messageOf(causeOf(error)));

export function explain(error: unknown, folder: string): OperationError {
  if (error instanceof OperationError) return error;
  const detail = messageOf(causeOf(error));
  if (isLocked(error)) {
    return new StateLockedError(
      `The state in ${folder} is in use by another crawld. Stop that one, or choose another folder with --state.`,
    );
  }
  if (isDamage(error)) return new OperationError(`The state in ${folder} is damaged: ${detail}. ${WAY_OUT}`);
  if (isDiskFull(error) || /no space left|quota exceeded|file too large/i.test(detail)) {
    return new DiskFullError(
      `The disk that holds ${folder} is full. Free some space, and crawld can go on from its last commit.`,
    );
  }
  return new OperationError(
    `The state in ${folder} can't be used (${detail}). Check the folder, or choose another with --state.`,
  );
}
