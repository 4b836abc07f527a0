// Every key of the store is made here. Values are JSON unless a comment says otherwise.
import type { KeyRange } from '../model/backend.js';

/** All keys that start with `prefix`, which ends in a slash. */
export const under = (prefix: string): KeyRange => ({ gte: prefix, lt: `${prefix.slice(0, -1)}0` });

/** What is left of a range after `key`. */
export const after = (range: KeyRange, key: string): KeyRange => ({ gte: `${key}\u0001`, lt: range.lt });

/** A whole number as text that sorts as the number does: a letter for its length, then its digits. */
export function sortable(value: number): string {
  const digits = value.toString(36);
  return String.fromCharCode(96 + digits.length) + digits;
}

export const fromSortable = (text: string): number => parseInt(text.slice(1), 36);

/** A set of keys with one prefix. */
export interface Table<Parts extends unknown[]> {
  readonly all: KeyRange;
  key(...parts: Parts): string;
  /** A key without its prefix. */
  rest(key: string): string;
}

function table<Parts extends unknown[]>(prefix: string, join: (...parts: Parts) => string): Table<Parts> {
  return { all: under(prefix), key: (...parts) => prefix + join(...parts), rest: (key) => key.slice(prefix.length) };
}

const byName = (prefix: string): Table<[name: string]> => table(prefix, (name: string) => name);
const byNumber = (prefix: string): Table<[value: number]> => table(prefix, sortable);

export const globalKeys = {
  /** The format version, as digits. */
  format: 'format',
  /** Empty. It is in a LevelDB store that began in format 1, and so may have values with no checksum. */
  bareValues: 'bare-values',
  /** `CrawlDefinition`, by crawl. */
  definitions: byName('definition/'),
  /** `Bundle`, by hash. */
  bundles: byName('bundle/'),
  /** Start URLs as lines of text, by the list's hash and the chunk's number. */
  startLists: table('list/', (hash: string, chunk: number) => `${hash}/${sortable(chunk)}`),
  /** `ListSource` (src/daemon/definitions/bundle-store.ts), by the list's hash. It lies among the list's chunks. */
  listSources: table('list/', (hash: string) => `${hash}/source`),
  /** The defaults that `serve` last had, for a crawlctl that opens the state itself. */
  defaults: 'defaults',
  /** The port that the example shop last had, as digits. */
  examplePort: 'example-port',
  /** The crawls whose state is being deleted. The values are empty. */
  erasing: byName('erasing/'),
  users: byName('user/'),
  /** By microseconds since 1970. */
  audit: byNumber('audit/'),
  /** The latest version of each spider that a user keeps, without its text. */
  keptSpiders: (user: string) => byName(`spider/${user}/`),
  keptVersions: (user: string, spider: string) => byNumber(`spider-version/${user}/${spider}/`),
} as const;

export type CrawlKeys = ReturnType<typeof keysOfCrawl>;

// The tables of each URL have one-letter names, as they are repeated in every key.
// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- CrawlKeys is derived from it
export function keysOfCrawl(crawl: string) {
  const root = `c/${crawl}/`;
  return {
    all: under(root),
    definition: globalKeys.definitions.key(crawl),
    /** `Progress`. */
    progress: `${root}progress`,
    /** `RoundRecord`, by round. */
    rounds: byNumber(`${root}round/`),
    /** The hosts of this round's start URLs: `{round, named}`. A host that a start URL only led to is not named. */
    startHosts: byName(`${root}host/`),
    /** The request ids of a batch of start URLs, as bytes, by where the batch begins. */
    startIds: byNumber(`${root}start/`),
    /** `RobotsRecord`, by origin. */
    robots: byName(`${root}robots/`),
    /** The cookies of one domain. */
    cookies: byName(`${root}cookies/`),
    /** The digest of the cookie file that was last imported. */
    cookieFile: `${root}cookie-file`,
    login: `${root}login`,
    alarm: `${root}alarm`,
    /** What `render: 'auto'` has learnt (src/crawl/auto-render.ts). */
    autoRender: `${root}auto-render`,
    /** What `variants: skip` has learnt (src/crawl/variants/): `StoredSite` by origin, and two sets of hashes in numbered chunks. */
    variantSites: byName(`${root}variant-site/`),
    variantTexts: byNumber(`${root}variant-text/`),
    variantFacts: byNumber(`${root}variant-fact/`),
    /** `paused` or `stopped`, while a person has halted the crawl's schedule. */
    scheduleHalt: `${root}schedule-halt`,
    /** Which sinks the crawl has, and since when. */
    sinks: `${root}sinks`,
    /** Each sink's cursor, by the digest of its name, with its notes below it. */
    cursors: byName(`${root}cursor/`),
    /** What is still to be told (src/crawl/notify/announcer.ts). */
    announcer: `${root}announcer`,
    /** `ReceiverState` (src/sinks/notify/queue.ts), by the receiver's id. */
    receivers: byName(`${root}receiver/`),
    /** `Pending`, and its body as text, by number. */
    notifications: (receiver: string) => byNumber(`${root}notification/${receiver}/`),
    notificationBodies: (receiver: string) => byNumber(`${root}notification-body/${receiver}/`),
    /** `StoredChunk`, by number. */
    outbox: byNumber(`${root}o/`),

    /** `HostPages` (src/crawl/dispatch/host-budget.ts), by host. */
    hostPages: byName(`${root}host-pages/`),
    /** `HostRefresh` (src/crawl/refresh/plan.ts), by host. */
    hostRefresh: byName(`${root}host-refresh/`),
    /** The date that a sitemap gives a page, and in which round, by request id. */
    sitemapDates: byName(`${root}date/`),
    /** Until when `Retry-After` holds a host, by its name. */
    holds: byName(`${root}hold/`),

    /** `StoredSubqueue` (src/frontier/subqueue.ts): the requests of one priority to one origin. */
    subqueues: table(`${root}h/`, (queue: string, priority: number) => `${queue} ${priority}`),
    /** A segment of `CrawlRequest`s (src/frontier/segment.ts), by queue, priority and the segment's number. */
    queued: table(`${root}q/`, (queue: string, priority: number, n: number) => `${queue} ${priority} ${sortable(n)}`),
    /** `CrawlRequest` that waits for a retry, by when it is due. */
    delayed: table(`${root}d/`, (dueAt: number, id: string) => `${sortable(dueAt)}/${id}`),
    /** The fingerprint set: a `Mark` (see marks.ts), by request id. */
    marks: byName(`${root}s/`),
    /** A request id, by the digest of a URL from which that id can't be worked out: a POST, a redirect's end. */
    aliases: byName(`${root}u/`),

    /** `PageRecord`, by request id. */
    pages: byName(`${root}p/`),
    /** `PackedLinks` as they are, by request id. */
    links: byName(`${root}l/`),
    /** `FailureRecord`, by request id. */
    failures: byName(`${root}f/`),
    /** `ArchivedResponse`, by the digest of method, URL and body. */
    responses: byName(`${root}a/`),
    /** A listing's watermark, by the id of its first page. */
    listings: byName(`${root}n/`),
    /** Pages that a round is about to forget at its end, by request id. The values are empty. */
    orphans: byName(`${root}x/`),
    /** A page whose `done` is still to run, by request id. */
    trees: byName(`${root}t/`),
    /** The reports of one page, by tree and path. */
    reports: table(`${root}r/`, (tree: string, path: string) => `${tree}/${path}`),

    /** `LedgerEntry`, by the digest of the item's key. */
    ledger: byName(`${root}i/`),
    /** `Repeats`, by request id. */
    repeats: byName(`${root}repeat/`),
    /** A `LedgerEntry` that the redesign alarm keeps back, by the digest of the item's key. */
    withheld: byName(`${root}w/`),
    /** `RemovedDownload`, by the digest of its folder and name, until `crawlctl prune` has dealt with it. */
    removedDownloads: byName(`${root}removed-download/`),

    /** `StoredPage`, by the digest of its URL, in a crawl with a page store. */
    pageRows: byName(`${root}pr/`),
    /** A `StoredPage` that waits for the round's end, by the same digest. */
    withheldPages: byName(`${root}pw/`),
    /** `StoredLink`s, and HTML as it is, by the digests of the page's URL and of the value. */
    pageLinks: table(`${root}pl/`, (slot: string, value: string) => `${slot}/${value}`),
    pageHtml: table(`${root}ph/`, (slot: string, value: string) => `${slot}/${value}`),

    /** `HistoryState`. */
    history: `${root}history`,
    /** `LogChunk`, by round and the number of its first change. */
    changeLog: table(`${root}log/`, (round: number, first: number) => `${sortable(round)}/${sortable(first)}`),
    /** `StoredChange`, by the digest of the item's key and the change's number. */
    itemChanges: (slot: string) => byNumber(`${root}change/${slot}/`),
    /** The digest of a removed item's key, by its page's request id or URL digest, and the change's number. */
    removals: (page: string) => byNumber(`${root}removal/${page}/`),
  } as const;
}
