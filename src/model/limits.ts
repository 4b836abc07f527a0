// Limits that are no setting. The table in the docs comes from this file.

export interface Limit {
  readonly value: number;
  readonly unit: 'bytes' | 'characters' | 'ms' | 'count';
  /** What is limited, and what happens past the limit. */
  readonly help: string;
}

const limit = (value: number, unit: Limit['unit'], help: string): Limit => ({ value, unit, help });
const KB = 1024;
const MB = 1024 * KB;

// prettier-ignore
export const LIMITS = {
  headerSize: limit(256 * KB, 'bytes', "A response's headers. Past it the request fails."),
  nesting: limit(512, 'count', 'Depth of the page tree. Deeper elements become siblings, as in a browser.'),
  pageElements: limit(2_000_000, 'count', 'Elements in the page tree. Past it a selector fails the request.'),
  markdownNesting: limit(48, 'count', 'Depth of the elements that shape Markdown. Deeper ones give their text, links and images only.'),
  markdownScoring: limit(20_000, 'count', 'Nodes of a page that are scored to find its main content. A larger page, or one as costly for its long text or lists, only loses its navigation, header and footer.'),
  tableColumns: limit(2000, 'count', 'Columns of a table that `table` reads. Past it the request fails. One cell spans at most 1,000, as in a browser.'),
  tableCells: limit(2_000_000, 'count', 'Cells of that table, with its spans filled in. Past it the request fails.'),
  inferredListPages: limit(3, 'count', 'Pages of a list that `new --auto` reads to write its spider.'),
  inferredDetailPages: limit(6, 'count', "Records' own pages that it reads."),
  inferredRecords: limit(1000, 'count', 'Records that it finds the fields from. Of more, it takes an even sample.'),
  inferredFields: limit(60, 'count', 'Fields that it writes for a step. It says if there are more.'),
  inferredNodes: limit(300_000, 'count', 'Elements and texts of a page that it reads. A larger page is refused.'),
  inferenceTime: limit(120_000, 'ms', 'How long it may work on the pages at hand. Then it gives up.'),
  linksPerPage: limit(200_000, 'count', 'Requests that one page makes. Past it the request fails.'),
  urlLength: limit(64 * KB, 'characters', 'Any URL. A longer link is skipped, whatever `traps` says.'),
  hostName: limit(255, 'characters', "The name of a link's or a redirect's host. Past it a link is skipped, and a redirect fails."),
  trapUrlLength: limit(2048, 'characters', "A link's URL, under the trap rule `length`."),
  trapRepeats: limit(8, 'count', 'Times that one path segment, or one query pair, occurs in a link, under the trap rules `segments` and `query`. Repeats of different words in a path add up.'),
  trapCycles: limit(3, 'count', "Times in a row that a group of segments occurs in a link's path, under the trap rule `segments`."),
  trapParts: limit(64, 'count', "Segments in a link's path, and pairs in its query, under the trap rules `segments` and `query`."),
  trapNesting: limit(5, 'count', "Layers of escaping, or of URLs inside URLs, in a link's query, under the trap rule `query`."),
  trapYearsAhead: limit(10, 'count', "Years ahead that a calendar's link may point, under the trap rule `calendar`."),
  trapYearsBack: limit(40, 'count', "Years back that a calendar's link may point, under the trap rule `calendar`."),
  sitemapSize: limit(64 * MB, 'bytes', 'A sitemap, unpacked. It holds in place of a smaller `maxBody`. Past it the request fails.'),
  tagAttributes: limit(10_000, 'count', 'Attributes of one tag that the link scan reads. Of the rest, only the last is read.'),
  listLine: limit(MB, 'characters', 'One line of a list of URLs. A longer one is an error.'),
  trapSameContent: limit(20, 'count', 'Pages in a chain that all have the same text, under the trap rule `content`.'),
  anchorText: limit(200, 'characters', 'Anchor text kept for a link. The rest is cut.'),

  itemSize: limit(8 * MB, 'bytes', 'One item as JSON. Past it the request fails.'),
  itemKey: limit(8 * KB, 'characters', 'A key given to `emit`. Past it the request fails.'),
  pageOutput: limit(64 * MB, 'bytes', 'All the items, requests and reports of one page. Past it the request fails.'),
  itemNesting: limit(100, 'count', "Levels of objects and lists in an item, a report or a request's `data`. Past it the request fails. It also holds for a YAML or JSON spider and a config file."),
  stepLogLines: limit(200, 'count', 'Lines that one step logs with `page.log`. The rest are dropped.'),
  stepLogLine: limit(8 * KB, 'characters', "One line of `page.log`, or a step's error. The rest is cut."),
  pagesAhead: limit(100, 'count', 'The option `ahead` of `next`. More is an error.'),
  declaredSpider: limit(MB, 'bytes', 'A YAML or JSON spider. A larger one is refused.'),
  declaredText: limit(2 * KB, 'characters', 'A selector, a regex or a name in a YAML or JSON spider. A longer one is refused.'),
  declaredAliases: limit(200, 'count', 'Aliases in a YAML spider or a config file. More are refused.'),
  startRange: limit(100_000_000, 'count', 'URLs that the numeric ranges of one start entry give. More are refused.'),

  idleConnections: limit(1024, 'count', 'Idle connections that one worker thread keeps. All threads together keep to an eighth of `ulimit -n`. The longest idle is closed.'),
  connectionIdle: limit(15_000, 'ms', 'How long an idle connection is kept.'),
  dnsNames: limit(10_000, 'count', 'Names in the DNS cache of one worker thread. The oldest is dropped.'),
  dnsAge: limit(60_000, 'ms', 'How long a DNS answer is cached.'),

  slowRequest: limit(1000, 'ms', "How long a request can keep another crawl from its share of `concurrency`. Then that crawl gets a place on top."),
  threadHold: limit(1000, 'ms', "How long a crawl's code may hold a thread without a pause while other crawls run. Then the crawl gets threads of its own."),
  threadWait: limit(5000, 'ms', "How long requests wait on a thread that another crawl's code holds. Then the thread is ended, and its requests are queued again."),
  slowCrawls: limit(8, 'count', 'Crawls that have threads of their own. Further ones share these.'),
  stopGrace: limit(2000, 'ms', 'How long a stop waits for a running step. Then the step is ended, and its request is queued again.'),
  stopGracePost: limit(10_000, 'ms', 'The same, where that would fail a POST that was sent.'),

  smallBody: limit(256 * KB, 'bytes', 'A page that is read at once. Larger ones share an eighth of `threadMemory` in each thread, and wait their turn. That wait does not count against `timeout`.'),
  operatorWait: limit(60_000, 'ms', "The `stepTimeout`, `connectTimeout`, `delay` and `retryPause` that an operator may set, unless the daemon's default is more."),
  operatorTimeout: limit(300_000, 'ms', 'The same for `timeout`.'),

  sinkBatch: limit(1000, 'count', 'Items in one call of a sink module.'),
  sinkPause: limit(30_000, 'ms', 'The pause between tries of a sink that is down. It doubles up to this.'),
  sinkClosing: limit(5000, 'ms', 'How long a stop waits for a sink that takes nothing. The rest is delivered on resume.'),
  sinkLock: limit(10_000, 'ms', "How long a frozen process can hold a SQL sink's table. Then the server drops its connection."),
  fileRewrites: limit(3, 'count', 'Times in one round that a running crawl writes its file anew, after something else changed it. Then it stops.'),
  archiveFile: limit(128 * MB, 'bytes', 'One WARC file. The next record starts a new one.'),

  browserRequests: limit(2000, 'count', 'Requests that one rendered page makes. Further ones fail in the page.'),
  browserResponses: limit(500, 'count', 'JSON answers that one rendered page keeps for `page.responses`. A step that reads them is told of any that are left out.'),
  browserResponsesSize: limit(16 * MB, 'bytes', 'The size of those answers together.'),
  pageKinds: limit(2000, 'count', 'Kinds of page for which a crawl remembers whether rendering gives more. The oldest is dropped, and tried again when it is next met.'),
  browserCache: limit(32 * MB, 'bytes', 'Scripts and styles that one worker thread keeps for rendered pages. The oldest is dropped.'),
  screenshotSide: limit(16_384, 'count', "Pixels of a screenshot's height and width. The rest is cut."),

  cookiesPerHost: limit(180, 'count', 'Cookies for one domain. The least recently used is dropped.'),
  cookiesPerCrawl: limit(20_000, 'count', 'Cookies in one crawl. Those of the least recently used domain are dropped.'),
  cookieSize: limit(4 * KB, 'bytes', "A cookie's name and value. A larger one is ignored, as in a browser."),

  robotsSize: limit(500 * KB, 'bytes', 'robots.txt. The rest is ignored.'),
  robotsRedirects: limit(5, 'count', 'Redirects of robots.txt. Past it the file counts as missing.'),
  robotsAge: limit(86_400_000, 'ms', 'How long robots.txt is cached.'),
  hostHold: limit(86_400_000, 'ms', 'The longest `Retry-After` or `Crawl-delay`. A longer one counts as this.'),
  attempts: limit(250, 'count', 'Tries and hops of one request that `why` shows. The oldest are dropped.'),
  roundHistory: limit(1000, 'count', "Rounds in a crawl's history. The oldest are dropped."),
  priorities: limit(20_000, 'count', 'Different priorities that wait at one origin. A further one counts as the nearest of them.'),
  startBacklog: limit(20_000_000, 'count', "Waiting requests at which the reading of a lazy `start` pauses."),
  hostPatience: limit(5, 'count', 'Tries, besides `retries`, that a host gets when it stops answering in the middle of a round. Then its requests fail.'),
  refusalRun: limit(8, 'count', 'Pages in a row that a host answers with 403, 5xx or a blocked page. Then it is slowed.'),
  refusalSamples: limit(8, 'count', "Further pages, from all over its queue, that a host refuses while it serves no known page either. Then it is given up."),
  proxyMisses: limit(3, 'count', 'Requests in a row for which a proxy that has worked gives 502 or 504, or opens no tunnel, while another reaches the host. Then it is rested.'),
  addressAge: limit(600_000, 'ms', "How long a host's addresses are trusted with no request to it. Then they are looked up again."),
  hostAddresses: limit(16, 'count', 'Addresses of one host that `addressConcurrency` counts. Further ones are ignored.'),
  hostGivenUp: limit(600_000, 'ms', 'How long a host stays given up. A request found later tries it again.'),
  outage: limit(86_400_000, 'ms', "How long a crawl waits while this machine's network is down."),
  trapSameContentTotal: limit(200, 'count', 'Pages in branching chains that all have the same text, under the trap rule `content`.'),
  workerDeaths: limit(8, 'count', "A cluster's workers that die, one after another, while they have one request. Then that request fails."),
  loginAge: limit(300_000, 'ms', 'How long a new login serves to ask again for pages that answered 404 or 410.'),
  loginTries: limit(3, 'count', 'Logins in a row that fail or bring no page. Then the crawl stops.'),

  crawlName: limit(100, 'characters', "A crawl's name. A longer one is refused."),
  keptLogLines: limit(1000, 'count', 'Log lines of one crawl that are kept for `crawlctl logs`. The oldest are dropped.'),
  logText: limit(4 * KB, 'characters', 'A message or a field of a log line. The rest is cut.'),
  scheduleInterval: limit(100, 'ms', 'The shortest interval of a schedule. A shorter one is refused.'),
  storeCheck: limit(1024 * MB, 'bytes', "The store's tables that are read whole before it is opened. Of the others, only the sizes are checked then."),
  storePause: limit(30_000, 'ms', 'The longest pause before a store that failed a write is opened again. It is a second, and doubles while the store opens but takes no write.'),
  reopenPause: limit(300_000, 'ms', 'The longest pause before a crashed crawl is opened again. It starts at a second and doubles.'),
  metricSteps: limit(100, 'count', 'Steps of one crawl that metrics name. Further ones count as `(other)`.'),

  requestSize: limit(MB, 'bytes', 'The body of a request to the control API. A larger one is refused.'),
  uploadSize: limit(64 * MB, 'bytes', 'The same, where it carries a spider, start URLs or a page to try.'),
  controlConnections: limit(1024, 'count', 'Open connections to `--listen`. Further ones are dropped.'),
  failedSignIns: limit(10, 'count', 'Wrong tokens from one address within `signInWindow`. Then only tokens that have worked from there are looked at.'),
  signInWindow: limit(60_000, 'ms', 'How long wrong tokens count against an address.'),
  users: limit(1000, 'count', 'Users. Past it `user add` is refused.'),
  auditAge: limit(400 * 86_400_000, 'ms', 'How long the audit log keeps an entry.'),
  keptSpiders: limit(200, 'count', 'Spiders that one user keeps in the console. Past it a new one is refused.'),
  keptVersions: limit(50, 'count', 'Versions of one kept spider. The oldest is dropped.'),
  assetSize: limit(2 * MB, 'bytes', "A style sheet or an image of a page in the console's builder. A larger one is left out."),
  trials: limit(4, 'count', 'Checks, tries, fetches and replays that one user has open. Further ones are refused.'),
  searchScan: limit(100_000, 'count', 'Items that one request searches. The answer says where to go on.'),
  daemonAbsence: limit(60_000, 'ms', 'How long `crawlctl wait`, `top` and `logs --follow` wait for a daemon to come back.'),
} as const;
