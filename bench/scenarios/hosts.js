// Broad crawls: how close one comes to what politeness allows, and what many hosts cost.
import { setTimeout as sleep } from 'node:timers/promises';
import { binOf, newCrawl, STOPPED } from '../rig/crawld.js';
import { BenchError } from '../rig/failure.js';
import { answers, pathOf, SECTION_PAGES, titleOf } from '../rig/generated-web-sites.js';
import { serveGenerated, serveWeb, writeUrlList } from '../rig/generated.js';
import { cpuMs, mainThreadCpuMs, openSockets } from '../rig/proc.js';
import { start } from '../rig/process.js';
import { median, mediansOf, progress, repeat } from '../rig/report.js';

const DELAY_MS = 1000;
const LATENCY_MS = 100;
const CYCLE_MS = DELAY_MS + LATENCY_MS;

const FEW_HOSTS = 100;
/** The first third of the few hosts' pages is left out, as the code is still being compiled then. */
const WARM_UP = 1 / 3;
const SAMPLE_MS = 250;
const SAMPLES_A_STATUS = 20;
const SOME_FAILED = 3;

/** Calls `watch` while a crawl of `bench.size` endless sites runs, then stops the crawl. */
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

/** Each page of each host that answers has its one row, and nothing else was asked for. */
function checkWeb({ hosts, sections, server, crawl, tally }) {
  const expect = (what, found, wanted) => {
    if (found !== wanted) throw new BenchError(`${what}: ${found}, where ${wanted} was expected.`);
  };
  expect('The first breach of politeness', tally.firstBreach ?? 'none', 'none');
  const living = Array.from({ length: hosts }, (_, host) => host).filter(answers);
  const pages = sections * SECTION_PAGES;
  const rows = crawl.rows();
  const titles = new Map(rows.map(({ url, title }) => [url, title]));
  for (const host of living)
    for (let page = 0; page < pages; page++) {
      const url = server.originOf(host) + pathOf(host, page);
      expect(`The title of ${url}`, titles.get(url), titleOf(host, page));
    }
  const { failed, skipped } = crawl.finalCounts();
  expect('Rows', rows.length, living.length * pages);
  expect('Requests for pages', tally.pages, rows.length);
  expect('Requests for robots.txt', tally.robots, living.length);
  expect('Skipped links', skipped, living.length * sections);
  expect('Failed pages', failed, hosts - living.length);
}

/** A whole round. Each sample holds the server's tally and the CPU time so far. */
async function crawlWeb(bench, hosts, sections, delay) {
  const server = await serveWeb(bench.folder, sections, delay === 'auto');
  const list = writeUrlList(bench.folder, hosts, (host) => `${server.originOf(host)}/`);
  // All names share one address, and a host that hangs would otherwise hold the round up for minutes.
  const settings = { caFile: server.caFile, addressConcurrency: 10_000, timeout: '5s', hostConcurrency: 1, delay };
  const crawl = newCrawl(
    { ...bench, profile: bench.profile && `${bench.profile}-${hosts}` },
    ['--urls', list],
    settings,
  );
  const program = crawl.start();
  const { pid } = program.child;
  const [samples, onSocket, asCommand, sockets] = [[], [], [], [0]];
  for (; program.exit === undefined; await sleep(SAMPLE_MS)) {
    const sample = { ...(await server.tally()), coordinatorMs: mainThreadCpuMs(pid), processMs: cpuMs(pid) };
    if (sample.coordinatorMs > 0) samples.push(sample);
    if (hosts === FEW_HOSTS || samples.length % SAMPLES_A_STATUS > 0) continue;
    sockets.push(openSockets(pid));
    onSocket.push(await millisecondsOf(crawl.counts));
    const status = [binOf('crawlctl'), 'status', '--state', crawl.state];
    if (asCommand.length < 5) asCommand.push(await millisecondsOf(() => start(process.execPath, status).ended));
  }
  const { seconds, peakMb } = await program.usage([0, SOME_FAILED]);
  const tally = await server.tally();
  await server.end();
  checkWeb({ hosts, sections, server, crawl, tally });
  crawl.remove();
  return { samples, tally, seconds, peakMb, onSocket, asCommand, sockets };
}

/** The few hosts get no delay. With one, their crawl would idle and commit a few pages at a time, which costs more a page. */
async function measureWeb(bench) {
  const few = await crawlWeb(bench, FEW_HOSTS, Math.min(Math.max(Math.ceil(bench.size / FEW_HOSTS), 20), 150), 0);
  const from = few.samples.find(({ pages }) => pages >= WARM_UP * few.tally.pages);
  const to = few.samples.findLast(({ pages }) => pages < few.tally.pages);
  const fewMs = (to.coordinatorMs - from.coordinatorMs) / (to.pages - from.pages);
  progress(`${FEW_HOSTS} hosts:`, { 'coordinator ms a page': fewMs, seconds: few.seconds });

  const { samples, tally, seconds, peakMb, onSocket, asCommand, sockets } = await crawlWeb(
    bench,
    bench.size,
    1,
    'auto',
  );
  const { coordinatorMs, processMs } = samples.at(-1);
  return {
    hosts: bench.size,
    pages: tally.pages,
    seconds,
    'coordinator ms a page, 100 hosts': fewMs,
    'coordinator ms a page': coordinatorMs / tally.pages,
    'coordinator ms a page or robots.txt': coordinatorMs / (tally.pages + tally.robots),
    'process ms a page': processMs / tally.pages,
    'connections a host': tally.connections / tally.robots,
    'most sockets': Math.max(...sockets),
    'status on the socket, ms': median(onSocket),
    'crawlctl status, ms': median(asCommand),
    'peak MB, 100 hosts': few.peakMb,
    'peak MB': peakMb,
  };
}

export async function manyHosts(bench) {
  const medians = mediansOf(await repeat(bench.runs, () => measureWeb(bench)));
  const target = (name, bound) => [name, medians[name], 'at most', bound];
  const ratio = (name) => [`${name}, against 100 hosts`, medians[name] / medians['coordinator ms a page, 100 hosts']];
  bench.report.table([medians]);
  bench.report.targets(
    [...ratio('coordinator ms a page'), 'at most', 1.5],
    [...ratio('coordinator ms a page or robots.txt'), 'at most', 1.5],
    target('peak MB', 512),
    target('status on the socket, ms', 100),
    target('crawlctl status, ms', 100),
    target('most sockets', 2048),
  );
  bench.report.note(
    "The coordinator's time is the main thread's CPU time. With 100 hosts, at delay=0, it is taken over the last two thirds of the pages. With many it is the whole run's, with start-up, robots.txt and the dead hosts.",
  );
}
