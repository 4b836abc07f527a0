// A request and its answer apart from HTTP, so that they can also stay in one process or cross a cluster.
import type { Caller } from './roles.js';
import type { RouteName } from './routes.js';

/** Plain JSON. */
export interface Call {
  readonly route: RouteName;
  /** The path's fields, with the query or the body. Not yet validated. */
  readonly input: Readonly<Record<string, unknown>>;
  readonly caller: Caller;
}

export interface Reply {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  /** It throws if the answer breaks off. */
  readonly body: AsyncIterable<string | Uint8Array> | Iterable<string | Uint8Array>;
}

/** Names the error that broke a streamed answer off, percent-encoded, for clients that send `TE: trailers`. */
export const ERROR_TRAILER = 'crawld-error';

/** What the caller should know besides a list's lines, percent-encoded. */
export const REMARK_HEADER = 'crawld-remark';

export const headerText = (text: string): string => encodeURIComponent(text.slice(0, 1000).toWellFormed());

export const jsonReply = (value: unknown, status = 200): Reply => ({
  status,
  headers: { 'content-type': 'application/json' },
  body: [`${JSON.stringify(value)}\n`],
});
