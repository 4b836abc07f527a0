// Every setting is declared here, once: parsing, defaults, help and the reference table all come from this file.
import { availableParallelism } from 'node:os';
import { messageOf, UsageError } from './errors.js';
import type { JsonValue } from './json.js';
import { NOTIFICATION_TYPES } from './notification.js';
import * as types from './setting-types.js';
import { count, duration, flag, listOf, orWord, share, size, text, timeLimit } from './setting-types.js';
import { didYouMean } from './suggest.js';
import { VERSION } from './version.js';

export interface Setting<Value> {
  readonly type: types.SettingType<Value>;
  /** The default, as a user would write it. */
  readonly initial: string;
  readonly help: string;
  /** What the docs show where the default depends on the machine or the release. */
  readonly shownDefault?: string;
  /** It belongs to the process, so a spider can't set it. */
  readonly process?: true;
  /** It acts as the daemon's user (a path, a private network), so only a local user or an admin may set it. */
  readonly privileged?: true;
  /** It may hold a password. */
  readonly secret?: true;
}

type Traits = Omit<Setting<unknown>, 'type' | 'initial' | 'help'>;

function setting<Value>(
  type: types.SettingType<Value>,
  initial: string,
  help: string,
  traits?: Traits,
): Setting<Value> {
  return { type, initial, help, ...traits };
}

const optional = <Value>(type: types.SettingType<Value>): types.SettingType<Value | null> => orWord('none', type);

// prettier-ignore
export const SETTINGS = {
  delay: setting(orWord('auto', duration), 'auto', 'The rest between requests to one host, counted over all crawls. With `auto`, each connection rests as long as its last response took, and at least 100 ms. With a duration, the host gets one request at a time, with that long between them. `0` means no rest.'),
  hostConcurrency: setting(count(1, 1024), '2', 'The most requests that are open to one host at a time.'),
  addressConcurrency: setting(orWord('auto', count(1, 10_000)), 'auto', 'The most requests that are open to one IP address, over all its names and all crawls. `auto` is 8, or `hostConcurrency` if that is more.'),
  robots: setting(flag, 'true', 'Obey robots.txt and its `Crawl-delay`.'),
  sitemaps: setting(flag, 'true', 'Have the built-in site spider read the sitemaps that robots.txt names.'),

  concurrency: setting(count(1, 10_000), '128', 'The most requests that one process has open at a time.', { process: true }),
  threads: setting(count(1, 256), String(availableParallelism()), 'The most worker threads.', { process: true, shownDefault: 'cores' }),
  threadIdle: setting(timeLimit, '30s', 'How long an idle thread lives. One thread may stay.', { process: true }),
  threadMemory: setting(size, '1GB', 'The memory of one worker thread: its heap and buffers. A step that needs more fails its own request.', { process: true }),
  lease: setting(timeLimit, '10s', 'Cluster only: how long a silent coordinator or worker is trusted.', { process: true }),

  timeout: setting(timeLimit, '60s', 'The time for a whole response.'),
  connectTimeout: setting(timeLimit, '10s', 'The time to open a connection.'),
  stepTimeout: setting(timeLimit, '30s', 'A step that runs longer, even in a loop, fails its own request.'),
  retries: setting(count(0, 100), '2', 'Further tries after a network error, 408, 429 or 5xx. A POST that was sent is tried again only if its request sets `retries`.'),
  retryPause: setting(duration, '1s', 'The pause before the first retry. It doubles each time.'),
  redirects: setting(count(0, 100), '10', 'The most redirects of one request.'),
  maxBody: setting(size, '32MB', 'The largest page, after decompression.'),
  maxDownload: setting(size, '2GB', 'The largest download, after decompression.'),

  hosts: setting(listOf(types.hostPattern), '', 'The hosts whose links are followed. `*.example.com`, `example.com:*` (any port) and `*` work. Narrowing it removes the rows of the pages that are left out.', { shownDefault: "the start URLs'" }),
  include: setting(listOf(text), '', 'Follow only links whose path and query match one of these globs. `*` matches any characters. Start URLs are exempt. The rows of pages that no longer match are removed.'),
  exclude: setting(listOf(text), '', 'Follow no link whose path and query match one of these globs. Start URLs are exempt. The rows of pages that now match are removed.'),
  maxDepth: setting(optional(count(0)), 'none', 'How many links deep to go. Start pages have depth 0.'),
  maxPages: setting(optional(count(1)), 'none', 'Stop after this many pages since the crawl was last started.'),
  maxTime: setting(optional(timeLimit), 'none', 'Stop this long after the crawl was last started, once the open requests have ended. `--max-time` sets it.'),
  maxHostPages: setting(optional(count(1)), 'none', "The most pages that one round asks of one host. The rows of the host's other pages are kept."),
  privateHosts: setting(flag, 'false', 'Connect to loopback, private and link-local addresses, even of hosts that the start URLs and `hosts` do not name in full.', { privileged: true }),
  traps: setting(listOf(types.oneOf(['segments', 'query', 'length', 'calendar', 'content', 'actions', 'false', 'true'])), 'true', 'The trap rules to apply: `true` for all, `false` for none, or a list of `segments`, `query`, `length`, `calendar`, `content` and `actions`.'),
  dropTracking: setting(flag, 'false', 'Drop tracking parameters, such as `utm_source` and `gclid`, from links.'),
  dropParams: setting(listOf(text), '', 'Globs of the query parameters to take out of links, such as `sort,filter_*`.'),
  variants: setting(types.oneOf(['skip', 'follow']), 'follow', '`skip`: learn which URLs only show known content in another way, such as sort orders and print views. Fetch those last, sample them, and skip the rest.', { shownDefault: '`skip` in the built-in spiders, else `follow`' }),
  nofollow: setting(flag, 'false', 'Leave links alone that `rel="nofollow"`, a robots meta tag or `X-Robots-Tag` marks.'),

  refresh: setting(types.refresh, 'always', 'How long a page is left alone, for the steps that have no `refresh` of their own. `auto`: until its sitemap date moves, or else about as long as it takes to change.'),
  refreshAtMost: setting(duration, '30d', 'The longest that `refresh: auto` leaves a page alone.'),

  userAgent: setting(types.headerValue, `crawld/${VERSION}`, 'The `User-Agent` header.', { shownDefault: '`crawld/VERSION`' }),
  headers: setting(types.headers, '', 'Headers for every request. `Authorization` and `Cookie` go only to the hosts of the start URLs.', { secret: true }),
  referer: setting(flag, 'true', 'Send `Referer` and `Origin` as a browser does.'),
  basicAuth: setting(optional(text), 'none', '`USER:PASSWORD` for Basic or Digest authentication at the hosts of the start URLs.', { secret: true }),
  cookieFile: setting(optional(text), 'none', "A browser's `cookies.txt`. It is imported again whenever it has changed.", { privileged: true }),
  proxy: setting(listOf(types.proxyUrl), '', 'HTTP, HTTPS or SOCKS5 proxies, used in turn. One that fails is rested.', { privileged: true, secret: true, shownDefault: 'from the environment' }),
  caFile: setting(optional(text), 'none', 'A PEM file of further certificate authorities to trust.', { privileged: true }),
  insecureTls: setting(flag, 'false', 'Accept bad certificates.'),
  http2: setting(flag, 'true', 'Use HTTP/2 where the server offers it.'),

  render: setting(types.flagOrAuto, 'false', 'Load every page in Chromium. `auto`: only those where that gives more.'),
  browser: setting(optional(text), 'none', 'The path of Chromium.', { privileged: true, shownDefault: 'found on PATH' }),
  browserTabs: setting(count(1, 64), '4', 'The most pages that one worker thread renders at once.'),
  browserBlock: setting(listOf(types.oneOf(['image', 'font', 'media', 'stylesheet'])), 'image,font,media', 'The kinds of resource that the browser does not load.'),

  downloads: setting(text, './downloads', 'The folder for `page.download`, or `s3://BUCKET/PREFIX`.', { privileged: true }),
  columns: setting(listOf(text), '', 'The columns of CSV files. Other fields are left out of them. In a snapshot, these fields come first.', { shownDefault: "the first item's fields" }),
  keepRounds: setting(orWord('all', count(0)), 'all', "How many earlier rounds' CSV and JSON lines files to keep. Older ones are deleted."),
  keepChanges: setting(orWord('all', duration), '90d', "How long a round's changes are kept for `crawlctl changes`, `history` and `why`. Then they are deleted."),
  maxBacklog: setting(size, '64MB', 'How far an output may fall behind before the crawl waits for it.'),
  sinkTimeout: setting(timeLimit, '60s', 'The time for a database or a sink module to take one batch, and for one request to S3. Then it is tried again.'),
  notifyOn: setting(listOf(types.oneOf(NOTIFICATION_TYPES)), 'items.changed,round.held,round.failed,crawl.crashed', 'Which notifications `--notify` sends: `items.changed`, `round.held`, `round.failed`, `crawl.crashed` and `round.ended`.', { shownDefault: 'all but `round.ended`' }),
  notifySecret: setting(optional(types.signingKey), 'none', 'The key that signs webhooks: `whsec_`, then base64.', { secret: true }),
  archive: setting(flag, 'false', 'Keep responses in the state folder, as WARC 1.1 gzipped per record.'),
  archiveMaxAge: setting(optional(duration), 'none', 'Delete archive files that are older than this.'),
  archiveMaxSize: setting(optional(size), 'none', "Delete the oldest archive files while a crawl's archive is larger than this."),

  failTolerance: setting(share, '1%', 'The share of requests that may fail in a round that still counts as a success, for the last-success metric and for `round.failed`.'),
  alarm: setting(flag, 'true', 'Hold the crawl when a site looks redesigned or broken, or too much would be removed. With `false`, such changes and removals reach your outputs.'),
  maxShrink: setting(share, '25%', "Hold a round whose net loss, the items removed less those added, is this share of a step's items and more than 10."),
  alarmFilled: setting(share, '95%', 'How often an earlier round must have filled a field for the alarm to watch it.'),
  alarmEmpty: setting(share, '50%', "The share of a step's pages that must go empty to raise the alarm."),
  alarmPages: setting(count(1), '5', 'The fewest pages of a step that raise the alarm. A step with fewer needs three quarters of its pages.'),
} as const;

export type SettingName = keyof typeof SETTINGS;

/** Parsed values: milliseconds, bytes, fractions; `null` for `none`, `auto` and `all`. Plain JSON. */
export type Settings = { readonly [Name in SettingName]: ReturnType<(typeof SETTINGS)[Name]['type']['parse']> };

/** Settings as users write them, in a spider, a config file or after `-s`. */
export type WrittenSettings = Readonly<Record<string, JsonValue>>;

export function settingNamed(name: string): Setting<unknown> {
  if (Object.hasOwn(SETTINGS, name)) return SETTINGS[name as SettingName];
  throw new UsageError(`There is no setting "${name}".${didYouMean(name, Object.keys(SETTINGS))}`);
}

function parseSetting(name: string, given: JsonValue): unknown {
  const { type } = settingNamed(name);
  try {
    return type.parse(given);
  } catch (error) {
    throw new UsageError(`Setting "${name}": ${messageOf(error)}.`);
  }
}

/** The defaults, overlaid with each layer in turn. Throws a `UsageError` for an unknown or malformed setting. */
export function resolveSettings(...layers: readonly WrittenSettings[]): Settings {
  const defaults = Object.entries(SETTINGS).map(([name, { initial }]): [string, JsonValue] => [name, initial]);
  const written = [...defaults, ...layers.flatMap((layer) => Object.entries(layer))];
  return Object.fromEntries(written.map(([name, given]) => [name, parseSetting(name, given)])) as Settings;
}

/** Parts the settings that belong to the process from those that belong to a crawl. */
export function splitSettings(written: WrittenSettings): Record<'ofProcess' | 'ofCrawl', WrittenSettings> {
  const part = (ofProcess: boolean): WrittenSettings =>
    Object.fromEntries(Object.entries(written).filter(([name]) => Boolean(settingNamed(name).process) === ofProcess));
  return { ofProcess: part(true), ofCrawl: part(false) };
}
