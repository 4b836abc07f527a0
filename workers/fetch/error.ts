import { messageOf } from '../../src/model/errors.js';
import type { ErrorFlags, ErrorKind } from '../../src/model/outcome.js';
import { formatSize } from '../../src/model/units.js';

/** A fetch that failed. The kind tells the coordinator what to do, and the message tells the user. */
export class FetchError extends Error {
  override readonly name = 'FetchError';
  readonly kind: ErrorKind;
  readonly flags: ErrorFlags | undefined;

  constructor(kind: ErrorKind, message: string, flags?: ErrorFlags) {
    super(message);
    this.kind = kind;
    this.flags = flags;
  }
}

export type SizeLimit = 'maxBody' | 'maxDownload' | 'sitemapSize';

export function tooLarge(name: SizeLimit, limit: number): FetchError {
  return new FetchError('limit', `the body is larger than ${name} (${formatSize(limit)})`);
}

export const unsendable = (error: unknown): FetchError =>
  new FetchError('step', `the request can't be sent: ${messageOf(error)}`);

export const cancelled = (): FetchError => new FetchError('network', 'the request was cancelled');
