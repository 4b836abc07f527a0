// Broad crawls: endless sites on many loopback addresses, each with 1 s of delay and 100 ms of latency.
import { setTimeout as sleep } from 'node:timers/promises';
import { binOf, newCrawl, STOPPED } from '../rig/crawld.js';
import { BenchError } from '../rig/failure.js';
import { serveGenerated, writeUrlList } from '../rig/generated.js';
import { memoryMb, openSockets } from '../rig/proc.js';
import { start } from '../rig/process.js';
import { median, mediansOf, repeat } from '../rig/report.js';

const DELAY_MS = 1000;
const LATENCY_MS = 100;
const CYCLE_MS = DELAY_MS + LATENCY_MS;

/** Calls `watch` while a crawl of `bench.size` hosts runs, then stops the crawl. */
async function duringCrawl(bench, watch) {
  const server = await serveGenerated({ latencyMs: LATENCY_MS, timeRests: true });
  const list = writeUrlList(bench.folder, bench.size, (host) => `${server.originOf(host)}/tree/1`);
  const crawl = newCrawl(bench, ['--urls', list], { delay: `${DELAY_MS}ms` });
  const program = crawl.start();
  const seen = await watch({ server, crawl, program });
  await program.end('SIGTERM');
  const { peakMb } = await program.usage([STOPPED]);
  const { failed } = crawl.finalCounts();
  if (failed > 0) throw new BenchError(`${failed} requests failed.`);
  crawl.remove();
  return { hosts: bench.size, ...seen, 'peak MB': peakMb };
}

export async function polite(bench) {
  async function watch({ server, program }) {
    await program.until('every host is reached', async () => (await server.tally()).hosts === bench.size);
    await sleep(3 * CYCLE_MS);
    await server.reset();
    await sleep((bench.quick ? 10 : 30) * CYCLE_MS);
    const { pages, seconds, shortestRestMs } = await server.tally();
    const allowed = (bench.size * 1000) / CYCLE_MS;
    return { 'pages/s': pages / seconds, 'allowed pages/s': allowed, 'shortest rest, ms': shortestRestMs ?? 0 };
  }
  const samples = await repeat(bench.runs, () => duringCrawl(bench, watch));
  const medians = mediansOf(samples);
  bench.report.table([medians]);
  bench.report.targets(
    ['% of what politeness allows', (100 * medians['pages/s']) / medians['allowed pages/s'], 'at least', 95],
    [
      'shortest rest of any run, ms',
      Math.min(...samples.map((each) => each['shortest rest, ms'])),
      'at least',
      DELAY_MS,
    ],
  );
}

async function millisecondsOf(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export async function manyHosts(bench) {
  async function watch({ server, crawl, program }) {
    await program.until('every host is queued', async () => {
      const counts = await crawl.counts();
      return counts?.fetched > 0 && counts.queued + counts.inFlight + counts.fetched >= bench.size;
    });
    const [onSocket, asCommand, sockets, memory] = [[], [], [], []];
    for (const end = Date.now() + (bench.quick ? 10_000 : 60_000); Date.now() < end; await sleep(500)) {
      onSocket.push(await millisecondsOf(() => program.until('status answers', crawl.counts)));
      asCommand.push(
        await millisecondsOf(() =>
          start(process.execPath, [binOf('crawlctl'), 'status', '--state', crawl.state]).succeeds(),
        ),
      );
      sockets.push(openSockets(program.child.pid));
      memory.push(memoryMb(program.child.pid, 'VmRSS'));
    }
    return {
      'hosts reached': (await server.tally()).hosts,
      'most sockets': Math.max(...sockets),
      'status on the socket, ms': median(onSocket),
      'slowest on the socket, ms': Math.max(...onSocket),
      'crawlctl status, ms': median(asCommand),
      'MB halfway': memory[memory.length >> 1],
      'MB at the end': memory.at(-1),
    };
  }
  const medians = mediansOf(await repeat(bench.runs, () => duringCrawl(bench, watch)));
  const target = (name, bound) => [name, medians[name], 'at most', bound];
  bench.report.table([medians]);
  bench.report.targets(
    target('status on the socket, ms', 100),
    target('crawlctl status, ms', 100),
    target('peak MB', 512),
    target('most sockets', 2048),
  );
  bench.report.note("Memory and sockets need only stay bounded. The two bounds above are this benchmark's own.");
}
