// The shortest crawl, and a very long one.
import { newCrawl, STOPPED } from '../rig/crawld.js';
import { BenchError } from '../rig/failure.js';
import { serveGenerated } from '../rig/generated.js';
import { cpuMs } from '../rig/proc.js';
import { mediansOf, repeat } from '../rig/report.js';

export async function onePage(bench) {
  const server = await serveGenerated({});
  const samples = await repeat(bench.runs * bench.size, async () => {
    const crawl = newCrawl(bench, [`${server.originOf(0)}/leaf/1`], {});
    const usage = await crawl.start().usage();
    const titles = crawl.rows().map((row) => row.title);
    if (titles.join() !== 'leaf 1') throw new BenchError(`crawld gave the titles ${JSON.stringify(titles)}.`);
    return { seconds: usage.seconds, 'CPU-ms': usage.cpuMs, 'peak MB': usage.peakMb };
  });
  const medians = mediansOf(samples);
  bench.report.table([medians]);
  bench.report.targets(['seconds from start to exit', medians.seconds, 'at most', 0.6]);
}

const PARTS = 10;
/** Two stretches of one crawl differ by about this much through noise alone. */
const NOISE = 1.1;

/** The site has no end, so that late pages bring as many new links as early ones. */
async function timeParts(bench, server) {
  const crawl = newCrawl(bench, [`${server.originOf(0)}/tree/1`], { delay: 0, hostConcurrency: bench.concurrency });
  const program = crawl.start();
  const parts = [];
  let last = { pages: 0, at: performance.now(), cpu: 0 };
  for (let part = 1; part <= PARTS; part++) {
    const goal = Math.max(last.pages + 1, (bench.size * part) / PARTS);
    const pages = await program.until(`${goal} pages are fetched`, async () => {
      const fetched = (await crawl.counts())?.fetched;
      return fetched >= goal && fetched;
    });
    const now = { pages, at: performance.now(), cpu: cpuMs(program.child.pid) };
    const perPage = (name) => (now[name] - last[name]) / (pages - last.pages);
    parts.push({ 'up to page': pages, 'ms a page': perPage('at'), 'CPU-ms a page': perPage('cpu') });
    last = now;
  }
  await program.end('SIGTERM');
  const { peakMb } = await program.usage([STOPPED]);
  const { fetched, items, failed } = crawl.finalCounts();
  if (items !== fetched || failed > 0)
    throw new BenchError(`${fetched} pages gave ${items} items, and ${failed} failed.`);
  crawl.remove();
  return { parts, peakMb };
}

export async function growth(bench) {
  const server = await serveGenerated({});
  const runs = [];
  const samples = await repeat(bench.runs, async () => {
    const { parts, peakMb } = await timeParts(bench, server);
    runs.push(parts);
    // The first tenth holds the start and the warm-up, which would flatter the ratio.
    return { ratio: parts.at(-1)['ms a page'] / parts[1]['ms a page'], peakMb };
  });
  const { ratio, peakMb } = mediansOf(samples);
  bench.report.table(runs[0].map((_, part) => mediansOf(runs.map((parts) => parts[part]))));
  bench.report.targets(['time per page, last tenth against the second', ratio, 'at most', NOISE]);
  bench.report.note(`Peak memory: ${Math.round(peakMb)} MB.`);
}
