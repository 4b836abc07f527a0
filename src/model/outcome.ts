// What a worker sends back. Errors are data too: every job ends in exactly one outcome.
import type { Inference } from './inference.js';
import type { Validators } from './job.js';
import type { JsonValue } from './json.js';
import type { PackedLinks } from './links.js';
import type { SpiderOutline } from './outline.js';
import type { CapturedPage } from './page-store.js';
import type { Repair } from './repair.js';
import type { Variant } from './vary.js';
import type { ReferrerPolicies, ReferrerPolicy } from './referrer.js';

/** A date in an item that was counted from the response's date. */
export interface Estimate {
  readonly field: string;
  /** Its place in the field's list, or 0. */
  readonly index: number;
  readonly value: string;
  /** The first and last time that "3 days ago" may mean, in epoch milliseconds. A date with no year has none. */
  readonly span?: readonly [number, number];
}

export interface EmittedItem {
  /** Left out for the default key, which the ledger makes. */
  readonly key?: string;
  /** Left out for the step's name. */
  readonly kind?: string;
  /** A JSON object, as text. */
  readonly json: string;
  readonly estimates?: readonly Estimate[];
}

/** What a step told `next`, even on the last page. Dates are in epoch milliseconds, durations in milliseconds. */
export interface ListingFacts {
  readonly newest?: number;
  readonly oldest?: number;
  readonly overlap?: number;
  readonly earliest?: number;
  readonly fullEvery?: number;
}

/** What `variants: skip` goes by. A page that can neither be a variant nor have one has none. */
export interface PageEvidence {
  readonly noindex?: true;
  /** With `noindex`, it asks that none of its links be followed. */
  readonly deadEnd?: true;
  /** Only if it names another URL. */
  readonly canonical?: string;
  /** The URLs with a query that it links with `rel="nofollow"`. */
  readonly nofollow: readonly string[];
  /** Hashes of its title, and of all its runs and link texts in whatever order. */
  readonly title: number;
  readonly text: number;
  /**
   * Three numbers for each run of text outside links, and for each address of a picture: its hash, the hash of its
   * wording, which leaves out numbers and the URL's own words, and its length.
   */
  readonly runs: readonly number[];
}

/** All the effects of one run of a step, a `done` or a `failed`. */
export interface StepOutput {
  /** After the pipeline. */
  readonly items: readonly EmittedItem[];
  /** In the order that the step made them, with no id twice. */
  readonly links: PackedLinks;
  readonly referrerPolicies?: ReferrerPolicies;
  readonly reports?: readonly JsonValue[];
  /** Set for a sitemap, in a crawl that has `refresh: auto`. */
  readonly sitemapDates?: readonly (readonly [link: number, date: string])[];
  /** Set whenever the step called `next`. */
  readonly listing?: ListingFacts;
  /** The step read `page.depth`, so its items may differ where its pages don't. */
  readonly usedDepth?: true;
  /** The parameter of the page's own URL that it has shown to be a session id. */
  readonly session?: string;
  /** Each rule of a spider without code that ran, and whether it matched. */
  readonly rules?: Readonly<Record<string, boolean>>;
  /** Short remarks that the summary counts, such as `field price: a value is no number`. Their number is bounded. */
  readonly notes?: readonly string[];
  readonly evidence?: PageEvidence;
  /** It has no `evidence` only because its links with a query seemed out of scope. */
  readonly unmeasured?: true;
  readonly captured?: CapturedPage;
}

/** What a page looks like, apart from what its step makes of it. */
export interface PageLook {
  /** A hash of its title without digits, or 0 if it has none. */
  readonly title: number;
  /** How many links it has, followed or not, and hashes of the first and the last, which mostly belong to the site's frame. */
  readonly links: number;
  readonly ends?: readonly number[];
  /** It is HTML with no `</html>` at its end. */
  readonly unclosed?: true;
  /** The digest of its text without numbers and ids. Only where it is short, or has changed a lot. */
  readonly text?: string;
  /** It has little text, and at most one link within the site. */
  readonly bare?: true;
  /** The step gave few or no items, but the values of the earlier ones still stand in the page. */
  readonly showsOldItems?: true;
}

/** A page that gives a fifth of its earlier items or links, or less, has collapsed. */
export const hasCollapsed = (now: number, then: number): boolean => then > 0 && now <= then / 5;

export interface ResponseFacts extends Validators {
  readonly status: number;
  /** The media type, with no parameters. */
  readonly type: string;
  readonly bytes: number;
  readonly textHash?: string;
  readonly look?: PageLook;
  /** The page has scripts and almost no text or links, so it may need `render`. */
  readonly scriptOnly?: true;
}

/**
 * `unreachable`: no connection was made (DNS, refused, connect time-out), so nothing was sent.
 * `offline`: as that, and the error points at this machine's network rather than at the host.
 * `network`: the connection broke, or the response was cut short or unreadable.
 * `timeout`: the response took longer than `timeout`.
 * `tls`: a certificate was refused. `private`: the private-address guard refused the address.
 * `limit`: a stated limit was passed. `step`: the spider's code failed. `browser`: Chromium crashed.
 * `setup`: no request of this crawl can work until a person acts (no Chromium, a broken spider, a full disk).
 */
export type ErrorKind =
  'unreachable' | 'offline' | 'network' | 'timeout' | 'tls' | 'private' | 'limit' | 'step' | 'browser' | 'setup';

/** What only the worker can know of an error. */
export interface ErrorFlags {
  /** For `setup`: it came before any request went out. */
  readonly unsent?: true;
  /** The proxy is down, hangs or wants another login. */
  readonly atProxy?: true;
  /** For `offline`: the resolver does answer, but with SERVFAIL for every name. */
  readonly resolverFails?: true;
}

export interface LogLine {
  readonly level: 'debug' | 'info' | 'warn' | 'error';
  readonly message: string;
}

/** Set when the job went to the network. It holds no clock reading, as machines' clocks differ. */
export interface Timing {
  /** From the start of the request to the end of the response. */
  readonly tookMs: number;
  /** From the end of the response to the end of the job. The host has rested that long already. */
  readonly sinceMs: number;
}

export interface SetCookie {
  readonly url: string;
  /** One `Set-Cookie` value. */
  readonly header: string;
  /** The response's `Date`, in epoch milliseconds. `Expires` counts from it, as the server's clock may be wrong. */
  readonly sentAt?: number;
}

/** What `render: 'auto'` goes by. A page with no script that could change it has none. */
export interface ScriptFacts {
  /** The same for pages that have the same scripts, and the same empty places for those to fill. */
  readonly digest: string;
  /** The step read `page.responses`. */
  readonly wantsData: boolean;
  /** The page was rendered, and fetched JSON or failed to. */
  readonly fetchedData: boolean;
}

export type OutcomeBody =
  /** The step ran, or the file was saved or filtered out. */
  | {
      readonly kind: 'page';
      readonly response: ResponseFacts;
      readonly output: StepOutput;
      readonly record?: Uint8Array;
      readonly scripts?: ScriptFacts;
    }
  /** A 304, or the same body. Validators are given where the server sent new ones. */
  | { readonly kind: 'unchanged'; readonly etag?: string; readonly lastModified?: string }
  /** `location` is absolute and has no fragment. */
  | {
      readonly kind: 'redirect';
      readonly status: number;
      readonly location: string;
      readonly referrerPolicy?: ReferrerPolicy;
      readonly record?: Uint8Array;
    }
  /** A status that the step doesn't accept. */
  | { readonly kind: 'status'; readonly status: number; readonly retryAfterMs?: number }
  /** An answer that stands in for the page, such as a challenge or an empty body. */
  | { readonly kind: 'blocked'; readonly reason: string; readonly retryAfterMs?: number }
  /** `login.expired` was true of the response. */
  | { readonly kind: 'expired'; readonly status: number }
  /** `record` is the page behind a failed step. */
  | ({
      readonly kind: 'error';
      readonly error: ErrorKind;
      readonly message: string;
      readonly record?: Uint8Array;
      readonly scripts?: ScriptFacts;
    } & ErrorFlags)
  /** What it found is in `addresses`. */
  | { readonly kind: 'inferred'; readonly inference: Inference }
  | { readonly kind: 'lookup' }
  /** A 2xx robots.txt, decoded as Latin-1 so that each byte is kept. */
  | { readonly kind: 'robots'; readonly text: string }
  /** `nextOffset` is left out after the last batch. A `routed` job gives `matching`, the steps that have a `match`. */
  | {
      readonly kind: 'start';
      readonly links: PackedLinks;
      readonly nextOffset?: number;
      readonly matching?: readonly string[];
    }
  | { readonly kind: 'hook'; readonly output: StepOutput }
  | { readonly kind: 'described'; readonly outline: SpiderOutline }
  | { readonly kind: 'repaired'; readonly repair: Repair }
  /** The job's thread or machine went away through no fault of the job. `unsent`: its request is known not to have gone out. */
  | { readonly kind: 'lost'; readonly unsent?: true };

export type Outcome = OutcomeBody & {
  readonly attempt: string;
  readonly timing?: Timing;
  /** Set where the response had `Vary`. */
  readonly variant?: Variant;
  /** The host's addresses: from a lookup, or where one of them is not in the job's route. */
  readonly addresses?: readonly string[];
  /** They count even if the step failed. */
  readonly cookies?: readonly SetCookie[];
  /** From `page.log`. */
  readonly logs?: readonly LogLine[];
};

/** Every rule of a spider without code has found its value, so the page has no need of its scripts. A last page has no `next`. */
export function isFilled({ rules = {}, items }: Pick<StepOutput, 'rules' | 'items'>): boolean {
  const found = Object.entries(rules).flatMap(([rule, matched]) => (/\.next\b/.test(rule) ? [] : matched));
  const values = items.flatMap(({ json }) => Object.values(JSON.parse(json) as Record<string, unknown>));
  return found.length > 0 && found.every(Boolean) && values.every((value) => value !== null && value !== '');
}
