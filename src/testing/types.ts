// The public types of `crawld/testing`.
import type { JsonObject, JsonValue } from '../model/json.js';
import type { LogLine } from '../model/outcome.js';
import type { LinkOptions } from '../model/request.js';
import type { SpiderSettings } from '../spider/spider.js';

export interface StepInput {
  /** The page's address. Links are resolved against it. */
  readonly url: string | URL;
  /** The page. Bytes are decoded as in a crawl, and text is taken as it is. */
  readonly body?: string | Uint8Array;
  /** A file that holds the page, in place of `body`. */
  readonly file?: string | URL;
  /** Default: 200. */
  readonly status?: number;
  /** The response's. With no `content-type`, the file's ending or the page's first bytes decide. */
  readonly headers?: Readonly<Record<string, string>>;
  /** What the step reads as `page.data`. */
  readonly data?: JsonObject;
  /** Default: 0, as for a start URL. */
  readonly depth?: number;
  /** As after `-p`. */
  readonly params?: Readonly<Record<string, string | number | boolean>>;
  /** As after `-s`. They beat the spider's own. */
  readonly settings?: SpiderSettings;
  /** The page is what a browser has made of it. A step that renders needs this. */
  readonly rendered?: boolean;
  /** What the step reads as `page.responses`. The defaults are GET and 200. */
  readonly responses?: readonly {
    readonly url: string;
    readonly json: JsonValue;
    readonly method?: string;
    readonly status?: number;
  }[];
  /** Whether the spider's middleware runs, with a `next` that gives the page. A spider that has some needs this. */
  readonly middleware?: boolean;
}

/** It has only the options that the step gave. A `form` or `json` has become the `body`, and times are milliseconds. */
export interface StepRequest extends Omit<LinkOptions, 'integers' | 'acts' | 'session'> {
  readonly url: string;
}

export interface StepResult<Item = JsonObject> {
  /** As an output gets them: after the pipeline, as JSON, and one for each key. */
  readonly items: Item[];
  /** The key of each item. */
  readonly keys: string[];
  /** The kind of each item. */
  readonly kinds: string[];
  /** From `follow`, `submit` and `next`. The last has `role: 'next'`. */
  readonly requests: StepRequest[];
  readonly downloads: Omit<StepRequest, 'step' | 'role'>[];
  /** The requests and downloads that a crawl would not make, as they are out of its scope or look like a trap. */
  readonly skipped: { readonly url: string; readonly reason: string }[];
  readonly reports: JsonValue[];
  /** What a round's summary would count, such as a price that is no number. */
  readonly warnings: string[];
  /** The rules of a spider without code that matched nothing. */
  readonly unmatched: string[];
  /** From `page.log`, and the details of the warnings. */
  readonly logs: LogLine[];
}
