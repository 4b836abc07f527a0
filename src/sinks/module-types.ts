// The public interface of sink modules: files given to `-o` whose default export is a `SinkModule`.
import type { JsonObject } from '../model/json.js';

export interface SinkRecord {
  /** The same each time that this record is delivered, and different in each round. Use it to drop repeats. */
  readonly id: string;
  /** The item's key, which is the same in every round. */
  readonly key: string;
  readonly round: number;
  /** The page that gave the item. */
  readonly url: string;
  readonly item: JsonObject;
  /** How the item compares with the round before. */
  readonly change: 'added' | 'changed' | 'unchanged';
}

export interface SinkRemoval extends Pick<SinkRecord, 'id' | 'key' | 'round'> {
  /** The item as it last was. */
  readonly before: JsonObject;
}

export interface SinkSetup {
  /** The crawl's name. */
  readonly crawl: string;
  /** From `-p`. */
  readonly params: Readonly<Record<string, string>>;
}

/**
 * It runs in a process of its own, one call at a time. After a call that throws, outlasts `sinkTimeout` or ends the
 * process, the module is loaded and opened anew, and gets the same records again.
 */
export interface SinkModule {
  open?(setup: SinkSetup): void | Promise<void>;
  /** Return only when the records are safe. */
  write(records: SinkRecord[]): void | Promise<void>;
  /** Gets the items that the site no longer has. */
  remove?(removals: SinkRemoval[]): void | Promise<void>;
  close?(): void | Promise<void>;
}
