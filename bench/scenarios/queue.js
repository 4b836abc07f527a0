// Fills the queue, kills the process, and starts it again. Queued pages answer slowly, so that they stay queued.
import { newCrawl, STOPPED } from '../rig/crawld.js';
import { BenchError } from '../rig/failure.js';
import { serveGenerated, writeUrlList } from '../rig/generated.js';
import { mediansOf, repeat } from '../rig/report.js';

const LINKS_A_PAGE = 500;
const LEAF_LATENCY_MS = 500;

const known = (counts) => (counts ? counts.queued + counts.inFlight + counts.fetched : 0);

async function fillAndKill(bench, server, list, urls) {
  const crawl = newCrawl(bench, ['--urls', list], { delay: 0, hostConcurrency: 16 });
  const began = performance.now();
  const first = crawl.start();
  await first.until(`${urls} URLs are queued`, async () => known(await crawl.counts()) >= urls);
  const killedAt = performance.now();
  await first.end('SIGKILL');
  const filling = await first.usage(['SIGKILL']);

  await server.reset();
  const second = crawl.start();
  await second.until('it fetches again', async () => (await server.tally()).pages > 0, 25);
  const resumeSeconds = (performance.now() - killedAt) / 1000;
  await second.until('a page is stored', async () => (await crawl.counts())?.fetched > 0);
  await second.end('SIGTERM');
  const resuming = await second.usage([0, STOPPED]);
  const kept = known(crawl.finalCounts());
  if (kept !== urls) throw new BenchError(`After the kill crawld knows ${kept} URLs, not ${urls}.`);
  crawl.remove();
  return {
    URLs: urls,
    'new URLs/s': urls / ((killedAt - began) / 1000),
    'CPU-µs a URL': (1000 * filling.cpuMs) / urls,
    'peak MB': Math.max(filling.peakMb, resuming.peakMb),
    'seconds from a kill to fetching': resumeSeconds,
  };
}

async function measure(bench, server, list, urls) {
  const medians = mediansOf(await repeat(bench.runs, () => fillAndKill(bench, server, list, urls)));
  const target = (name, side, bound) => [name, medians[name], side, bound];
  bench.report.table([medians]);
  bench.report.targets(
    target('peak MB', 'at most', 512),
    target('new URLs/s', 'at least', 60_000),
    target('seconds from a kill to fetching', 'at most', 10),
  );
}

export async function queueByLinks(bench) {
  const server = await serveGenerated({ fan: LINKS_A_PAGE, leafLatencyMs: LEAF_LATENCY_MS });
  const pages = Math.ceil(bench.size / LINKS_A_PAGE);
  // One page links them all. A long list is queued in batches, between which the slow pages could get in.
  const list = writeUrlList(bench.folder, 1, () => `${server.originOf(0)}/fans/${pages}`);
  await measure(bench, server, list, 1 + pages * (1 + LINKS_A_PAGE));
}

export async function queueByList(bench) {
  const server = await serveGenerated({ leafLatencyMs: LEAF_LATENCY_MS });
  const list = writeUrlList(bench.folder, bench.size, (n) => `${server.originOf(0)}/leaf/${n}`);
  await measure(bench, server, list, bench.size);
}
