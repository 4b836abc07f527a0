// What a user asks for, before it becomes a stored definition.
import type { UrlFile } from '../../bundle/url-file.js';
import type { Sequel } from '../../crawl/commands.js';
import type { Bundle } from '../../model/outline.js';
import type { WrittenSettings } from '../../model/settings.js';

/** Absolute URLs, as `parseStartUrl` gives them, in batches of any size. They are read once. */
export type UrlBatches = AsyncIterable<readonly string[]> | Iterable<readonly string[]>;

export type StartUrls = UrlBatches | UrlFile;

export interface CrawlSpec {
  readonly bundle: Bundle;
  /** They replace the spider's own. */
  readonly startUrls?: StartUrls;
  readonly name?: string;
  readonly params?: Readonly<Record<string, string>>;
  /** Params to mask, whatever they are called. */
  readonly secrets?: readonly string[];
  readonly settings?: WrittenSettings;
  /** As given to `-o`. */
  readonly sinks?: readonly string[];
  /** As given to `--snapshot`. */
  readonly snapshots?: readonly string[];
  readonly changes?: string;
  /** As given to `--notify`. */
  readonly notify?: readonly string[];
  /** As given to `--pages`. */
  readonly pages?: string;
  /** A cron expression or a duration. */
  readonly schedule?: string;
  readonly timezone?: string;
  /** The absolute folder that relative paths start from. */
  readonly folder: string;
  /** It comes from a local user or an admin. */
  readonly trusted: boolean;
  readonly owner?: string;
  readonly declared?: true;
}

/** A change to a crawl. What is left out stays; `null` removes. Params and settings merge, and sinks and receivers replace. */
export interface CrawlPatch {
  readonly bundle?: Bundle;
  readonly startUrls?: StartUrls;
  readonly params?: Readonly<Record<string, string | null>>;
  readonly sequel?: Sequel;
  /** Further params to mask. */
  readonly secrets?: readonly string[];
  readonly settings?: WrittenSettings;
  readonly sinks?: readonly string[];
  readonly snapshots?: readonly string[];
  readonly changes?: string | null;
  readonly notify?: readonly string[];
  readonly pages?: string | null;
  readonly schedule?: string | null;
  readonly timezone?: string | null;
  readonly declared?: null;
  /** The absolute folder that this patch's relative paths start from. Default: the crawl's. */
  readonly folder?: string;
  /** It comes from a local user or an admin. */
  readonly trusted: boolean;
}
