// The shortest crawl, and a very long one.
import { newCrawl, STOPPED } from '../rig/crawld.js';
import { BenchError } from '../rig/failure.js';
import { serveGenerated } from '../rig/generated.js';
import { cpuMs, writtenBytes } from '../rig/proc.js';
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
const TURNS_A_PART = 20;
const ASK_EVERY_MS = 50;
/** Two stretches of one crawl differ by about this much through noise alone. */
const NOISE = 1.1;

/**
 * A crawl that is frozen between its turns, LevelDB's compaction included. The site has no end, so that late pages bring
 * as many new links as early ones. It has one thread, as a further one would warm up in the middle of some part.
 */
function takingTurns(bench, server) {
  const settings = { delay: 0, hostConcurrency: bench.concurrency, threads: 1 };
  const crawl = newCrawl(bench, [`${server.originOf(0)}/tree/1`], settings);
  const program = crawl.start();
  const { child } = program;
  let [pages, ms] = [0, 0];
  let last = { pages, ms, cpu: 0, written: 0 };
  return {
    /** Runs until it has fetched that many parts. */
    async runTo(parts) {
      const goal = Math.max(pages + 1, (bench.size * parts) / PARTS);
      const began = performance.now();
      child.kill('SIGCONT');
      const reached = async () => (pages = (await crawl.counts())?.fetched) >= goal;
      await program.until(`${goal} pages are fetched`, reached, ASK_EVERY_MS);
      child.kill('SIGSTOP');
      ms += performance.now() - began;
    },
    /** The figures since the last call. */
    endPart() {
      const [before, now] = [last, { pages, ms, cpu: cpuMs(child.pid), written: writtenBytes(child.pid) / 1024 }];
      const perPage = (name) => (now[name] - before[name]) / (pages - before.pages);
      last = now;
      return {
        'up to page': pages,
        'ms a page': perPage('ms'),
        'CPU-ms a page': perPage('cpu'),
        'KB written a page': perPage('written'),
      };
    },
    /** Gives its peak memory. */
    async end() {
      child.kill('SIGCONT');
      await program.end('SIGTERM');
      const { peakMb } = await program.usage([STOPPED]);
      const { fetched, items, failed } = crawl.finalCounts();
      if (items !== fetched || failed > 0)
        throw new BenchError(`${fetched} pages gave ${items} items, and ${failed} failed.`);
      crawl.remove();
      return peakMb;
    },
  };
}

/** A machine's speed drifts over minutes. So a young crawl takes its first two parts in turns with the old one's last two. */
async function timeParts(bench, server) {
  const old = takingTurns(bench, server);
  const parts = [];
  for (let part = 1; part <= PARTS - 2; part++) {
    await old.runTo(part);
    parts.push(old.endPart());
  }
  const young = takingTurns(bench, server);
  let early;
  for (let part = 0; part < 2; part++) {
    for (let turn = 1; turn <= TURNS_A_PART; turn++) {
      await young.runTo(part + turn / TURNS_A_PART);
      await old.runTo(PARTS - 2 + part + turn / TURNS_A_PART);
    }
    parts.push(old.endPart());
    // Only its second part counts. The first holds the start and the warm-up, which would flatter the ratio.
    early = young.endPart();
  }
  await young.end();
  return { parts, early, peakMb: await old.end() };
}

export async function growth(bench) {
  const server = await serveGenerated({});
  const runs = [];
  const samples = await repeat(bench.runs, async () => {
    const { parts, early, peakMb } = await timeParts(bench, server);
    runs.push([...parts, early]);
    const ratio = (name) => parts.at(-1)[name] / early[name];
    return { time: ratio('ms a page'), cpu: ratio('CPU-ms a page'), peakMb };
  });
  const { time, cpu, peakMb } = mediansOf(samples);
  const rowOf = (row) => ({ crawl: row < PARTS ? 'old' : 'young', ...mediansOf(runs.map((rows) => rows[row])) });
  bench.report.table(runs[0].map((_, row) => rowOf(row)));
  bench.report.targets(
    ["time a page, the last tenth against the young crawl's second", time, 'at most', NOISE],
    ['CPU a page, the same', cpu, 'at most', NOISE],
  );
  bench.report.note(`Peak memory: ${Math.round(peakMb)} MB.`);
}
