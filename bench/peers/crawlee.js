// Crawlee's CheerioCrawler, tuned: its own seen-set, storage in memory, a fixed concurrency, no sessions and no log.
import fs from 'node:fs';
import { createRequire } from 'node:module';

const { modules, origin, start, out, concurrency, cap = Infinity } = JSON.parse(process.argv[2]);
const { CheerioCrawler, Configuration, log, LogLevel } = createRequire(`${modules}/`)('@crawlee/cheerio');
log.setLevel(LogLevel.OFF);

const rows = fs.createWriteStream(out);
const seen = new Set([start]);

async function requestHandler({ request, $, crawler }) {
  rows.write(`${JSON.stringify({ url: request.url, title: $('title').first().text() })}\n`);
  const found = [];
  for (const href of new Set(Array.from($('a[href]'), (link) => link.attribs.href.split('#')[0]))) {
    const url = URL.parse(href, request.url)?.href;
    if (!url?.startsWith(`${origin}/`) || seen.has(url) || seen.size >= cap) continue;
    seen.add(url);
    found.push({ url, uniqueKey: url });
  }
  if (found.length > 0) await crawler.requestQueue.addRequests(found);
}

const crawler = new CheerioCrawler(
  {
    requestHandler,
    minConcurrency: concurrency,
    maxConcurrency: concurrency,
    maxRequestRetries: 0,
    useSessionPool: false,
    persistCookiesPerSession: false,
    preNavigationHooks: [
      (_, got) => void Object.assign(got, { useHeaderGenerator: false, http2: false, followRedirect: false }),
    ],
  },
  new Configuration({ persistStorage: false, availableMemoryRatio: 0.9 }),
);
await crawler.run([{ url: start, uniqueKey: start }]);
rows.end(() => process.exit());
