import type { ErrorKind } from '../../src/model/outcome.js';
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

export const cancelled = (): FetchError => new FetchError('network', 'the request was cancelled');
