import { messageOf } from '../../src/model/errors.js';
import type { Ending, ErrorKind } from '../../src/model/outcome.js';
import { formatSize } from '../../src/model/units.js';

/** A fetch that failed. The kind tells the coordinator what to do, and the message tells the user. */
export class FetchError extends Error {
  override readonly name = 'FetchError';
  readonly kind: ErrorKind;

  constructor(kind: ErrorKind, message: string) {
    super(message);
    this.kind = kind;
  }
}

export function tooLarge(setting: 'maxBody' | 'maxDownload', limit: number): FetchError {
  return new FetchError('limit', `the body is larger than ${setting} (${formatSize(limit)})`);
}

export function errorEnding(error: unknown): Ending {
  return { kind: 'error', error: error instanceof FetchError ? error.kind : 'network', message: messageOf(error) };
}
