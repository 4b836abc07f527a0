// The messages between a sink module's process and the coordinator. Each call gets one reply.

export type SinkCall =
  /** `code` is an ES module. */
  | { readonly method: 'load'; readonly code: string }
  /** `argument` is JSON, which crosses processes faster than objects do. */
  | { readonly method: 'open' | 'write' | 'remove' | 'close'; readonly argument?: string };

export interface SinkReply {
  readonly error?: string;
  /** The module is gone. This comes whether or not a call is open. */
  readonly ended?: 'memory' | 'error';
}
